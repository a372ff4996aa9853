"""ML-KNN (Zhang and Zhou, 2007): Bayes' rule on how many neighbours carry each label."""

from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.runners import LOCAL
from hettui.engine.models.classifiers.scaling import Scaler
from hettui.engine.models.classifiers.trees import Singles
from hettui.engine.models.contract import Examples, Prediction, TrainingLog
from hettui.engine.models.settings import ModelSettings

_SMOOTHING = 1.0
_QUERY_ROWS = 1024


@dataclass(frozen=True, eq=False)
class MlKnn:
    """The training rows, and each label's posterior given the neighbours' votes."""

    scaler: Scaler
    points: Singles
    labels: Bools
    posterior: Floats
    """The probability of each class, by the number of neighbours that carry it."""

    def predict(self, x: Floats) -> Prediction:
        """The labels whose posterior is above a half, or else the likeliest."""
        nearest = _nearest(self.points, self.scaler.apply(x), len(self.posterior) - 1)
        probabilities = np.take_along_axis(self.posterior, self.labels[nearest].sum(axis=1), axis=0)
        return Prediction.likeliest(probabilities, probabilities > 0.5)


def fit_ml_knn(examples: Examples, settings: ModelSettings, log: TrainingLog) -> MlKnn:
    """Estimate the posteriors from each training row's neighbours, with Laplace smoothing."""
    scaler = Scaler.fit(examples)
    labels = examples.targets.matrix
    points = scaler.apply(examples.x)
    k = min(settings.neighbours, len(points) - 1)
    jobs = [(points, start, k) for start in range(0, len(points), _QUERY_ROWS)]
    nearest = LOCAL.run(_nearest_others, jobs, "Finding neighbours", log.progress)
    votes = np.concatenate([labels[block].sum(axis=1) for block in nearest])
    with_label = _joint(votes, labels, k)
    without = _joint(votes, ~labels, k)
    return MlKnn(scaler, points, labels, with_label / (with_label + without))


def _joint(votes: Ints, event: Bools, k: int) -> Floats:
    """P(event) × P(so many votes | event), for each count of votes and each class."""
    prior = (_SMOOTHING + event.sum(axis=0)) / (2 * _SMOOTHING + len(event))
    tallies = [np.bincount(v[e], minlength=k + 1) for v, e in zip(votes.T, event.T, strict=True)]
    smoothed = np.column_stack(tallies) + _SMOOTHING
    joint: Floats = prior * smoothed / smoothed.sum(axis=0)
    return joint


def _nearest_others(points: Singles, start: int, k: int) -> Ints:
    """The k nearest to each point of a block, leaving out the point itself."""
    nearest = _nearest(points, points[start : start + _QUERY_ROWS], k + 1)
    itself = nearest == start + np.arange(len(nearest))[:, None]
    itself[:, -1] |= ~itself.any(axis=1)  # among equal points it may not be listed
    others: Ints = nearest[~itself].reshape(-1, k)
    return others


def _nearest(points: Singles, queries: Singles, k: int) -> Ints:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(points)
    nearest: Ints = search.kneighbors(queries, return_distance=False)
    return nearest
