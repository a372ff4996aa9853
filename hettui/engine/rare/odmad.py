"""ODMAD (Koufakou and Georgiopoulos, 2010), the baseline that MTSC is compared with."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.kernels import kernel, summing_kernel
from hettui.core.progress import Progress
from hettui.engine.overlap.near import scaled
from hettui.engine.rare.itemsets import Itemsets
from hettui.engine.rare.patterns import Patterns
from hettui.engine.rare.population import Population


class ColumnSums(NamedTuple):
    """Of one column."""

    ends: tuple[float, float]
    sums: Floats
    """Each pattern's, with the numbers scaled to 0–1."""

    @classmethod
    def of(cls, arranged: Floats, patterns: Patterns) -> "ColumnSums":
        """From a column that `patterns` has arranged."""
        ends = (arranged.min(), arranged.max())
        return cls(ends, _scaled_sums(arranged, patterns.starts, ends))


def itemset_sums(itemsets: Itemsets) -> Floats:
    """For each pattern, 1 / (support × length) summed over its infrequent itemsets."""
    terms = 1 / (itemsets.supports * itemsets.lengths)
    return np.bincount(itemsets.holders, terms[itemsets.held], len(itemsets.weights)).astype(float)


def cosines(population: Population, totals: Sequence[ColumnSums], progress: Progress) -> Floats:
    """Each record's mean cosine with its items' mean records, on numbers scaled to 0–1."""
    cosine = np.ones(len(population.flows))
    if not totals:
        return cosine
    ends, sums = map(np.array, zip(*totals, strict=True))
    directions = _directions(sums, population.patterns.categories)

    def fill(block: slice) -> None:
        patterns = population.patterns.of_record[block].astype(np.uint64)
        products, squares = np.zeros((2, len(patterns)))
        _add_products(population.numbers(block), ends, directions, patterns, products, squares)
        cosine[block] = products / np.sqrt(np.where(squares, squares, 1))

    population.each_block(fill, "Scoring by ODMAD", progress)
    return cosine


def in_order(sums: Floats, cosine: Floats, pattern_of_record: Ints) -> Callable[[Rows], Floats]:
    """One number, low for anomalous, that orders records by their sum and then by their cosine."""
    steps = -2.0 * np.unique(sums, return_inverse=True)[1]
    return lambda records: steps.take(pattern_of_record[records]) + cosine[records]


def _directions(sums: Floats, categories: Floats) -> Floats:
    """Each pattern's mean of its items' unit vectors, so that one product is the mean cosine."""
    directions = np.zeros_like(sums)
    for line in categories:
        items = np.unique(line, return_inverse=True)[1]
        totals = np.array([np.bincount(items, weights) for weights in sums])
        lengths = np.linalg.norm(totals, axis=0)
        directions += (totals / np.where(lengths, lengths, 1))[:, items]
    return directions / len(categories)


@summing_kernel
def _scaled_sums(arranged: Floats, runs: Ints, ends: tuple[float, float]) -> Floats:
    sums = np.empty(len(runs) - 1)
    for pattern in range(len(sums)):
        run = arranged[runs[pattern] : runs[pattern + 1]]
        total = 0.0
        for row in range(len(run)):
            total += scaled(run[row], *ends)
        sums[pattern] = total
    return sums


@kernel
def _add_products(
    numbers: Floats, ends: Floats, directions: Floats, own: Ints, products: Floats, squares: Floats
) -> None:
    for line in range(len(numbers)):
        low = ends[line, 0]
        high = ends[line, 1]
        for row in range(len(own)):
            cell = scaled(numbers[line, row], low, high)
            products[row] += cell * directions[line, own[row]]
            squares[row] += cell * cell
