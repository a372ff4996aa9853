"""`Flows`: the one table that readers make and analyses read, a block at a time."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.errors import InputError
from hettui.core.runners import LOCAL, Broadcast, Runner
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.labels import NORMAL, Classes
from hettui.flows.origin import Origin
from hettui.flows.store import LINE, RAW_LABEL, Piece, Store

ALL = slice(None)


@dataclass(frozen=True, eq=False, repr=False)
class Flows(Broadcast):
    """Rows in analysis order. Every `rows` argument holds positions in that order, from 0."""

    store: Store
    columns: tuple[Column, ...]
    classes: Classes
    origin: Origin
    part_files: tuple[int, ...]
    """For each part of the store, its place in `origin.files`."""
    excluded: frozenset[str] = frozenset()
    selection: Ints | None = None
    narrowed: tuple[str, ...] = ()
    """How `selection` came about, in order, as in "filtered by proto=tcp"."""
    notes: tuple[str, ...] = ()
    """What a user should know about derived columns."""
    runner: Runner = LOCAL
    """Where the passes that can leave this process run: those of mapping and replay."""

    def __len__(self) -> int:
        return len(self.store if self.selection is None else self.selection)

    def __repr__(self) -> str:
        return f"<Flows: {self.origin.format}, {len(self):,} rows, {len(self.features)} features>"

    @cached_property
    def features(self) -> tuple[str, ...]:
        """Every column but labels, identifiers and those excluded."""
        return tuple(c.name for c in self.columns if c.is_feature and c.name not in self.excluded)

    @cached_property
    def behaviour(self) -> tuple[str, ...]:
        """The features that detectors and models may use: none that identifies a testbed."""
        return tuple(name for name in self.features if self.column(name).is_behaviour)

    def column(self, name: str) -> Column:
        """The column of this name, in any letter case."""
        if name not in self._by_name:
            name = find_column(name, list(self._by_name))
        return self._by_name[name]

    def with_role(self, role: Role) -> Column | None:
        return next((column for column in self.columns if column.role is role), None)

    @property
    def labelled(self) -> bool:
        return self.origin.label is not None

    @cached_property
    def class_counts(self) -> Ints:
        """The rows of each of `classes.names`. A filter can leave a class with none."""
        jobs = [(self, block) for block in self.runner.blocks(len(self), 1)]
        # A block function may ask for these, and must not wait for the pool that it runs on.
        each = starmap if type(self.runner) is Runner else self.runner.stream
        return sum(each(_count_classes, jobs), np.zeros(len(self.classes.names), np.int64))

    def require_labels(self, purpose: str, *, normal: bool = False) -> None:
        """Refuse, in the user's terms, data that lacks labels or a normal class."""
        file = self.origin.files[0] if len(self.origin.files) == 1 else ""
        if not self.labelled:
            cause = f"{purpose} needs labels, and no column looks like one"
            raise InputError(cause, "Name the label column with --label", file)
        if normal and not self.class_counts[NORMAL]:
            cause = f"{purpose} needs normal rows, and there are none"
            if self.classes.has_normal:
                raise InputError(cause, "Widen the filter so that it keeps some", file)
            fix = f"Name the normal class with --normal (one of: {self.classes.listed()})"
            raise InputError(cause, fix, file)

    def require_features(self) -> None:
        if not self.features:
            raise InputError("no feature columns are left", "Exclude fewer columns")

    def read(self, rows: Rows, columns: Sequence[str], *, raw: bool = False) -> Floats:
        """A new matrix of one line per column, with text as its codes.

        Missing and infinite numbers are 0, unless `raw` keeps them as NaN and inf.
        """
        matrix = np.empty((len(columns), self._count(rows)))
        self.store.read(matrix, tuple(columns), self.pieces(rows), finite=not raw)
        return matrix

    def codes(self, rows: Rows, column: str) -> Ints:
        """A text column as places in `values(column)`."""
        return self._integers(rows, column, np.int32)

    def values(self, column: str) -> pa.Array:
        """A text column's distinct values, in order of first appearance. Missing text is ""."""
        return self.store.values(column)

    def labels(self, rows: Rows = ALL) -> Ints:
        """Each row's place in `classes.names`, where `NORMAL` is 0. Unlabelled rows are 0."""
        if not self.labelled:
            return np.zeros(self._count(rows), np.int32)
        return self.classes.of_raw.take(self.codes(rows, RAW_LABEL))

    def input_rows(self, rows: Rows = ALL) -> Ints:
        """Each row's place in the input, from 1, whatever sorting and filtering came after."""
        places = self.store.input_rows(self._stored(rows))
        if isinstance(places, slice):
            places = np.arange(*places.indices(len(self.store)))
        return places + 1

    def places(self, rows: Rows) -> pd.DataFrame:
        """Each row's `file` and `line`."""
        parts = np.searchsorted(self.store.starts, self.input_rows(rows)) - 1
        files = np.array(self.origin.files, object)[np.array(self.part_files)[parts]]
        return pd.DataFrame({"file": files, "line": self._integers(rows, LINE, np.int64)})

    def frame(self, rows: Rows = ALL, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Rows as they were written, indexed by input row. Missing cells stay missing."""
        names = [column.name for column in self.columns] if columns is None else columns
        pieces = self.pieces(rows)
        count = self._count(rows)
        cells: dict[str, NDArray[Any]] = {}
        for name in names:
            if self.column(name).kind is Kind.TEXT:
                cells[name] = self.store.texts(name, pieces, count)
                cells[name][cells[name] == ""] = None
            else:
                cells[name] = np.empty(count)
                self.store.fill(cells[name], name, pieces)
        return pd.DataFrame(cells, index=pd.Index(self.input_rows(rows), name="row"))

    def pieces(self, rows: Rows) -> list[Piece]:
        """Where `rows` lie in the store."""
        return self.store.pieces(self._stored(rows))

    def select(self, rows: Ints, how: str) -> Self:
        """Only these rows. Text keeps its codes and classes their numbers."""
        selection = rows if self.selection is None else self.selection[rows]
        return replace(self, selection=selection, narrowed=(*self.narrowed, how))

    def exclude(self, names: Iterable[str]) -> Self:
        """The same rows, with these columns no longer features."""
        return replace(self, excluded=self.excluded | {self.column(name).name for name in names})

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def _stored(self, rows: Rows) -> Rows:
        return rows if self.selection is None else self.selection[rows]

    def _count(self, rows: Rows) -> int:
        return len(range(*rows.indices(len(self))) if isinstance(rows, slice) else rows)

    def _integers(self, rows: Rows, column: str, dtype: type[np.integer[Any]]) -> Ints:
        out = np.empty(self._count(rows), dtype)
        self.store.fill(out, column, self.pieces(rows))
        return out


def _count_classes(flows: Flows, block: slice) -> Ints:
    return np.bincount(flows.labels(block), minlength=len(flows.classes.names))


def find_column(wanted: str, names: Sequence[str]) -> str:
    """The one of `names` that a user meant, or an error that offers the nearest."""
    if wanted in names:
        return wanted
    folded = {name.strip().casefold(): name for name in reversed(names)}
    key = wanted.strip().casefold()
    if key in folded:
        return folded[key]
    near = [folded[name] for name in difflib.get_close_matches(key, folded)]
    fix = f"Did you mean {' or '.join(near)}? Run" if near else "Run"
    raise InputError(f"there is no column {wanted!r}", f"{fix} `hettui info` to list the columns")
