"""From features to scores, thresholds and passes. The last axis of `scores` is `SCORE_NAMES`."""

from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.engine.mapping.deviations import lowest_reaching
from hettui.engine.mapping.settings import PaperSettings, RuleSettings
from hettui.engine.moments import TIE


@dataclass(frozen=True, eq=False)
class ScoreInputs:
    """What scores follow from. Arrays run over attacks, then (for z) sides, then features."""

    outlying_share: Floats
    mean_z: Floats
    repetition: Floats


def counting_features(outlying: Floats, z: Floats, settings: PaperSettings) -> tuple[Bools, Bools]:
    """From shares of outlying rows and mean z: the point features, and the contextual ones."""
    point = outlying > settings.majority
    return point, (z >= lowest_reaching(settings.context_sigmas)).all(axis=-2) & ~point


def scores_of(outlying: Floats, z: Floats, repetition: Floats, settings: PaperSettings) -> Floats:
    """The paper's scores. Point and contextual are the percent of features that count."""
    point, contextual = (
        100 * chosen.sum(axis=-1) / max(chosen.shape[-1], 1)
        for chosen in counting_features(outlying, z, settings)
    )
    return np.stack([point, repetition, contextual], axis=-1)


def thresholds_for(scores: Floats, settings: RuleSettings, scored: Bools | None = None) -> Floats:
    """The paper's three thresholds, from the `scored` attacks. Any earlier axes are kept."""
    counted = (np.ones(scores.shape[:-1], bool) if scored is None else scored)[..., None]
    means = (scores * counted).sum(axis=-2) / np.maximum(counted.sum(axis=-2), 1)
    thresholds = np.maximum(settings.threshold_floor, settings.threshold_share * means)
    fixed = (settings.point_threshold, settings.collective_threshold, settings.contextual_threshold)
    for place, threshold in enumerate(fixed):
        if threshold is not None:
            thresholds[..., place] = threshold
    return np.asarray(thresholds)


def passing(scores: Floats, thresholds: Floats) -> Bools:
    """A score passes when it is strictly above its threshold."""
    return scores > thresholds * (1 + TIE)


def passing_by_paper(scores: Floats, settings: RuleSettings) -> Bools:
    """Which scores pass the thresholds that the paper's rule sets from them."""
    return passing(scores, thresholds_for(scores, settings))


def margins_of(scores: Floats, thresholds: Floats) -> Floats:
    """Score minus threshold: above 0 when, and only when, the score passes."""
    margins = scores - thresholds
    return np.where(passing(scores, thresholds), margins, np.minimum(margins, 0))
