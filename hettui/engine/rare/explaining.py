"""Itemsets by name, and the numbers that set a record apart from the others of its itemset."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints
from hettui.engine.rare.canberra import gaps
from hettui.engine.rare.itemsets import NONE, Itemsets
from hettui.engine.rare.population import Population
from hettui.engine.rare.ranking import Ranking
from hettui.flows.columns import Kind
from hettui.flows.table import Flows


def itemset_table(population: Population, itemsets: Itemsets) -> pd.DataFrame:
    """Every candidate, indexed by its number. `items` maps each column to its value as text."""
    names = population.attributes.categorical
    lines = zip(names, population.patterns.categories, strict=True)
    values = [_texts(population.flows, name, line) for name, line in lines]
    items = [
        {names[column]: values[column][pattern] for column in own if column != NONE}
        for own, pattern in zip(itemsets.columns.tolist(), itemsets.examples.tolist(), strict=True)
    ]
    columns = {
        "items": items,
        "length": itemsets.lengths,
        "support": itemsets.supports,
        "share": itemsets.supports / len(population.flows),
        "threshold": itemsets.thresholds,
        "infrequent": itemsets.infrequent,
    }
    return pd.DataFrame(columns)


def records_holding(population: Population, items: Mapping[str, str]) -> Ints:
    holds = np.ones(len(population.patterns.records), bool)
    for column, value in items.items():
        line = population.patterns.categories[population.attributes.categorical.index(column)]
        holds &= [text == value for text in _texts(population.flows, column, line)]
    return population.patterns.records_of(np.flatnonzero(holds))


def number_table(population: Population, ranking: Ranking, records: Ints) -> pd.DataFrame:
    """By rank, the numbers of `records` that differ from their median, widest gap first."""
    places = ranking.places[population.patterns.of_record[records]]
    scored = np.flatnonzero(places != NONE)
    numbers = population.numbers(records[scored])
    medians = ranking.medians[:, places[scored]]
    pairs = zip(numbers[:, None], ranking.medians[:, None], strict=True)
    apart = np.reshape([gaps(*pair, places[scored]) for pair in pairs], numbers.shape)
    lines, owners = np.nonzero(apart)
    columns = {
        "rank": scored[owners] + 1,
        "column": np.array(population.attributes.numeric, object)[lines],
        "value": numbers[lines, owners],
        "median": medians[lines, owners],
        "gap": apart[lines, owners],
    }
    # Any number has a gap of 1 from a median of 0, so distance settles ties.
    distance = np.abs(columns["value"] / 2 - columns["median"] / 2)
    order = np.lexsort([-distance, -columns["gap"], owners])
    return pd.DataFrame({name: cells[order] for name, cells in columns.items()})


def _texts(flows: Flows, column: str, values: Floats) -> list[str]:
    if flows.column(column).kind is Kind.TEXT:
        texts: list[str] = flows.values(column).take(values.astype(np.int64)).to_pylist()
        return texts
    return [repr(value).removesuffix(".0") for value in values.tolist()]
