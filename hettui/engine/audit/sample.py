"""A bounded sample in which a rare class is as visible as a common one."""

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.progress import Progress
from hettui.flows.table import Flows

_GOLDEN = np.uint32(2_654_435_769)  # 2**32 / the golden ratio, whose multiples spread evenly


def stratified_rows(flows: Flows, size: int, progress: Progress) -> Ints:
    """About `size` rows in the classes' own shares, and up to as many more for the rare classes."""
    counts = flows.class_counts
    if len(flows) <= 2 * size:
        return np.arange(len(flows))
    least = size / np.count_nonzero(counts)
    rates = np.clip(least / counts.clip(1), size / len(flows), 1)
    jobs = [(flows, block, rates) for block in flows.runner.blocks(len(flows), 1)]
    return np.concatenate(list(flows.runner.run(_drawn, jobs, "Sampling", progress)))


def weights_of(flows: Flows, labels: Ints) -> Floats:
    """How many rows each of a sample's stands for, given the sample's labels."""
    weights: Floats = flows.class_counts[labels] / np.bincount(labels)[labels]
    return weights


def _drawn(flows: Flows, block: slice, rates: Floats) -> Ints:
    """A row's lot depends on its position alone, so blocks of any size draw the same rows."""
    lots = np.arange(block.start, block.stop, dtype=np.uint32)
    lots *= _GOLDEN
    limits = (rates * (2**32 - 1)).astype(np.uint32)
    drawn: Ints = np.flatnonzero(lots <= limits.take(flows.labels(block))) + block.start
    return drawn
