"""Rows numbered by their group, and what each group adds up to. Every pass works in blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import EXACT_FLOATS, Floats, Ints, Rows, opens_run, position_type
from hettui.core.progress import Progress, silent
from hettui.flows.addresses import has_address
from hettui.flows.filters.fields import Coded, Field, Numbers
from hettui.flows.table import ALL, Flows

SMALL_TABLE = 1 << 22
"""Up to this many keys go in a table, direct or hashed. More are sorted, in less memory."""
_MOST_KEYS = 1 << 62


class Codes(NamedTuple):
    """A whole number for each row, from 0 to below `size`."""

    read: Callable[[slice], Ints]
    size: int


@dataclass(frozen=True, eq=False)
class Grouping:
    """Which group each row is in. Groups are numbered in the order of their first rows."""

    flows: Flows
    of_rows: Ints
    firsts: Ints

    @classmethod
    def by(cls, flows: Flows, fields: Sequence[Field], progress: Progress = silent) -> "Grouping":
        """One group for each combination of values. Missing is a value like any other."""
        blocks = flows.runner.blocks(len(flows), 1)
        codes = Codes(lambda rows: np.zeros(rows.stop - rows.start, np.int64), 1)
        for done, field in enumerate(fields):
            progress("Grouping", done, len(fields))
            own = _codes_of(field, blocks)
            codes = _paired(codes, own, blocks) if done else own
        return cls(flows, *_numbered(codes, blocks))

    def __len__(self) -> int:
        return len(self.firsts)

    @cached_property
    def sizes(self) -> Ints:
        """The rows in each group."""
        sizes = np.zeros(len(self), np.int64)
        for rows in self._blocks:
            np.add.at(sizes, self.of_rows[rows], 1)
        return sizes

    def sums(self, read: Callable[[Rows], NDArray[Any]]) -> Floats:
        """Each group's total, without the missing numbers."""
        sums = np.zeros(len(self))
        for rows in self._blocks:
            numbers = read(rows)
            with np.errstate(invalid="ignore"):  # inf - inf
                np.add.at(sums, self.of_rows[rows], np.where(np.isnan(numbers), 0.0, numbers))
        return sums

    def extremes(self, read: Callable[[Rows], Floats]) -> tuple[Floats, Floats]:
        """Each group's least and greatest number, or NaN if it has none."""
        least = np.full(len(self), np.nan)
        greatest = np.full(len(self), np.nan)
        for rows in self._blocks:
            numbers = read(rows)
            groups = self.of_rows[rows].astype(np.intp)
            np.fmin.at(least, groups, numbers)
            np.fmax.at(greatest, groups, numbers)
        return least, greatest

    def hosts(self, field: Field) -> Ints:
        """How many distinct addresses each group has in this field."""
        if isinstance(field, Coded):
            codes = _codes_of(field, self._blocks)
            is_host = has_address(field.values)
        else:
            own = Grouping.by(self.flows, [field])
            codes = Codes(own.of_rows.__getitem__, len(own))
            cells = field.read(own.firsts)
            is_host = ~np.isnan(cells) if isinstance(field, Numbers) else has_address(cells)
        counts = np.zeros(len(self), np.int64)
        for groups, values, _ in self.tallies(codes):
            np.add.at(counts, groups[is_host[values]], 1)
        return counts

    def tallies(self, codes: Codes) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Each group, code and count that occurs, in order, some whole groups at a time."""
        pairs = _paired(Codes(self.of_rows.__getitem__, len(self)), codes, self._blocks)
        if pairs.size <= SMALL_TABLE:
            counts = np.zeros(pairs.size, np.int64)
            for rows in self._blocks:
                np.add.at(counts, pairs.read(rows), 1)
            found = np.flatnonzero(counts)
            yield *np.divmod(found, codes.size), counts[found]
            return
        keys = _filled(pairs.read, self._blocks, position_type(pairs.size))
        keys.sort()
        leaders = keys[[rows.start for rows in self._blocks]] // codes.size * codes.size
        for piece in np.split(keys, np.unique(keys.searchsorted(leaders))[1:]):
            starts = np.flatnonzero(opens_run(piece))
            yield *np.divmod(piece[starts], codes.size), np.diff(starts, append=len(piece))

    def of_first_rows(self, read: Callable[[Rows], Any]) -> list[Any]:
        """`read` of each group's first row, a block of groups at a time."""
        blocks = self.flows.runner.blocks(len(self), 1) or [slice(0, 0)]
        return [read(self.firsts[groups]) for groups in blocks]

    @property
    def _blocks(self) -> list[slice]:
        return self.flows.runner.blocks(len(self.flows), 1)


def _codes_of(field: Field, blocks: list[slice]) -> Codes:
    if isinstance(field, Coded):
        return Codes(field.codes, len(field.values))
    if not isinstance(field, Numbers):
        texts = pa.chunked_array(map(field.read, blocks), pa.string()).dictionary_encode()
        indices = pa.chunked_array([chunk.indices for chunk in texts.chunks], pa.int32())
        return Codes(indices.to_numpy().__getitem__, len(texts))
    rounded = _number_codes(_filled(field.read, blocks, np.float64), blocks)
    if not field.is_wide or field.flows is None:
        return rounded
    # Rounding makes ties, which the exact numbers break. They alone have no missing value.
    exact = field.flows.exact(ALL, field.column.name)
    if exact.dtype == object:
        exact = np.unique(exact, return_inverse=True)[1]
    return _paired(rounded, _ranked(exact, blocks), blocks)


def _number_codes(numbers: Floats, blocks: list[slice]) -> Codes:
    """Whole numbers are their own codes. `numbers` is overwritten."""
    low = np.fmin.reduce(numbers, initial=np.inf)
    high = np.fmax.reduce(numbers, initial=-np.inf)
    is_narrow = -EXACT_FLOATS / 2 < low <= high < EXACT_FLOATS / 2
    if is_narrow and not any((np.floor(numbers[rows]) < numbers[rows]).any() for rows in blocks):
        missing = high - low + 1
        size = int(missing) + 1
        codes = _filled(
            lambda rows: np.fmin(numbers[rows] - low, missing), blocks, position_type(size)
        )
        return Codes(codes.__getitem__, size)
    numbers += 0.0  # -0.0 becomes 0.0
    numbers[np.isnan(numbers)] = np.nan
    return _ranked(numbers.view(np.int64), blocks)


def _paired(first: Codes, second: Codes, blocks: list[slice]) -> Codes:
    if first.size * second.size > _MOST_KEYS:
        first = _compact(first, blocks)
        second = _compact(second, blocks)

    def read(rows: slice) -> Ints:
        pairs: Ints = np.multiply(first.read(rows), second.size, dtype=np.int64)
        pairs += second.read(rows)
        return pairs

    return Codes(read, first.size * second.size)


def _compact(codes: Codes, blocks: list[slice]) -> Codes:
    """Codes that are all in use. Where there is room, a key carries its row, which sorts faster."""
    keys = _filled(codes.read, blocks, np.int64)
    bits = len(keys).bit_length()
    if len(keys) <= SMALL_TABLE or codes.size << bits > _MOST_KEYS:
        return _ranked(keys, blocks)
    for rows in blocks:
        keys[rows] = keys[rows] << bits | np.arange(rows.start, rows.stop)
    keys.sort()
    pieces = ((keys[rows] >> bits, keys[rows] & (1 << bits) - 1) for rows in blocks)
    return _runs(pieces, len(keys))


def _ranked(keys: NDArray[Any], blocks: list[slice]) -> Codes:
    if len(keys) <= SMALL_TABLE:
        codes, distinct = pd.factorize(keys, size_hint=1)
        return Codes(codes.__getitem__, len(distinct))
    order = np.argsort(keys)
    return _runs(((keys[order[rows]], order[rows]) for rows in blocks), len(keys))


def _runs(pieces: Iterator[tuple[Ints, Ints]], count: int) -> Codes:
    """A code for each run of equal keys, from sorted pieces of keys and their rows."""
    codes = np.empty(count, position_type(count))
    size = 0
    last = None
    for keys, rows in pieces:
        runs = np.cumsum(np.r_[keys[0] != last, keys[1:] != keys[:-1]]) + (size - 1)
        codes[rows] = runs
        size = int(runs[-1]) + 1
        last = keys[-1]
    return Codes(codes.__getitem__, size)


def _numbered(codes: Codes, blocks: list[slice]) -> tuple[Ints, Ints]:
    """Each row's group, and each group's first row."""
    if codes.size > SMALL_TABLE:
        codes = _compact(codes, blocks)
    count = blocks[-1].stop if blocks else 0
    kind = position_type(count + 1)
    of_rows = _filled(codes.read, blocks, kind)
    of_codes = np.full(codes.size, count, kind)
    for rows in blocks:
        np.minimum.at(of_codes, of_rows[rows], np.arange(rows.start, rows.stop, dtype=kind))
    firsts = np.sort(of_codes[of_codes < count])
    of_codes[of_rows[firsts]] = np.arange(len(firsts), dtype=kind)
    for rows in blocks:
        of_rows[rows] = of_codes.take(of_rows[rows])
    return of_rows, firsts


def _filled(read: Callable[[slice], NDArray[Any]], blocks: list[slice], dtype: Any) -> NDArray[Any]:
    cells = np.empty(blocks[-1].stop if blocks else 0, dtype)
    for rows in blocks:
        cells[rows] = read(rows)
    return cells
