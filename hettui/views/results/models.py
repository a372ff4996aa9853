"""The results of `train`, `predict` and `compare`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from hettui.core.wording import counted
from hettui.engine.evaluation.bootstrap import as_columns
from hettui.views.document import Table, View
from hettui.views.results.caveats import with_shortcut_caution
from hettui.views.results.charts.models import compare_charts, datasets_charts, model_charts
from hettui.views.results.intervals import (
    INTERVALS_NOTE,
    Interval,
    difference_word,
    figure_text,
    interval_text,
    rank_table,
    seeds_fact,
    with_intervals,
)

if TYPE_CHECKING:
    from hettui.engine.evaluation.scores import Figures
    from hettui.engine.models.results import (
        CompareResult,
        DatasetsResult,
        Measured,
        PredictResult,
        Run,
        TrainResult,
        TrainTestSplit,
    )

MEASURES = {
    "detection_rate": "detection rate",
    "false_alarm_rate": "false alarms",
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "example_f1": "example F1",
    "example_precision": "example precision",
    "example_recall": "example recall",
    "subset_accuracy": "subset accuracy",
    "hamming_loss": "Hamming loss",
}
"""Each measure's heading, in the order that they are shown."""
HEADINGS = MEASURES | {
    "fpr": "FPR",
    "f_measure": "F-measure",
    "roc_area": "ROC area",
    "training_rows": "trained on",
    "rows_where_the_vote_differs": "rows where the vote differs",
}
_ALARMS = ("detection_rate", "false_alarm_rate")
_OF_CLASSES = ("accuracy", "macro_f1")
_HELD_OUT = {"random": "at random", "time": "by time", "host": "by host"}
_WIDEST_CONFUSION = 12


def train_view(result: TrainResult) -> View:
    """One model's metrics, classes and confusion matrix."""
    name = result.model.name
    tables = (
        *_measure_tables("Held-out rows", result),
        *_split_tables(result),
        *_class_tables(result),
        *_voter_tables(result),
    )
    return View(
        f"Training {name}",
        split_facts(result.split) | seeds_fact(len(result.repeats)),
        tables,
        {"settings": result.settings, **_split_data(result.split), **_run_data(result)},
        run_cautions(result),
        records=_record(result),
        charts=lambda: model_charts(result),
    )


def compare_view(result: CompareResult) -> View:
    """The models side by side."""
    runs = result.runs
    lines = with_baseline(result)
    by_class = {
        name: with_intervals(run.classes).set_index("class")["f_measure"]
        for name, run in runs.items()
    }
    classes = pd.DataFrame(by_class).rename_axis("class").reset_index(allow_duplicates=True)
    tables = (
        *_alarm_tables(lines, ["model"]),
        _table(
            "Over all classes",
            lines,
            ["model", *_OF_CLASSES, "example_f1", "seconds"],
            INTERVALS_NOTE,
        ),
        *_difference_tables(result),
        *(table for run in runs.values() for table in _split_tables(run)),
        Table("F-measure by class", classes),
        *(table for run in runs.values() for table in _voter_tables(run)),
    )
    facts = split_facts(result.split) | seeds_fact(result.settings.repeats)
    data = {"settings": result.settings, **_comparison_data(result)}
    cautions = (*failure_cautions(result), *_shared_cautions(runs))
    return View(
        "Comparing models",
        facts,
        tables,
        data,
        cautions,
        result.models,
        lambda: compare_charts(result),
    )


def datasets_view(result: DatasetsResult) -> View:
    """The models on each dataset, and their mean ranks."""
    each = {name: with_baseline(one).assign(dataset=name) for name, one in result.datasets.items()}
    lines = pd.concat(each.values(), ignore_index=True)
    ranks = result.ranks
    tables = (
        *_alarm_tables(lines, ["dataset", "model"]),
        _table("Over all classes", lines, ["dataset", "model", *_OF_CLASSES], INTERVALS_NOTE),
        *([rank_table(ranks, "model", "macro F1")] if ranks else []),
    )
    cautions = [f"{name} is left out: {cause}" for name, cause in result.failures.items()]
    datasets = []
    models = []
    for name, one in result.datasets.items():
        said = (*failure_cautions(one), *_shared_cautions(one.runs))
        cautions += [f"{name}: {line}" for line in said]
        document = _comparison_data(one)
        models += [{"dataset": name, **model} for model in document.pop("models")]
        datasets.append({"dataset": name, **document})
    data = {
        "settings": result.settings,
        "datasets": datasets,
        "models": models,
        "ranks": ranks and ranks.table.reset_index(),
        "friedman_p": ranks and ranks.friedman_p,
    }
    facts = {"Datasets": ", ".join(result.datasets)} | seeds_fact(result.settings.repeats)
    title = "Comparing models on each dataset"
    return View(
        title, facts, tables, data, tuple(cautions), result.models, lambda: datasets_charts(result)
    )


def predict_view(result: PredictResult) -> View:
    """The predicted labels' counts, and their metrics if there are true labels."""
    model = result.model
    counts = result.counts
    tables = (
        *_measure_tables("Against the labels", result),
        Table("Predictions", counts),
        *_class_tables(result),
    )
    data = {"settings": {}, "scope": result.scope, "model": model.name, "predicted": counts}
    data["seen_rows"] = result.seen_rows
    if result.metrics:
        data |= _measures(result)
    trained = f"{len(model.classes):,} classes, trained on {counted(model.rows, 'row')}"
    facts = {"Data": str(result.scope), "Model": f"{model.name}, {trained}"}
    if result.seen_rows:
        facts["Seen"] = f"{result.seen_share:.1%} of these rows, or near-duplicates, in training"
    records = _record(result) if result.metrics else counts
    view = View(
        "Predictions", facts, tables, data, result.cautions, records, lambda: model_charts(result)
    )
    return with_shortcut_caution(view, result.shortcut_columns, "train")


def split_facts(split: TrainTestSplit) -> dict[str, str]:
    """The data, and how its rows were split."""
    held = f", {len(split.held_out):,} held out {_HELD_OUT[split.kind]}"
    rows = f"{split.training_rows:,} to train on{held if len(split.held_out) else ''}"
    facts = {"Data": str(split.scope), "Rows": f"{rows}; {split.distinct_rows:,} distinct in all"}
    return facts | ({"Test": str(split.test)} if split.test else {})


def with_baseline(result: CompareResult) -> pd.DataFrame:
    """A line for each model that ran, and then one for the trivial classifier."""
    baseline = next(iter(result.runs.values())).baseline
    assert baseline
    lines = result.models.iloc[: len(result.runs)].to_dict("records")
    return pd.DataFrame([*lines, {"model": baseline.name, **as_columns(baseline.figures)}])


def run_cautions(run: Run) -> tuple[str, ...]:
    """Where another split disagrees with the random one, and then the run's own cautions."""
    clear: dict[str, list[str]] = {}
    for gap in run.gaps.to_dict("records"):
        if difference_word(Interval.of(gap, "difference")) != "unclear":
            kind = gap["split"]
            measure = gap["measure"]
            own, random = (figure_text(run.by_split[one][measure]) for one in (kind, "random"))
            clear.setdefault(kind, []).append(f"{MEASURES[measure]} {own} against {random}")
    lines = [
        f"The splits disagree, {_HELD_OUT[kind]} against at random: {', '.join(gaps)}."
        for kind, gaps in clear.items()
    ]
    return (*lines, *run.cautions)


def failure_cautions(result: CompareResult) -> list[str]:
    """A line for each model that has no figures."""
    return [f"{name} is left out: {cause}" for name, cause in result.failures.items()]


def _shared_cautions(runs: Mapping[str, Run]) -> tuple[str, ...]:
    """What holds for every model once, and anything else under its model's name."""
    said = {name: run_cautions(run) for name, run in runs.items()}
    lines = (
        line if all(line in other for other in said.values()) else f"{name}: {line}"
        for name, cautions in said.items()
        for line in cautions
    )
    return tuple(dict.fromkeys(lines))


def _table(title: str, frame: pd.DataFrame, columns: Sequence[str], note: str = "") -> Table:
    shown = with_intervals(frame).filter(items=list(columns))
    return Table(title, shown.rename(columns=HEADINGS), note)


def _by_measure(columns: Mapping[str, Figures], measures: Sequence[str]) -> pd.DataFrame:
    """A row for each of `measures` that any column has."""
    known = [name for name in measures if any(name in figures for figures in columns.values())]
    rows = [
        [MEASURES[name], *(interval_text(figures.get(name)) for figures in columns.values())]
        for name in known
    ]
    return pd.DataFrame(rows, columns=["measure", *columns])


def _measure_tables(title: str, outcome: Measured) -> Iterator[Table]:
    if baseline := outcome.baseline:
        columns = {outcome.model.name: outcome.figures, baseline.name: baseline.figures}
        yield Table(title, _by_measure(columns, list(MEASURES)), INTERVALS_NOTE)


def _alarm_tables(lines: pd.DataFrame, names: Sequence[str]) -> Iterator[Table]:
    if any(name in lines for name in _ALARMS):
        yield _table("Attack against normal", lines, [*names, *_ALARMS])


def _difference_tables(result: CompareResult) -> Iterator[Table]:
    best, *others = result.ranked
    rows = []
    for other in others:
        gaps = result.difference(best, other)
        cells = {MEASURES[name]: interval_text(gaps[name]) for name in _OF_CLASSES}
        rows.append({"against": other, **cells, "by macro F1": difference_word(gaps["macro_f1"])})
    if rows:
        yield Table(f"{best} less each other, paired", pd.DataFrame(rows))


def _split_tables(run: Run) -> Iterator[Table]:
    rows = []
    for gap in run.gaps.to_dict("records"):
        kind = gap["split"]
        measure = gap["measure"]
        rows.append(
            {
                "split": kind,
                "measure": MEASURES[measure],
                "figure": interval_text(run.by_split[kind][measure]),
                "at random": interval_text(run.by_split["random"][measure]),
                "gap": interval_text(Interval.of(gap, "difference")),
            }
        )
    if rows:
        yield Table(f"{run.model.name} under each split", pd.DataFrame(rows))


def _class_tables(outcome: Measured) -> list[Table]:
    if not outcome.metrics:
        return []
    confusion = outcome.confusion
    if len(confusion) <= _WIDEST_CONFUSION:
        matrix = confusion.rename_axis("true \\ predicted").reset_index(allow_duplicates=True)
        confused = Table("Confusion matrix", matrix)
    else:
        cells = _cells(confusion).query("actual != predicted").nlargest(_WIDEST_CONFUSION, "rows")
        confused = Table("Commonest confusions", cells, "JSON holds the whole matrix.")
    rates = ["recall", "precision", "f_measure", "fpr", "roc_area"]
    return [
        _table("Classes", outcome.classes, ["class", "rows", "training_rows", *rates]),
        confused,
    ]


def _voter_tables(run: Run) -> Iterator[Table]:
    if not run.voters.empty:
        yield _table(f"Each voter of {run.model.name} alone", run.voters, list(run.voters.columns))


def _cells(confusion: pd.DataFrame) -> pd.DataFrame:
    cells = confusion.rename_axis(index="actual", columns="predicted").stack()
    return pd.DataFrame({"rows": cells}).query("rows > 0").reset_index()


def _record(outcome: Measured) -> pd.DataFrame:
    return pd.DataFrame([{"model": outcome.model.name, **as_columns(outcome.figures)}])


def _comparison_data(result: CompareResult) -> dict[str, Any]:
    return {
        **_split_data(result.split),
        "models": [_run_data(run) | {"seconds": run.seconds} for run in result.runs.values()],
        "differences": result.differences,
        "failures": result.failures,
    }


def _split_data(split: TrainTestSplit) -> dict[str, Any]:
    return {
        "scope": split.scope,
        "test": split.test,
        "split": split.kind,
        "distinct_rows": split.distinct_rows,
        "training_rows": split.training_rows,
        "held_out_rows": len(split.held_out),
    }


def _run_data(run: Run) -> dict[str, Any]:
    model = run.model
    return {
        "model": model.name,
        "fitted_rows": model.rows,
        "features": [feature.name for feature in model.encoder.features],
        **_measures(run),
        "repeats": [_figures(one)["metrics"] for one in run.repeats],
        "splits": [{"split": kind, **_figures(one)} for kind, one in run.by_split.items()],
        "gaps": run.gaps,
        "voters": run.voters,
        "curves": run.curves,
    }


def _measures(outcome: Measured) -> dict[str, Any]:
    baseline = outcome.baseline
    return {
        **_figures(outcome.figures),
        "baseline": baseline and {"model": baseline.name, **_figures(baseline.figures)},
        "classes": outcome.classes,
        "confusion": {"classes": list(outcome.confusion), "rows": outcome.confusion.to_numpy()},
    }


def _figures(figures: Figures) -> dict[str, Any]:
    return {
        "metrics": {name: figure.value for name, figure in figures.items()},
        "intervals": {name: figure.interval for name, figure in figures.items()},
    }
