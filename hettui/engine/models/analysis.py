"""`train`, `compare` and `predict`."""

from collections.abc import Callable, Mapping

from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.audit.shortcuts import marked_columns
from hettui.engine.features.encoder import columns_in
from hettui.engine.models.contract import TrainingLog
from hettui.engine.models.experiment import PreparedDataset, require_rows
from hettui.engine.models.fitting import Trained, predict_labels
from hettui.engine.models.measuring import TestSet, training_rows_in
from hettui.engine.models.registry import MODELS, ModelSpec, named_models
from hettui.engine.models.results import (
    CompareResult,
    DatasetsResult,
    PredictResult,
    Repeats,
    Run,
    TrainResult,
    TrainTestSplit,
)
from hettui.engine.models.settings import CompareSettings, TrainSettings
from hettui.engine.scope import Scope
from hettui.flows.columns import Role
from hettui.flows.table import Flows

LogListener = Callable[[str, TrainingLog], object]
"""Told a model's name and its log as its training starts, to follow its losses."""


def train(flows: Flows, settings: TrainSettings, progress: Progress = silent) -> TrainResult:
    """Fit one model, and measure it on held-out rows."""
    spec = MODELS[settings.model]
    experiment = PreparedDataset.prepare(flows, [spec], settings, None, progress)
    repeats = Repeats()
    skipped: list[str] = []
    for trial in experiment.trials(skipped):
        log = TrainingLog(progress)
        repeats.add(trial.run(settings.model, spec, log, in_full=not repeats), trial.split)
    return TrainResult(**vars(repeats.pooled(skipped)), split=repeats.split, settings=settings)


def compare(
    flows: Flows,
    settings: CompareSettings,
    progress: Progress = silent,
    test: Flows | None = None,
    *,
    models: Mapping[str, ModelSpec] | None = None,
    watcher: LogListener | None = None,
    earlier: CompareResult | None = None,
) -> CompareResult:
    """Train each model on the same rows. With `test`, on all of `flows`, and measure on that.

    `models` stands in for the names in the settings. One that fails costs only its own line, and
    one that an `earlier` comparison of the same data trained alike is not trained again.
    """
    specs = models or named_models(settings.model)
    experiment = PreparedDataset.prepare(flows, list(specs.values()), settings, test, progress)
    repeats = {name: Repeats() for name in specs}
    runs: dict[str, Run] = {}
    failures: dict[str, InputError] = {}
    skipped: list[str] = []
    splits: list[TrainTestSplit] = []
    for trial in experiment.trials(skipped):
        if trial.test_set is None:
            raise InputError("no rows are left to compare on", "Raise --holdout, or give --test")
        splits = splits or [trial.split]
        if earlier and earlier.agrees_with(settings, splits[0]):
            runs = earlier.runs
        for name in [name for name in specs if name not in runs and name not in failures]:
            log = TrainingLog(_prefixed(name, progress))
            if watcher:
                watcher(name, log)
            try:
                run = trial.run(name, specs[name], log, in_full=not repeats[name])
            except InputError as error:
                failures[name] = error
            else:
                repeats[name].add(run, trial.split)
    finished = [name for name in specs if name not in failures]
    if not finished:
        name, first = next(iter(failures.items()))
        raise InputError(f"{name}: {first.cause}", first.fix, first.file) from first
    runs = {name: runs.get(name) or repeats[name].pooled(skipped) for name in finished}
    said = {name: str(error) for name, error in failures.items()}
    return CompareResult(runs, said, splits[0], settings)


def compare_each(
    datasets: Mapping[str, Flows],
    settings: CompareSettings,
    progress: Progress = silent,
    test: Flows | None = None,
    models: Mapping[str, ModelSpec] | None = None,
) -> DatasetsResult:
    """Compare the models on each dataset alone. One that cannot be used costs only its lines."""
    results = {}
    failures = {}
    for name, flows in datasets.items():
        try:
            results[name] = compare(flows, settings, _prefixed(name, progress), test, models=models)
        except InputError as error:
            failures[name] = error
    if not results:
        raise next(iter(failures.values()))
    return DatasetsResult(results, {name: str(one) for name, one in failures.items()}, settings)


def predict(flows: Flows, trained: Trained, progress: Progress = silent) -> PredictResult:
    """Label every row, and measure the labels if the rows have their own."""
    require_rows(flows)
    scope = Scope.of(flows)
    barred = trained.barred(flows)
    flows = trained.inputs(flows, progress)
    columns = columns_in(flows, [feature.name for feature in trained.encoder.features])
    cautions = trained.encoder.cautions(flows)
    if barred:
        names = ", ".join(column.name for column in barred)
        cautions.append(f"The model reads a label or an identifier ({names}). Train it again.")
    times = filter(None, map(flows.with_role, (Role.TIME, Role.END_TIME)))
    if names := ", ".join(column.name for column in times if column.name in columns):
        cautions.append(f"The model reads a time ({names}), now in seconds. Train it again.")
    evaluation = None
    baseline = None
    if flows.labelled:
        test_set = TestSet.of_all(flows, columns, trained.families, progress)
        predicted, evaluation = test_set.evaluate(trained, progress)
        baseline = test_set.baseline
        cautions += test_set.cautions(evaluation)
        del test_set  # its arrays of an entry a row need not outlast the input's row numbers
    else:
        predicted = predict_labels(trained, flows, None, progress)
    seen, said = training_rows_in(trained, flows, progress)
    rows = flows.input_rows()
    marked = marked_columns(flows, [name for name in columns if name in flows.features], progress)
    return PredictResult(
        trained, evaluation, baseline, (*cautions, *said), scope, predicted, rows, seen, marked
    )


def _prefixed(name: str, progress: Progress) -> Progress:
    return lambda stage, done, total: progress(f"{name}: {stage}", done, total)
