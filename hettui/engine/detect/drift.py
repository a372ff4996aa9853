"""How far traffic has moved from the baseline, by column and over time."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats
from hettui.engine.detect.baseline import FittedBaseline
from hettui.engine.detect.detector import Scored
from hettui.engine.detect.learning import Tally, add_tokens
from hettui.engine.detect.scoring import BURST

STRETCHES = 24
DRIFTED = 0.25
LEAST_STRETCH = 200
_LASTING = 3
_BURSTING = 1.0


@dataclass(frozen=True, eq=False)
class Drift:
    columns: pd.DataFrame
    """Those that drifted: `column`, mean `shift` while drifted, `since`, `still`. Worst first."""
    timeline: list[float]
    """The largest shift in each stretch."""

    @property
    def drifted(self) -> bool:
        return not self.columns.empty


class DriftMeter:
    """A column's shift is the share of flows that would need another token to match the baseline,
    less the most that any quarter of the baseline differs from the rest of it."""

    def __init__(self, fitted: FittedBaseline, stretch: int) -> None:
        folds = fitted.arrays["tallies"]
        self.names, self.normal = fitted.columns, folds.sum(axis=0)
        self.wander = np.max([_distance(fold, self.normal - fold) for fold in folds], axis=0)
        self.stretch = max(stretch, LEAST_STRETCH)
        self.tally, self.flows, self.began = np.zeros_like(self.normal), 0, 0.0
        self.shifts: deque[tuple[float, Floats]] = deque(maxlen=STRETCHES)

    def add(self, scored: Scored) -> None:
        """Bursts are left out: they are incidents, and not a change in the network."""
        calm = scored.terms[:, BURST] < _BURSTING
        tokens, times = scored.batch.tokens[calm], scored.batch.time[calm]
        while len(times):
            room = self.stretch - self.flows
            if not self.flows:
                self.began = float(times[0])
            add_tokens(tokens[:room], self.tally)
            self.flows += len(times[:room])
            if self.flows == self.stretch:
                self.shifts.append((self.began, _distance(self.tally, self.normal) - self.wander))
                self.tally[:], self.flows = 0, 0
            tokens, times = tokens[room:], times[room:]

    def report(self, moment: Callable[[float], float]) -> Drift:
        shifts = np.reshape([shift for _, shift in self.shifts], (-1, len(self.names))).clip(0)
        over = shifts > DRIFTED
        lasting = np.flatnonzero(over.sum(axis=0) >= np.clip(len(over), 1, _LASTING))
        found = [
            (name, shifts[then, at].mean(), moment(self.shifts[then.argmax()][0]), bool(then[-1]))
            for at, name, then in ((at, self.names[at], over[:, at]) for at in lasting)
        ]
        found.sort(key=lambda line: -line[1])
        table = pd.DataFrame(found, columns=["column", "shift", "since", "still"])
        return Drift(table, shifts.max(axis=1).tolist())


def _distance(first: Tally, second: Tally) -> Floats:
    """Total variation, by column."""
    apart: Floats = np.abs(first / max(first[0].sum(), 1) - second / max(second[0].sum(), 1))
    return apart.sum(axis=1) / 2  # type: ignore[no-any-return]
