"""What the file's incidents and a live log's have in common: the list, its evidence, its keys."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.widgets import Static

from hettui.core.errors import HettuiError
from hettui.core.progress import Progress
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.drift import Drift
from hettui.engine.detect.incidents.incident import SEVERAL, Incident
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.engine.detect.mutes import Mute
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.detect.triage.search import Search
from hettui.engine.detect.triage.verdicts import NONE, TRUE, VERDICTS, read_verdicts, record
from hettui.tui.dialogs.questions import Ask, AskPath, Choose
from hettui.tui.panels.base import Panel
from hettui.tui.panels.incidents import safelisting
from hettui.tui.panels.incidents.cells import columns, evidence
from hettui.tui.panels.incidents.consent import with_consent
from hettui.tui.panels.incidents.tables import DriftPanel
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.state.active_baseline import ActiveBaseline
from hettui.tui.widgets.layout import Cautions, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results.detect import (
    behaviours_text,
    detector_cautions,
    drift_text,
    listed_text,
    status_text,
)
from hettui.views.text import literal

_SHOWS = ("all", "rare", "repeated")
_FIND_NOTE = (
    "Words, an address, severity=high, behaviour=beacon, verdict=none, or a filter on the flows"
    " such as dport=22. Leave it empty to show all."
)


@dataclass(frozen=True, eq=False)
class ListedIncidents:
    """The incidents to list, and the table that they came from."""

    table: IncidentTable
    shown: list[Incident]
    lines: pd.DataFrame
    drift: Drift | None


class IncidentList(Panel):
    """A ranked list of incidents above the evidence for the one under the cursor."""

    SETTINGS = (DetectSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("h", "host", "host", id="incidents.host", tooltip="Open the source's page"),
        Binding(
            "t", "verdict", "verdict", id="incidents.verdict", tooltip="Give a verdict and a note"
        ),
        Binding("slash", "find", "find", id="incidents.find", tooltip="Filter or search the list"),
        Binding(
            "n", "normal", "safelist", id="incidents.normal", tooltip="Add a line to the safelist"
        ),
        Binding(
            "m",
            "mutes",
            "hidden",
            id="incidents.mutes",
            tooltip="Show the safelist, and undo a line",
        ),
        Binding("v", "show", "view", id="incidents.show", tooltip="Show all, rare or repeated"),
        Binding("d", "drift", "drift", False, id="incidents.drift", tooltip="Show the drift"),
        Binding(
            "r", "relearn", "relearn", False, id="incidents.relearn", tooltip="Relearn the baseline"
        ),
    ]
    DEFAULT_CSS = """
    IncidentList {
        #status { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }
        #body { height: 1fr; }
        FrameTable { width: 1fr; height: 1fr; }
        VerticalScroll { height: 7; }
    }
    IncidentList.-tall VerticalScroll { height: 10; }
    """
    findings: ListedIncidents | None = None
    _explained = 0
    _found_by: str | None = None

    @property
    def active_baseline(self) -> ActiveBaseline:
        """The baseline and mutes in force."""
        return self.dataset.active_baseline

    def compose(self) -> ComposeResult:
        """Lay out the widgets."""
        yield SettingsBar(DetectSettings, "budget", "show", "threshold")
        yield Static(id="status")
        yield Cautions()
        with Container(id="body"):
            yield titled(FrameTable(empty="No incident."), "Incidents")
            yield titled(VerticalScroll(Static(id="evidence")), "Evidence")

    def draw(self, findings: ListedIncidents) -> None:
        """Show them, with the cursor on the same incident, or on the first that a search found."""
        kept = self.incident
        self.findings = findings
        drift = findings.drift
        status = literal(status_text(findings.table)), literal(behaviours_text(findings.table))
        self.query_one("#status", Static).update(Text("\n").join(status))
        moved = [f"{drift_text(drift)}. d shows it, r relearns."] if drift and drift.drifted else []
        self.query_one(Cautions).show([*detector_cautions(findings.table, None), *moved])
        find = self.settings(DetectSettings).find
        table = self.query_one(FrameTable)
        table.empty = "No incident matches." if find else "No incident."
        table.show(findings.lines, columns(findings.lines, findings.table))
        titled(table, listed_text(findings.table, len(findings.shown), find))
        ids = [incident.id for incident in findings.shown]
        if kept and kept.id in ids:
            table.select(ids.index(kept.id))
        elif find != self._found_by:
            table.select(0)
        self._found_by = find
        self.on_frame_table_highlighted()

    @property
    def incident(self) -> Incident | None:
        """The incident under the cursor."""
        place = self.query_one(FrameTable).position
        return self.findings.shown[place] if self.findings and place is not None else None

    def on_frame_table_highlighted(self) -> None:
        """Draw the evidence for the cursor's incident."""
        pane = self.query_one(VerticalScroll)
        words = self.query_one("#evidence", Static)
        incident = self.incident
        if self.findings and incident:
            timeline = (self.query_one(FrameTable).row or {}).get("timeline", [])
            if incident.id != self._explained:  # a live log draws the same one again and again
                pane.scroll_home(animate=False)
            self._explained = incident.id
            titled(pane, incident.name)
            words.update(evidence(incident, self.findings.table, timeline))
        else:
            titled(pane, "Evidence")
            words.update()

    def on_frame_table_chosen(self) -> None:
        """Open the chosen incident's flows."""
        if incident := self.incident:
            self.open_flows(incident)

    def action_host(self) -> None:
        """Open all that the incident's host did."""
        if not (self.findings and (incident := self.incident)):
            return
        if not self.findings.table.detector.schema.hosts:
            self.notify("These flows have no addresses.")
        elif incident.source == incident.destination == SEVERAL:
            self.notify("It has several hosts at each end. Enter opens its flows.")
        else:
            host = incident.destination if incident.source == SEVERAL else incident.source
            self.open_host(incident, host or "")

    def action_find(self) -> None:
        """Ask which incidents to list."""

        def find(text: str) -> None:
            try:
                self.check_search(Search.parse(text))
            except HettuiError as error:
                Ask("Find incidents", text, str(error)).ask(find)
            else:
                settings = self.settings(DetectSettings)
                self.change_settings(replace(settings, find=text.strip() or None))

        Ask("Find incidents", self.settings(DetectSettings).find or "", _FIND_NOTE).ask(find)

    def action_verdict(self) -> None:
        """Ask for a verdict and then a note, and save each at once."""
        if not (self.findings and (incident := self.incident)):
            return
        table = self.findings.table
        words = (*VERDICTS, NONE)

        def save(word: str, note: str | None) -> None:
            # Not on a thread, where a quick quit or the note that follows could overtake it.
            record(self.verdict_file, table, incident, word, note)
            self.outdate(DetectSettings)

        def decide(place: int) -> None:
            if self._tried(partial(save, words[place], None)) and words[place] != NONE:
                note = Ask(f"Saved as {words[place]}. A note?", incident.note, incident.summary)
                note.ask(lambda text: self._tried(partial(save, words[place], text)))

        def use(path: Path) -> None:
            settings = self.settings(DetectSettings)
            if self._tried(partial(read_verdicts, path)):
                self.change_settings(replace(settings, verdicts=path.expanduser().absolute()))
                question.ask(decide)

        current = words.index(incident.verdict or TRUE)
        question = Choose(f"Verdict on {incident.name}", words, current)
        if self.verdict_file:
            with_consent(self, self.verdict_file, lambda: question.ask(decide))
        else:
            AskPath("Keep the verdicts in", "verdicts.json", "These flows have no file.").ask(use)

    def action_normal(self) -> None:
        """Add a line for the incident to the safelist."""
        if self.findings and (incident := self.incident):
            safelisting.safelist(self, incident, self.findings.table)

    def action_mutes(self) -> None:
        """List the safelist's lines and the baseline's mutes, to undo one."""

        def unmute(mute: Mute) -> None:
            baseline = self.active_baseline.baseline
            self.adopt(baseline.with_mutes(one for one in baseline.mutes if one != mute))

        if self.findings:
            safelisting.undo(self, self.findings.table, unmute)

    def action_show(self) -> None:
        """Step through all, rare and repeated incidents."""
        settings = self.settings(DetectSettings)
        following = _SHOWS[(_SHOWS.index(settings.show) + 1) % len(_SHOWS)]
        self.change_settings(replace(settings, show=following))  # type: ignore[arg-type]

    def action_drift(self) -> None:
        """Show the drift from the baseline."""
        if self.findings and self.findings.drift:
            self.push(DriftPanel(self.findings.drift, self.findings.table))
        else:
            self.notify("Drift is measured from a baseline, and there is none.")

    def action_relearn(self) -> None:
        """Learn a new baseline from these flows."""
        self.learn(self.relearned_baseline)

    def learn(self, work: Callable[[Progress], Baseline], source: Path | None = None) -> None:
        """Make a baseline on a thread, and adopt it."""
        self.run(work, partial(self.adopt, saved_at=source), slot="baseline")

    def adopt(self, baseline: Baseline, saved_at: Path | None = None) -> None:
        """Put a baseline in force, for every panel."""
        self.active_baseline.use(baseline, saved_at)
        self.outdate(DetectSettings)

    def alert_settings(self) -> DetectSettings:
        """The settings that the baseline in force allows."""
        return self.active_baseline.usable(self.settings(DetectSettings))

    def _tried(self, work: Callable[[], object]) -> bool:
        try:
            work()
        except HettuiError as error:
            self.notify(str(error), severity="error")
            return False
        return True

    @property
    def verdict_file(self) -> Path | None:
        """Where the verdicts are kept."""
        raise NotImplementedError

    def check_search(self, search: Search) -> None:
        """Refuse a search whose filter does not fit the flows."""
        raise NotImplementedError

    def open_flows(self, incident: Incident) -> None:
        """Drill down to the incident's flows."""
        raise NotImplementedError

    def open_host(self, incident: Incident, host: str) -> None:
        """Drill down to all that the host did."""
        raise NotImplementedError

    def relearned_baseline(self, progress: Progress) -> Baseline:
        """A baseline from the flows so far, without their alerts."""
        raise NotImplementedError
