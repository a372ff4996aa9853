"""What the Models panel has chosen and trained, which a study keeps for the next day."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from hettui.api.study.place import KeptModel
from hettui.engine.models.contract import Examples, Fit, Model, TrainingLog
from hettui.engine.models.fitting import Trained
from hettui.engine.models.registry import MODELS, ModelSpec, named_models
from hettui.engine.models.results import CompareResult
from hettui.engine.models.settings import CompareSettings, ModelSettings


@dataclass
class Comparison:
    """The test file, and the models that `settings` gave with it."""

    test_path: Path | None = None
    settings: CompareSettings | None = None
    models: Mapping[str, KeptModel] = field(default_factory=dict)

    def keep(self, result: CompareResult) -> None:
        """Take a result's models. An outside classifier cannot be saved."""
        earlier = {id(one.trained.model): one for one in self.models.values()}
        self.settings = result.settings
        self.models = {
            name: earlier.get(id(run.model.model)) or KeptModel(run.model, run.seconds)
            for name, run in result.runs.items()
            if name in MODELS
        }

    def saved(self, settings: CompareSettings) -> dict[str, KeptModel]:
        """The models from a study that stand in for training. Each seed or split needs its own."""
        is_one_run = settings.repeats == 1 and settings.split == "random"
        fits = is_one_run and settings == self.settings
        return {name: one for name, one in self.models.items() if fits and one.file}


def untrained(settings: CompareSettings, saved: Mapping[str, KeptModel]) -> dict[str, ModelSpec]:
    """The settings' models, of which the saved ones are only measured."""
    specs = named_models(settings.model)
    for name in specs.keys() & saved.keys():
        fit = partial(_as_saved, saved[name].trained, specs[name].fit)
        specs[name] = replace(specs[name], fit=fit)
    return specs


def with_saved_seconds(result: CompareResult, saved: Mapping[str, KeptModel]) -> CompareResult:
    """Each saved model shows the time that its training took."""
    runs = {
        name: replace(run, seconds=saved[name].seconds) if name in saved else run
        for name, run in result.runs.items()
    }
    return replace(result, runs=runs)


def _as_saved(
    saved: Trained, fit: Fit, examples: Examples, settings: ModelSettings, log: TrainingLog
) -> Model:
    same_features = [f.name for f in saved.encoder.features] == [f.name for f in examples.features]
    if same_features and saved.classes == examples.targets.classes:
        return saved.model
    return fit(examples, settings, log)
