"""`compare`, `transfer` and `evaluate` on loaded data, for their commands, calls and panels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from hettui.api.shortcuts import Datasets, Experiment
from hettui.core.progress import Progress
from hettui.flows.table import Flows

if TYPE_CHECKING:
    from hettui.engine.grid.analysis import GridColumn
    from hettui.engine.grid.result import EvaluateResult
    from hettui.engine.grid.settings import EvaluateSettings
    from hettui.engine.models.registry import ModelSpec
    from hettui.engine.models.results import CompareResult, DatasetsResult
    from hettui.engine.models.settings import CompareSettings
    from hettui.engine.transfer.analysis import TransferResult
    from hettui.engine.transfer.settings import TransferSettings


def comparing(
    flows: Flows,
    settings: CompareSettings,
    test: Flows | None = None,
    models: Mapping[str, ModelSpec] | None = None,
) -> Experiment[CompareResult]:
    """Models on one dataset. A shortcut counts if it is in the rows that they learn from."""
    from hettui.engine.models.analysis import compare
    from hettui.views.results.models import compare_view

    def run(datasets: Datasets, progress: Progress) -> CompareResult:
        return compare(datasets[""], settings, progress, test, models=models)

    return Experiment({"": flows}, run, compare_view)


def comparing_each(
    datasets: Datasets,
    settings: CompareSettings,
    test: Flows | None = None,
    models: Mapping[str, ModelSpec] | None = None,
) -> Experiment[DatasetsResult]:
    """Models on each dataset alone."""
    from hettui.engine.models.analysis import compare_each
    from hettui.views.results.models import datasets_view

    def run(given: Datasets, progress: Progress) -> DatasetsResult:
        return compare_each(given, settings, progress, test, models)

    return Experiment(datasets, run, datasets_view)


def transferring(datasets: Datasets, settings: TransferSettings) -> Experiment[TransferResult]:
    """Only the features that the networks share count, which may be the portable ones."""
    from hettui.engine.transfer.analysis import run_transfer
    from hettui.engine.transfer.networks import on_equal_features
    from hettui.views.results.transfer import transfer_view

    def as_read(given: Datasets, progress: Progress) -> Datasets:
        equal, columns = on_equal_features(list(given.values()), settings.model, progress)
        shared = {name.strip().casefold() for name in columns}
        return {
            name: flows.exclude(c for c in flows.behaviour if c.strip().casefold() not in shared)
            for name, flows in zip(given, equal, strict=True)
        }

    def run(given: Datasets, progress: Progress) -> TransferResult:
        return run_transfer(given, settings, progress)

    return Experiment(datasets, run, transfer_view, as_read=as_read)


def evaluating(
    datasets: Datasets, detectors: Mapping[str, GridColumn], settings: EvaluateSettings
) -> Experiment[EvaluateResult]:
    """Detectors on each dataset. Scores that were given stay as they are in a rerun."""
    from hettui.engine.grid.analysis import evaluate
    from hettui.views.results.evaluate import evaluate_view

    def run(given: Datasets, progress: Progress) -> EvaluateResult:
        return evaluate(given, detectors, settings, progress)

    return Experiment(datasets, run, evaluate_view)
