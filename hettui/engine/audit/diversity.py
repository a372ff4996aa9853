"""How many different flows a dataset and each class really have, counted as `train` counts them."""

from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Ints
from hettui.core.progress import Progress, silent
from hettui.engine.duplicates import DuplicateGroups, group_rows
from hettui.engine.near_duplicates import near_duplicates
from hettui.engine.overlap.records import Records
from hettui.flows.table import Flows


@dataclass(frozen=True, eq=False)
class Diversity:
    """The distinct records and the groups of near-duplicates, in all and for each class."""

    records: int
    groups: int
    class_records: Ints
    class_groups: Ints


def diversity(flows: Flows, progress: Progress = silent) -> Diversity:
    """Count by what the flows did. Who sent them and when makes no flow new."""
    exact, near = _groups(flows, progress)
    by_class = (
        np.bincount(Records.of(flows, groups).tally.labels, minlength=len(flows.classes.names))
        for groups in (exact, near)
    )
    return Diversity(len(exact), len(near), *by_class)


def repeated_rows(flows: Flows, label: str | None, progress: Progress) -> tuple[Ints, Ints]:
    """The rows that have a near-duplicate, largest group first, and each group's first row.

    With a `label`, only that class's rows count.
    """
    _, near = _groups(flows, progress)
    rows = np.arange(len(flows))
    if label is not None:
        rows = np.flatnonzero(flows.labels() == flows.classes.names.index(label))
    groups = near.of_row[rows]
    sizes = np.bincount(groups)[groups]
    order = np.lexsort([groups, -sizes])[: np.count_nonzero(sizes > 1)]
    return rows[order], rows[order][np.diff(groups[order], prepend=-1) != 0]


def _groups(flows: Flows, progress: Progress) -> tuple[DuplicateGroups, DuplicateGroups]:
    columns = flows.behaviour or flows.features
    exact = group_rows(flows, columns, progress)
    return exact, near_duplicates(flows, exact, columns, progress)
