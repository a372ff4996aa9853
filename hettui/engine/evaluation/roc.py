"""The area under the ROC curve, without the second that importing scikit-learn takes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints

ScoreArray = NDArray[np.floating]

_PIECE = 1 << 18


@dataclass(frozen=True, eq=False)
class Negatives:
    """Scores to be beaten, sorted once for any number of positives."""

    scores: ScoreArray
    weight_below: Floats | Ints | None = None
    """The weight before each place, and then in all. Without it, each score weighs 1."""

    @classmethod
    def of(cls, scores: ScoreArray, weights: Floats | Ints | None = None) -> "Negatives":
        """Sorts `scores` in place."""
        below = None if weights is None else np.append(0, weights[scores.argsort()]).cumsum()
        scores.sort()
        return cls(scores, below)

    @property
    def weight(self) -> float:
        """The weight of all the scores."""
        return float(len(self.scores) if self.weight_below is None else self.weight_below[-1])

    def beaten_by(self, scores: ScoreArray) -> Floats:
        """The weight that each score beats, with ties as a half. Sorted scores are quickest."""
        below = self.scores.searchsorted(scores)
        reached = self.scores.searchsorted(scores, "right")
        if self.weight_below is None:
            return (below + reached) / 2
        return (self.weight_below[below] + self.weight_below[reached]) / 2

    def area_under(self, scores: ScoreArray, weights: Floats | None = None) -> float:
        """The probability that one of these positives outscores a negative. NaN without both."""
        pairs = self.weight * (len(scores) if weights is None else weights.sum())
        pieces = (slice(start, start + _PIECE) for start in range(0, len(scores), _PIECE))
        beaten = (
            self.beaten_by(scores[p]) * (1 if weights is None else weights[p]) for p in pieces
        )
        return float(sum(map(np.sum, beaten)) / pairs) if pairs else math.nan


def roc_area(positive: Bools, scores: ScoreArray, weights: Floats | None = None) -> float:
    """ROC-AUC, as the Mann–Whitney statistic. NaN without both classes."""
    rows = np.flatnonzero(positive)
    rows = rows[scores[rows].argsort()]
    if weights is None:
        return Negatives.of(scores[~positive]).area_under(scores[rows])
    return Negatives.of(scores[~positive], weights[~positive]).area_under(
        scores[rows], weights[rows]
    )
