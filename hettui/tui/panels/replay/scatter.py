"""A window on the first two principal axes, a character for each place."""

from itertools import cycle

import numpy as np
from rich.text import Text

from hettui.core.arrays import Ints
from hettui.tui import look
from hettui.tui.panels.replay.playback import Frame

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


def scatter(frame: Frame, width: int, height: int) -> Text:
    lines = max(height - 1, 1)
    across, up = (frame.plot * [width - 1, lines - 1]).round().astype(int).T
    grid = np.zeros((lines, width), int)
    np.maximum.at(grid, (lines - 1 - up, across), _marks(frame))
    drawn = [Text().join(_MARKS[mark] for mark in line) for line in grid.tolist()]
    return Text("\n").join([*drawn, _legend(frame)])


def cluster_count(frame: Frame) -> int:
    return len(np.unique(frame.clusters[frame.clusters >= 0]))


def _marks(frame: Frame) -> Ints:
    noise = frame.clusters < 0
    sizes = np.bincount(frame.clusters[~noise], minlength=1)
    # Numbering by size keeps a cluster's look steady from one window to the next.
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    clustered = 1 + np.minimum(rank[frame.clusters], len(_CLUSTERS) - 1)
    caught, missed, flagged = (len(_MARKS) - back for back in (1, 2, 3))
    return np.select(
        [frame.attack & noise, frame.attack, noise], [caught, missed, flagged], clustered
    )


def _legend(frame: Frame) -> Text:
    entries = [(Text().join(_CLUSTERS[:3]), "clusters"), (_NOISE, "noise")]
    if frame.counts:
        entries += [(_CAUGHT, "caught"), (_MISSED, "missed")]
    return Text("  ").join(Text.assemble(mark, (f" {name}", look.MUTED)) for mark, name in entries)
