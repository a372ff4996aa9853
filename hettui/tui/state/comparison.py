"""What the Models panel has chosen and trained, which a study keeps for the next day."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hettui.api.study.models import KeptModel, RunFindings
from hettui.engine.models.registry import MODELS
from hettui.engine.models.results import CompareResult
from hettui.engine.models.settings import CompareSettings


@dataclass
class ModelComparison:
    """The test file, and the models that `settings` gave with it."""

    test_path: Path | None = None
    settings: CompareSettings | None = None
    models: Mapping[str, KeptModel] = field(default_factory=dict)

    def keep(self, result: CompareResult) -> None:
        """Take a result's models. An outside classifier cannot be saved."""
        earlier = {id(one.trained.model): one for one in self.models.values()}
        self.settings = result.settings
        self.models = {
            name: earlier.get(id(run.model.model)) or KeptModel(run.model, RunFindings.of(run))
            for name, run in result.runs.items()
            if name in MODELS
        }

    def saved(self, settings: CompareSettings) -> dict[str, KeptModel]:
        """The models from a study that stand in for training."""
        fits = settings == self.settings
        return {name: one for name, one in self.models.items() if fits and one.file}
