"""Judging cells as they are stored. Widening them first would cost more than the judging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools
from hettui.flows.store import Piece
from hettui.flows.table import Flows

T = TypeVar("T")
Cells = NDArray[Any]

_FEW_TEXTS = 8  # up to this many comparisons are quicker than a look-up


@dataclass(frozen=True, eq=False)
class Block:
    flows: Flows
    rows: slice

    @cached_property
    def pieces(self) -> list[Piece]:
        return self.flows.pieces(self.rows)

    def __len__(self) -> int:
        return int(self.rows.stop - self.rows.start)

    def numbers_that(self, column: str, test: Callable[[Cells], Bools]) -> Bools:
        store = self.flows.store
        found = np.empty(len(self), bool)
        for part, rows, places in self.pieces:
            found[places] = test(store.numbers(part, column)[rows])
        return found

    def texts_that(self, column: str, verdicts: Bools) -> Bools:
        """`verdicts` has one for each of the column's codes."""
        store = self.flows.store
        found = np.empty(len(self), bool)
        lookup = store.lookup(column)
        for part, rows, places in self.pieces:
            found[places] = _among(store.numbers(part, column)[rows], verdicts.take(lookup[part]))
        return found


def any_of(tests: Sequence[Callable[[T], Bools]]) -> Callable[[T], Bools]:
    if len(tests) == 1:
        return tests[0]
    return lambda cells: reduce(np.logical_or, (test(cells) for test in tests))


def _among(cells: Cells, verdicts: Bools) -> Bools | bool:
    passing = verdicts.nonzero()[0]
    if len(passing) in (0, len(verdicts)):
        return bool(len(passing))
    inverted = 2 * len(passing) > len(verdicts)
    few = (~verdicts).nonzero()[0] if inverted else passing
    if len(few) > _FEW_TEXTS:
        return verdicts.take(cells)
    compare, join = (np.not_equal, np.logical_and) if inverted else (np.equal, np.logical_or)
    first, *others = few.tolist()
    found: Bools = compare(cells, first)
    for other in others:
        join(found, compare(cells, other), out=found)
    return found
