"""Curves and points on two axes."""

from itertools import cycle
from typing import Any

from matplotlib.artist import Artist

from hettui.views.chart import Plot
from hettui.views.figures.sheet import COLOURS, FAINT, INK, Sheet

_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (2, 2)))
_LINE_MARKS = "os^DvP"
_POINT_MARKS: dict[str, dict[str, Any]] = {
    "dot": {"marker": "o", "ms": 2, "color": "#9a9a9a", "mew": 0},
    "ring": {"marker": "o", "ms": 4, "color": COLOURS[0], "mfc": "none", "mew": 0.7},
    "cross": {"marker": "x", "ms": 4, "color": COLOURS[1], "mew": 0.9},
    "solid": {"marker": "^", "ms": 4, "color": INK, "mew": 0},
}
_TALLEST = 3.4


def draw_plot(chart: Plot, sheet: Sheet) -> None:
    """Each line has its own dashes, and each kind of point its own shape."""
    axes = sheet.figure.add_subplot()
    key: dict[str, Artist] = {}
    styles = zip(cycle(COLOURS), cycle(_DASHES), cycle(_LINE_MARKS))
    for line in chart.lines:
        if line.is_guide:
            (key[line.name],) = axes.plot(line.x, line.y, color=FAINT, lw=0.4, zorder=1)
            continue
        colour, dashes, mark = next(styles)
        marker = mark if line.has_marks else ""
        (key[line.name],) = axes.plot(line.x, line.y, color=colour, ls=dashes, marker=marker, ms=3)
        if line.band:
            axes.fill_between(*line.band, color=colour, alpha=0.16, lw=0)
    for points in chart.points:
        (key[points.name],) = axes.plot(points.x, points.y, ls="", **_POINT_MARKS[points.mark])
    if chart.is_unit:
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    axes.set_xlabel(sheet.text(chart.x_axis))
    axes.set_ylabel(sheet.text(chart.y_axis))
    sheet.grow(min(sheet.width * (0.85 if chart.is_unit else 0.7), _TALLEST))
    sheet.legend(key, handle=3 if chart.lines else 1)
