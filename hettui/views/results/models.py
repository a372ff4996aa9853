"""The results of `train`, `predict` and `compare`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from hettui.views.document import Numeral, Table, View
from hettui.views.text import counted, measure_text

if TYPE_CHECKING:
    from hettui.engine.models.results import (
        CompareResult,
        Measured,
        PredictResult,
        Run,
        TrainResult,
        TrainTestSplit,
    )

HEADINGS = {
    "macro_f1": "macro F1",
    "example_precision": "precision",
    "example_recall": "recall",
    "example_f1": "example F1",
    "subset_accuracy": "subset",
    "hamming_loss": "Hamming",
    "tpr": "TPR",
    "fpr": "FPR",
    "f_measure": "F-measure",
    "roc_area": "ROC area",
    "rows_where_the_vote_differs": "rows where the vote differs",
}
_METRICS_NOTE = "Precision and recall are per example. Subset is the share of exact label sets."
_WIDEST_CONFUSION = 12


def train_view(result: TrainResult) -> View:
    """One model's metrics, classes and confusion matrix."""
    name = result.model.name
    metrics = pd.DataFrame([{"model": name, **result.metrics}])
    tables = [_table("Held-out rows", metrics, _METRICS_NOTE)] if result.metrics else []
    return View(
        f"Training {name}",
        split_facts(result.split),
        (*tables, *_class_tables(result), *_voter_tables(result)),
        {"settings": result.settings, **_split_data(result.split), **_run_data(result)},
        result.cautions,
        records=metrics,
    )


def compare_view(result: CompareResult) -> View:
    """The models side by side."""
    runs = result.runs
    by_class = {n: run.classes.set_index("class")["f_measure"] for n, run in runs.items()}
    tables = (
        _table("Models", result.models, _METRICS_NOTE),
        _table("F-measure by class", pd.DataFrame(by_class).rename_axis("class").reset_index()),
        *(table for run in runs.values() for table in _voter_tables(run)),
    )
    models = [_run_data(run) | {"seconds": run.seconds} for run in runs.values()]
    data = {"settings": result.settings, **_split_data(result.split), "models": models}
    facts = split_facts(result.split)
    cautions = shared_cautions(runs)
    return View("Comparing models", facts, tables, data, cautions, records=result.models)


def predict_view(result: PredictResult) -> View:
    """The predicted labels' counts, and their metrics if there are true labels."""
    model = result.model
    counts = result.counts
    metrics = pd.DataFrame([{"model": model.name, **result.metrics}])
    tables = [Table("Predictions", counts)]
    data = {"settings": {}, "scope": result.scope, "model": model.name, "predicted": counts}
    if result.metrics:
        tables += [_table("Against the labels", metrics, _METRICS_NOTE), *_class_tables(result)]
        data |= _measures(result)
    trained = f"{len(model.classes):,} classes, trained on {counted(model.rows, 'row')}"
    facts = {"Data": str(result.scope), "Model": f"{model.name}, {trained}"}
    records = metrics if result.metrics else counts
    return View("Predictions", facts, tuple(tables), data, result.cautions, records)


def split_facts(split: TrainTestSplit) -> dict[str, str]:
    """The data, and how its records were split."""
    trained = f"{split.training_rows:,} to train on"
    held = "" if split.test else f", {len(split.held_out):,} held out"
    rows = f"{split.distinct_rows:,} distinct: {trained}{held}"
    facts = {"Data": str(split.scope), "Rows": rows}
    return facts | ({"Test": str(split.test)} if split.test else {})


def shared_cautions(runs: Mapping[str, Run]) -> tuple[str, ...]:
    """What holds for every model once, and anything else under its model's name."""
    lines = (
        line if all(line in other.cautions for other in runs.values()) else f"{name}: {line}"
        for name, run in runs.items()
        for line in run.cautions
    )
    return tuple(dict.fromkeys(lines))


def _table(title: str, frame: pd.DataFrame, note: str = "") -> Table:
    shares = [name for name in frame.select_dtypes(float) if name != "seconds"]
    shown = frame.assign(
        **{str(name): frame[name].map(measure_text).map(Numeral) for name in shares}
    )
    return Table(title, shown.rename(columns=HEADINGS), note)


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
    return [_table("Classes", outcome.classes), confused]


def _voter_tables(run: Run) -> list[Table]:
    return [] if run.voters.empty else [_table(f"Each voter of {run.model.name} alone", run.voters)]


def _cells(confusion: pd.DataFrame) -> pd.DataFrame:
    cells = confusion.rename_axis(index="actual", columns="predicted").stack()
    return pd.DataFrame({"rows": cells}).query("rows > 0").reset_index()


def _split_data(split: TrainTestSplit) -> dict[str, Any]:
    counts = {"distinct_rows": split.distinct_rows, "training_rows": split.training_rows}
    return {
        "scope": split.scope,
        "test": split.test,
        **counts,
        "held_out_rows": len(split.held_out),
    }


def _run_data(run: Run) -> dict[str, Any]:
    model = run.model
    features = [feature.name for feature in model.encoder.features]
    fitted = {"model": model.name, "fitted_rows": model.rows, "features": features}
    return fitted | _measures(run) | {"voters": run.voters, "curves": run.curves}


def _measures(outcome: Measured) -> dict[str, Any]:
    confusion = {"classes": list(outcome.confusion), "rows": outcome.confusion.to_numpy()}
    return {"metrics": outcome.metrics, "classes": outcome.classes, "confusion": confusion}
