"""Score every distinct record, at one support threshold after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints, Rows
from hettui.core.progress import Progress
from hettui.engine.rare import odmad
from hettui.engine.rare.canberra import Holders, similarity
from hettui.engine.rare.itemsets import NONE, Itemsets
from hettui.engine.rare.patterns import Patterns
from hettui.engine.rare.population import Population


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every record's scores at one support threshold."""

    itemsets: Itemsets
    medians: Floats
    """A line per number, for each itemset that is some pattern's rarest."""
    places: Ints
    """Each pattern's place in `medians`, or `NONE`."""
    patterns: Patterns
    score2: Floats
    cosine: Floats
    """ODMAD's, for each record."""

    def score1(self, records: Rows) -> Floats:
        """The least share among each record's infrequent itemsets, or 1."""
        return self.itemsets.score1.take(self.patterns.of_record[records])

    def score(self, records: Rows) -> Floats:
        """score1 × score2. Low is rare."""
        return self.score1(records) * self.score2[records]


def rankings(
    population: Population, counts: Sequence[Itemsets], progress: Progress
) -> Iterator[Ranking]:
    """One for each count. Each overwrites the last's `score2`, where the rarest itemset differs."""
    patterns = population.patterns
    wanted = [(one, np.isin(np.arange(len(one.supports)), one.rarest)) for one in counts]
    holders, numbers = Holders.of(wanted)

    def measure(arranged: Floats) -> tuple[Floats, odmad.ColumnSums]:
        return holders.medians(arranged, patterns), odmad.ColumnSums.of(arranged, patterns)

    found = population.each_column(measure, "Finding medians", progress)
    medians = np.reshape([line for line, _ in found], (len(found), len(holders.starts) - 1))
    cosine = odmad.cosines(population, [totals for _, totals in found], progress)
    del found
    score2 = np.ones(len(cosine))
    before = np.full(len(patterns.records), NONE)
    for itemsets, own in zip(counts, numbers, strict=True):
        places = np.append(own, NONE)[itemsets.rarest]
        ranking = Ranking(itemsets, medians, places, patterns, score2, cosine)
        rescore = partial(_rescore, population, ranking, places != before)
        population.each_block(rescore, "Scoring numbers", progress)
        before = places
        yield ranking


def _rescore(population: Population, ranking: Ranking, changed: Bools, block: slice) -> None:
    patterns = population.patterns.of_record[block]
    stale = np.flatnonzero(changed.take(patterns))
    places = ranking.places.take(patterns[stale])
    records = block.start + stale
    ranking.score2[records] = 1
    records = records[places != NONE]
    places = places[places != NONE]
    ranking.score2[records] = similarity(population.numbers(records), ranking.medians, places)
