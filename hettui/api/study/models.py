"""A study's trained models, and showing their comparison again with no training.

Only the first seed's model is saved. What the other seeds and splits gave is saved as figures.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hettui.core import archive
from hettui.core.arrays import Floats
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.evaluation.bootstrap import RESAMPLES, Estimate
from hettui.engine.evaluation.scores import Figures
from hettui.engine.models.contract import Examples, Model, TrainingLog
from hettui.engine.models.experiment import PreparedDataset
from hettui.engine.models.fitting import Trained
from hettui.engine.models.registry import named_models
from hettui.engine.models.results import CompareResult, Run
from hettui.engine.models.settings import CompareSettings
from hettui.engine.models.storage import load_model, save_model
from hettui.flows.table import Flows

FINDINGS = ".figures"
"""The ending of the file that lies beside each model's."""
_KIND = "figures"
_GROUPS = ("pooled", "classes", "repeats", "splits")


@dataclass(frozen=True, eq=False)
class RunFindings:
    """What a run holds that measuring its one model again would not give."""

    seconds: float
    cautions: tuple[str, ...]
    curves: dict[str, list[float]]
    figures: Mapping[str, dict[str, Figures]]
    """By each of `_GROUPS`, and then by class, repeat or split."""

    @classmethod
    def of(cls, run: Run) -> "RunFindings":
        """Those of a run that was just trained."""
        figures = {
            "pooled": {
                "model": run.figures,
                "baseline": run.baseline.figures if run.baseline else {},
            },
            "classes": run.evaluation.by_class if run.evaluation else {},
            "repeats": {str(number): one for number, one in enumerate(run.repeats)},
            "splits": run.by_split,
        }
        return cls(run.seconds, run.cautions, run.curves, figures)

    def added_to(self, first: Run) -> Run:
        """The whole run, from that of its first seed and split."""
        if not (first.evaluation and first.baseline):
            return first
        pooled, classes, repeats, splits = (self.figures[group] for group in _GROUPS)
        measured = first.evaluation
        by_class = {name: one | classes.get(name, {}) for name, one in measured.by_class.items()}
        figures = measured.figures | pooled.get("model", {})
        trivial = first.baseline.figures | pooled.get("baseline", {})
        return replace(
            first,
            evaluation=replace(measured, figures=figures, by_class=by_class),
            baseline=first.baseline._replace(figures=trivial),
            cautions=self.cautions,
            seconds=self.seconds,
            curves=self.curves,
            repeats=tuple(repeats.values()),
            by_split=splits,
        )


@dataclass(frozen=True, eq=False)
class KeptModel:
    """A model that need not be trained again."""

    trained: Trained
    findings: RunFindings
    file: Path | None = None
    """Where it was read from."""

    @classmethod
    def load(cls, file: Path) -> "KeptModel":
        """From a model file and the one beside it. Nothing in them is run."""
        return cls(load_model(file), _load_findings(file.with_suffix(FINDINGS)), file)

    def save(self, file: Path, findings: Path, inputs: Iterable[str]) -> None:
        """Write both files, but never over one of `inputs`."""
        save_model(self.trained, file, inputs)
        _save_findings(self.findings, findings, inputs)


def restored(
    flows: Flows,
    settings: CompareSettings,
    test: Flows | None,
    kept: Mapping[str, KeptModel],
    progress: Progress,
) -> CompareResult:
    """The comparison of those models that were kept with this data and these settings."""
    specs = named_models(settings.model)
    trial = next(
        PreparedDataset.prepare(flows, [*specs.values()], settings, test, progress).trials([])
    )
    runs = {}
    for name in specs.keys() & kept.keys():
        spec = replace(specs[name], fit=partial(_as_saved, kept[name].trained))
        with suppress(InputError):  # it is then trained, as one that was not kept is
            first = trial.run(name, spec, TrainingLog(progress), in_full=True)
            runs[name] = kept[name].findings.added_to(first)
    return CompareResult(runs, {}, trial.split, settings)


def _as_saved(saved: Trained, examples: Examples, *_: object) -> Model:
    same_features = [f.name for f in saved.encoder.features] == [f.name for f in examples.features]
    if not same_features or saved.classes != examples.targets.classes:
        raise InputError("the saved model has other features or classes")
    return saved.model


def _save_findings(findings: RunFindings, file: Path, inputs: Iterable[str]) -> None:
    resamples: list[Floats] = []

    def numbers(one: Estimate) -> list[float]:
        resamples.append(one.resampled)
        return list(map(float, (one.value, one.blocks, one.rows, one.least, one.trials)))

    figures = [
        [group, key, measure, *numbers(estimate)]
        for group, members in findings.figures.items()
        for key, one in members.items()
        for measure, estimate in one.items()
    ]
    document = {**vars(findings), "figures": figures}
    archive.write(file, _KIND, document, {"resampled": np.array(resamples)}, inputs)


def _load_findings(file: Path) -> RunFindings:
    with archive.opened(file, _KIND, "Train the model again") as saved:
        document: dict[str, Any] = saved.document
        resamples = np.empty((len(document["figures"]), RESAMPLES))
        saved.fill({"resampled": resamples})
        figures: dict[str, dict[str, Figures]] = {group: {} for group in _GROUPS}
        for (group, key, measure, *numbers), one in zip(
            document["figures"], resamples, strict=True
        ):
            value, blocks, rows, least, trials = map(float, numbers)
            estimate = Estimate(value, one, blocks, int(rows), least, trials)
            figures[group].setdefault(str(key), {})[str(measure)] = estimate
        curves = {name: list(map(float, one)) for name, one in document["curves"].items()}
        cautions = tuple(map(str, document["cautions"]))
        return RunFindings(float(document["seconds"]), cautions, curves, figures)
