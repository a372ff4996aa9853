"""Rare records with their reasons, and how well the ranking finds each class."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from hettui.core.progress import Progress
from hettui.core.wording import counted, first_few
from hettui.engine.rare.analysis import RareResult
from hettui.views.document import Numeral, Table, View
from hettui.views.formats.saving import save_table
from hettui.views.results.charts.categories import rare_charts
from hettui.views.text import exact_text

_NUMBERS_IN_JSON = 5
_NUMBERS_IN_TABLE = 2
_LISTED_ITEMSETS = 10
_POOR = 0.7


def rare_view(result: RareResult) -> View:
    """The rarest records and itemsets, and the ROC-AUC of each class."""
    numbers = _widest_gaps(result)
    return View(
        title="Rare records",
        facts={"Data": str(result.scope), **rare_facts(result)},
        tables=(_records(result, numbers), _itemsets(result), *_quality(result)),
        data={
            "settings": result.settings,
            "scope": result.scope,
            "categorical": result.attributes.categorical,
            "numeric": result.attributes.numeric,
            "distinct_rows": len(result.distinct),
            "infrequent_share": result.infrequent_share,
            "supports": result.supports,
            "classes": result.classes,
            "itemsets": result.itemsets,
            "records": result.records.assign(numbers=pd.Series(numbers, result.records.index)),
        },
        cautions=rare_cautions(result),
        records=_flat_records(result, numbers),
        charts=lambda: rare_charts(chosen_classes(result)),
    )


def rare_facts(result: RareResult, most_columns: int = 20) -> dict[str, str]:
    """The columns that were used, and how much is infrequent."""
    attributes = result.attributes
    itemsets = result.itemsets
    records = round(result.infrequent_share * len(result.distinct))
    return {
        "Columns": f"{counted(len(attributes.numeric), 'number')};"
        f" items from {first_few(attributes.categorical, most_columns)}",
        "Infrequent": f"{records:,} of {counted(len(result.distinct), 'distinct record')}"
        f" ({result.infrequent_share:.1%});"
        f" {itemsets['infrequent'].sum():,} of {counted(len(itemsets), 'itemset')}",
    }


def rare_cautions(result: RareResult) -> tuple[str, ...]:
    """That nothing is infrequent, or which classes the ranking misses."""
    if not result.infrequent_share:
        return ("No itemset is infrequent, so every score is 1. Raise the support.",)
    caution = "This finds rare attacks, not floods."
    if len(classes := chosen_classes(result)):
        missed = classes[(classes["level"] == "class") & (classes["mtsc_auc"] < _POOR)]
        if len(missed):
            names = first_few(
                missed.sort_values("rows", ascending=False, kind="stable")["label"], 3
            )
            caution += f" AUC under {_POOR}: {names}."
    return (caution,)


def chosen_classes(result: RareResult) -> pd.DataFrame:
    """The per-class result at the support that ranked the records."""
    classes = result.classes
    return classes[classes["support"] == result.settings.support] if len(classes) else classes


def side_by_side(result: RareResult) -> Table:
    """Each threshold as a column: what it calls infrequent, and each class's ROC-AUC."""
    supports = result.supports
    lines: list[list[Any]] = [
        ["itemsets", *supports["itemsets"]],
        ["infrequent itemsets", *supports["infrequent_itemsets"]],
        [
            "infrequent records",
            *(Numeral(f"{share:.1%}") for share in supports["infrequent_share"]),
        ],
    ]
    if len(result.classes):
        scored = result.classes.dropna(subset="mtsc_auc").groupby(["level", "label"], sort=False)
        lines += [[f"AUC {label}", *own["mtsc_auc"]] for (_, label), own in scored]
    headings = ["support", *(f"{100 * support:.12g}%" for support in supports["support"])]
    return Table("Thresholds side by side", pd.DataFrame(lines, columns=headings, dtype=object))


def itemset_text(items: Mapping[str, str]) -> str:
    """An itemset as `proto=udp service=dns`."""
    return " ".join(f"{column}={value}" for column, value in items.items())


def itemset_lines(itemsets: pd.DataFrame) -> pd.DataFrame:
    """The itemsets, with their items as text."""
    return itemsets.assign(items=itemsets["items"].map(itemset_text))


def brief_number(number: float) -> str:
    """A whole number in full, and any other to four significant figures."""
    return exact_text(number) if number.is_integer() and abs(number) < 1e12 else f"{number:.4g}"


def save_scores(result: RareResult, path: Path, progress: Progress) -> None:
    """Save every row's scores, in the format that `path` ends in."""
    flows = result.distinct.flows
    save_table(path, lambda rows: result.scores(rows).reset_index(), len(flows), flows, progress)


def _widest_gaps(result: RareResult) -> list[list[dict[Any, Any]]]:
    numbers: list[list[dict[Any, Any]]] = [[] for _ in range(len(result.records))]
    for number in result.numbers.groupby("rank").head(_NUMBERS_IN_JSON).to_dict("records"):
        numbers[number.pop("rank") - 1].append(number)
    return numbers


def _numbers_text(numbers: list[dict[Any, Any]]) -> str:
    return ", ".join(
        f"{one['column']} {brief_number(one['value'])} ({brief_number(one['median'])})"
        for one in numbers
    )


def _flat_records(result: RareResult, numbers: list[list[dict[Any, Any]]]) -> pd.DataFrame:
    flat = result.records.assign(
        itemset=result.records["itemset"].map(itemset_text), numbers=[*map(_numbers_text, numbers)]
    )
    return flat.assign(labels=flat["labels"].map("+".join)) if "labels" in flat else flat


def _records(result: RareResult, numbers: list[list[dict[Any, Any]]]) -> Table:
    flat = _flat_records(result, [own[:_NUMBERS_IN_TABLE] for own in numbers])
    shown = flat.filter(["rank", "row", "labels", "score", "itemset", "support", "numbers"])
    note = (
        "Low scores are rare. Support counts distinct records."
        " Numbers are those furthest from the itemset's median, which is in brackets."
    )
    return Table("Records", shown.assign(row=shown["row"].astype(str).map(Numeral)), note)


def _itemsets(result: RareResult) -> Table:
    infrequent = result.itemsets[result.itemsets["infrequent"]]
    shown = itemset_lines(infrequent.head(_LISTED_ITEMSETS))
    note = "JSON has every itemset that was counted."
    return Table("Rarest itemsets", shown[["items", "support", "share", "threshold"]], note)


def _quality(result: RareResult) -> list[Table]:
    if not len(classes := chosen_classes(result)):
        return [side_by_side(result)]
    shares = classes["infrequent"].map("{:.1%}".format).map(Numeral)
    shown = classes.assign(infrequent=shares).drop(columns=["support", "level", "members"])
    note = "ROC-AUC is against normal, over all rows or over distinct records."
    return [side_by_side(result), Table("By class", shown.dropna(axis=1, how="all"), note)]
