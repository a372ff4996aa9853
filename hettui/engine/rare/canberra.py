"""The modified Canberra score: how like the medians of its itemset a record's numbers are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import kernel
from hettui.engine.rare.itemsets import NONE, Itemsets
from hettui.engine.rare.patterns import Patterns


@dataclass(frozen=True, eq=False)
class Holders:
    """Itemsets, each as a run of the patterns that hold it."""

    patterns: Ints
    starts: Ints
    most_records: int

    @classmethod
    def of(cls, wanted: Sequence[tuple[Itemsets, Bools]]) -> tuple["Holders", list[Ints]]:
        """Each wanted itemset once, in order, and for each count its itemsets' places or `NONE`."""
        known: dict[bytes, int] = {}
        pairs = []
        places = []
        most = 0
        for itemsets, chosen in wanted:
            before = len(known)
            own = np.full(len(chosen), NONE)
            names = np.column_stack([itemsets.columns, itemsets.examples])[chosen]
            own[chosen] = [known.setdefault(name.tobytes(), len(known)) for name in names]
            is_new = own[itemsets.held] >= before
            pairs.append([own[itemsets.held[is_new]], itemsets.holders[is_new]])
            places.append(own)
            most = max(most, int(itemsets.supports[chosen].max(initial=0)))
        held, holders = np.hstack(pairs)
        starts = np.append(0, np.bincount(held).cumsum())
        return cls(holders[held.argsort(kind="stable")], starts, most), places

    def medians(self, arranged: Floats, patterns: Patterns) -> Floats:
        """For each itemset, from a column that `patterns` has arranged."""
        return _medians(arranged, patterns.starts, self.patterns, self.starts, self.most_records)


def gaps(numbers: Floats, medians: Floats, places: Ints) -> Floats:
    """Each record's sum of |a − b| / (|a| + |b|) from its place in `medians`, with 0/0 as 0.

    Both matrices have a line per number.
    """
    if len(numbers) != len(medians):
        raise ValueError("the medians are not those of these numbers")
    sums = np.zeros(len(places))
    numbers = np.ascontiguousarray(numbers, float)
    medians = np.ascontiguousarray(medians, float)
    _add_gaps(numbers, medians, places % medians.shape[1], sums)
    return sums


def similarity(numbers: Floats, medians: Floats, places: Ints) -> Floats:
    """score2 of each record."""
    return 1 - gaps(numbers, medians, places) / max(len(numbers), 1)


@kernel
def _add_gaps(numbers: Floats, medians: Floats, places: Ints, sums: Floats) -> None:
    for line in range(len(numbers)):
        for row in range(len(sums)):
            number = numbers[line, row]
            median = medians[line, np.uint64(places[row])]
            share = abs(number - median) / (abs(number) + abs(median) or 1.0)
            sums[row] += share if share < 1 else 1.0  # so is infinity over infinity


@kernel
def _medians(arranged: Floats, runs: Ints, patterns: Ints, starts: Ints, most: int) -> Floats:
    medians = np.empty(len(starts) - 1)
    spare = np.empty(most)
    for itemset in range(len(medians)):
        count = 0
        for pattern in patterns[starts[itemset] : starts[itemset + 1]]:
            run = arranged[runs[pattern] : runs[pattern + 1]]
            into = spare[count:]
            for row in range(len(run)):
                into[row] = run[row]
            count += len(run)
        medians[itemset] = _median(spare[:count])
    return medians


@kernel
def _median(cells: Floats) -> float:
    """Quickselect, in place. Its loops never branch on a cell, and repeats end it early."""
    first = (len(cells) - 1) // 2
    second = len(cells) // 2
    draw = len(cells)
    while True:
        draw = (draw * 1_103_515_245 + 12_345) & 0xFFFFFFFFFFFF
        pivot = _middle(cells, draw >> 16)
        below = reached = 0
        for row in range(len(cells)):
            below += cells[row] < pivot
            reached += cells[row] <= pivot
        if second < below:
            _keep(cells, pivot, -1.0)
            cells = cells[:below]
        elif first >= reached:
            _keep(cells, pivot, 1.0)
            cells = cells[: len(cells) - reached]
            first = first - reached
            second = second - reached
        elif below <= first and second < reached:
            return pivot
        else:  # it is one of the middle two
            other = _nearest(cells, pivot, -1.0 if first < below else 1.0)
            return (pivot + other) / 2 if math.isfinite(pivot + other) else pivot / 2 + other / 2


@kernel
def _middle(cells: Floats, draw: int) -> float:
    """The middle one of three cells that lie far apart."""
    size = len(cells)
    a = cells[draw % size]
    b = cells[(draw + size // 3) % size]
    c = cells[(draw - size // 3) % size]
    return float(max(min(a, b), min(max(a, b), c)))


@kernel
def _keep(cells: Floats, pivot: float, side: float) -> None:
    """Move those above `pivot`, or with a `side` of -1 those below it, to the front."""
    count = 0
    for row in range(len(cells)):
        cells[np.uint64(count)] = cell = cells[row]
        count += cell * side > pivot * side


@kernel
def _nearest(cells: Floats, pivot: float, side: float) -> float:
    least = math.inf
    for row in range(len(cells)):
        cell = cells[row] * side
        least = min(least, cell if cell > pivot * side else math.inf)
    return least * side
