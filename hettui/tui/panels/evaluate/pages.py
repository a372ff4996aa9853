"""The Evaluate panel's pages, but for the curves. Each draws a `Selection`."""

import math
from dataclasses import dataclass
from functools import partial

import pandas as pd
from rich.console import Group as Lines
from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.message import Message
from textual.widgets import Static

from hettui.engine.evaluation.bootstrap import Estimate
from hettui.tui import look
from hettui.tui.panels.evaluate import words
from hettui.tui.panels.evaluate.selection import Group, Selection
from hettui.tui.widgets.columns import Col, Row
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import cautions, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results import evaluate as view
from hettui.views.results.evaluate import short_name
from hettui.views.results.intervals import figure_text
from hettui.views.text import literal

_BOTH = ("auc", "recall")
_DIFFERENCE_KEYS = ["group", "on", "own", "rival", "lead", "gap"]


class Page(Vertical):
    """One way to look at the grid."""

    DEFAULT_CSS = "Page > Static { height: auto; }"
    TITLE = ""
    selection: Selection

    @dataclass
    class Opened(Message):
        """The user asks for a group's missed flows."""

        group: Group

    def show(self, selection: Selection) -> None:
        """Draw this selection."""
        self.selection = selection
        self.draw()

    def draw(self) -> None:
        """Draw `selection`."""
        raise NotImplementedError


class Types(Page):
    """Detectors by anomaly type, and the cursor's cell in words."""

    TITLE = "Types"
    DEFAULT_CSS = "Types > Static { height: 5; }"

    @dataclass
    class Moved(Message):
        """The cursor is on another detector."""

        detector: str

    def compose(self) -> ComposeResult:
        yield HeatMap()
        yield Static()

    @property
    def _groups(self) -> list[Group]:
        return [self.selection.everything, *self.selection.types]

    @property
    def _group(self) -> Group:
        return self._groups[self.query_one(HeatMap).cursor[1]]

    def draw(self) -> None:
        selection = self.selection
        detectors = selection.result.detectors
        cells = pd.DataFrame(
            [[self._value(group, name) for group in self._groups] for name in detectors],
            index=[self._label(name) for name in detectors],
            columns=[group.name for group in self._groups],
        )
        is_area = selection.measure.endswith("auc")
        scale = "1 is perfect, .5 is guessing" if is_area else "1 is every attack"
        heat = self.query_one(HeatMap)
        titled(heat, f"{view.title(selection.measure)} by anomaly type: {scale}")
        heat.cursor = (detectors.index(selection.detector), heat.cursor[1])
        shares = 2 * cells - 1 if is_area else cells
        heat.show(cells, text=lambda value: f"{value:.2f}".removeprefix("0"), shares=shares)
        heat.styles.max_height = len(cells) + 3
        self._explain()

    def on_heat_map_highlighted(self, cell: HeatMap.Highlighted) -> None:
        detector = self.selection.result.detectors[cell.heatmap.cursor[0]]
        if detector != self.selection.detector:
            self.selection = self.selection.choose(detector=detector)
            self.post_message(self.Moved(detector))
        self._explain()

    def on_heat_map_chosen(self) -> None:
        self.post_message(self.Opened(self._group))

    def _explain(self) -> None:
        titled(self.query_one(Static), words.introduction(self.selection)).update(self._reading())

    def _value(self, group: Group, detector: str) -> float:
        estimate = self.selection.figures(group, detector).get(self.selection.measure)
        return estimate.value if estimate else math.nan

    def _label(self, detector: str) -> str:
        failed = f"{look.CROSS} " if self.selection.error(detector) else ""
        return failed + short_name(detector, self.selection.result.detectors)

    def _reading(self) -> RenderableType:
        selection = self.selection
        figures = selection.area_and_recall(self._group)
        if not figures:
            return words.lacking(selection, selection.detector)
        shown = {name: [words.figure(estimate)] for name, estimate in figures.items()}
        lines: list[RenderableType] = [words.members(self._group), words.glossary(selection, shown)]
        if lead := selection.lead(self._group):
            rival = literal(f"Against {words.pair(selection)[1]}: ")
            by = ", a difference of "
            lines.append(Text.assemble(rival, words.verdict(lead), by, words.figure(lead)))
        return Lines(*lines)


class _Listed(Page):
    """A table with a row for each of some groups, above a few lines of explanation."""

    def compose(self) -> ComposeResult:
        yield FrameTable()
        yield titled(Static(), "How to read it")

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        self.post_message(self.Opened(chosen.row["group"]))


class Attacks(_Listed):
    """One detector on each attack, the most missed first."""

    TITLE = "Attacks"

    def draw(self) -> None:
        selection = self.selection
        table = titled(self.query_one(FrameTable), words.introduction(selection))
        rows = [self._row(group) for group in selection.attacks if selection.figures(group)]
        table.empty = words.lacking(selection, selection.detector).plain
        columns = [
            Col("attack"),
            *([Col("dataset")] if len(selection.datasets) > 1 else []),
            Col("type", optional=len(selection.datasets) > 1),
            Col("count", "conversations" if selection.by_conversation else "flows", optional=True),
            *(Col(name, view.HEADINGS[name], partial(_figure, name)) for name in _BOTH),
        ]
        frame = pd.DataFrame(rows, columns=["group", "figures", *(one.name for one in columns)])
        table.show(frame.sort_values(["recall", "auc"], kind="stable"), columns)
        note = f"In brackets, 95% intervals. The most missed come first. {view.TYPE_NOTE}"
        glossary = words.glossary(selection, {name: [] for name in _BOTH})
        self.query_one(Static).update(Lines(glossary, Text(note, look.MUTED)))

    def _row(self, group: Group) -> Row:
        ((dataset, (attack,)),) = group.attacks.items()
        figures = self.selection.area_and_recall(group)
        return {
            "group": group,
            "attack": attack.name,
            "dataset": dataset,
            "type": view.type_text(attack),
            "count": attack.conversations if self.selection.by_conversation else attack.rows,
            "figures": figures,
            **{name: estimate.value for name, estimate in figures.items()},
        }


def _figure(name: str, row: Row, _: int) -> Text:
    return words.figure(row["figures"][name])


class Difference(_Listed):
    """The detector less its rival: overall, by type and by attack."""

    TITLE = "Difference"

    def draw(self) -> None:
        selection = self.selection
        own, rival = words.pair(selection)
        measure = view.title(selection.measure)
        table = titled(
            self.query_one(FrameTable), f"{measure} of {own} less that of its rival, {rival}"
        )
        several = len(selection.datasets) > 1
        rows = [
            self._row(selection.everything, "all attack flows"),
            *(self._row(group, f"type {group.name}") for group in selection.types),
            *(
                self._row(one, f"{one.name}, {next(iter(one.attacks))}" if several else one.name)
                for one in selection.attacks
            ),
        ]
        is_ready = selection.figures(selection.everything)
        absent = selection.rival if is_ready else selection.detector
        table.empty = words.lacking(selection, absent).plain
        frame = pd.DataFrame([row for row in rows if row], columns=_DIFFERENCE_KEYS)
        widest = max([0.01, *(max(-lead.low, lead.high) for lead in frame["lead"])])
        table.show(
            frame,
            [
                Col("on"),
                Col("own", "its own", right=True, optional=True),
                Col("rival", "rival's", right=True, optional=True),
                Col("gap", "difference", lambda row, _: words.figure(row["lead"])),
                Col("", "", partial(_whisker, widest), 9, grow=40),
                Col("verdict", "", lambda row, _: words.verdict(row["lead"]), 7),
            ],
        )
        note = (
            "In brackets and as a line, the 95% interval of the difference, from the same"
            f" resamples for both. It is unclear if it crosses 0, the mark {look.MARK}."
        )
        self.query_one(Static).update(Text(note, look.MUTED))

    def _row(self, group: Group, name: str) -> Row | None:
        selection = self.selection
        if (lead := selection.lead(group)) is None:
            return None
        sides = (selection.figures(group, one) for one in (selection.detector, selection.rival))
        texts = [figure_text(figures[selection.measure]) for figures in sides]
        cells = (group, name, *texts, lead, lead.value)
        return dict(zip(_DIFFERENCE_KEYS, cells, strict=True))


def _whisker(widest: float, row: Row, width: int) -> Text:
    """An interval on an axis whose middle is 0. It meets the mark only if it holds 0."""
    lead: Estimate = row["lead"]
    half = (width - 1) // 2

    def place(value: float) -> int:
        return half + int(math.copysign(math.ceil(abs(value) / widest * half), value))

    cells = [" "] * width
    for at in range(place(lead.low), place(lead.high) + 1):
        cells[at] = look.TRACK
    cells[half] = look.MARK
    cells[place(lead.value)] = look.MARKERS[0]
    line = Text("".join(cells), words.verdict(lead).style)
    line.stylize(look.MUTED, half, half + 1)
    return line


class Notes(Page):
    """The protocol, every caution and, over several datasets, the ranks."""

    TITLE = "Notes"

    def compose(self) -> ComposeResult:
        with titled(VerticalScroll(), "The protocol, and what to keep in mind"):
            yield Static()

    def draw(self) -> None:
        result = self.selection.result
        lines: list[RenderableType] = [facts(view.facts(result)), ""]
        lines.append(cautions(view.cautions(result)))
        if ranks := view.ranking(result):
            places = {
                name: f"mean rank {rank}" + (f", p {p} against the best" if str(p) else "")
                for name, rank, p in ranks.frame.itertuples(index=False)
            }
            lines += ["", literal(ranks.title, "bold"), facts(places), literal(ranks.note)]
        self.query_one(Static).update(Lines(*lines))
