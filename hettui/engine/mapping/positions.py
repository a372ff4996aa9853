"""Where a class's rows lie."""

import numpy as np

from hettui.core.arrays import Ints, position_type
from hettui.core.progress import Progress, silent
from hettui.core.runners import LOCAL
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows


def class_rows(flows: Flows, label: int, progress: Progress = silent) -> Ints:
    """The positions of one class's rows, in order."""
    rows = np.empty(flows.class_counts[label], position_type(len(flows)))
    filled = 0
    for block in LOCAL.blocks(len(flows), 1):
        progress("Finding rows", block.start, len(flows))
        found = block.start + np.flatnonzero(flows.labels(block) == label)
        rows[filled : filled + len(found)] = found
        filled += len(found)
    return rows


def with_neighbours(flows: Flows, rows: Ints, context: int, progress: Progress = silent) -> Ints:
    """Attack `rows` and the `context` nearest normal rows on each side of each, in order."""
    normal_rows = class_rows(flows, NORMAL, progress)
    gaps = np.searchsorted(normal_rows, rows)
    edges = np.zeros(len(normal_rows) + 1, np.int32)
    np.add.at(edges, np.maximum(gaps - context, 0), np.int32(1))
    np.add.at(edges, np.minimum(gaps + context, len(normal_rows)), np.int32(-1))
    near = np.flatnonzero(np.cumsum(edges, out=edges))
    return np.sort(np.concatenate([rows, normal_rows[near]]))


def in_runs_of(rows: Ints, shortest: int, longest: int) -> Ints:
    """Those of `rows` whose run of consecutive positions has a length in this range."""
    lengths = run_lengths(rows)
    return rows[((lengths >= shortest) & (lengths <= longest)).repeat(lengths)]


def run_lengths(rows: Ints) -> Ints:
    """The length of each stretch of consecutive positions."""
    return np.diff(np.flatnonzero(np.diff(rows) != 1), prepend=-1, append=len(rows) - 1)
