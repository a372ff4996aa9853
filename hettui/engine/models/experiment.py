"""What the models of one command share: the records, their splits, and the rows to test on."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints
from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress
from hettui.core.wording import first_few
from hettui.engine.duplicates import DuplicateGroups
from hettui.engine.families import require_kdd_attacks
from hettui.engine.features.encoder import columns_in
from hettui.engine.features.portable.derive import supplying
from hettui.engine.models import splits
from hettui.engine.models.contract import TrainingLog
from hettui.engine.models.fingerprints import Fingerprints
from hettui.engine.models.fitting import Trained, check_learnable, fit_model
from hettui.engine.models.measuring import TestSet, training_rows_in
from hettui.engine.models.registry import ModelSpec
from hettui.engine.models.results import Run, TrainTestSplit
from hettui.engine.models.sampling import sample
from hettui.engine.models.settings import PipelineSettings
from hettui.engine.models.targets import Targets, distinct_records
from hettui.engine.scope import Scope
from hettui.flows.table import Flows

_SCANT = 0.2  # of the share that was to be held out
_KINDS = {
    "random": ["random"],
    "time": ["time", "random"],
    "host": ["host", "random"],
    "all": ["random", "time", "host"],
}


@dataclass(frozen=True, eq=False)
class Trial:
    """One split and one seed."""

    flows: Flows
    rows: Ints
    """The first row of each record to train on."""
    targets: Targets
    test_set: TestSet | None
    split: TrainTestSplit
    settings: PipelineSettings

    def run(self, name: str, spec: ModelSpec, log: TrainingLog, *, in_full: bool) -> Run:
        """Train and measure a model. Only `in_full` does it get fingerprints and voters."""
        started = time.perf_counter()
        flows = spec.table(self.flows, log.progress)
        trained = fit_model(name, spec.fit, flows, self.rows, self.targets, self.settings, log)
        seconds = time.perf_counter() - started
        trained = replace(trained, families=self.settings.families)
        if in_full:
            trained = replace(trained, fingerprints=self._fingerprints(trained, flows))
        run = Run(
            model=trained,
            evaluation=None,
            baseline=None,
            cautions=(*log.notes, "No rows were held out, so the model is not measured."),
            seconds=seconds,
            curves=log.curves,
            voters=pd.DataFrame(),
            inputs=flows.origin.paths,
            training_rows=self.split.training_rows_by_class,
            repeats=(),
            by_split={},
        )
        if not (test := self.test_set):
            return run
        predicted, evaluation = test.evaluate(trained, log.progress)
        cautions = [
            *log.notes,
            *self._too_rare(test),
            *self._too_alike(test),
            *test.cautions(evaluation),
        ]
        if self.split.test and in_full:
            tested = trained.inputs(test.flows, log.progress)
            cautions += trained.encoder.cautions(tested)
            cautions += training_rows_in(trained, tested, log.progress)[1]
        return replace(
            run,
            evaluation=evaluation,
            baseline=test.baseline,
            cautions=tuple(cautions),
            voters=test.voters(trained, predicted, log.progress) if in_full else run.voters,
            inputs=run.inputs + test.flows.origin.paths,
        )

    def _fingerprints(self, trained: Trained, flows: Flows) -> Fingerprints:
        fitted = sample(self.targets.set_of, self.settings.max_rows, self.settings.seed)
        return Fingerprints.of(trained.encoder, flows, self.rows[fitted])

    def _too_alike(self, test: TestSet) -> list[str]:
        """A flood can be one group, and the class is then measured on its odd rows alone."""
        if self.split.kind != "random":
            return []
        trained = self.split.training_rows_by_class
        held = zip(test.truth.classes, np.bincount(test.truth.main), strict=False)
        least = _SCANT * self.split.redrawn
        scant = [(name, rows) for name, rows in held if 0 < rows < least * trained.get(name, 0)]
        names = first_few([f"{name} ({n:,} of {n + trained[name]:,})" for name, n in scant])
        said = (
            "Near-duplicates keep the bulk of a class in training, so its figures are those of a "
            f"few odd rows: {names}."
        )
        return [said] if names else []

    def _too_rare(self, test: TestSet) -> list[str]:
        measured = {test.truth.classes[label] for label in np.unique(test.truth.main)}
        names = first_few([n for n in self.split.training_rows_by_class if n not in measured])
        if not names or self.split.test:
            return []
        if self.split.kind == "random":
            return [f"Too few distinct rows to hold any out: {names}."]
        return [f"The split by {self.split.kind} holds out no rows of: {names}."]


@dataclass(frozen=True, eq=False)
class PreparedDataset:
    """A dataset, ready to be split in any way."""

    flows: Flows
    scope: Scope
    first_rows: Ints
    """Of each record."""
    targets: Targets
    """Of each record."""
    truth: Targets
    """Of each row."""
    groups: DuplicateGroups | None
    """The rows that stay on one side. None where no row is held out."""
    test_set: TestSet | None
    """Separate data to measure on."""
    holdout: float
    settings: PipelineSettings

    @classmethod
    def prepare(
        cls,
        flows: Flows,
        specs: Sequence[ModelSpec],
        settings: PipelineSettings,
        test: Flows | None,
        progress: Progress,
    ) -> "PreparedDataset":
        """Refuse what cannot work before any long work starts, then merge and group the rows."""
        holdout = settings.holdout
        if holdout is None:
            holdout = max(spec.holdout for spec in specs)
        if test is not None:
            holdout = 0
        if not holdout and settings.split != "random":
            raise SettingError("split goes with held-out rows, not with --test or --holdout 0.")
        _check(flows, specs, settings)
        scope = Scope.of(flows)
        if len(specs) == 1:  # rows are then told apart exactly as this model sees them
            flows = specs[0].table(flows, progress)
        records = distinct_records(flows, flows.behaviour, settings.families, progress)
        groups = (
            splits.inseparable(flows, records.groups, flows.behaviour, progress)
            if holdout
            else None
        )
        rows = records.groups.first_rows
        targets = Targets.of_records(records)
        truth = Targets.of_rows(records)
        del records  # its arrays of an entry a row need not outlast the test file's
        test_set = None if test is None else _separate(test, flows, settings.families, progress)
        return cls(flows, scope, rows, targets, truth, groups, test_set, holdout, settings)

    def trials(self, skipped: list[str]) -> Iterator[Trial]:
        """The split that leads, then the others, each for every seed.

        A trial after the first that cannot be made is passed over, with a line in `skipped`.
        """
        repeats = self.settings.each_repeat()
        if not self.holdout and not self.test_set:
            repeats = repeats[:1]
        kinds = _KINDS[self.settings.split]
        for kind, settings in product(kinds, repeats):
            try:
                trial = self._trial(kind, settings)
            except InputError as error:
                if kind == kinds[0] and settings is repeats[0]:
                    raise
                skipped.append(f"Skipped: {error.cause}.")
            else:
                yield trial

    def _trial(self, kind: str, settings: PipelineSettings) -> Trial:
        held = self._held(kind, settings.seed)
        rows = np.flatnonzero(held).astype(self.first_rows.dtype)
        kept = ~held[self.first_rows]
        targets = self.targets.take(kept)
        counts = np.bincount(self.truth.main[~held], minlength=len(targets.classes))
        by_class = {name: int(n) for name, n in zip(targets.classes, counts, strict=True) if n}
        if kind != "random":
            _check_split(kind, len(rows), by_class)
        test_set = self.test_set
        tested = Scope.of(test_set.flows) if test_set else None
        if self.groups and len(rows):
            test_set = TestSet(self.flows, rows, self.truth.take(rows), self.groups.of_row[rows])
        holdout = 0 if kind == "time" else self.holdout
        split = TrainTestSplit(self.scope, kind, len(kept), by_class, rows, tested, holdout)
        return Trial(self.flows, self.first_rows[kept], targets, test_set, split, settings)

    def _held(self, kind: str, seed: int) -> Bools:
        if self.groups is None:
            return np.zeros(len(self.flows), bool)
        if kind == "time":
            return splits.by_time(self.flows, self.groups, self.holdout)
        if kind == "host":
            return splits.by_host(self.flows, self.groups, self.holdout, seed)
        return splits.at_random(self.groups, self.truth.set_of, self.holdout, seed)


def require_rows(flows: Flows) -> None:
    """Refuse flows that a filter has emptied."""
    if not len(flows):
        raise InputError("there are no rows to label", "Widen the filter", flows.origin.files[0])


def _check(flows: Flows, specs: Sequence[ModelSpec], settings: PipelineSettings) -> None:
    for spec in specs:
        spec.require_installed()
    flows.require_labels("training")
    classes = [flows.classes.names[place] for place in np.flatnonzero(flows.class_counts)]
    check_learnable(classes, flows.behaviour)
    if settings.families:
        require_kdd_attacks(classes)


def _check_split(kind: str, held: int, training_rows: Mapping[str, int]) -> None:
    fix = "Use another --split or --holdout"
    if not held:
        raise InputError(f"a split by {kind} leaves no new rows to hold out", fix)
    if len(training_rows) < 2:
        raise InputError(
            f"a split by {kind} leaves only {next(iter(training_rows))} to train on", fix
        )


def _separate(test: Flows, flows: Flows, families: bool, progress: Progress) -> TestSet:
    test.require_labels("--test")
    require_rows(test)
    supplied = supplying(test, flows.behaviour, progress)
    return TestSet.of_all(supplied, columns_in(supplied, flows.behaviour), families, progress)
