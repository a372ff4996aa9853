"""Bands around the ROC and precision-recall curves: a 95% interval at each of many places."""

from dataclasses import dataclass, replace

import numpy as np

from hettui.core.arrays import Floats
from hettui.engine.evaluation.bootstrap import Estimate, ratio

_RESAMPLES = 200  # enough for a variance, and every judgement keeps them
_FALSE_ALARMS = np.linspace(0, 1, 65) ** 2  # closer together where a ROC curve is steep
_RECALLS = np.linspace(0, 1, 65).clip(1e-9)


@dataclass(frozen=True, eq=False)
class Band:
    """A curve's height at fixed places across."""

    places: Floats
    heights: Floats
    """Resamples by places. The first resample is the data itself."""
    like: Estimate
    """A figure of the same rows, whose blocks limit how sure the band can be."""

    @property
    def edges(self) -> tuple[Floats, Floats]:
        """The low and the high end of the interval at each place."""
        each = [replace(self.like, value=at[0], resampled=at[1:]) for at in self.heights.T]
        return np.array([one.low for one in each]), np.array([one.high for one in each])


def bands_of(normals: Floats, attacks: Floats, like: Estimate) -> tuple[Band, Band]:
    """Recall by false-alarm rate, and precision by recall.

    `normals` and `attacks` count the rows that reach each score, by resample, from low scores up.
    """
    recalls = np.empty((min(len(normals), _RESAMPLES + 1), len(_FALSE_ALARMS)))
    precisions = np.empty_like(recalls)
    alarms = np.pad(normals[: len(recalls), ::-1], [(0, 0), (1, 0)])
    caught = np.pad(attacks[: len(recalls), ::-1], [(0, 0), (1, 0)])
    rate = ratio(alarms, alarms[:, -1:])
    recall = ratio(caught, caught[:, -1:])
    precision = ratio(caught, caught + alarms)
    for line in range(len(recalls)):
        recalls[line] = np.interp(_FALSE_ALARMS, rate[line], recall[line])
        precisions[line] = precision[line].take(recall[line].searchsorted(_RECALLS), mode="clip")
    recalls[np.isnan(rate[:, -1])] = np.nan
    precisions[np.isnan(recall[:, -1])] = np.nan
    return Band(_FALSE_ALARMS, recalls, like), Band(_RECALLS, precisions, like)
