"""Judging probabilities: ROC-AUC and the Brier score, with intervals."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.evaluation.bootstrap import BLOCKS, UNKNOWN, Bootstrap, Estimate
from hettui.engine.evaluation.roc import Negatives


def roc_estimate(
    scores: Floats,
    labels: Ints,
    bootstrap: Bootstrap,
    positive: Collection[int],
    weights: Floats | Bools,
) -> Estimate:
    """The ROC-AUC of the `positive` classes against the rest. A row of weight 0 is left out.

    Its resamples are those of the placement values (DeLong et al., 1988), and need no new sort.
    """
    is_positive = np.isin(labels, list(positive))
    sides = [is_positive & (weights > 0), ~is_positive & (weights > 0)]
    if not all(side.any() for side in sides):
        return UNKNOWN
    placements = np.zeros(len(scores))
    for sign, own, other in zip((1, -1), sides, sides[::-1], strict=True):
        rivals = Negatives.of(sign * scores[other], weights[other].astype(float))
        placements[own] = rivals.beaten_by(sign * scores[own]) / rivals.weight
    positives, negatives = (bootstrap.mean(placements, weights * side) for side in sides)
    resampled = (positives + negatives - negatives[0]).clip(0, 1)
    area = np.average(placements, weights=weights * sides[0])
    estimate = bootstrap.estimate(area, resampled, *(_classes(labels[side]) for side in sides))
    # A handful of rows cannot show how much they vary, so they get the greatest variance possible.
    return replace(estimate, trials=estimate.rows) if estimate.rows < BLOCKS else estimate


def brier_estimate(probabilities: Floats, happened: Bools, bootstrap: Bootstrap) -> Estimate:
    """The mean squared error of the probabilities, over the rows that `bootstrap` resamples."""
    errors = np.square(probabilities - happened)
    resampled = bootstrap.mean(errors, np.ones(len(errors)))
    return bootstrap.estimate(resampled[0], resampled, list(bootstrap.strata))


def _classes(labels: Ints) -> list[int]:
    return [int(label) for label in np.flatnonzero(np.bincount(labels))]
