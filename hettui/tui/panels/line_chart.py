"""The plot that panels draw curves in."""

from collections.abc import Sequence

from textual_plot import HiResMode, PlotWidget

from hettui.tui import look
from hettui.tui.panels.base import Panel


class LineChart(PlotWidget, can_focus=False):
    """A line chart that is only looked at."""

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(allow_pan_and_zoom=False, classes=classes)

    def line(self, heights: Sequence[float]) -> None:
        """Evenly spaced points, from 0. Braille reads poorly once it is turned into ASCII."""
        mode = None if self.query_ancestor(Panel).workbench.theme_file.ascii else HiResMode.BRAILLE
        self.plot(range(len(heights)), heights, line_style=look.ACCENT, hires_mode=mode)
