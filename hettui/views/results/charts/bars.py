"""What many bar charts need: classes that fit a page, shares, and figures with intervals."""

import math
from collections.abc import Iterable

import pandas as pd

from hettui.engine.evaluation.bootstrap import Estimate
from hettui.views.chart import BarSeries
from hettui.views.results.intervals import Interval, figure_text
from hettui.views.text import share_text

MOST_LINES = 30
_UNKNOWN = Interval(math.nan, math.nan, math.nan)


def largest(classes: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """As many classes as a chart can show, by their `rows`, and a note if that is not all."""
    if len(classes) <= MOST_LINES:
        return classes, ""
    note = f"These are the {MOST_LINES} largest of {len(classes):,} classes."
    return classes.nlargest(MOST_LINES, "rows").sort_index(), note


def share_bars(name: str, shares: "pd.Series[float]") -> BarSeries:
    """Shares, as percent."""
    return BarSeries(name, list(100 * shares), list(map(share_text, shares)), most=100)


def estimate_bars(name: str, estimates: Iterable[Estimate | Interval | None]) -> BarSeries:
    """Figures from 0 to 1. One that is unknown leaves its line empty."""
    known = [one or _UNKNOWN for one in estimates]
    values = [one.value for one in known]
    intervals = [(one.low, one.high) for one in known]
    return BarSeries(name, values, list(map(figure_text, known)), intervals=intervals, most=1)
