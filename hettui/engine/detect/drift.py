"""How far traffic has moved from the baseline, by column and over time."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hettui.core.arrays import Floats
from hettui.engine.detect.baseline import FittedBaseline
from hettui.engine.detect.outliers.bins import Bins
from hettui.engine.detect.outliers.rarity import histograms

STRETCHES = 24
DRIFTED = 0.25
LEAST_STRETCH = 200
_LASTING = 3


@dataclass(frozen=True, eq=False)
class Drift:
    """The columns whose values are no longer the baseline's."""

    columns: pd.DataFrame
    """Those that drifted: `column`, mean `shift` while drifted, `since`, `still`. Worst first."""
    timeline: list[float]
    """The largest shift in each stretch."""

    @property
    def drifted(self) -> bool:
        """Whether any has."""
        return not self.columns.empty


class DriftMeter:
    """Measures each column's shift in stretches of so many flows.

    The shift is the share of flows that would need another bin to match the baseline, less the
    most that any quarter of the baseline differs from the rest of it.
    """

    def __init__(self, fitted: FittedBaseline, stretch: int) -> None:
        self._names = fitted.columns
        self._normal = fitted.tallies.sum(axis=0)
        apart = [_distance(fold, self._normal - fold) for fold in fitted.tallies]
        self._wander = np.max(apart, axis=0)
        self._stretch = max(stretch, LEAST_STRETCH)
        self._bins: Bins = np.zeros((len(self._names), 0), np.uint16)
        self._moments: Floats = np.zeros(0)
        self._shifts: deque[tuple[float, Floats]] = deque(maxlen=STRETCHES)

    def add(self, bins: Bins, moments: Floats) -> None:
        """Take the next flows. Leave out those that a behaviour flags: they are no drift."""
        bins = np.hstack([self._bins, bins])
        moments = np.concatenate([self._moments, moments])
        starts = range(0, len(moments) - self._stretch + 1, self._stretch)
        for start in starts[-STRETCHES:]:
            tally = histograms(bins[:, start : start + self._stretch])
            began = np.nan_to_num(np.fmin.reduce(moments[start : start + self._stretch]))
            self._shifts.append((float(began), _distance(tally, self._normal) - self._wander))
        self._bins = bins[:, len(starts) * self._stretch :]
        self._moments = moments[len(starts) * self._stretch :]

    def report(self) -> Drift:
        """The columns that were shifted in several of the latest stretches."""
        shifts = np.reshape([shift for _, shift in self._shifts], (-1, len(self._names))).clip(0)
        is_over = shifts > DRIFTED
        found = []
        for at in np.flatnonzero(is_over.sum(axis=0) >= np.clip(len(shifts), 1, _LASTING)):
            then = is_over[:, at]
            since = self._shifts[then.argmax()][0]
            found.append((self._names[at], shifts[then, at].mean(), since, bool(then[-1])))
        found.sort(key=lambda line: -line[1])
        table = pd.DataFrame(found, columns=["column", "shift", "since", "still"])
        return Drift(table, shifts.max(axis=1).tolist())


def _distance(first: NDArray[np.number], second: NDArray[np.number]) -> Floats:
    """Total variation, by column."""
    apart = np.abs(first / max(first[0].sum(), 1) - second / max(second[0].sum(), 1))
    return apart.sum(axis=1) / 2  # type: ignore[no-any-return]
