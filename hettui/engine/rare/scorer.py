"""MTSC and Canberra as a fitted step of a model: learn on some records, score any others.

>>> categories = np.array([[0.0], [0], [0], [1]])
>>> scorer = Scorer.fit(categories, np.array([[5.0], [6], [7], [1]]))
>>> scorer.scores(np.array([[0.0], [1], [9]]), np.array([[5.0], [3], [5.5]]))
(array([1.  , 0.25, 0.  ]), array([1. , 0.5, 1. ]))
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.core.progress import Progress, silent
from hettui.engine.rare.canberra import Holders, similarity
from hettui.engine.rare.itemsets import NONE, mine
from hettui.engine.rare.patterns import CodedColumn, Patterns, find_patterns
from hettui.engine.rare.settings import LONGEST, RareSettings


@dataclass(frozen=True, eq=False)
class Scorer:
    """Plain arrays, so a model file can hold it.

    Matrices given to it have a row per record. Categories are any finite numbers.
    """

    patterns: Floats
    """The fitted records' combinations of categories, with a line per column."""
    weights: Ints
    thresholds: Floats
    longest: int
    medians: Floats
    """A line per number: the median of each infrequent itemset, then of all fitted records."""

    def __post_init__(self) -> None:
        """A scorer may come from a file, so its arrays are checked against each other."""
        shape = (*self.thresholds.shape, *self.weights.shape)
        if self.patterns.shape != shape or len(shape) != 2 or self.medians.ndim != 2:
            raise ValueError("the scorer's arrays differ in size")
        if not (len(self.weights) and self.weights.min() > 0 and 0 < self.longest <= LONGEST):
            raise ValueError("the scorer's counts are out of range")
        itemsets = mine(self.patterns, self.weights, self.thresholds.tolist(), self.longest)
        if self.medians.shape[1] != np.count_nonzero(itemsets.infrequent) + 1:
            raise ValueError("the scorer's medians are not those of its itemsets")

    @classmethod
    def fit(
        cls,
        categories: NDArray[Any],
        numbers: NDArray[Any],
        support: float | Sequence[float] = RareSettings.support,
        longest: int = RareSettings.max_length,
        progress: Progress = silent,
    ) -> Self:
        """Learn from distinct records. `support` is one threshold, or one for each column."""
        found = _patterns(categories)
        numbers = np.asarray(numbers.T, float)
        patterns = found.categories
        thresholds = np.full(categories.shape[1], support, float)
        itemsets = mine(patterns, found.records, thresholds.tolist(), longest, progress)
        holders, _ = Holders.of([(itemsets, itemsets.infrequent)])
        medians = np.empty((len(numbers), len(holders.starts)))
        for done, line in enumerate(numbers):
            progress("Finding medians", done, len(numbers))
            arranged = found.arranged([np.ascontiguousarray(line)])
            medians[done] = np.append(holders.medians(arranged, found), np.median(arranged))
        return cls(patterns, found.records, thresholds, longest, medians)

    def scores(self, categories: NDArray[Any], numbers: NDArray[Any]) -> tuple[Floats, Floats]:
        """Each record's score1 and score2, which depend on no other record given here.

        An itemset that no fitted record holds has score1 0, and takes the medians of them all.
        """
        found = _patterns(categories)
        # The new patterns join the count with no weight, so they change no support.
        patterns = np.hstack([self.patterns, found.categories])
        weights = np.append(self.weights, np.zeros_like(found.records))
        itemsets = mine(patterns, weights, self.thresholds.tolist(), self.longest)
        fitted = itemsets.infrequent & (itemsets.supports > 0)
        places = np.where(fitted, np.cumsum(fitted) - 1, -1)
        given = slice(len(self.weights), None)
        rarest = itemsets.rarest[given][found.of_record]
        score2 = np.ones(len(rarest))
        scored = np.flatnonzero(rarest != NONE)
        cells = np.asarray(numbers.T, float).take(scored, axis=1)
        score2[scored] = similarity(cells, self.medians, places[rarest[scored]])
        return itemsets.score1[given][found.of_record], score2


def _patterns(categories: NDArray[Any]) -> Patterns:
    return find_patterns(
        (CodedColumn.of(line.astype(float)) for line in categories.T), len(categories)
    )
