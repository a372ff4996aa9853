"""The dialogs that add a line to the safelist, and that take one out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from rich.text import Text

from hettui.engine.detect.incidents.incident import Incident
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.engine.detect.lists.safelist import add_rule, remove_rule
from hettui.engine.detect.mutes import Mute
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.detect.triage.reach import reaches, rule_table
from hettui.tui import look
from hettui.tui.dialogs.questions import Ask, AskPath, Choose, Confirm
from hettui.tui.panels.base import WRITING, Panel
from hettui.tui.panels.incidents.consent import with_consent
from hettui.views.results.detect import hides_text
from hettui.views.text import literal


def safelist(panel: Panel, incident: Incident, table: IncidentTable) -> None:
    """Ask how widely to hide the incident, and why, and write the line."""
    options = reaches(incident, table)
    named = panel.settings(DetectSettings).safelist

    def ask_why(place: int) -> None:
        rule = options[place].rule
        note = f"A comment for {rule}. With until=YYYY-MM-DD in it, the line expires."
        Ask("Why is it harmless?", incident.note, note).ask(partial(ask_where, rule))

    def ask_where(rule: str, comment: str) -> None:
        if named:
            with_consent(panel, named, partial(write, rule, comment, named))
        else:
            note = "A new file, or a safelist to add to. It is remembered for this log."
            AskPath("The safelist", "safelist.txt", note).ask(partial(write, rule, comment))

    def write(rule: str, comment: str, path: Path) -> None:
        def written(_: None) -> None:
            settings = panel.settings(DetectSettings)
            panel.change_settings(replace(settings, safelist=path.expanduser().absolute()))
            panel.notify(f"Added to {path.name}. m undoes it.")

        panel.run(lambda _: add_rule(path, rule, comment), written, slot=f"{WRITING}{rule}")

    Choose("Safelist: how widely?", [_option(*one) for one in options]).ask(ask_why)


def undo(panel: Panel, table: IncidentTable, unmute: Callable[[Mute], object]) -> None:
    """List the safelist's lines with what each hides, and a baseline's mutes. Remove one."""
    path = table.detector.lists.given.safelist.path
    rules = table.detector.lists.given.safelist.rules
    mutes = table.detector.baseline.mutes
    effects = rule_table(table).to_dict("records")
    options = [
        _option(f"{rule.text}  # {rule.comment}" if rule.comment else rule.text, hides_text(effect))
        for rule, effect in zip(rules, effects, strict=True)
    ]
    options += [_option(str(mute), "a mute in the baseline") for mute in mutes]

    def chosen(place: int) -> None:
        if path and place < len(rules):
            question = f"Remove {rules[place].text} from {path.name}?"
            undoing = Confirm("Undo", question)
            with_consent(panel, path, lambda: undoing.ask(lambda _: remove(path, place)))
        else:
            unmute(mutes[place - len(rules)])

    def remove(file: Path, place: int) -> None:
        panel.run(
            lambda _: remove_rule(file, rules[place]),
            lambda _: panel.outdate(DetectSettings),
            slot=f"{WRITING}{rules[place].text}",
        )

    if options:
        Choose("Safelist: choose a line to undo", options).ask(chosen)
    else:
        panel.notify("Nothing is safelisted. n adds the incident under the cursor.")


def _option(first: str, second: str) -> Text:
    return Text.assemble(literal(first), "\n  ", literal(second, look.MUTED))
