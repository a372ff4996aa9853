"""Near-duplicates: rows that are equal once their numbers are scaled to 0–1 and rounded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Floats
from hettui.core.kernels import kernel
from hettui.core.progress import Progress
from hettui.engine.duplicates import DuplicateGroups, group_rows
from hettui.flows.columns import Kind
from hettui.flows.table import Flows

Extents = dict[str, tuple[float, float]]
"""Each column's least and greatest number."""

_FINEST = 1e-300  # dividing by less would overflow


@dataclass(frozen=True, eq=False)
class _Grid:
    extents: Extents
    step: float

    def __call__(self, column: str, cells: Floats) -> None:
        if column in self.extents:
            _round(cells, *self.extents[column], self.step)


def merged_near(
    flows: Flows, exact: DuplicateGroups, tolerances: Sequence[float], progress: Progress
) -> Iterator[DuplicateGroups]:
    """At each tolerance, merge the `exact` groups whose numbers round alike. Text must be equal."""
    # Where few rows repeat, picking out the distinct ones costs more than it saves.
    repeats = 2 * len(exact) < len(flows)
    rows = flows.select(exact.first_rows, "distinct") if repeats else flows
    extents = _extents(rows, progress)
    for tolerance in tolerances:
        near = group_rows(rows, rows.features, progress, _Grid(extents, max(tolerance, _FINEST)))
        if repeats:
            near = DuplicateGroups(near.of_row[exact.of_row], exact.first_rows[near.first_rows])
        yield near


@kernel
def scaled(cell: float, low: float, high: float) -> float:
    """From 0 at `low` to 1 at `high`. Halving first keeps the widest range finite."""
    return (cell / 2 - low / 2) / (high / 2 - low / 2 or 1.0)


@kernel
def _round(cells: Floats, low: float, high: float, step: float) -> None:
    for row in range(len(cells)):
        cells[row] = np.rint(scaled(cells[row], low, high) / step)


def _extents(flows: Flows, progress: Progress) -> Extents:
    names = [name for name in flows.features if flows.column(name).kind is not Kind.TEXT]
    jobs = [(flows, block, names) for block in flows.runner.blocks(len(flows), len(names))]
    ends = np.hstack(list(flows.runner.here.run(_ends, jobs, "Scaling", progress)))
    return {name: (line.min(), line.max()) for name, line in zip(names, ends, strict=True)}


def _ends(flows: Flows, block: slice, columns: Sequence[str]) -> Floats:
    cells = flows.read(block, columns)
    return np.column_stack([cells.min(axis=1), cells.max(axis=1)])
