"""Rank distinct records by their rarest itemset and their numbers, and explain the first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.duplicates import group_rows
from hettui.engine.overlap.records import Records
from hettui.engine.rare import odmad
from hettui.engine.rare.canberra import gaps
from hettui.engine.rare.classes import ClassEvaluator
from hettui.engine.rare.itemsets import NONE, Itemsets
from hettui.engine.rare.population import Attributes, Population
from hettui.engine.rare.ranking import Ranking, rankings
from hettui.engine.rare.settings import RareSettings
from hettui.engine.scope import Scope
from hettui.flows.columns import Kind
from hettui.flows.table import ALL, Flows


@dataclass(frozen=True, eq=False)
class RareResult:
    """The rarest records, and the itemsets and numbers that make them so."""

    settings: RareSettings
    scope: Scope
    attributes: Attributes
    itemsets: pd.DataFrame
    """Every itemset that was counted, least support first."""
    records: pd.DataFrame
    """The `top` distinct records, lowest score first, each with its rarest itemset."""
    numbers: pd.DataFrame
    """By rank, the numbers of those records that differ from their itemset's medians."""
    supports: pd.DataFrame
    """For each threshold compared: its itemsets, and the share of records that are infrequent."""
    classes: pd.DataFrame
    """For each threshold and class: the infrequent share and ROC-AUC. Empty without labels."""
    distinct: Records = field(repr=False)
    population: Population = field(repr=False)
    ranking: Ranking = field(repr=False)

    @property
    def infrequent_share(self) -> float:
        """The share of distinct records that hold an infrequent itemset."""
        return float(self.supports.set_index("support")["infrequent_share"][self.settings.support])

    def rows_holding(self, items: Mapping[str, str]) -> Ints:
        """The rows that have each of these values, given by column."""
        return self.distinct.groups.rows_of(_records_holding(self.population, items))

    def ranked_rows(self, labels: Sequence[str]) -> Ints:
        """The rows of these classes, lowest score first."""
        flows = self.distinct.flows
        of_row = self.distinct.groups.of_row
        wanted = np.isin(flows.classes.names, labels)[flows.labels()]
        rows = np.arange(len(flows), dtype=of_row.dtype)[wanted]
        scores = np.empty(len(rows))
        for block in flows.runner.blocks(len(rows), 1):
            scores[block] = self.ranking.score(of_row[rows[block]])
        return rows[np.argsort(scores, kind="stable")]

    def scores(self, rows: Rows = ALL) -> pd.DataFrame:
        """Each row's scores, indexed by input row."""
        index = pd.Index(self.distinct.flows.input_rows(rows), name="row")
        return _scores(self.ranking, self.distinct.groups.of_row[rows]).set_axis(index)


def find_rare(flows: Flows, settings: RareSettings, progress: Progress = silent) -> RareResult:
    """Rank records by MTSC and the Canberra score, after Manjunatha and Gogoi (2016)."""
    if not len(flows):
        raise InputError("there are no rows to rank", "Widen the filter")
    attributes = Attributes.of(flows, settings)
    groups = group_rows(flows, attributes.categorical + attributes.numeric, progress)
    repeats = len(groups) < len(flows)
    population = Population.of(
        flows.select(groups.first_rows, "distinct") if repeats else flows, attributes
    )
    distinct = Records.of(flows, groups)
    evaluator = ClassEvaluator(distinct) if flows.labelled else None

    # The chosen threshold comes last, because each ranking overwrites the one before.
    order = [*sorted(set(settings.beside) - {settings.support}), settings.support]
    counts = [population.mine(support, settings.max_length, progress) for support in order]
    supports = {}
    classes = {}
    for support, chosen in zip(order, rankings(population, counts, progress), strict=True):
        supports[support] = _summary(support, population, chosen)
        classes[support] = (
            _classes(support, evaluator, chosen, progress) if evaluator else pd.DataFrame()
        )
    itemsets_by_number = _itemset_table(population, chosen.itemsets)
    first = _lowest(chosen, settings.top, flows.runner.blocks(len(groups), 1))
    scores = _scores(chosen, first)
    rarest = chosen.itemsets.rarest[population.patterns.of_record[first]]
    return RareResult(
        settings=settings,
        scope=Scope.of(flows),
        attributes=attributes,
        itemsets=itemsets_by_number.sort_values("support", kind="stable", ignore_index=True),
        records=_records(distinct, first, scores, itemsets_by_number.reindex(rarest)),
        numbers=_number_table(population, chosen, first),
        supports=pd.DataFrame([supports[at] for at in sorted(supports)]),
        classes=pd.concat([classes[at] for at in sorted(classes)], ignore_index=True),
        distinct=distinct,
        population=population,
        ranking=chosen,
    )


def _summary(support: float, population: Population, ranking: Ranking) -> dict[str, float]:
    itemsets = ranking.itemsets
    infrequent = int(population.patterns.records[itemsets.rarest != NONE].sum())
    return {
        "support": support,
        "itemsets": len(itemsets.supports),
        "infrequent_itemsets": int(np.count_nonzero(itemsets.infrequent)),
        "infrequent_records": infrequent,
        "infrequent_share": infrequent / len(population.flows),
    }


def _classes(
    support: float, evaluator: ClassEvaluator, ranking: Ranking, progress: Progress
) -> pd.DataFrame:
    patterns = ranking.patterns.of_record
    baseline = odmad.in_order(odmad.itemset_sums(ranking.itemsets), ranking.cosine, patterns)
    infrequent = (ranking.places != NONE)[patterns]
    table = evaluator.table(infrequent, {"mtsc": ranking.score, "odmad": baseline}, progress)
    table.insert(0, "support", support)
    return table


def _scores(ranking: Ranking, records: Ints) -> pd.DataFrame:
    columns = {
        "score": ranking.score(records),
        "score1": ranking.score1(records),
        "score2": ranking.score2[records],
        "odmad_sum": odmad.itemset_sums(ranking.itemsets)[ranking.patterns.of_record[records]],
        "odmad_cosine": ranking.cosine[records],
    }
    return pd.DataFrame(columns, records, copy=False)


def _lowest(ranking: Ranking, most: int, blocks: list[slice]) -> Ints:
    """The records of lowest score. Ties go to the first."""
    lowest = np.empty(0, np.intp)
    for block in blocks:
        limit = ranking.score(lowest[-1:]) if len(lowest) == most else np.inf
        lowest = np.append(lowest, block.start + np.flatnonzero(ranking.score(block) < limit))
        lowest = lowest[np.argsort(ranking.score(lowest), kind="stable")[:most]]
    return lowest


def _records(
    distinct: Records, first: Ints, scores: pd.DataFrame, itemsets: pd.DataFrame
) -> pd.DataFrame:
    table = distinct.described(first).join(scores)
    table.insert(0, "rank", np.arange(1, len(first) + 1))
    items = [items if isinstance(items, dict) else {} for items in itemsets["items"]]
    table["itemset"] = pd.Series(items, table.index)
    table["support"] = itemsets["support"].astype("Int64").array
    return table if distinct.flows.labelled else table.drop(columns="labels")


def _itemset_table(population: Population, itemsets: Itemsets) -> pd.DataFrame:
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


def _records_holding(population: Population, items: Mapping[str, str]) -> Ints:
    holds = np.ones(len(population.patterns.records), bool)
    for column, value in items.items():
        line = population.patterns.categories[population.attributes.categorical.index(column)]
        holds &= [text == value for text in _texts(population.flows, column, line)]
    return population.patterns.records_of(np.flatnonzero(holds))


def _number_table(population: Population, ranking: Ranking, records: Ints) -> pd.DataFrame:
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
