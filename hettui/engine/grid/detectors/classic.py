"""The usual baselines of anomaly detection, from scikit-learn."""

import warnings
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

from hettui.core.arrays import Floats
from hettui.engine.grid.detectors.adapters import Adapter

# Flows repeat, so LOF would say this of nearly every dataset.
warnings.filterwarnings("ignore", "Duplicate values are leading to incorrect results")


class NeighbourDistance(BaseEstimator):  # type: ignore[misc]
    """The distance to the k-th nearest fitted row (Ramaswamy, Rastogi and Shim, 2000)."""

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def fit(self, x: Floats) -> Self:
        """Index the rows, and score each against the others."""
        self.index_ = NearestNeighbors(n_neighbors=min(self.k, len(x) - 1)).fit(x)
        self.decision_scores_ = self.decision_function(None)
        return self

    def decision_function(self, x: Floats | None) -> Floats:
        """High for anomalies."""
        distances: Floats = self.index_.kneighbors(x)[0]
        return distances[:, -1]


class ReconstructionError(BaseEstimator):  # type: ignore[misc]
    """The squared distance from the principal components that hold a share of the variance."""

    def __init__(self, variance: float = 0.95) -> None:
        self.variance = variance

    def fit(self, x: Floats) -> Self:
        """Find the components. One that varies is always left out, to leave an error to measure."""
        pca = PCA(svd_solver="covariance_eigh").fit(x)
        held = pca.explained_variance_.cumsum()
        wanted, rank = held.searchsorted(held[-1] * np.array([self.variance, 1 - 1e-9])) + 1
        self.mean_ = pca.mean_
        self.components_ = pca.components_[: min(wanted, rank - 1)]
        return self

    def decision_function(self, x: Floats) -> Floats:
        """High for anomalies."""
        centred = x - self.mean_
        residual = centred - centred @ self.components_.T @ self.components_
        errors: Floats = np.square(residual).sum(axis=1)
        return errors


isolation_forest = Adapter(IsolationForest, rowwise=True)
lof = Adapter(LocalOutlierFactor, rowwise=True)
knn = Adapter(NeighbourDistance, rowwise=True)
pca = Adapter(ReconstructionError, rowwise=True)
