"""Testing a block's cells in their stored types. Converting them would cost more than the test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import EXACT_FLOATS, Bools, Rows
from hettui.flows.store import Location
from hettui.flows.table import Flows

T = TypeVar("T")

_FEW_TEXTS = 8  # up to this many comparisons are quicker than a look-up


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive rows that a filter judges together."""

    flows: Flows
    rows: slice

    @cached_property
    def _location(self) -> Location:
        return self.flows.locate(self.rows)

    def __len__(self) -> int:
        return int(self.rows.stop - self.rows.start)

    def numbers_that(self, column: str, test: Callable[[NDArray[Any]], Bools]) -> Bools:
        """Which rows have a number in this column that passes."""
        store = self.flows.store
        if column in store.derived:
            return test(store.read(self._location, [column], finite=False)[0])
        if not store.is_wide(column):
            return self._judged(lambda part, rows: test(store.numbers(part, column)[rows]))
        floats = store.read(self._location, [column], finite=False)[0]
        found = test(floats)
        rounded = np.isfinite(floats) & (np.abs(floats) >= EXACT_FLOATS)
        found[rounded] = test(store.exact(self._location, column)[rounded])
        return found

    def texts_that(self, column: str, passes: Bools) -> Bools:
        """Which rows have a text that passes, given the answer for each of the column's codes."""
        store = self.flows.store
        lookup = store.lookup(column)

        def in_part(part: int, rows: Rows) -> Bools | bool:
            of_entries = passes if lookup is None else passes.take(lookup[part])
            return _among(store.numbers(part, column)[rows], of_entries)

        return self._judged(in_part)

    def _judged(self, in_part: Callable[[int, Rows], Bools | bool]) -> Bools:
        return self._location.gather(np.empty(len(self), bool), in_part)


def any_of(tests: Sequence[Callable[[T], Bools]]) -> Callable[[T], Bools]:
    """The test that passes what any of these passes."""
    if len(tests) == 1:
        return tests[0]
    return lambda cells: reduce(np.logical_or, (test(cells) for test in tests))


def _among(cells: NDArray[Any], passes: Bools) -> Bools | bool:
    passing = passes.nonzero()[0]
    if len(passing) in (0, len(passes)):
        return bool(len(passing))
    inverted = 2 * len(passing) > len(passes)
    few = (~passes).nonzero()[0] if inverted else passing
    if len(few) > _FEW_TEXTS:
        return passes.take(cells)
    compare, join = (np.not_equal, np.logical_and) if inverted else (np.equal, np.logical_or)
    first, *others = few.tolist()
    found: Bools = compare(cells, first)
    for other in others:
        join(found, compare(cells, other), out=found)
    return found
