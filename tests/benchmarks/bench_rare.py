"""Counting itemsets against mlxtend's Apriori, on the distinct records of KDD 10%.

Both are timed twice: counting alone, from their own encoding of the categories, and from the
loaded table, which adds that encoding.
"""

import pandas as pd
from mlxtend.frequent_patterns import apriori

import hettui
from hettui.engine.rare.itemsets import mine
from hettui.engine.rare.patterns import CodedColumn, find_patterns
from hettui.engine.rare.population import Population
from tests.benchmarks.harness import best_of, compare
from tests.benchmarks.peers.rare import LONGEST
from tests.real_data import KDD, SHARED


def contest(population, support, runs):
    distinct, attributes = population.flows, population.attributes
    table = distinct.frame(columns=attributes.categorical).astype(str).astype("category")
    items = pd.get_dummies(table)
    coded = [CodedColumn.of(line) for line in distinct.read(slice(None), attributes.categorical)]

    def count():
        patterns = find_patterns(coded, len(distinct))
        return mine(patterns.categories, patterns.records, [support] * len(coded), LONGEST)

    def peer(encoded):
        return min(
            best_of(runs, lambda m=mode: apriori(encoded(), support, max_len=LONGEST, low_memory=m))
            for mode in (False, True)
        )

    frequent = count().supports[~count().infrequent]
    theirs = apriori(items, support, max_len=LONGEST)["support"] * len(items)
    assert sorted(frequent) == sorted(theirs.round())
    what, note = f"itemsets at {support:.0%}", f"{len(frequent)} frequent"
    compare(f"{what}, counting", best_of(runs, count), "mlxtend", peer(lambda: items), note)
    ours = best_of(runs, lambda: Population.of(distinct, attributes).mine(support, LONGEST))
    compare(f"{what}, from the table", ours, "mlxtend", peer(lambda: pd.get_dummies(table)), note)


def run(path=SHARED / KDD, runs=9):
    flows = hettui.load(path)
    population = hettui.rare(flows).population
    for support in (0.1, 0.3, 0.5):
        contest(population, support, runs)
    whole = best_of(2, lambda: hettui.rare(flows))
    print(f"\nAll of `rare` on {len(flows):,} rows, at three thresholds: {whole:.2f} s")
