"""The modified Canberra score: how like the other records of its itemset a record's numbers are."""

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel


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


def likeness(numbers: Floats, medians: Floats, places: Ints) -> Floats:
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
