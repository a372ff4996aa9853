"""What the Evaluate panel's numbers mean, in plain words."""

from collections.abc import Mapping, Sequence

from rich.table import Table
from rich.text import Text

from hettui.core.wording import counted
from hettui.engine.evaluation.bootstrap import Estimate
from hettui.engine.grid.settings import is_scores_file
from hettui.tui import look
from hettui.tui.panels.evaluate.selection import Group, Selection
from hettui.views.results.evaluate import HEADINGS, detector_text, short_name
from hettui.views.results.intervals import difference_word, interval_text
from hettui.views.results.mapping_words import with_meaning
from hettui.views.text import literal, share_text

BUILT_IN = {
    "isolation-forest": "how few random cuts set a flow apart",
    "lof": "a flow's density against its neighbours'",
    "knn": "the distance to the fifth nearest flow",
    "pca": "the distance from the principal components",
    "dbscan": "how often a flow is noise in Replay's windows",
    "mtsc": "the Rare panel's score",
    "hettui": "the Incidents panel's score",
    "hettui-point": "the point part of the Incidents score",
    "hettui-contextual": "the contextual part of the Incidents score",
    "hettui-collective": "the collective part of the Incidents score",
    "random": "random scores, a floor to beat",
    "best-column": "one column picked with the labels, a floor to beat",
}
_BY_FLOW = {
    "auc": "chance that an attack outscores a normal flow",
    "recall": "share caught when {rate} of normal flows are flagged",
}
_BY_CONVERSATION = {
    "auc": "chance that an attack's conversation scores higher",
    "recall": "share of conversations caught, at {rate} false alarms",
}
_COLOURS = {"better": look.GOOD, "worse": look.ATTACK, "unclear": look.MUTED}


def pair(selection: Selection) -> tuple[str, str]:
    """The short names of the detector and of its rival."""
    among = selection.result.detectors
    return short_name(selection.detector, among), short_name(selection.rival, among)


def introduction(selection: Selection) -> str:
    """The detector's name, and what its score is."""
    name = selection.detector
    given = "scores from a file" if is_scores_file(name) else "your detector"
    return f"{detector_text(name)}: {BUILT_IN.get(name, given)}"


def place(selection: Selection) -> str:
    """The datasets that are looked at or, if there is only one, how detectors are fitted on it."""
    result = selection.result
    if len(selection.datasets) > 1:
        return f"the mean of {len(result.datasets)} datasets"
    name = selection.datasets[0]
    fitted = "fitted on a baseline" if result.settings.with_baseline else "fitted without labels"
    share = share_text(result.datasets[name].attack_share)
    return f"{name if len(result.datasets) > 1 else fitted}, {share} attacks"


def members(group: Group) -> Table:
    """Which attacks stand behind a figure."""
    names = [attack.name for attacks in group.attacks.values() for attack in attacks]
    mean = f"mean of {len(names)}, " if len(names) > 1 else ""
    line = f"On {with_meaning(group.name)}: {mean}{', '.join(dict.fromkeys(names))}"
    if group.by_flow:
        line = f"On all the flows of {counted(len(names), 'attack')}"
    grid = Table.grid(padding=(0, 2), expand=True)
    grid.add_column(no_wrap=True, ratio=1)
    grid.add_column(no_wrap=True, style=look.MUTED)
    grid.add_row(literal(line), Text("[95% interval]"))
    return grid


def verdict(lead: Estimate) -> Text:
    """Better, worse or unclear."""
    word = difference_word(lead)
    return Text(word, _COLOURS[word])


def lacking(selection: Selection, detector: str) -> Text:
    """Why a detector has no figures."""
    if error := selection.error(detector):
        return literal(f"{look.CROSS} {detector} failed: {error}", look.ERROR)
    return literal(f"{detector} has not finished.", look.MUTED)


def glossary(selection: Selection, measures: Mapping[str, Sequence[Text]]) -> Table:
    """A line for each measure: its name, any cells, and its meaning."""
    meanings = _BY_CONVERSATION if selection.by_conversation else _BY_FLOW
    rate = f"{100 * selection.result.settings.false_alarms:g}%"
    grid = Table.grid(padding=(0, 2))
    for name, cells in measures.items():
        grid.add_row(HEADINGS[name], *cells, Text(meanings[name].format(rate=rate), look.MUTED))
    for column in grid.columns[:-1]:
        column.no_wrap = True
    return grid


def figure(estimate: Estimate | None) -> Text:
    """A value, and its interval more faintly."""
    value, _, interval = str(interval_text(estimate)).partition(" ")
    return Text.assemble(value, (f" {interval}", look.MUTED))
