"""Attack rows, with the normal rows just before and just after each."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hettui.flows.arrays import Bools, Floats, Ints
from hettui.flows.kernels import kernel
from hettui.flows.labels import NORMAL

Margin = tuple[Floats, Floats]
"""The nearest normal rows before a block and after it, however far away they lie."""

_TILE_ROWS = 32


class Source(Protocol):
    """As much of `Flows` as scoring reads."""

    @property
    def features(self) -> tuple[str, ...]: ...
    def labels(self, rows: slice) -> Ints: ...
    def read(self, rows: slice, columns: Sequence[str]) -> Floats: ...


class AttackRows(NamedTuple):
    """A block's scored rows in order, and the normal rows around them."""

    values: Floats
    classes: Ints
    """The classes that are here."""
    owners: Ints
    """Each row's place in `classes`."""
    normals: Floats
    gaps: Ints
    """The place in `normals` before which each row lies. Rows in one gap share its windows."""


def read_attack_rows(
    flows: Source, block: slice, is_scored: Bools, margin: Margin, widest: int
) -> AttackRows | None:
    """Of the normal rows it takes only those that a window of `widest` holds."""
    labels, (before, after) = flows.labels(block), margin
    rows = np.flatnonzero(is_scored[labels])
    if not len(rows):
        return None
    is_here = np.bincount(labels[rows]) > 0
    normal_rows = np.flatnonzero(labels == NORMAL)
    gaps = rows - np.searchsorted(np.flatnonzero(labels != NORMAL), rows)
    needed = near_gaps(len(normal_rows), gaps, widest)

    lines = flows.read(block, flows.features)
    values = np.empty((len(rows), len(lines)))
    normals = np.empty((len(before) + len(needed) + len(after), len(lines)))
    normals[: len(before)], normals[len(before) + len(needed) :] = before, after
    _copy_rows(lines, rows, values)
    _copy_rows(lines, normal_rows[needed], normals[len(before) :])
    classes, owners = np.flatnonzero(is_here), (np.cumsum(is_here) - 1)[labels[rows]]
    return AttackRows(values, classes, owners, normals, len(before) + np.searchsorted(needed, gaps))


def near_gaps(normals: int, gaps: Ints, context: int) -> Ints:
    """Of so many normal rows, those in the window on either side of some gap."""
    edges = np.zeros(normals + 1, np.int32)
    np.add.at(edges, np.maximum(gaps - context, 0), np.int32(1))
    np.add.at(edges, np.minimum(gaps + context, normals), np.int32(-1))
    return np.flatnonzero(np.cumsum(edges, out=edges))


@kernel
def _copy_rows(lines: Floats, rows: Ints, out: Floats) -> None:
    """`out[:] = lines.T[rows]`, in tiles that stay within the processor's cache."""
    for first in range(0, len(rows), _TILE_ROWS):
        tile, copies = rows[first : first + _TILE_ROWS], out[first:]
        for feature in range(len(lines)):
            for place in range(len(tile)):
                copies[place, feature] = lines[feature, np.uint64(tile[place])]
