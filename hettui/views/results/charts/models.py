"""Classifiers: their confusion matrices, their classes, and their measures side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hettui.views.chart import Bars, Chart, Heat, NoChart
from hettui.views.results.charts.bars import MOST_LINES, estimate_bars, largest
from hettui.views.results.intervals import Interval

if TYPE_CHECKING:
    from hettui.engine.models.results import CompareResult, DatasetsResult, Measured

_COMPARED = {
    "macro_f1": "macro F1",
    "detection_rate": "detection rate",
    "false_alarm_rate": "false alarms",
}


def model_charts(outcome: Measured) -> Iterator[Chart]:
    """One model's confusion matrix, and its recall and precision in each class."""
    if not outcome.metrics:
        yield NoChart.because("there are no labels to measure the model by")
        return
    yield _confusion(outcome)
    classes, cut = largest(outcome.classes[outcome.classes["rows"] > 0])
    rows = classes.to_dict("records")
    series = [
        estimate_bars(name, (Interval.of(row, name) for row in rows))
        for name in ("recall", "precision")
    ]
    title = f"{outcome.model.name} in each class"
    yield Bars("classes", title, list(classes["class"]), series, note=cut)


def compare_charts(result: CompareResult) -> Iterator[Chart]:
    """The models beside the trivial classifier, and then each one's own charts."""
    figures = {name: run.figures for name, run in result.runs.items()}
    if baseline := next(iter(result.runs.values())).baseline:
        figures[baseline.name] = baseline.figures
    series = [
        estimate_bars(heading, (one.get(measure) for one in figures.values()))
        for measure, heading in _COMPARED.items()
        if any(measure in one for one in figures.values())
    ]
    yield Bars("models", "The models side by side", list(figures), series)
    for name, run in result.runs.items():
        yield from (replace(one, name=f"{one.name} {name}") for one in model_charts(run))


def datasets_charts(result: DatasetsResult) -> Iterator[Chart]:
    """Each model's macro F1 on each dataset."""
    each: Mapping[str, CompareResult] = result.datasets
    models = list(dict.fromkeys(model for one in each.values() for model in one.runs))
    series = []
    for dataset, one in each.items():
        figures = {model: run.figures.get("macro_f1") for model, run in one.runs.items()}
        series.append(estimate_bars(dataset, map(figures.get, models)))
    yield Bars("models", "Macro F1 on each dataset", models, series, note="Bars are macro F1.")


def _confusion(outcome: Measured) -> Heat:
    counts = outcome.confusion
    note = ""
    if len(counts) > MOST_LINES:
        others = len(counts) - MOST_LINES + 1
        note = f"The {others:,} smallest classes are one here, which hides the errors among them."
        kept = counts.sum(axis=1).nlargest(MOST_LINES - 1).index
        names = pd.Index([*counts.index[counts.index.isin(kept)], "(others)"])
        counts = counts.rename(lambda name: name if name in kept else names[-1])
        counts = counts.set_axis(counts.index, axis=1)
        counts = counts.groupby(level=0).sum().T.groupby(level=0).sum().T.loc[names, names]
    shares = counts.div(counts.sum(axis=1).replace(0, np.nan), axis=0)
    return Heat(
        "confusion",
        f"The confusion matrix of {outcome.model.name}",
        shares.rename_axis(index="true class", columns="predicted class"),
        [[f"{count:,}" if count else "" for count in line] for line in counts.to_numpy().tolist()],
        "share of the true class's rows",
        note=note,
    )
