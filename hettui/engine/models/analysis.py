"""The pipeline: merge equal rows, split, encode, fit, measure."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.core.wording import first_few
from hettui.engine.families import require_kdd_attacks
from hettui.engine.features.encoder import columns_in
from hettui.engine.features.portable.derive import supplying
from hettui.engine.models.contract import TrainingLog
from hettui.engine.models.fitting import Trained, check_learnable, fit_model, predict_labels
from hettui.engine.models.measuring import TestSet, rows_seen_in_training
from hettui.engine.models.registry import MODELS
from hettui.engine.models.results import (
    CompareResult,
    PredictResult,
    Run,
    TrainResult,
    TrainTestSplit,
)
from hettui.engine.models.sampling import sample, split
from hettui.engine.models.settings import (
    CompareSettings,
    ModelName,
    PipelineSettings,
    TrainSettings,
)
from hettui.engine.models.targets import Targets, distinct_records
from hettui.engine.scope import Scope
from hettui.flows.table import Flows

LogListener = Callable[[str, TrainingLog], object]
"""Told a model's name and its log as its training starts, to follow its losses."""


def train(flows: Flows, settings: TrainSettings, progress: Progress = silent) -> TrainResult:
    """Fit one model, and measure it on held-out records."""
    experiment = _Experiment.prepare(flows, [settings.model], settings, None, progress)
    run = experiment.run(settings.model, TrainingLog(progress))
    return TrainResult(**vars(run), split=experiment.split, settings=settings)


def compare(
    flows: Flows,
    settings: CompareSettings,
    progress: Progress = silent,
    test: Flows | None = None,
    watcher: LogListener | None = None,
    earlier: CompareResult | None = None,
) -> CompareResult:
    """Train each model on the same rows. With `test`, on all of `flows`, and measure on that.

    Models that an `earlier` comparison of the same data trained alike are not trained again.
    """
    names = list(dict.fromkeys(settings.model))
    experiment = _Experiment.prepare(flows, names, settings, test, progress)
    if experiment.test_set is None:
        raise InputError("no rows are left to compare on", "Raise --holdout, or give --test")
    runs = dict(earlier.runs) if earlier and earlier.agrees_with(settings, experiment.split) else {}
    for name in [name for name in names if name not in runs]:
        log = TrainingLog(_prefixed(name, progress))
        if watcher:
            watcher(name, log)
        runs[name] = experiment.run(name, log)
    return CompareResult({name: runs[name] for name in names}, experiment.split, settings)


def predict(flows: Flows, trained: Trained, progress: Progress = silent) -> PredictResult:
    """Label every row, and measure the labels if the rows have their own."""
    _require_rows(flows)
    scope = Scope.of(flows)
    flows = trained.inputs(flows, progress)
    columns = columns_in(flows, [feature.name for feature in trained.encoder.features])
    cautions = tuple(trained.encoder.cautions(flows))
    if not flows.labelled:
        predicted = predict_labels(trained, flows, None, progress)
        return PredictResult(trained, None, cautions, scope, predicted, flows.input_rows())
    test_set = TestSet.of_all(flows, columns, trained.families, progress)
    predicted, evaluation = test_set.evaluate(trained, progress)
    cautions += tuple(test_set.cautions(evaluation))
    return PredictResult(trained, evaluation, cautions, scope, predicted, flows.input_rows())


@dataclass(frozen=True, eq=False)
class _Experiment:
    """The rows that every model of one command learns from and is measured on."""

    flows: Flows
    rows: Ints
    targets: Targets
    test_set: TestSet | None
    split: TrainTestSplit
    settings: PipelineSettings

    @classmethod
    def prepare(
        cls,
        flows: Flows,
        names: Sequence[ModelName],
        settings: PipelineSettings,
        test: Flows | None,
        progress: Progress,
    ) -> "_Experiment":
        _check(flows, names, settings)
        scope = Scope.of(flows)
        specs = [MODELS[name] for name in names]
        if len(specs) == 1:  # rows are then told apart exactly as this model sees them
            flows = specs[0].table(flows, progress)
        records = distinct_records(flows, flows.behaviour, settings.families, progress)
        rows = records.groups.first_rows
        targets = Targets.of_records(records)
        del records  # its arrays of an entry a row need not outlast the test file's
        holdout = settings.holdout
        if holdout is None:
            holdout = max(spec.holdout for spec in specs)
        kept, held = split(targets.set_of, holdout if test is None else 0, settings.seed)
        test_set = TestSet(flows, rows[held], targets.take(held)) if len(held) else None
        if test is not None:
            test_set = _separate_test_set(test, flows.behaviour, settings.families, progress)
        tested = None if test is None else Scope.of(test)
        how = TrainTestSplit(scope, len(rows), len(kept), rows[held], tested)
        return cls(flows, rows[kept], targets.take(kept), test_set, how, settings)

    def run(self, name: ModelName, log: TrainingLog) -> Run:
        started = time.perf_counter()
        flows = MODELS[name].table(self.flows, log.progress)
        fitted = fit_model(name, flows, self.rows, self.targets, self.settings, log)
        trained = replace(fitted, families=self.settings.families)
        seconds = time.perf_counter() - started
        evaluation = None
        voters = pd.DataFrame()
        cautions = [*log.notes, *self._too_rare()]
        if self.test_set:
            predicted, evaluation = self.test_set.evaluate(trained, log.progress)
            voters = self.test_set.voters(trained, predicted, log.progress)
            cautions += self.test_set.cautions(evaluation)
        else:
            cautions.append("No rows were held out, so the model is not measured.")
        if self.test_set and self.split.test:
            cautions += self._about_test(trained, flows, self.test_set.flows, log.progress)
        paths = flows.origin.paths + (self.test_set.flows.origin.paths if self.test_set else ())
        return Run(trained, evaluation, tuple(cautions), seconds, log.curves, voters, paths)

    def _about_test(
        self, trained: Trained, flows: Flows, test: Flows, progress: Progress
    ) -> list[str]:
        test = trained.inputs(test, progress)
        used = self.rows[sample(self.targets.set_of, self.settings.max_rows, self.settings.seed)]
        seen = rows_seen_in_training(trained.encoder, flows, used, test, progress)
        repeated = [f"{seen:,} of the test rows are identical to training rows."] if seen else []
        return trained.encoder.cautions(test) + repeated

    def _too_rare(self) -> list[str]:
        if self.test_set is None or self.split.test:
            return []
        learnt = self.targets.compact().classes
        measured = self.test_set.truth.compact().classes
        unmeasured = first_few([name for name in learnt if name not in measured])
        return [f"Too few distinct rows to hold any out: {unmeasured}."] if unmeasured else []


def _check(flows: Flows, names: Sequence[ModelName], settings: PipelineSettings) -> None:
    """Refuse what cannot work before any long work starts."""
    for name in names:
        MODELS[name].require_installed()
    flows.require_labels("training")
    classes = [flows.classes.names[place] for place in np.flatnonzero(flows.class_counts)]
    check_learnable(classes, flows.behaviour)
    if settings.families:
        require_kdd_attacks(classes)


def _separate_test_set(
    test: Flows, wanted: Sequence[str], families: bool, progress: Progress
) -> TestSet:
    test.require_labels("--test")
    _require_rows(test)
    test = supplying(test, wanted, progress)
    return TestSet.of_all(test, columns_in(test, wanted), families, progress)


def _require_rows(flows: Flows) -> None:
    if not len(flows):
        raise InputError("there are no rows to label", "Widen the filter", flows.origin.files[0])


def _prefixed(name: str, progress: Progress) -> Progress:
    return lambda stage, done, total: progress(f"{name}: {stage}", done, total)
