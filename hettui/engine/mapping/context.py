"""Attack rows, with the normal rows just before and just after each."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import kernel
from hettui.flows.labels import NORMAL

Margin = tuple[Floats, Floats]
"""The nearest normal rows before a block and after it, however far away they lie."""


class Source(Protocol):
    """As much of `Flows` as scoring reads."""

    @property
    def features(self) -> tuple[str, ...]: ...
    def labels(self, rows: slice) -> Ints: ...
    def read(self, rows: slice, columns: Sequence[str]) -> Floats: ...


class AttackRows(NamedTuple):
    """A block's cells, and where its scored rows and its normal rows lie."""

    lines: Floats
    rows: Ints
    classes: Ints
    """The scored classes that are here."""
    owners: Ints
    """For each of `rows`, its place in `classes`."""
    normal_rows: Ints
    before: Floats
    after: Floats


def read_attack_rows(
    flows: Source, block: slice, is_scored: Bools, margin: Margin
) -> AttackRows | None:
    labels = flows.labels(block)
    rows = np.flatnonzero(is_scored.take(labels))
    if not len(rows):
        return None
    is_here = np.bincount(labels[rows]) > 0
    return AttackRows(
        flows.read(block, flows.features),
        rows,
        np.flatnonzero(is_here),
        (np.cumsum(is_here) - 1)[labels[rows]],
        np.flatnonzero(labels == NORMAL),
        *map(np.ascontiguousarray, margin),
    )


@kernel
def copy_normal_rows(block: AttackRows, start: int, stop: int, out: Floats) -> None:
    """Normal rows are numbered from the first of the margin before to the last of that after."""
    for number in range(start, stop):
        within = number - len(block.before)
        copy = out[number - start]
        if within < 0:
            copy_row(block.before[number], copy)
        elif within < len(block.normal_rows):
            copy_row(block.lines[:, block.normal_rows[within]], copy)
        else:
            copy_row(block.after[within - len(block.normal_rows)], copy)


@kernel
def copy_row(row: Floats, out: Floats) -> None:
    for at in range(len(row)):
        out[at] = row[at]
