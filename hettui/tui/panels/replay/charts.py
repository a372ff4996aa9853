"""The timeline of a replay, and the k-distance curve of a sweep."""

import math

import numpy as np
import pandas as pd
from rich.text import Text

from hettui.core.arrays import Floats, Ints
from hettui.engine.replay.result import ReplayResult
from hettui.tui import look
from hettui.tui.widgets.bars import sparkline

_MARGIN = 9


def timeline(run: ReplayResult, index: int, width: int, height: int) -> Text:
    """Attacks and flagged flows along the whole run, on one scale, over a track with the cursor."""
    cells = max(width - _MARGIN, 1)
    series = {"flagged": (_binned(run.counts.flagged, cells), look.WARNING)}
    if run.scored:
        series = {"attacks": (_binned(run.counts.attacks, cells), look.ATTACK), **series}
    most = max(values.max() for values, _ in series.values()) or 1
    lines = []
    for name, (values, colour) in series.items():
        chart = _columns(values / most, max((height - 1) // len(series), 1), colour)
        lines += _labelled(chart, {len(chart) - 1: name})
    at = min(int((index + 0.5) * cells / run.layout.count), cells - 1)
    track = Text.assemble(
        (look.BAR * at, look.ACCENT), (look.UP, "bold"), (look.TRACK * (cells - at - 1), look.FAINT)
    )
    return Text("\n").join(lines + _labelled([track], {0: f"{(index + 1) / run.layout.count:.0%}"}))


def k_distance_plot(curve: "pd.Series[float]", knee: float, width: int, height: int) -> Text:
    """Flows from left to right by the eps that they need. Those beyond the knee stand out."""
    cells = max(width - _MARGIN, 1)
    lines = max(height - 1, 1)
    distances = np.interp(np.linspace(0, curve.index[-1], cells), curve.index, curve)
    most = distances[-1] or 1
    chart = _columns(distances / most, lines, look.NORMAL)
    labels = {lines - 1: "0", 0: f"{most:.3g}"}
    if not math.isnan(knee):
        labels[max(lines - math.ceil(knee / most * lines), 0)] = f"{knee:.3g} {look.RIGHT}"
        for line in chart:
            line.stylize(look.WARNING, int(np.searchsorted(distances, knee, "right")))
    axis = "0%" + "flows, nearest first".center(cells - 5) + f"{curve.index[-1]:.0f}%"
    return Text("\n").join(_labelled([*chart, Text(axis, look.MUTED)], labels))


def _binned(counts: Ints, cells: int) -> Floats:
    """The highest count in each cell, so that a short burst in a long file still shows."""
    return np.maximum.reduceat(counts, np.arange(cells) * len(counts) // cells).astype(float)


def _columns(shares: Floats, lines: int, colour: str) -> list[Text]:
    return [sparkline(shares * lines - level, colour) for level in reversed(range(lines))]


def _labelled(lines: list[Text], labels: dict[int, str]) -> list[Text]:
    return [
        Text.assemble((f"{labels.get(number, ''):>{_MARGIN - 2}}  ", look.MUTED), line)
        for number, line in enumerate(lines)
    ]
