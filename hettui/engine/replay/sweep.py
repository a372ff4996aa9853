"""Replays over a grid of densities, and the k-distance curve that suggests an eps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats
from hettui.core.progress import Progress, silent
from hettui.engine.replay.analysis import replay_each
from hettui.engine.replay.result import ReplayResult
from hettui.engine.replay.settings import SweepSettings
from hettui.flows.table import Flows

_SAMPLED_WINDOWS = 20
_FLOWS_PER_WINDOW = 100
# The top percent is left out, since a few far outliers would put the knee at the very end.
_PERCENTILES = np.arange(199) / 2


@dataclass(frozen=True, eq=False)
class SweepResult:
    """A replay at each density, and the k-distance curves."""

    settings: SweepSettings
    runs: list[ReplayResult]
    k_distances: pd.DataFrame
    """By percentile of flows, with a column per minPts: the eps at which a flow becomes core."""

    @property
    def table(self) -> pd.DataFrame:
        """A row for each density."""
        return pd.DataFrame([run.summary for run in self.runs])

    @property
    def suggested_eps(self) -> dict[int, float]:
        """For each minPts, the knee of its k-distance curve."""
        return {int(size): knee(self.k_distances[size]) for size in self.k_distances.columns}


def sweep(flows: Flows, settings: SweepSettings, progress: Progress = silent) -> SweepResult:
    """Replay at each density of the grid."""
    runs = replay_each(flows, settings, settings.densities, progress)
    sizes = sorted({density.min_pts for density in settings.densities})
    return SweepResult(settings, runs, k_distances(runs[0], sizes, progress))


def k_distances(run: ReplayResult, sizes: Sequence[int], progress: Progress) -> pd.DataFrame:
    """Percentiles over evenly spaced flows of evenly spaced windows."""
    usable = [size for size in sizes if 1 < size <= run.layout.size]
    windows = np.unique(np.linspace(0, run.layout.count - 1, _SAMPLED_WINDOWS).astype(int))
    found = []
    for done, window in enumerate(windows.tolist()):
        progress("Measuring k-distances", done, len(windows))
        points = run.space.points(run.flows, run.layout.rows(window))
        probes = points[:: max(len(points) // _FLOWS_PER_WINDOW, 1)]
        found.append(np.sort(_distances(probes, points))[:, [size - 1 for size in usable]])
    distances = np.concatenate(found)
    curves = {size: np.percentile(distances[:, at], _PERCENTILES) for at, size in enumerate(usable)}
    return pd.DataFrame(curves, index=pd.Index(_PERCENTILES, name="percentile"))


def knee(curve: "pd.Series[float]") -> float:
    """The distance at which the curve lies furthest below the line between its ends.

    NaN if it is 0 throughout, when any eps makes nearly every flow core.
    """
    distances = curve.to_numpy()
    sag = np.linspace(distances[0], distances[-1], len(distances)) - distances
    usable = distances[sag.argmax() :]
    return float(usable[usable > 0][0]) if usable[-1] > 0 else np.nan


def _distances(probes: Floats, points: Floats) -> Floats:
    squares = np.square(probes).sum(axis=1)[:, None] + np.square(points).sum(axis=1)
    # Rounding here moves a distance by far less than a plot or a suggestion shows.
    return np.asarray(np.sqrt(np.maximum(squares - 2 * probes @ points.T, 0)).round(4))
