"""A dataset's cells, kept as parts in input order and read by position.

A store's batches are:

- `part-N`: consecutive input rows. Numbers have the narrowest type that holds the part's
  values exactly, with NaN or null for missing. Text is a dictionary of the part's own.
- `context-N`, in some stores: more columns for those rows, which were joined from other logs.
- `values-N` and `lookup-N`, for the Nth coded column: its distinct texts in order of first
  appearance, and the code of each entry of each part's dictionary.
- `order`, if the rows are sorted: the input row at each position.

A column is *wide* if it has an integer beyond 2**53, which a float may not hold.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hettui.core.arrays import EXACT_FLOATS, Floats, Ints, Rows, run_bounds

LINE = "\0line"
"""The hidden column of each row's line in its file."""
FILE = "\0file"
"""The hidden column of each row's file, in a part that spans several."""
RAW_LABEL = "\0label"
"""The hidden column of each row's label, before spellings are merged."""

ANY_INTEGER = pa.decimal128(20, 0)
"""The type of a column that needs both int64's negatives and uint64's upper half."""

WIDE_TYPES = (pa.int64(), pa.uint64(), ANY_INTEGER)
_KEPT_VIEWS = 100_000  # opening a part's column as an array costs more than reading from it
_SHORT_LINE = 4_000  # below this, a call for each column costs more than a pass over them all


class Segment(NamedTuple):
    """Some rows of one part, and the places that they fill among the rows asked for."""

    part: int
    rows: Rows
    places: slice


@dataclass(frozen=True, eq=False)
class Location:
    """Where some rows lie in a store. It is found once, and serves any number of columns."""

    positions: Rows
    """In the sorted order."""
    input_rows: Rows
    count: int
    segments: list[Segment]
    regrouping: Ints | None = None
    """Each row's place in the segments, if they are not in the order asked for."""

    def gather(self, out: NDArray[Any], cells: Callable[[int, Rows], Any]) -> NDArray[Any]:
        """Fill `out` with `cells(part, rows)` of each segment."""
        for part, rows, places in self.segments:
            out[places] = cells(part, rows)
        if self.regrouping is not None:
            out[:] = out.take(self.regrouping)
        return out


Derived = Callable[[Location], NDArray[Any]]
"""A column of numbers that is computed when it is read."""


class Parts(Protocol):
    """What holds a store's cells: Arrow batches, or Parquet files."""

    in_memory: bool

    @property
    def is_reachable(self) -> bool:
        """Whether this process can read them."""

    def cells(self, part: int, name: str) -> pa.Array:
        """One column of one part. KeyError if the part lacks it."""

    def is_wide(self, name: str) -> bool:
        """Whether the column has an integer beyond 2**53."""


class ArrowParts:
    """The `part-N` batches of a store, in memory or mapped into it."""

    in_memory = True

    def __init__(self, batches: Mapping[str, pa.RecordBatch], count: int) -> None:
        self._batches = batches
        self._count = count
        self._opened: dict[int, pa.RecordBatch] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return ArrowParts, (self._batches, self._count)

    @property
    def is_reachable(self) -> bool:
        """False in a process that was handed the store but does not have its folder."""
        return "part-0" in self._batches

    def cells(self, part: int, name: str) -> pa.Array:
        """One column of one part."""
        if part not in self._opened:
            batch = self._batches[f"part-{part}"]
            if (context := self._batches.get(f"context-{part}")) is not None:
                names = [*batch.column_names, *context.column_names]
                batch = pa.record_batch([*batch.columns, *context.columns], names)
            self._opened[part] = batch
        return self._opened[part].column(name)

    def is_wide(self, name: str) -> bool:
        """Whether the column has an integer beyond 2**53."""
        return any(_is_wide(self.cells(part, name)) for part in range(self._count))


class Store:
    """Every cell of a dataset. `added` and `derived` columns hide stored ones of their name."""

    def __init__(
        self,
        batches: Mapping[str, pa.RecordBatch],
        sizes: Sequence[int],
        coded: Sequence[str],
        parts: Parts | None = None,
        added: Mapping[str, pa.Array] | None = None,
        derived: Mapping[str, Derived] | None = None,
    ) -> None:
        self.batches = batches
        self.sizes = list(sizes)
        self.coded = {name: number for number, name in enumerate(coded)}
        self.parts = parts or ArrowParts(batches, len(sizes))
        self.added = dict(added or {})
        self.derived = dict(derived or {})
        self.starts = np.cumsum([0, *sizes])
        self._views: dict[tuple[int, str], NDArray[Any]] = {}
        self._values: dict[str, pa.Array] = {}
        self._lookups: dict[str, list[Ints]] = {}
        self._wide: dict[str, bool] = {}
        self._types: dict[str, pa.DataType] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        stored = (self.batches, self.sizes, list(self.coded), self.parts)
        return Store, (*stored, self.added, self.derived)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def extended(self, added: Mapping[str, pa.Array], derived: Mapping[str, Derived]) -> "Store":
        """The same cells and more columns. An added one has a cell for each input row."""
        stored = (self.batches, self.sizes, list(self.coded), self.parts)
        return Store(*stored, {**self.added, **added}, {**self.derived, **derived})

    @property
    def is_reachable(self) -> bool:
        """False in a process that was handed the store but does not have its files."""
        return self.parts.is_reachable

    @cached_property
    def order(self) -> Ints | None:
        """The input row at each position, if the rows are sorted."""
        return self.batches["order"].column(0).to_numpy() if "order" in self.batches else None

    def input_rows(self, rows: Rows) -> Rows:
        """The input rows, from 0, at these positions of the sorted order."""
        return rows if self.order is None else self.order[rows]

    def locate(self, rows: Rows) -> Location:
        """Find these positions of the sorted order in the parts."""
        wanted = self.input_rows(rows)
        if isinstance(wanted, slice):
            start, stop, step = wanted.indices(len(self))
            if step == 1:
                segments = list(self._segments(start, stop))
                return Location(rows, wanted, max(stop - start, 0), segments)
            wanted = np.arange(start, stop, step)
        return self._scattered(rows, np.asarray(wanted, np.intp))

    def read(self, location: Location, names: Sequence[str], finite: bool) -> Floats:
        """A line of floats for each column. With `finite`, any other number becomes 0."""
        matrix = np.empty((len(names), location.count))
        short = location.count < _SHORT_LINE
        for line, name in zip(matrix, names, strict=True):
            if self.fill(line, location, name) and finite and not short:
                _make_finite(line)
        if finite and short:
            _make_finite(matrix)
        return matrix

    def fill(self, out: NDArray[Any], location: Location, name: str) -> bool:
        """Write a column's numbers or codes into `out`, and tell whether any was a float."""
        if name in self.derived:
            derived = self.derived[name](location)
            out[:] = derived
            return derived.dtype.kind == "f"
        lookup = self.lookup(name)
        floats = False
        for part, rows, places in location.segments:
            cells = self.numbers(part, name)
            cells = cells[rows] if isinstance(rows, slice) else cells.take(rows)
            out[places] = cells if lookup is None else lookup[part].take(cells)
            floats = floats or cells.dtype.kind == "f"
        if location.regrouping is not None:
            out[:] = out.take(location.regrouping)
        return floats

    def exact(self, location: Location, name: str) -> NDArray[Any]:
        """Numbers unrounded, as int64, uint64 or else Python's own. Non-finite ones are 0."""
        fitting = {pa.int64(): np.int64, pa.uint64(): np.uint64}
        dtype = fitting.get(self.number_type(name), object)

        def exact_cells(part: int, rows: Rows) -> NDArray[Any]:
            cells = _chosen(self._cells(part, name), rows)
            if cells.type == ANY_INTEGER:
                return np.array([int(cell or 0) for cell in cells.to_pylist()], dtype)
            numbers: NDArray[Any] = cells.fill_null(0).to_numpy()
            if numbers.dtype.kind != "f":
                return numbers.astype(dtype)
            numbers = np.where(np.isfinite(numbers), numbers, 0.0)
            if dtype is not object:
                return numbers.astype(dtype)
            return np.array([int(n) if n.is_integer() else n for n in numbers.tolist()], object)

        return location.gather(np.empty(location.count, dtype), exact_cells)

    def texts(self, location: Location, name: str, text: pa.DataType) -> pa.Array:
        """A text column as it was written, in this string type. Missing text is ""."""
        chunks = [
            _chosen(self._cells(part, name), rows).cast(text) for part, rows, _ in location.segments
        ]
        texts = pa.chunked_array(chunks, text).combine_chunks()
        return texts if location.regrouping is None else texts.take(location.regrouping)

    def numbers(self, part: int, name: str) -> NDArray[Any]:
        """A part's column in its own type, or as floats if it has nulls. Text gives entries."""
        view = self._views.get((part, name))
        if view is None:
            view = _as_numbers(self._cells(part, name))
            if len(self._views) > _KEPT_VIEWS:
                self._views.clear()
            if self.parts.in_memory:
                self._views[part, name] = view
        return view

    def values(self, name: str) -> pa.Array:
        """A coded column's distinct texts; a text's place here is its code."""
        if name not in self.coded:  # then all of its parts share one dictionary
            return self._cells(0, name).dictionary
        if name not in self._values:
            self._values[name] = self.batches[f"values-{self.coded[name]}"].column(0)
        return self._values[name]

    def lookup(self, name: str) -> list[Ints] | None:
        """For each part, the code of each of its entries. None if cells need no look-up."""
        if name not in self.coded:
            return None
        if name not in self._lookups:
            lists = self.batches[f"lookup-{self.coded[name]}"].column(0)
            self._lookups[name] = np.split(lists.values.to_numpy(), lists.offsets.to_numpy()[1:-1])
        return self._lookups[name]

    def is_wide(self, name: str) -> bool:
        """Whether a column has an integer beyond 2**53, which `read` may round."""
        if name in self.derived or name in self.coded:
            return False
        if name not in self._wide:
            added = self.added.get(name)
            self._wide[name] = self.parts.is_wide(name) if added is None else _is_wide(added)
        return self._wide[name]

    def number_type(self, name: str) -> pa.DataType:
        """The one Arrow type for all of a column's parts: an integer type, or else float64."""
        if name not in self._types:
            self._types[name] = pa.float64() if name in self.derived else self._common_type(name)
        return self._types[name]

    def _common_type(self, name: str) -> pa.DataType:
        wide = self.is_wide(name)
        ends = []
        for part in range(len(self.sizes)):
            cells = self._cells(part, name)
            if pa.types.is_floating(cells.type):
                numbers = self.numbers(part, name)
                if not np.array_equal(np.trunc(numbers), numbers, equal_nan=True):
                    return pa.float64()
            elif not wide:
                continue
            ends += _ends(cells)
        low = min(ends, default=0)
        high = max(ends, default=0)
        if not wide:
            return pa.int64() if max(-low, high) <= EXACT_FLOATS else pa.float64()
        return wide_type(low, high) or pa.float64()

    def _cells(self, part: int, name: str) -> pa.Array:
        if name in self.added:
            return self.added[name].slice(self.starts[part], self.sizes[part])
        return self.parts.cells(part, name)

    def _segments(self, start: int, stop: int) -> Iterator[Segment]:
        first = int(np.searchsorted(self.starts, start, "right")) - 1
        for part in range(first, int(np.searchsorted(self.starts, stop))):
            base, end = self.starts[part : part + 2].tolist()
            low = max(start, base)
            high = min(stop, end)
            if low < high:
                places = slice(low - start, high - start)
                yield Segment(part, slice(low - base, high - base), places)

    def _scattered(self, positions: Rows, rows: Ints) -> Location:
        if not len(rows):
            return Location(positions, rows, 0, [])
        if rows.min() < 0 or rows.max() >= len(self):
            raise IndexError(f"rows are numbered from 0 to {len(self) - 1}")
        parts = np.searchsorted(self.starts, rows, "right") - 1
        grouped = rows
        regrouping = None
        if (parts[1:] < parts[:-1]).any():
            # NumPy sorts 16-bit keys in linear time.
            by_part = np.argsort(parts.astype(np.min_scalar_type(len(self.sizes))), kind="stable")
            grouped = rows[by_part]
            parts = parts[by_part]
            regrouping = np.empty_like(by_part)
            regrouping[by_part] = np.arange(len(rows))
        cuts = run_bounds(parts).tolist()
        segments = []
        for places in map(slice, cuts, cuts[1:]):
            part = int(parts[places.start])
            segments.append(Segment(part, grouped[places] - self.starts[part], places))
        return Location(positions, rows, len(rows), segments, regrouping)


def wide_type(low: float, high: float) -> pa.DataType | None:
    """The first of `WIDE_TYPES` that holds the integers from `low` to `high`, if one does."""
    if low < -(2**63) or high >= 2**64:
        return None
    if high < 2**63:
        return pa.int64()
    return pa.uint64() if low >= 0 else ANY_INTEGER


def _chosen(cells: pa.Array, rows: Rows) -> pa.Array:
    return cells[rows] if isinstance(rows, slice) else cells.take(rows)


def _as_numbers(cells: pa.Array) -> NDArray[Any]:
    if isinstance(cells, pa.DictionaryArray):
        cells = cells.indices
    elif isinstance(cells, pa.Decimal128Array):
        cells = cells.cast(pa.string()).cast(pa.float64())  # a direct cast may round twice
    numbers: NDArray[Any] = cells.to_numpy(zero_copy_only=False)
    return numbers


def _ends(cells: pa.Array) -> list[Any]:
    """The least and the greatest number, or nothing if all are missing."""
    low, high = pc.min_max(cells).as_py().values()
    # For nothing but NaN, Arrow gives NaN, or in older versions inf and -inf.
    return [low, high] if low is not None and low <= high else []


def _is_wide(cells: pa.Array) -> bool:
    return cells.type in WIDE_TYPES and any(abs(end) > EXACT_FLOATS for end in _ends(cells))


def _make_finite(numbers: Floats) -> None:
    finite = np.isfinite(numbers)
    if not finite.all():
        numbers[~finite] = 0.0
