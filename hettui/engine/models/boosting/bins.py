"""Each feature cut at its quantiles, so that a cell is one byte."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.engine.models.trees import Singles

WIDTH = 256
_MOST_BINS = 255
_SAMPLED_ROWS = 200_000


class Binned(NamedTuple):
    by_row: NDArray[np.uint8]
    by_feature: NDArray[np.uint8]
    """The same cells, transposed. Histograms read rows, and splits read one feature."""
    edges: Floats
    """Features by bins: the greatest value that falls in the bin."""
    sizes: Ints
    """How many bins each feature has."""
    counts: Ints
    """Features by bins: the rows in each."""


def binned(x: Singles, seed: int, repeats: Ints | None = None) -> Binned:
    """`repeats` says how many times each row of `x` is to stand in the result."""
    rows = np.arange(len(x)).repeat(1 if repeats is None else repeats)
    drawn = rows
    if len(rows) > _SAMPLED_ROWS:
        drawn = np.random.RandomState(seed).choice(rows, _SAMPLED_ROWS)
    cells = np.empty((x.shape[1], len(rows)), np.uint8)
    edges = np.full((x.shape[1], WIDTH), np.inf)
    for line, own, column in zip(cells, edges, x.T, strict=True):
        values = column.astype(float)
        cuts = _cuts(np.sort(values[drawn]))
        own[: len(cuts)] = cuts
        line[:] = cuts.searchsorted(values)[rows]
    counts = np.array([np.bincount(line, minlength=WIDTH) for line in cells])
    return Binned(cells.T.copy(), cells, edges, np.isfinite(edges).sum(axis=1) + 1, counts)


def _cuts(ordered: Floats) -> Floats:
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(distinct) <= _MOST_BINS:
        middles: Floats = (distinct[:-1] + distinct[1:]) / 2
        return middles
    percents = np.linspace(0, 100, _MOST_BINS + 1)[1:-1]
    return np.unique(np.percentile(ordered, percents, method="averaged_inverted_cdf"))
