"""MTSC: count itemsets level by level, and never extend an infrequent one.

The count runs over patterns weighted by their records, so it finds only the itemsets that some
pattern holds. Within one set of columns, a pattern holds at most one itemset.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent

NONE = -1
"""In place of an itemset's number, where there is no itemset."""
MOST_COLUMN_SETS = 100_000
MOST_CELLS = 30_000_000
"""The limits on one level: its sets of columns, and those times the patterns."""

ColumnSet = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Itemsets:
    """Every candidate, numbered by length, then by columns, then by values."""

    weights: Ints
    """Each pattern's records."""
    columns: Ints
    """A row of each itemset's columns, padded with `NONE`."""
    supports: Ints
    thresholds: Floats
    infrequent: Bools
    examples: Ints
    """For each itemset, a pattern that holds it."""
    holders: Ints
    held: Ints
    """Pairs: the pattern `holders[n]` holds the infrequent itemset `held[n]`."""

    @property
    def lengths(self) -> Ints:
        """How many items each itemset has."""
        lengths: Ints = np.count_nonzero(self.columns != NONE, axis=1)
        return lengths

    @cached_property
    def rarest(self) -> Ints:
        """Each pattern's infrequent itemset of least support, or `NONE`. Ties go to the first."""
        by_support: Ints = np.append(np.argsort(self.supports, kind="stable"), NONE)
        least = np.full(len(self.weights), len(self.supports))
        np.minimum.at(least, self.holders, np.argsort(by_support[:-1])[self.held])
        return by_support.take(least)

    @cached_property
    def score1(self) -> Floats:
        """For each pattern, its rarest itemset's share of the records, or 1."""
        return np.append(self.supports / self.weights.sum(), 1)[self.rarest]


def mine(
    patterns: Floats,
    weights: Ints,
    thresholds: Sequence[float],
    longest: int,
    progress: Progress = silent,
) -> Itemsets:
    """Mine `patterns`, which has a line per column. `weights` are each pattern's records."""
    size = len(weights)
    limits = np.array(thresholds, float)
    codes = np.array([np.sort(line).searchsorted(line) for line in patterns], np.intp)
    # For each set of columns of the last level, a line of each pattern's frequent itemset.
    lines: dict[ColumnSet, int] = {(): 0}
    frequent = np.zeros((1, size), np.int32)
    levels = []
    counted = 0
    for length in range(1, longest + 1):
        progress("Counting itemsets", length - 1, longest)
        level = _extensions(lines, len(codes), size)
        columns, subsets = (_matrix(part, length) for part in (level, level.values()))
        sets, holders, held, samples = _candidates(
            frequent, subsets, codes.reshape(-1, size), columns
        )
        supports = np.bincount(held, weights[holders]).astype(np.int64)
        padded = np.full((len(samples), longest), NONE)
        padded[:, :length] = columns[sets[samples]]
        own_limits = limits[padded[:, :length]].min(axis=1)
        infrequent = supports / weights.sum() <= own_limits
        rare = infrequent[held]
        pairs = holders[rare], counted + held[rare]
        levels.append((padded, supports, own_limits, infrequent, holders[samples], *pairs))
        counted += len(supports)

        frequent = np.full((len(level), size), NONE, np.int32)
        frequent[sets, holders] = np.where(rare, NONE, held)
        alive = set(sets[samples[~infrequent]].tolist())
        if not (lines := {own: line for line, own in enumerate(level) if line in alive}):
            break
    return Itemsets(weights, *map(np.concatenate, zip(*levels, strict=True)))


def _candidates(
    frequent: Ints, subsets: Ints, codes: Ints, columns: Ints
) -> tuple[Ints, Ints, Ints, Ints]:
    """Each set of columns and pattern whose subsets are all frequent, and the itemset they make.

    The last array gives one such pair for each itemset.
    """
    sets, holders = np.nonzero(np.logical_and.reduce((frequent != NONE)[subsets.T]))
    prefixes = frequent[subsets[sets, 0], holders]  # the first subset lacks the last column
    keys = sets * np.int64(frequent.max(initial=0) + 1) + prefixes
    keys = keys * codes.shape[1] + codes[columns[sets, -1], holders]
    distinct, held = np.unique(keys, return_inverse=True)
    samples = np.empty(len(distinct), np.intp)
    samples[held] = np.arange(len(held))
    return sets, holders, held, samples


def _matrix(rows: Iterable[Sequence[int]], width: int) -> Ints:
    return np.array(list(rows), np.intp).reshape(-1, width)


def _extensions(
    lines: dict[ColumnSet, int], width: int, patterns: int
) -> dict[ColumnSet, list[int]]:
    """The sets one column longer whose every subset is in `lines`, each with its subsets' lines."""
    level = {}
    for columns in lines:
        for last in range(columns[-1] + 1 if columns else 0, width):
            longer = (*columns, last)
            subsets = [lines.get(subset, NONE) for subset in combinations(longer, len(columns))]
            if NONE not in subsets:
                level[longer] = subsets
        if len(level) > min(MOST_COLUMN_SETS, MOST_CELLS // patterns):
            cause = f"{width} categorical columns give too many itemsets of {len(columns) + 1}"
            raise InputError(cause, "Name fewer with --categorical, or lower --max-length")
    return level
