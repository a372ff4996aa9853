"""From features to scores, thresholds and passes. The last axis of `scores` is `SCORE_NAMES`."""

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.engine.mapping.deviations import lowest_reaching
from hettui.engine.mapping.settings import PaperSettings, RuleSettings
from hettui.engine.moments import TIE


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


def thresholds_for(scores: Floats, settings: RuleSettings) -> Floats:
    """The paper's three thresholds, from every attack's scores."""
    means = scores.mean(axis=0) if len(scores) else np.zeros(3)
    point, _, contextual = np.maximum(settings.threshold_floor, settings.threshold_share * means)
    return np.array(
        [
            point if settings.point_threshold is None else settings.point_threshold,
            settings.collective_threshold,
            contextual if settings.contextual_threshold is None else settings.contextual_threshold,
        ]
    )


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
