"""A dataset's cells, kept as parts in input order and read by position.

A store is a mapping of names to Arrow batches:

- `part-N`: consecutive input rows. Numbers have the narrowest type that holds the part's
  values exactly, with NaN for missing. Text is a dictionary of the part's own.
- `values-N` and `lookup-N`, for the Nth coded column: its distinct texts in order of first
  appearance, and the code of each entry of each part's dictionary.
- `order`, if the rows are sorted: the input row at each position.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints, Rows
from hettui.flows.widening import Columns

LINE = "\0line"
"""The hidden column of each row's line in its file."""
RAW_LABEL = "\0label"
"""The hidden column of each row's label, before spellings are merged."""

Piece = tuple[int, Rows, Rows]
"""A part, some rows of it, and where they go in the answer."""


class Store:
    kept_views = 100_000
    """How many columns of parts stay open as arrays, since opening one costs more than a read."""

    def __init__(
        self, batches: Mapping[str, pa.RecordBatch], sizes: Sequence[int], coded: Sequence[str]
    ) -> None:
        self.batches = batches
        self.sizes = list(sizes)
        self.coded = {name: number for number, name in enumerate(coded)}
        self.starts = np.cumsum([0, *sizes])
        self._views: dict[tuple[int, str], NDArray[Any]] = {}
        self._groups: dict[tuple[int, tuple[str, ...]], Columns] = {}
        self._opened: dict[str, pa.RecordBatch] = {}
        self._lookups: dict[str, list[Ints]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.batches, self.sizes, list(self.coded))

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def is_reachable(self) -> bool:
        """False in a process that was handed the store but does not have its folder."""
        return "part-0" in self.batches

    def values(self, name: str) -> pa.Array:
        """A coded column's distinct texts; a text's place here is its code."""
        return self._batch(f"values-{self.coded[name]}").column(0)

    def input_rows(self, rows: Rows) -> Rows:
        return rows if self._order is None else self._order[rows]

    def pieces(self, rows: Rows) -> list[Piece]:
        """Find `rows` in the parts, once, for any number of calls that take pieces."""
        wanted = self.input_rows(rows)
        return list(self._ranges(wanted) if isinstance(wanted, slice) else self._scattered(wanted))

    def read(self, out: Floats, names: tuple[str, ...], pieces: list[Piece], finite: bool) -> None:
        """Write a line for each column into `out`. With `finite`, any other number becomes 0."""
        for part, rows, places in pieces:
            self._group(part, names).copy(rows, out, places, finite)

    def fill(self, out: NDArray[Any], name: str, pieces: list[Piece]) -> None:
        """Write a column's numbers, or its codes, into `out`."""
        for part, rows, places in pieces:
            cells = self.numbers(part, name)[rows]
            out[places] = self.lookup(name)[part].take(cells) if name in self.coded else cells

    def texts(self, name: str, pieces: list[Piece], count: int) -> NDArray[np.object_]:
        out = np.empty(count, object)
        for part, rows, places in pieces:
            cells = self._cells(part, name)
            chosen = cells[rows] if isinstance(rows, slice) else cells.take(rows)
            out[places] = chosen.cast(pa.string()).to_numpy(zero_copy_only=False)
        return out

    def may_lack_numbers(self, name: str, pieces: list[Piece]) -> bool:
        return any(self.numbers(part, name).dtype.kind == "f" for part, _, _ in pieces)

    def numbers(self, part: int, name: str) -> NDArray[Any]:
        """A part's column as it is stored. For text, `lookup` turns these into codes."""
        view = self._views.get((part, name))
        if view is None:
            if len(self._views) > self.kept_views:
                self._views.clear()
            cells = self._cells(part, name)
            view = self._views[part, name] = (
                cells.indices if name in self.coded else cells
            ).to_numpy()
        return view

    def _group(self, part: int, names: tuple[str, ...]) -> Columns:
        group = self._groups.get((part, names))
        if group is None:
            if len(self._groups) * len(names) > self.kept_views:
                self._groups.clear()
            codes = {name: self.lookup(name)[part] for name in names if name in self.coded}
            group = Columns([(self.numbers(part, name), codes.get(name)) for name in names])
            self._groups[part, names] = group
        return group

    def _cells(self, part: int, name: str) -> pa.Array:
        return self._batch(f"part-{part}").column(name)

    def _batch(self, name: str) -> pa.RecordBatch:
        if name not in self._opened:
            self._opened[name] = self.batches[name]
        return self._opened[name]

    @cached_property
    def _order(self) -> Ints | None:
        return self._batch("order").column(0).to_numpy() if "order" in self.batches else None

    def lookup(self, name: str) -> list[Ints]:
        if name not in self._lookups:
            lists = self._batch(f"lookup-{self.coded[name]}").column(0)
            self._lookups[name] = np.split(lists.values.to_numpy(), lists.offsets.to_numpy()[1:-1])
        return self._lookups[name]

    def _ranges(self, rows: slice) -> Iterator[Piece]:
        start, stop, _ = rows.indices(len(self))
        first = int(np.searchsorted(self.starts, start, "right")) - 1
        for part in range(first, int(np.searchsorted(self.starts, stop))):
            base, end = self.starts[part : part + 2].tolist()
            low = max(start, base)
            high = min(stop, end)
            if low < high:
                yield part, slice(low - base, high - base), slice(low - start, high - start)

    def _scattered(self, rows: Ints) -> Iterator[Piece]:
        ascending = bool((rows[1:] >= rows[:-1]).all())
        by_row = None if ascending else np.argsort(rows, kind="stable")
        ordered = rows if by_row is None else rows[by_row]
        cuts = np.searchsorted(ordered, self.starts)
        for part in np.flatnonzero(np.diff(cuts)).tolist():
            run = slice(cuts[part], cuts[part + 1])
            yield part, ordered[run] - self.starts[part], run if by_row is None else by_row[run]
