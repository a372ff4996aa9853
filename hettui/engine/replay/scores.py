"""The sliding DBSCAN as a detector: a score for each flow."""

import numpy as np

from hettui.core.arrays import Floats
from hettui.core.progress import Progress, silent
from hettui.engine.replay.analysis import window_blocks
from hettui.engine.replay.settings import Density, ReplaySettings
from hettui.engine.replay.sliding import WindowLayout, find_noise, window_noise
from hettui.engine.replay.space import FeatureSpace, fit_space
from hettui.flows.table import Flows

NOISY_SHARE = 0.5
"""A flow is flagged if it is noise in more of its windows than this."""


def noise_shares(
    flows: Flows,
    settings: ReplaySettings,
    progress: Progress = silent,
    space: FeatureSpace | None = None,
) -> Floats:
    """For each flow, the share of the windows that hold it in which it is noise.

    The few flows after the last full window are judged in the window that ends with the table.
    """
    space = space or fit_space(flows, settings.min_loading, progress)
    slide = min(settings.slide, settings.window)
    windows = WindowLayout.over(len(flows), settings.window, slide)
    blocks = window_blocks(windows, space, [settings.density], flows.runner)
    jobs = [(flows, rows, windows, space, settings.density) for rows in blocks]
    shares = np.zeros(len(flows))
    each = flows.runner.run(_noise_counts, jobs, "Replaying", progress)
    for rows, counts in zip(blocks, each, strict=True):
        first, stop = windows.holding(np.arange(rows.start, rows.stop))
        shares[rows] += counts / (stop - first)
    if left := len(flows) - blocks[-1].stop:
        last = space.points(flows, slice(len(flows) - windows.size, len(flows)))
        shares[-left:] = window_noise(last, settings.density)[-left:]
    return shares.round(12)  # so that sums from two blocks still tie


def _noise_counts(
    flows: Flows, rows: slice, windows: WindowLayout, space: FeatureSpace, density: Density
) -> Floats:
    count = rows.stop - rows.start
    held = WindowLayout.over(count, windows.size, windows.slide).holding(np.arange(count))
    ((_, runs),) = find_noise(space.points(flows, rows), windows.size, held, [density])
    return np.bincount(runs.row, runs.stop - runs.start, count).astype(float)
