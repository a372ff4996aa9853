"""The space that flows are clustered in: z-scores of the features that PCA keeps."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from hettui.core.arrays import Floats, Rows
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.moments import TIE, Moments, require_measured
from hettui.flows.table import Flows


@dataclass(frozen=True, eq=False)
class Space:
    features: tuple[str, ...]
    moments: Moments
    axes: Floats
    """The kept features' first two principal axes, a column each, to draw windows on."""
    loadings: pd.DataFrame
    """Every feature's loading on the first component (NaN if constant), and whether it is kept."""

    def points(self, flows: Flows, rows: Rows) -> Floats:
        """A row per flow and a column per kept feature."""
        return _z_scores(flows, rows, self.features, self.moments)


def fit_space(flows: Flows, min_loading: float, progress: Progress) -> Space:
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
        products = runner.run(_block_products, [(*job, *scaled) for job in jobs], stage, progress)
        correlation = reduce(add, products) / len(flows)
        first = _principal_axes(correlation)[:, 0]
        kept = np.flatnonzero(np.abs(first) >= min_loading * (1 - TIE))
        if not len(kept):
            cause = f"no feature has a loading of {min_loading:g} on the first principal component"
            raise InputError(cause, f"Set --min-loading below {np.abs(first).max():.3g}")
        axes = _principal_axes(correlation[np.ix_(kept, kept)])

    loadings = pd.DataFrame({"feature": flows.features})
    loadings["loading"] = pd.Series(first, varying)
    loadings["kept"] = loadings.index.isin(varying[kept])
    return Space(tuple(names[varying[kept]]), moments.of_features(varying[kept]), axes, loadings)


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


def _principal_axes(correlation: Floats) -> Floats:
    """The two leading unit eigenvectors, each with its largest entry positive."""
    leading = np.linalg.eigh(correlation).eigenvectors[:, :-3:-1]
    largest = np.take_along_axis(leading, np.abs(leading).round(9).argmax(axis=0)[None], axis=0)
    axes = np.zeros((len(correlation), 2))
    axes[:, : leading.shape[1]] = leading * np.sign(largest)
    return axes
