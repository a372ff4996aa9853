"""Bars and strips: the charts that have a line for each label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from hettui.core.arrays import Floats
from hettui.views.chart import Bars, BarSeries, Strips
from hettui.views.figures.sheet import COLOURS, INK, LINE, SMALL, TRACK, Sheet, height_of, width_of

_LABEL_SHARE = 0.36
_LABEL_LINES = 3
_NARROWEST_SERIES = 0.68
_BAR = 0.085
_STRIP = 0.15
_FEW_STRIPS = 5
_LEAST_SEEN = 0.015
_DAY = 86_400
_LAST_DATE = 2e11
_CHANCE = {"marker": "D", "markersize": 2.2, "color": INK, "mfc": "white", "mew": 0.5, "ls": ""}


@dataclass(frozen=True)
class _Rows:
    """Labels, each on a line that is as tall as it needs."""

    labels: list[str]
    edges: Floats

    @classmethod
    def of(cls, sheet: Sheet, names: Sequence[str], least: float, share: float) -> "_Rows":
        labels = [sheet.wrapped(name, share * sheet.width, SMALL, _LABEL_LINES) for name in names]
        return cls(labels, np.cumsum([0, *(max(height_of(one), least) for one in labels)]))

    @property
    def middles(self) -> Floats:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def width(self) -> float:
        return max(width_of(label, SMALL) for label in self.labels)

    def mark(self, axes: Axes, texts: Sequence[str], labelled: bool = True) -> None:
        """Put the labels on the left, and `texts` on the right."""
        axes.set_ylim(self.edges[-1], 0)
        axes.set_yticks(self.middles if labelled else [], self.labels if labelled else [])
        axes.tick_params(axis="y", length=0, pad=3)
        axes.spines["left"].set_visible(False)
        place = axes.get_yaxis_transform()
        for middle, text in zip(self.middles, texts, strict=True):
            at = (1, middle)
            axes.annotate(
                text, at, (2, 0), place, "offset points", va="center_baseline", size=SMALL
            )


def draw_bars(chart: Bars, sheet: Sheet) -> None:
    """Series that do not fit across go on below."""
    share = _LABEL_SHARE if len(chart.series) > 1 else 0.5
    rows = _Rows.of(sheet, chart.labels, LINE * 1.1, share)
    room = sheet.width - rows.width
    down = math.ceil(len(chart.series) / max(room // _NARROWEST_SERIES, 1))
    across = math.ceil(len(chart.series) / down)
    titles = [sheet.wrapped(one.name, room / across - 0.05, most=3) for one in chart.series]
    for place, (series, title) in enumerate(zip(chart.series, titles, strict=True)):
        axes = sheet.figure.add_subplot(down, across, place + 1)
        axes.set_title(title, loc="left")
        rows.mark(axes, series.texts, labelled=place % across == 0)
        _draw_series(axes, series, rows)
        ticks = MaxNLocator(1 if room / across < 1 else 4, steps=[1, 2, 5, 10], min_n_ticks=2)
        axes.xaxis.set_major_locator(ticks)
        axes.xaxis.set_major_formatter(EngFormatter(sep="") if series.scale > 2000 else "{x:g}")
    sheet.grow(down * (rows.edges[-1] + max(map(height_of, titles)) + 0.25))
    sheet.legend(_key(chart))


def _draw_series(axes: Axes, series: BarSeries, rows: _Rows) -> None:
    middles = rows.middles
    fills = [COLOURS[0] if solid else "white" for solid in series.solid]
    if series.intervals:
        fills = ["#9dc3e6"] * len(fills)  # light, so that an interval shows on it
    axes.barh(middles, series.values, _BAR, color=fills, edgecolor=COLOURS[0])
    if series.intervals:
        lows, highs = np.transpose(series.intervals)
        axes.hlines(middles, lows, highs, INK, lw=0.8)
    if series.thresholds:
        places = np.repeat(series.thresholds, 2)
        axes.plot(places, rows.edges.repeat(2)[1:-1], "--", color=COLOURS[1], lw=0.8)
    if series.chances:
        axes.add_line(Line2D(series.chances, middles, **_CHANCE))  # type: ignore[arg-type]
    axes.set_xlim(0, series.scale * 1.02)


def _key(chart: Bars) -> dict[str, Artist]:
    every = chart.series
    key: dict[str, Artist] = {}
    if any(series.passes is not None for series in every):
        key["passes"] = Patch(color=COLOURS[0])
        key["does not"] = Patch(facecolor="white", edgecolor=COLOURS[0])
    if any(series.thresholds for series in every):
        key["threshold"] = Line2D([], [], ls="--", color=COLOURS[1], lw=0.8)
    if any(series.chances for series in every):
        key["chance"] = Line2D([], [], **_CHANCE)  # type: ignore[arg-type]
    if any(series.intervals for series in every):
        key[chart.interval] = Line2D([], [], color=INK, lw=0.8)
    return key


def draw_strips(chart: Strips, sheet: Sheet) -> None:
    """However little there is in a stretch, it shows."""
    tall = _STRIP * (2 if len(chart.labels) <= _FEW_STRIPS else 1)
    rows = _Rows.of(sheet, chart.labels, tall + 0.04, _LABEL_SHARE + 0.05)
    axes = sheet.figure.add_subplot()
    rows.mark(axes, chart.texts)
    is_dated = chart.is_time and 0 <= chart.span[0] <= chart.span[1] < _LAST_DATE
    first, last = np.divide(chart.span, _DAY if is_dated else 1)
    edges = np.linspace(first, last, chart.heights.shape[1] + 1)
    axes.barh(rows.middles, last - first, tall, first, color=TRACK, lw=0)
    for floor, shares in zip(rows.middles + tall / 2, chart.shares, strict=True):
        heights = np.where(shares > 0, np.maximum(shares * tall, _LEAST_SEEN), 0)
        axes.stairs(floor - heights, edges, baseline=floor, fill=True, color=COLOURS[0], lw=0)
    if chart.cursor is not None:
        axes.axvline(chart.cursor, ls="--", color=COLOURS[1], lw=0.8)
    axes.set_xlim(first, last)
    most = max(int((sheet.width - rows.width) / 0.55), 3)
    if is_dated:
        dates = AutoDateLocator(UTC, minticks=2, maxticks=most + 2)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(dates)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(dates, UTC))  # type: ignore[no-untyped-call]
    else:
        whole = MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        axes.xaxis.set_major_locator(whole)
        axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel(sheet.text(chart.axis), loc="left" if is_dated else "center")
    sheet.grow(rows.edges[-1] + 0.4)
