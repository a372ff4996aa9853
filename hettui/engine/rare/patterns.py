"""The distinct combinations of categories. Millions of records hold only hundreds of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel

_DENSE = 1 << 16  # up to this many possible keys, a table of them all beats hashing


@dataclass(frozen=True, eq=False)
class CodedColumn:
    """A categorical column, as each record's place in `values`."""

    codes: Ints
    values: Floats

    @classmethod
    def of(cls, line: Floats) -> "CodedColumn":
        """Small whole numbers are their own codes. Other values are factorized."""
        if line.min(initial=0) >= 0 and (most := line.max(initial=0)) < _DENSE:
            whole = line.astype(np.uint16)
            if (whole == line).all():
                return cls(whole, np.arange(most + 1))
        codes, values = pd.factorize(line, use_na_sentinel=False)
        return cls(codes.astype(np.uint32), values)


@dataclass(frozen=True, eq=False)
class Patterns:
    """The combinations of categories that occur, and which one each record has."""

    categories: Floats
    """Each pattern's values, with a line per column."""
    records: Ints
    """How many records have each pattern."""
    _keys: Ints
    _of_key: Ints

    @cached_property
    def of_record(self) -> Ints:
        """Each record's pattern, in the narrowest type: index with it, and never add to it."""
        return self._of_key[self._keys]

    @cached_property
    def starts(self) -> Ints:
        """Where each pattern's run starts in an arranged column, and then where the last ends."""
        return np.append(0, self.records.cumsum())

    def arranged(self, blocks: Iterable[Floats]) -> Floats:
        """A column of all the records, given in blocks, with each pattern's cells together."""
        column = np.empty(self.starts[-1])
        free = self.starts.astype(np.uint64)
        done = 0
        for cells in blocks:
            own = self.of_record[done : done + len(cells)].astype(np.uint32)
            _scatter(cells, own, free, column)
            done += len(cells)
        return column

    def records_of(self, patterns: Ints) -> Ints:
        """The records that have any of these patterns."""
        wanted = np.zeros(len(self.records), bool)
        wanted[patterns] = True
        return np.flatnonzero(wanted[self.of_record])


def find_patterns(columns: Iterable[CodedColumn], count: int) -> Patterns:
    """The combinations in the `columns` of `count` records."""
    keys: Ints = np.zeros(count, np.uint16)
    # A key is a number with a digit for each column. Its first digit stands for all the columns
    # up to the last renumbering, whose values for each such digit are in `settled`.
    settled = np.zeros((0, 1))
    span = 1
    digits: list[Floats] = []
    for column in columns:
        span *= len(column.values)
        keys = keys.astype(np.uint16 if span < _DENSE else np.int64, copy=False)
        keys *= len(column.values)
        np.add(keys, column.codes, out=keys, casting="unsafe")
        digits.append(column.values)
        if span >= _DENSE:
            keys, present = pd.factorize(keys)
            settled = _decoded(present, settled, digits)
            digits = []
            span = len(present)
    records = np.bincount(keys, minlength=span)
    present = np.flatnonzero(records > 0)
    of_key = np.zeros(span, np.min_scalar_type(-span - 1))
    of_key[present] = np.arange(len(present))
    keys = keys.astype(np.min_scalar_type(span), copy=False)
    return Patterns(_decoded(present, settled, digits), records[present], keys, of_key)


@kernel
def _scatter(cells: Floats, patterns: Ints, free: Ints, column: Floats) -> None:
    for row in range(len(cells)):
        place = free[patterns[row]]
        column[place] = cells[row]
        free[patterns[row]] = place + np.uint64(1)


def _decoded(keys: Ints, settled: Floats, digits: list[Floats]) -> Floats:
    lines = []
    for values in reversed(digits):
        keys, codes = np.divmod(keys, len(values))
        lines.append(values[codes])
    return np.vstack([settled[:, keys], *reversed(lines)])
