"""The space that flows are clustered in: z-scores of the features that PCA keeps."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import add, iadd
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.moments import TIE, Moments, require_measured
from hettui.flows.table import ALL, Flows

_MOST_DENSE = 400
"""Past so many features, Lanczos iteration finds two eigenvectors sooner than LAPACK finds all."""


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """The kept features, and how to scale them."""

    features: tuple[str, ...]
    moments: Moments
    axes: Floats
    """The kept features' first two principal axes, a column each, to draw windows on."""
    loadings: pd.DataFrame
    """Every feature's loading on the first component (NaN if constant), and whether it is kept."""

    def points(self, flows: Flows, rows: Rows) -> Floats:
        """A row per flow and a column per kept feature."""
        return _z_scores(flows, rows, self.features, self.moments)

    def projected(self, points: Floats) -> Floats:
        """Points on the two axes. On a linear scale a few huge flows would squeeze the rest."""
        return np.arcsinh(points @ self.axes)


def fit_space(flows: Flows, min_loading: float, progress: Progress) -> FeatureSpace:
    """Z-score the features, and keep those that load on the first principal component."""
    flows.require_features()
    runner = flows.runner
    blocks = runner.blocks(len(flows), len(flows.features))
    jobs = [(flows, block) for block in blocks]
    moments = reduce(add, runner.run(_block_moments, jobs, "Scaling features", progress))
    require_measured(flows.features, moments.std)
    names = np.array(flows.features, object)
    varying = np.flatnonzero(moments.std > 0)
    if not len(varying):
        raise InputError("every feature is constant, so there is nothing to cluster")

    scaled = (tuple(names[varying]), moments.of_features(varying))
    with threadpool_limits(1, "blas"):  # the blocks already fill the cores
        stage = "Finding principal axes"
        if len(varying) > max(len(flows), _MOST_DENSE):  # the rows are smaller than their products
            progress(stage, 0, 0)
            axes_of = partial(_axes_of_rows, _z_scores(flows, ALL, *scaled))
        else:
            parts = runner.run(_block_products, [(*job, *scaled) for job in jobs], stage, progress)
            axes_of = partial(_axes_of_correlation, reduce(iadd, parts) / len(flows))
        first = axes_of(np.arange(len(varying)))[:, 0]
        kept = np.flatnonzero(np.abs(first) >= min_loading * (1 - TIE))
        if not len(kept):
            cause = f"no feature has a loading of {min_loading:g} on the first principal component"
            raise InputError(cause, f"Set --min-loading below {np.abs(first).max():.3g}")
        axes = axes_of(kept)

    loadings = pd.DataFrame({"feature": flows.features})
    loadings["loading"] = pd.Series(first, varying)
    loadings["kept"] = loadings.index.isin(varying[kept])
    return FeatureSpace(
        tuple(names[varying[kept]]), moments.of_features(varying[kept]), axes, loadings
    )


def _block_moments(flows: Flows, block: slice) -> Moments:
    return Moments.of(flows.read(block, flows.features))


def _block_products(flows: Flows, block: slice, names: tuple[str, ...], moments: Moments) -> Floats:
    z = _z_scores(flows, block, names, moments)
    return z.T @ z


def _z_scores(flows: Flows, rows: Rows, names: tuple[str, ...], moments: Moments) -> Floats:
    z = flows.read(rows, names).T
    z -= moments.origin
    z -= moments.offset
    z /= moments.std
    return z


def _axes_of_correlation(correlation: Floats, features: Ints) -> Floats:
    return _principal_axes(correlation[np.ix_(features, features)])


def _axes_of_rows(z: Floats, features: Ints) -> Floats:
    from scipy.sparse.linalg import aslinearoperator

    z = z[:, features]
    if len(features) <= _MOST_DENSE:
        return _principal_axes(z.T @ z)
    return _principal_axes(aslinearoperator(z.T) @ aslinearoperator(z))


def _principal_axes(matrix: Any) -> Floats:
    """The two leading unit eigenvectors, each with its largest entry positive."""
    width = matrix.shape[0]
    if width <= _MOST_DENSE:
        vectors = np.linalg.eigh(matrix).eigenvectors
    else:
        from scipy.sparse.linalg import eigsh

        start = np.random.default_rng(0).standard_normal(width)
        _, vectors = eigsh(matrix, 2, which="LA", v0=start)
    leading = vectors[:, :-3:-1]
    largest = np.take_along_axis(leading, np.abs(leading).round(9).argmax(axis=0)[None], axis=0)
    axes = np.zeros((width, 2))
    axes[:, : leading.shape[1]] = leading * np.sign(largest)
    return axes
