"""The sliding window: which rows each window holds, and a block of windows to its counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.replay.dbscan import NoiseRuns, nearest_in_position, noise_runs, packed
from hettui.engine.replay.settings import Density
from hettui.engine.replay.space import FeatureSpace
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows


@dataclass(frozen=True)
class WindowLayout:
    """`count` windows of `size` rows, each `slide` rows after the last."""

    size: int
    slide: int
    count: int

    @classmethod
    def over(cls, rows: int, size: int, slide: int) -> "WindowLayout":
        """Only full windows count, and a file shorter than one is one window."""
        size = min(size, rows)
        return cls(size, slide, (rows - size) // slide + 1)

    @property
    def starts(self) -> Ints:
        """Each window's first row."""
        return np.arange(self.count) * self.slide

    def rows(self, first: int, stop: int | None = None) -> slice:
        """The rows of window `first`, or of all windows from it up to `stop`."""
        last = first if stop is None else stop - 1
        return slice(first * self.slide, last * self.slide + self.size)

    @property
    def batch(self) -> int:
        """How many of a window's flows are new."""
        return min(self.slide, self.size)

    def batches(self, by_row: NDArray[Any]) -> NDArray[Any]:
        """A line for each window, with the values of its new flows."""
        return by_row[self.size - self.batch :].reshape(self.count, self.batch)

    def holding(self, rows: Ints) -> tuple[Ints, Ints]:
        """For each row, the first window that holds it and the one after the last."""
        first = np.maximum((rows - self.size) // self.slide + 1, 0)
        return first, np.maximum(np.minimum(rows // self.slide + 1, self.count), first)


@dataclass(frozen=True, eq=False)
class WindowCounts:
    """What was judged and flagged: every flow of each window, or each batch as a whole."""

    attacks: Ints
    flagged: Ints
    flagged_attacks: Ints
    """These three run over windows."""
    judged_by_class: Ints
    flagged_by_class: Ints

    @classmethod
    def joined(cls, blocks: Sequence["WindowCounts"]) -> "WindowCounts":
        """The counts of consecutive blocks of windows, as one."""
        return cls(
            np.concatenate([block.attacks for block in blocks]),
            np.concatenate([block.flagged for block in blocks]),
            np.concatenate([block.flagged_attacks for block in blocks]),
            np.sum([block.judged_by_class for block in blocks], axis=0),
            np.sum([block.flagged_by_class for block in blocks], axis=0),
        )


def replay_block(
    flows: Flows,
    rows: slice,
    windows: WindowLayout,
    space: FeatureSpace,
    densities: Sequence[Density],
    collective: bool,
) -> list[WindowCounts]:
    """Counts for the windows that fit in `rows`. They need no rows beyond their own."""
    labels = flows.labels(rows)
    classes = len(flows.classes.names)
    own = WindowLayout.over(len(labels), windows.size, windows.slide)
    held = own.holding(np.arange(len(labels)))
    counts = {}
    for density, runs in find_noise(space.points(flows, rows), own.size, held, densities):
        if collective:
            counts[density] = count_batches(labels, _reported(runs, own), own, classes)
        else:
            counts[density] = _count_flows(labels, runs, own, held, classes)
    return [counts[density] for density in densities]


def find_noise(
    points: Floats, window: int, held: tuple[Ints, Ints], densities: Sequence[Density]
) -> Iterator[tuple[Density, NoiseRuns]]:
    """Densities with the same eps share one search for neighbours."""
    rows = packed(points)
    for eps in dict.fromkeys(density.eps for density in densities):
        same_eps = [density for density in densities if density.eps == eps]
        most = max(density.min_pts for density in same_eps) - 1
        lists, counts = nearest_in_position(rows, eps, most, window - 1)
        for density in same_eps:
            yield density, noise_runs(lists, counts, density.min_pts, *held)


def count_batches(
    labels: Ints, reported: Bools, windows: WindowLayout, classes: int
) -> WindowCounts:
    """A batch is the flows that are new to a window, and is reported whole or not at all."""
    batches = windows.batches(labels)
    attacks = np.count_nonzero(batches != NORMAL, axis=1)
    return WindowCounts(
        attacks=attacks,
        flagged=reported * windows.batch,
        flagged_attacks=reported * attacks,
        judged_by_class=np.bincount(batches.ravel(), minlength=classes),
        flagged_by_class=np.bincount(batches[reported].ravel(), minlength=classes),
    )


def window_noise(points: Floats, density: Density) -> Bools:
    """Which of `points` are noise when they are clustered as one window."""
    held = WindowLayout.over(len(points), len(points), 1).holding(np.arange(len(points)))
    ((_, runs),) = find_noise(points, len(points), held, [density])
    return np.bincount(runs.row, minlength=len(points)) > 0


def _reported(runs: NoiseRuns, windows: WindowLayout) -> Bools:
    """The windows in which a new flow is noise. A flow is new only in its first window."""
    new = runs.row >= runs.start * windows.slide + windows.size - windows.batch
    return np.bincount(runs.start[new], minlength=windows.count) > 0


def _count_flows(
    labels: Ints, runs: NoiseRuns, windows: WindowLayout, held: tuple[Ints, Ints], classes: int
) -> WindowCounts:
    def per_window(start: Ints, stop: Ints) -> Ints:
        edges = windows.count + 1
        steps = np.bincount(start, minlength=edges) - np.bincount(stop, minlength=edges)
        return np.cumsum(steps[: windows.count], dtype=np.int32)

    def per_class(owners: Ints, start: Ints, stop: Ints) -> Ints:
        return np.bincount(owners, stop - start, classes).astype(np.int64)

    first, stop = held
    attack = labels != NORMAL
    noise_labels = labels[runs.row]
    noisy_attack = noise_labels != NORMAL
    return WindowCounts(
        attacks=per_window(first[attack], stop[attack]),
        flagged=per_window(runs.start, runs.stop),
        flagged_attacks=per_window(runs.start[noisy_attack], runs.stop[noisy_attack]),
        judged_by_class=per_class(labels, first, stop),
        flagged_by_class=per_class(noise_labels, runs.start, runs.stop),
    )
