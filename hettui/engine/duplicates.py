"""Group the rows that are equal in given columns, exactly, a block at a time.

A hash only proposes the earliest row that each row may equal; their cells then decide. The few
rows that a hash misled go round again under another. The work holds about 16 bytes a row.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints, Rows, position_type, slices
from hettui.core.progress import Progress, silent
from hettui.flows.table import Flows

RowHashes = NDArray[np.uint64]
Rounding = Callable[[str, Floats], None]
"""Given a column's name and some of its cells, puts the numbers to compare in their place."""

_CHUNK = 50_000  # rows whose cells stay in the processor's cache between the steps of a hash
_CELLS_AT_ONCE = 200_000
_MOST_COMPARISONS = 24  # each may seek leaders in every part of the store, so they must be few


@dataclass(frozen=True, eq=False)
class DuplicateGroups:
    """The sets of equal rows."""

    of_row: Ints
    """Each row's group. Groups are numbered from 0 in order of first appearance."""
    first_rows: Ints
    """Each group's first row, so in rising order."""

    @classmethod
    def led_by(cls, leaders: Ints) -> "DuplicateGroups":
        """From the first row of each row's group. This overwrites `leaders`."""
        leads = leaders == np.arange(len(leaders), dtype=leaders.dtype)
        numbers = np.cumsum(leads, dtype=leaders.dtype)
        numbers -= 1
        first_rows = leaders[leads]
        for chunk in slices(len(leaders), _CHUNK):
            leaders[chunk] = numbers.take(leaders[chunk])
        return cls(leaders, first_rows)

    def __len__(self) -> int:
        return len(self.first_rows)

    @cached_property
    def sizes(self) -> Ints:
        """Each group's number of rows."""
        sizes = np.zeros(len(self), self.of_row.dtype)
        np.add.at(sizes, self.of_row, sizes.dtype.type(1))
        return sizes

    def rows_of(self, groups: Ints | Sequence[int]) -> Ints:
        """All rows of these groups, in order."""
        wanted = np.zeros(len(self), bool)
        wanted[groups] = True
        return np.flatnonzero(wanted[self.of_row])


@dataclass(frozen=True, eq=False)
class _Cells:
    flows: Flows
    columns: Sequence[str]
    rounding: Rounding | None

    @cached_property
    def wide(self) -> list[str]:
        """The columns whose floats do not tell all their integers apart."""
        return [] if self.rounding else list(filter(self.flows.is_wide, self.columns))

    def lines(self, rows: Rows) -> Iterator[Floats]:
        step = max(_CELLS_AT_ONCE // _count(rows), 1)
        for start in range(0, len(self.columns), step):
            names = self.columns[start : start + step]
            for name, line in zip(names, self.flows.read(rows, names), strict=True):
                if self.rounding:
                    self.rounding(name, line)
                yield line
        for name in self.wide:  # the low bits, which the floats lost
            yield (self.flows.exact(rows, name) % 2**32).astype(np.float64)


def group_rows(
    flows: Flows,
    columns: Sequence[str],
    progress: Progress = silent,
    rounding: Rounding | None = None,
) -> DuplicateGroups:
    """Group the rows whose cells are equal. A missing number equals 0, as in `flows.read`."""
    cells = _Cells(flows, columns, rounding)
    leaders: Ints = np.empty(len(flows), position_type(len(flows)))
    hashed = _blocks(flows, _CHUNK)
    compared = _blocks(flows, max(len(flows) // _MOST_COMPARISONS, _CHUNK))
    for seed in count():
        if not hashed:
            break
        _propose(leaders, _sorted_keys(cells, hashed, seed, progress))
        jobs = [(cells, rows, leaders[rows]) for rows in compared]
        misled = flows.runner.here.run(_unlike_their_leaders, jobs, "Comparing rows", progress)
        hashed = compared = [rows for rows in misled if len(rows)]
    return DuplicateGroups.led_by(leaders)


def hashes_of(flows: Flows, rows: Ints, columns: Sequence[str], rounding: Rounding) -> RowHashes:
    """A 64-bit hash of the rounded cells of each of these rows, which are in rising order."""
    cells = _Cells(flows, columns, rounding)
    weights = _weights(len(columns), 0)

    def hashed(some: Ints) -> RowHashes:
        if some[-1] - some[0] > 2 * len(some):
            return _hashes(cells, some, weights)
        whole = slice(int(some[0]), int(some[-1]) + 1)  # quicker to read
        picked: RowHashes = _hashes(cells, whole, weights).take(some - some[0])
        return picked

    chunks = slices(len(rows), _CHUNK)
    hashes = np.empty(len(rows), np.uint64)
    each = flows.runner.here.stream(hashed, [(rows[chunk],) for chunk in chunks])
    for chunk, some in zip(chunks, each, strict=True):
        hashes[chunk] = some
    return hashes


def cell_hashes(lines: Floats) -> RowHashes:
    """Turn a line for each column, in place, into terms whose sum is a row's hash."""
    for line, weight in zip(lines, _weights(len(lines), 0), strict=True):
        _mixed(line, weight)
    return lines.view(np.uint64)


def _mixed(line: Floats, weight: np.uint64) -> RowHashes:
    line += 0.0  # -0.0 + 0.0 is 0.0
    bits = line.view(np.uint64)
    bits ^= bits >> np.uint64(32)  # a round number has only high bits
    bits *= weight
    return bits


def _weights(lines: int, seed: int) -> RowHashes:
    return np.random.default_rng(seed).integers(2**64, size=lines, dtype=np.uint64) | np.uint64(1)


def _sorted_keys(cells: _Cells, blocks: list[Rows], seed: int, progress: Progress) -> RowHashes:
    """Each row's position below its hash in one number, so that a plain sort groups them."""
    keys = np.empty(len(cells.flows), np.uint64)
    end = 0
    hash_bits = ~_position_mask(len(cells.flows))
    weights = _weights(len(cells.columns) + len(cells.wide), seed)
    jobs = [(cells, rows, weights) for rows in blocks]
    hashed = cells.flows.runner.here.run(_hashes, jobs, "Hashing rows", progress)
    for hashes, rows in zip(hashed, blocks, strict=True):
        keys[end : end + len(hashes)] = hashes & hash_bits | _positions(rows).astype(np.uint64)
        end += len(hashes)
    keys[:end].sort()
    return keys[:end]


def _hashes(cells: _Cells, rows: Rows, weights: RowHashes) -> RowHashes:
    hashes = np.zeros(_count(rows), np.uint64)
    for line, weight in zip(cells.lines(rows), weights, strict=True):
        hashes += _mixed(line, weight)
    return hashes


def _propose(leaders: Ints, keys: RowHashes) -> None:
    """Give each row in `keys` the earliest row with its hash as its leader."""
    mask = _position_mask(len(leaders))
    leading = keys[0]
    for start in range(0, len(keys), _CHUNK):
        chunk = np.append(leading, keys[start : start + _CHUNK])
        opens_run = np.append(True, (chunk[1:] ^ chunk[:-1]) > mask)
        heads = np.maximum.accumulate(chunk * opens_run)
        leaders[(chunk & mask).view(np.int64)] = heads & mask
        leading = heads[-1]


def _unlike_their_leaders(cells: _Cells, rows: Rows, leaders: Ints) -> Ints:
    positions = _positions(rows)
    follows = leaders != positions
    if 2 * np.count_nonzero(follows) < len(follows):  # else a whole range is quicker to read
        rows = positions = positions[follows]
        leaders = leaders[follows]
    if not len(positions):
        return positions
    places, distinct = pd.factorize(leaders, sort=True)
    unlike = np.zeros(len(positions), bool)
    for own, theirs in zip(cells.lines(rows), cells.lines(distinct), strict=True):
        unlike |= own != theirs.take(places, mode="clip")
    return positions[unlike]


def _blocks(flows: Flows, size: int) -> list[Rows]:
    return [*slices(len(flows), flows.runner.block_rows or size)]


def _count(rows: Rows) -> int:
    return int(rows.stop - rows.start) if isinstance(rows, slice) else len(rows)


def _positions(rows: Rows) -> Ints:
    return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows


def _position_mask(rows: int) -> np.uint64:
    return np.uint64((1 << rows.bit_length()) - 1)
