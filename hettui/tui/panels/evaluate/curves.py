"""The ROC and precision-recall curves of a detector and of its rival."""

import numpy as np
from rich.console import Group as Lines
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static
from textual_plot import HiResMode

from hettui.core.arrays import Floats
from hettui.tui import look
from hettui.tui.panels.base import Panel
from hettui.tui.panels.evaluate import words
from hettui.tui.panels.evaluate.pages import Page
from hettui.tui.panels.line_chart import LineChart
from hettui.tui.widgets.layout import titled
from hettui.views.results.charts.evaluate import curve_points
from hettui.views.results.evaluate import HEADINGS
from hettui.views.text import literal

_LIMITS = (-0.001, 1.001)  # a point on a limit is not drawn
_TICKS = [0, 0.5, 1]
_RIVAL_MARKS = 20
_RIVAL = look.POINT
_SHOWN = ("auc", "ap", "mcc")


class Curves(Page):
    """The detector is a line and its rival a row of marks, which differ without colour too."""

    TITLE = "Curves"
    DEFAULT_CSS = "Curves PlotWidget { width: 1fr; }"

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield titled(LineChart(), "ROC: recall by false alarms")
            yield titled(LineChart("beside"), "Precision by recall")
        yield Static()

    def draw(self) -> None:
        selection = self.selection
        result = selection.result
        dataset = selection.datasets[0]
        plots = list(self.query(LineChart))
        for plot in plots:
            plot.clear()
            plot.margin_top = 0
            plot.margin_bottom = 1
            plot.margin_left = 4
            plot.set_xlimits(*_LIMITS)
            plot.set_ylimits(*_LIMITS)
            plot.set_xticks(_TICKS)
            plot.set_yticks(_TICKS)
        is_ascii = self.query_ancestor(Panel).workbench.theme_file.ascii
        for detector in (selection.detector, selection.rival):
            cell = result.cells.get((dataset, detector))
            if not (cell and cell.flows):
                continue
            for plot, (x, y) in zip(plots, curve_points(cell.flows.curve), strict=True):
                if detector == selection.rival:
                    plot.scatter(*_spaced(x, y), marker=look.MARKERS[1], marker_style=_RIVAL)
                else:
                    mode = None if is_ascii else HiResMode.BRAILLE
                    plot.plot(x, y, line_style=look.ACCENT, hires_mode=mode)
        title = f"On {dataset}" if len(result.datasets) > 1 else "On all attack flows"
        note = (
            "As the threshold falls, recall is the share of attacks flagged, false alarms that of"
            " normal flows, and precision the share of flags that are attacks."
        )
        legend = Lines(self._legend(dataset, is_ascii), Text(note, look.MUTED))
        titled(self.query_one(Static), title).update(legend)

    def _legend(self, dataset: str, is_ascii: bool) -> Table:
        selection = self.selection
        grid = Table.grid(padding=(0, 2))
        grid.add_row(Text("[95% interval]"), *(HEADINGS[name] for name in _SHOWN), style=look.MUTED)
        marks = (
            Text(look.SHADES[-1] if is_ascii else look.BAR, look.ACCENT),
            Text(look.MARKERS[1], _RIVAL),
        )
        detectors = selection.detector, selection.rival
        for mark, name, detector in zip(marks, words.pair(selection), detectors, strict=True):
            figures = selection.result.overall(dataset, detector)
            cells = [words.figure(figures.get(one)) for one in _SHOWN]
            label = Text.assemble(mark, " ", literal(name))
            label.truncate(22, overflow="ellipsis")
            state = "failed" if selection.error(detector) else "not finished"
            grid.add_row(label, *(cells if figures else [Text(state, look.MUTED)]))
        return grid


def _spaced(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Points at even distances along a curve."""
    along = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
    places = np.linspace(0, along[-1], _RIVAL_MARKS)
    return np.interp(places, along, x), np.interp(places, along, y)
