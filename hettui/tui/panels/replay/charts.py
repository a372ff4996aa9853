"""What a replay is drawn as: a window's scatter and scores, a timeline, a k-distance curve."""

import math
from itertools import cycle

import numpy as np
import pandas as pd
from rich.text import Text

from hettui.core.arrays import Floats, Ints
from hettui.engine.evaluation.confusion import Confusion
from hettui.engine.replay.result import ReplayResult
from hettui.tui import look
from hettui.tui.panels.replay.playback import WindowFrame
from hettui.tui.widgets.bars import sparkline
from hettui.views.results.replay import shares_text

_CLUSTER_GLYPHS = f"{look.DOT}:+~=^"
_CLUSTER_COLOURS = (look.NORMAL, look.GOOD, look.CONTEXTUAL, look.COLLECTIVE)
_FILLED = look.MARKERS[0]
_HOLLOW = look.MARKERS[1]
# Where flows share a place, a later mark covers an earlier one.
_NOISE = Text(_HOLLOW, look.WARNING)
_MISSED = Text(look.CROSS, look.ATTACK)
_CAUGHT = Text(_FILLED, f"bold {look.ATTACK}")
_CLUSTERS = [Text(glyph, colour) for glyph, colour in zip(_CLUSTER_GLYPHS, cycle(_CLUSTER_COLOURS))]
_MARKS = [Text(" "), *_CLUSTERS, _NOISE, _MISSED, _CAUGHT]


def scatter(frame: WindowFrame, width: int, height: int) -> Text:
    """A window on the first two principal axes, a character for each place."""
    lines = max(height - 1, 1)
    across, up = (frame.plot * [width - 1, lines - 1]).round().astype(int).T
    grid = np.zeros((lines, width), int)
    np.maximum.at(grid, (lines - 1 - up, across), _marks(frame))
    drawn = [Text().join(_MARKS[mark] for mark in line) for line in grid.tolist()]
    return Text("\n").join([*drawn, _legend(frame)])


def cluster_count(frame: WindowFrame) -> int:
    """How many clusters DBSCAN found in a window."""
    return len(np.unique(frame.clusters[frame.clusters >= 0]))


def _marks(frame: WindowFrame) -> Ints:
    noise = frame.clusters < 0
    sizes = np.bincount(frame.clusters[~noise], minlength=1)
    # Numbering by size keeps a cluster's look steady from one window to the next.
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    clustered = 1 + np.minimum(rank[frame.clusters], len(_CLUSTERS) - 1)
    caught, missed, flagged = (len(_MARKS) - back for back in (1, 2, 3))
    return np.select(
        [frame.attack & noise, frame.attack, noise], [caught, missed, flagged], clustered
    )


def _legend(frame: WindowFrame) -> Text:
    entries = [(Text().join(_CLUSTERS[:3]), "clusters"), (_NOISE, "noise")]
    if frame.counts:
        entries += [(_CAUGHT, "caught"), (_MISSED, "missed")]
    return Text("  ").join(Text.assemble(mark, (f" {name}", look.MUTED)) for mark, name in entries)


ATTACK = "attack"
NORMAL = "normal"
FLAGGED = "flagged"
PASSED = "passed"


def confusion_matrix(counts: Confusion) -> pd.DataFrame:
    """A window's counts, true classes down and decisions across."""
    cells = [[counts.tp, counts.fn], [counts.fp, counts.tn]]
    return pd.DataFrame(cells, index=[ATTACK, NORMAL], columns=[FLAGGED, PASSED])


def whole_run(run: ReplayResult, width: int, _: int) -> Text:
    """The result over all windows, with the accuracy where there is room for its baseline too."""
    line = Text.assemble(("Whole run: ", "bold"), f"flags {shares_text(run)}")
    if not run.scored:
        return line
    means = run.confusion(0, run.layout.count)
    if not math.isnan(means.mcc):
        line.append(f"; MCC {means.mcc:.3f}")
    more = f"; accuracy {means.accuracy:.3f}, or {means.flag_nothing_accuracy:.3f} flagging nothing"
    return line + more if line.cell_len + len(more) <= width else line


def running_means(means: Confusion) -> Text:
    """The mean counts of the windows so far, beside their measures."""
    digits = 1 if means.total > 1.5 else 3  # collective mode counts shares of batches
    counts = {"TP": means.tp, "FP": means.fp, "TN": means.tn, "FN": means.fn}
    measures = {
        "accuracy": means.accuracy,
        "flag nothing": means.flag_nothing_accuracy,
        "MCC": means.mcc,
        "recall": means.recall,
    }
    return Text("\n").join(
        Text.assemble(
            (cell, look.MUTED),
            f"{count:>9,.{digits}f}   ",
            (f"{name:<12}", look.MUTED),
            f"{look.DOT:>7}" if math.isnan(value) else f"{value:>7.3f}",
        )
        for (cell, count), (name, value) in zip(counts.items(), measures.items(), strict=True)
    )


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
