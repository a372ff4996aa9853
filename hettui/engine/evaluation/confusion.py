"""The measures that follow from a two-class confusion matrix."""

import math
from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints

Counts = float | Ints | Floats


@dataclass(frozen=True)
class Confusion:
    """Counts, or means of counts. A measure with nothing to divide by is NaN; MCC is then 0."""

    tp: float
    fp: float
    tn: float
    fn: float

    @classmethod
    def of(cls, actual: Bools, flagged: Bools) -> "Confusion":
        """Count the four cells from each row's truth and decision."""
        tn, fp, fn, tp = np.bincount(2 * actual + flagged, minlength=4).tolist()
        return cls(tp, fp, tn, fn)

    @property
    def total(self) -> float:
        """All rows."""
        return self.tp + self.fp + self.tn + self.fn

    @property
    def accuracy(self) -> float:
        """(TP + TN) / all."""
        return _share(self.tp + self.tn, self.total)

    @property
    def flag_nothing_accuracy(self) -> float:
        """The accuracy of calling every row negative."""
        return _share(self.tn + self.fp, self.total)

    @property
    def precision(self) -> float:
        """TP / (TP + FP)."""
        return _share(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        """TP / (TP + FN), the true positive rate."""
        return _share(self.tp, self.tp + self.fn)

    @property
    def false_alarm_rate(self) -> float:
        """FP / (FP + TN), the false positive rate."""
        return _share(self.fp, self.fp + self.tn)

    @property
    def mcc(self) -> float:
        """The Matthews correlation coefficient."""
        return float(mcc_of(self.tp, self.fp, self.tp + self.fn, self.fp + self.tn))


def mcc_of(caught: Counts, false_alarms: Counts, positives: Counts, negatives: Counts) -> Floats:
    """The MCC of one rule or of many, which flag so many of the positives and of the negatives."""
    flagged = np.add(caught, false_alarms, dtype=float)
    spread = np.sqrt(flagged * (positives + negatives - flagged).clip(0) * positives * negatives)
    lead = np.multiply(caught, negatives, dtype=float) - np.multiply(
        false_alarms, positives, dtype=float
    )
    return np.asarray(lead / np.where(spread > 0, spread, np.inf))


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
