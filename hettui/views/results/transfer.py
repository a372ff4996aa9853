"""Transfer tests as heat maps and tables."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import pandas as pd

from hettui.core.wording import counted
from hettui.engine.evaluation.settings import SIGNIFICANCE
from hettui.engine.transfer.analysis import TransferResult
from hettui.engine.transfer.attacks import AttackTransfer
from hettui.engine.transfer.scenarios import NetworkTransfer
from hettui.views.document import Numeral, Table, View
from hettui.views.results.caveats import excluded_fact, order_cautions
from hettui.views.results.charts.transfer import transfer_charts
from hettui.views.results.intervals import (
    INTERVALS_NOTE,
    Interval,
    figure_text,
    interval_text,
    seeds_fact,
    with_intervals,
)
from hettui.views.results.mapping import KEPT_NOTE, percents
from hettui.views.text import share_text

Measure = Literal["mse", "auc"]
MEASURES: dict[Measure, str] = {"mse": "MSE", "auc": "ROC-AUC"}
HEADINGS: dict[str, str] = {
    "mse": "MSE",
    "auc": "ROC-AUC",
    "own_mse": "own MSE",
    "external_mse": "external MSE",
    "baseline_mse": "baseline MSE",
    "detection_rate": "detection rate",
    "false_alarm_rate": "false alarms",
    "train_rows": "trained",
    "test_rows": "tested",
    "attack_share": "attacks",
    "normal_shift": "in normal",
    "typical_train": "was",
    "typical_test": "became",
    "local_labels": "local labels",
    "gap_closed": "gap closed",
    "by_default": "by default",
}

_SHADES = " ░▒▓█"
_MOVED_MOST = 8
_MOST_WITH_INTERVALS = 6
_ORDER_EFFECT = "the anomaly types partly describe the file, not the attack"


def transfer_view(result: TransferResult) -> View:
    """Heat maps of training against test data, and what explains them."""
    view = _attacks_view(result) if isinstance(result, AttackTransfer) else _networks_view(result)
    return replace(
        view, charts=lambda: transfer_charts(matrix(result, "auc"), matrix(result, "mse"))
    )


def matrix(result: TransferResult, measure: Measure) -> pd.DataFrame:
    """What was trained on, by what was tested on."""
    return _square(result.cells, measure)


def matrix_texts(
    result: TransferResult, measure: Measure, text: Callable[[Interval], object]
) -> pd.DataFrame:
    """`matrix`, with each figure and its interval written by `text`."""
    texts = [str(text(Interval.of(row, measure))) for row in result.cells.to_dict("records")]
    return _square(result.cells.assign(text=texts), "text")


def gap_text(closed: float) -> str:
    """The share of the gap that a remedy closes, in whole percent."""
    return "" if math.isnan(closed) else f"{round(100 * closed):,}%"


def harm(value: float, measure: Measure) -> float:
    """From 0 for a perfect detector to 1 for one that is no better than a coin."""
    return min(math.sqrt(4 * value) if measure == "mse" else 2 * (1 - value), 1.0)


def verdict(result: AttackTransfer) -> str:
    """The permutation test's outcome, in a sentence."""
    if (test := result.test) is None:
        alike = result.attacks["type"].nunique() == 1
        return f"Cannot be tested, as {'all' if alike else 'no two'} of these attacks share a type."
    finding = (
        "Attacks of one type detect each other better"
        if test.significant
        else "No evidence that attacks of one type detect each other better"
    )
    return (
        f"{finding}: ROC-AUC {test.same_type_auc:.2f} over {test.same_type_pairs:,} same-type"
        f" pairs, {test.other_auc:.2f} over {test.other_pairs:,} others, p = {test.p_value:.2g}."
    )


def _square(cells: pd.DataFrame, column: str) -> pd.DataFrame:
    names = cells["train"].unique()
    table = cells.pivot(index="train", columns="test", values=column)
    return table.reindex(index=names, columns=names)


def _networks_view(result: NetworkTransfer) -> View:
    per_class = f"one each for {', '.join(result.detectors)}"
    facts = {
        "Model": result.settings.model,
        "Detectors": per_class if result.detectors else "one, for any attack against normal",
        "Features": f"{len(result.features)} {'portable' if result.portable else 'in common'}",
        **excluded_fact(result.scopes.values()),
        **seeds_fact(result.settings.repeats),
    }
    tables = [
        _alarm_rates(result),
        _own_against_external(result),
        *_heat_maps(result),
        _moved_most(result),
        *([_remedies(result)] if len(result.remedies) else []),
    ]
    data = {
        "settings": result.settings,
        "scopes": result.scopes,
        "features": result.features,
        "portable": result.portable,
        "detectors": result.detectors,
        "cells": result.cells,
        "networks": result.networks,
        "drift": result.drift,
        "remedies": result.remedies,
    }
    title = f"Transfer across {'periods' if result.settings.periods else 'networks'}"
    return View(title, facts, tuple(tables), data, result.cautions, result.cells)


def _attacks_view(result: AttackTransfer) -> View:
    facts = {
        "Data": f"{result.scope}, {counted(len(result.features), 'feature')}",
        "Model": result.settings.model,
        "Answer": verdict(result),
        **seeds_fact(result.settings.repeats),
    }
    cautions = [*order_cautions(result.order, result.scope, _ORDER_EFFECT), *result.cautions]
    if result.test and result.test.least_p_value >= SIGNIFICANCE:
        least = f"{result.test.least_p_value:.2f}"
        cautions.append(f"With so few classes, no outcome could have had p below {least}.")
    data = {
        "settings": result.settings,
        "scope": result.scope,
        "features": result.features,
        "cells": result.cells,
        "attacks": result.attacks,
        "permutation_test": result.test,
    }
    tables = (
        *_heat_maps(result),
        Table("Anomaly types", types_frame(result).rename(columns=HEADINGS), KEPT_NOTE),
    )
    return View("Transfer across attacks", facts, tables, data, tuple(cautions), result.cells)


def types_frame(result: AttackTransfer) -> pd.DataFrame:
    """Each attack's type, with the share of resamples that keep it as a percentage."""
    return result.attacks.assign(kept=percents(result.attacks["kept"]))


def _alarm_rates(result: NetworkTransfer) -> Table:
    cells = with_intervals(result.cells.dropna(subset="mse"))
    shown = cells[["train", "test", "detection_rate", "false_alarm_rate"]]
    headings = HEADINGS | {"train": "trained on", "test": "tested on"}
    return Table("Attack against normal", shown.rename(columns=headings), INTERVALS_NOTE)


def _heat_maps(result: TransferResult) -> list[Table]:
    tables = []
    roomy = result.cells["test"].nunique() <= _MOST_WITH_INTERVALS
    note = "Columns are what was tested on. A denser shade is worse; █ is no better than a coin."
    note += "" if roomy else " JSON and CSV hold each figure's interval."
    for measure, title in MEASURES.items():
        texts = matrix_texts(result, measure, interval_text if roomy else figure_text)
        shades = matrix(result, measure).map(_shade, measure=measure)
        shaded = (shades + texts).map(Numeral)
        shaded.insert(0, "trained on", shaded.index, allow_duplicates=True)
        tables.append(Table(title, shaded, note if measure == "auc" else ""))
    return tables


def _shade(value: float, measure: Measure) -> str:
    return "" if math.isnan(value) else _SHADES[int(harm(value, measure) * (len(_SHADES) - 1))]


def _own_against_external(result: NetworkTransfer) -> Table:
    note = (
        "External is the mean over the detectors trained elsewhere, on the same test rows."
        " The baseline answers the share of attacks to every flow."
    )
    shown = with_intervals(result.networks)
    shown["attack_share"] = shown["attack_share"].map(share_text).map(Numeral)
    shown["ratio"] = shown["ratio"].map(_ratio_text).map(Numeral)
    first = ["network", "baseline_mse", "own_mse", "external_mse", "ratio"]
    shown = shown[[*first, "train_rows", "test_rows", "attack_share"]]
    return Table("Own against external training", shown.rename(columns=HEADINGS), note)


def _ratio_text(ratio: float) -> str:
    """Two significant digits."""
    return "" if math.isnan(ratio) else f"{float(f'{ratio:.2g}'):,g}"


def _moved_most(result: NetworkTransfer) -> Table:
    several = result.drift["test"].nunique() > 1
    moved = result.drift.groupby("test", sort=False).head(
        _MOVED_MOST // 2 if several else _MOVED_MOST
    )
    note = "Shift runs from 0, the same distribution, to 1, no overlap. Was and became are medians."
    return Table(f"Features that moved most {_route(result.drift)}", _brief(moved), note)


def _remedies(result: NetworkTransfer) -> Table:
    shown = with_intervals(result.remedies).drop(columns=["detection_rate", "false_alarm_rate"])
    shown["gap_closed"] = shown["gap_closed"].map(gap_text).map(Numeral)
    note = "The gap runs from external to own MSE. Answering 0.5 to every flow has an MSE of 0.25."
    return Table(f"Remedies {_route(result.remedies)}", _brief(shown), note)


def _route(table: pd.DataFrame) -> str:
    to = f" to {table['test'].iloc[0]}" if table["test"].nunique() == 1 else ""
    return f"from {table['train'].iloc[0]}{to}"


def _brief(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that the title gives."""
    given = ["train", "test"] if table["test"].nunique() == 1 else ["train"]
    return table.drop(columns=given).rename(columns=HEADINGS)
