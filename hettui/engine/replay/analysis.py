"""Replay DBSCAN over every window, at one density or at several."""

from collections.abc import Sequence

import numpy as np

from hettui.core.arrays import Bools
from hettui.core.progress import Progress, silent
from hettui.core.runners import Runner
from hettui.engine.order import check_order
from hettui.engine.replay.result import ReplayResult
from hettui.engine.replay.settings import Density, ReplaySettings, WindowSettings, replay_at
from hettui.engine.replay.sliding import WindowCounts, WindowLayout, count_batches, replay_block
from hettui.engine.replay.space import FeatureSpace, fit_space
from hettui.engine.replay.strict import strict_noise
from hettui.flows.table import Flows


def replay(flows: Flows, settings: ReplaySettings, progress: Progress = silent) -> ReplayResult:
    """Sliding-window DBSCAN as in Salles et al. (2023), where noise is called an attack.

    It takes O(rows × window × features) at worst, whatever the slide, and far less on real traffic.
    """
    return replay_each(flows, settings, [settings.density], progress)[0]


def replay_each(
    flows: Flows,
    settings: WindowSettings,
    densities: Sequence[Density],
    progress: Progress = silent,
) -> list[ReplayResult]:
    """A replay for each density. They share the scaling and the reading."""
    order = check_order(flows, progress)
    if settings.sample < 1:
        flows = _sampled(flows, settings.sample, settings.seed)
    space = fit_space(flows, settings.min_loading, progress)
    windows = WindowLayout.over(len(flows), settings.window, settings.slide)

    def result(density: Density, counts: WindowCounts, noise: Bools | None = None) -> ReplayResult:
        at = replay_at(settings, density)
        return ReplayResult(at, flows, order, space, windows, counts, noise)

    if settings.strict_normal:
        return [result(one, *_strict(flows, windows, space, one, progress)) for one in densities]
    jobs = [
        (flows, rows, windows, space, densities, settings.mode == "collective")
        for rows in window_blocks(windows, space, densities, flows.runner)
    ]
    blocks = list(flows.runner.run(replay_block, jobs, "Replaying", progress))
    by_density = zip(densities, zip(*blocks, strict=True), strict=True)
    return [result(density, WindowCounts.joined(counts)) for density, counts in by_density]


def window_blocks(
    windows: WindowLayout, space: FeatureSpace, densities: Sequence[Density], runner: Runner
) -> list[slice]:
    """The rows of runs of whole windows, which together hold each window once."""
    # A row's memory is its features twice over, or its lists of neighbours if minPts is large.
    width = max(2 * len(space.features), max(one.min_pts for one in densities) // 4)
    # Neighbouring blocks overlap by a window, so a block should be several windows long.
    rows = runner.block_rows or max(runner.rows_per_block(width), 4 * windows.size)
    step = max(rows // windows.slide, 1)
    firsts = range(0, windows.count, step)
    return [windows.rows(first, min(first + step, windows.count)) for first in firsts]


def _strict(
    flows: Flows, windows: WindowLayout, space: FeatureSpace, density: Density, progress: Progress
) -> tuple[WindowCounts, Bools]:
    noise = strict_noise(flows, windows, space, density, progress)
    reported = windows.batches(noise).any(axis=1)
    labels = flows.labels(windows.rows(0, windows.count))
    return count_batches(labels, np.asarray(reported), windows, len(flows.classes.names)), noise


def _sampled(flows: Flows, share: float, seed: int) -> Flows:
    """That share of each class, and at least one row of it, in the order that they had."""
    random = np.random.default_rng(seed)
    labels = flows.labels()
    chosen = []
    for label in np.flatnonzero(flows.class_counts):
        rows = np.flatnonzero(labels == label)
        chosen.append(random.choice(rows, max(round(share * len(rows)), 1), replace=False))
    return flows.select(np.sort(np.concatenate(chosen)), f"sampled at {100 * share:g}%")
