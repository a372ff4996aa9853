"""Train a two-class detector with any model."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats, slices
from hettui.core.progress import Progress
from hettui.core.runners import LOCAL, side_by_side
from hettui.engine.evaluation.roc import Negatives
from hettui.engine.features.encoder import Feature
from hettui.engine.models.contract import BLOCK_ROWS, Examples, Model, TrainingLog
from hettui.engine.models.registry import MODELS
from hettui.engine.models.targets import Targets
from hettui.engine.transfer.networks import CLASSES, AttackClasses, Subset
from hettui.engine.transfer.settings import TransferSettings

AttackDetector = Callable[[Floats], Floats]
"""From rows to the probability that each is an attack."""
AttackDetectors = Mapping[AttackClasses, AttackDetector]


class TrainingSet(NamedTuple):
    """What one detector learns from."""

    x: Floats
    is_attack: Bools
    stage: str

    @classmethod
    def of(cls, part: Subset, stage: str, task: AttackClasses) -> "TrainingSet":
        """The normal rows of `part` and the task's attacks, to be fitted under the name `stage`."""
        kept = part.among(task)
        return cls(part.x[kept], part.is_attack[kept], stage)


TrainingMethod = Callable[[AttackClasses], TrainingSet]
"""From a task to what its detector learns from."""


def ranks_among(known: Floats, values: Floats) -> Floats:
    """The share of `known` below each value, with ties as a half."""
    return Negatives(np.sort(known)).beaten_by(values) / len(known)


@dataclass(frozen=True)
class Trainer:
    """Fits two-class detectors with the model that the settings name."""

    features: tuple[Feature, ...]
    settings: TransferSettings
    progress: Progress
    notes: dict[str, None] = field(default_factory=dict)
    """What the model had to say, each line once."""

    def fit_each(
        self, methods: Sequence[TrainingMethod], tasks: Collection[AttackClasses]
    ) -> list[AttackDetectors]:
        """Each method's detector for each task. All share the cores, even with a single task."""
        fitted = iter(self.fit(method(task) for method in methods for task in tasks))
        return [{task: next(fitted) for task in tasks} for _ in methods]

    def fit(self, training_sets: Iterable[TrainingSet]) -> list[AttackDetector]:
        """A detector for each training set, fitted side by side."""
        fitted = side_by_side((partial(self._fit, one) for one in training_sets), self.progress)
        self.notes.update({note: None for _, notes in fitted for note in notes})
        return [detector for detector, _ in fitted]

    def _fit(
        self, training_set: TrainingSet, progress: Progress
    ) -> tuple[AttackDetector, list[str]]:
        x, is_attack, stage = training_set
        if is_attack.all() or not is_attack.any():
            return lambda rows: np.full(len(rows), float(is_attack.any())), []
        log = TrainingLog(lambda _, done, total: progress(stage, done, total))
        examples = Examples(self.features, x, Targets.single(is_attack.astype(int), CLASSES))
        model = MODELS[self.settings.model].fit(examples, self.settings, log)
        return partial(self._probabilities, model), log.notes

    def _probabilities(self, model: Model, x: Floats) -> Floats:
        jobs = [(x[block],) for block in slices(len(x), BLOCK_ROWS)]
        predictions = LOCAL.run(model.predict, jobs, "Testing", self.progress)
        return np.concatenate([[], *(one.probabilities[:, 1] for one in predictions)])
