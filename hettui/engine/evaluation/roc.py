"""The area under the ROC curve, without the second that importing scikit-learn takes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints, slices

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

    def area_under(self, scores: ScoreArray) -> float:
        """The probability that one of these positives outscores a negative. NaN without both."""
        pairs = self.weight * len(scores)
        beaten = sum(self.beaten_by(scores[piece]).sum() for piece in slices(len(scores), _PIECE))
        return float(beaten / pairs) if pairs else math.nan


def roc_area(positive: Bools, scores: ScoreArray) -> float:
    """ROC-AUC, as the Mann–Whitney statistic. NaN without both classes."""
    return Negatives.of(scores[~positive]).area_under(np.sort(scores[positive]))
