"""Train a two-class detector with any model, and measure it."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.core.progress import Progress
from hettui.core.runners import LOCAL, side_by_side
from hettui.engine.evaluation.roc import Negatives, roc_area
from hettui.engine.features.encoder import Feature
from hettui.engine.models.contract import BLOCK_ROWS, Examples, Log, Model
from hettui.engine.models.registry import entry
from hettui.engine.models.targets import Targets
from hettui.engine.transfer.networks import CLASSES, Attacks, Part
from hettui.engine.transfer.settings import TransferSettings

Detector = Callable[[Floats], Floats]
"""From rows to the chance that each is an attack."""
Detectors = Mapping[Attacks, Detector]


class Lesson(NamedTuple):
    """What one detector learns from."""

    x: Floats
    is_attack: Bools
    stage: str

    @classmethod
    def of(cls, part: Part, stage: str) -> "Lesson":
        return cls(part.x, part.is_attack, stage)


class Score(NamedTuple):
    mse: float = math.nan
    auc: float = math.nan

    @classmethod
    def of(cls, is_attack: Bools, chances: Floats) -> "Score":
        if not len(chances):
            return cls()
        return cls(float(np.square(chances - is_attack).mean()), roc_area(is_attack, chances))

    @classmethod
    def mean(cls, scores: Iterable["Score"]) -> "Score":
        """A scenario's error: the mean over its detectors."""
        return cls(*np.mean(list(scores), axis=0).tolist())


def measure(detectors: Detectors, test: Part) -> Score:
    """Each detector meets the normal rows and its own attacks."""
    parts = ((detector, test.only(attacks)) for attacks, detector in detectors.items())
    return Score.mean(Score.of(part.is_attack, detector(part.x)) for detector, part in parts)


def ranks_among(known: Floats, values: Floats) -> Floats:
    """The share of `known` below each value, with ties as a half."""
    return Negatives(np.sort(known)).beaten_by(values) / len(known)


@dataclass(frozen=True)
class Trainer:
    features: tuple[Feature, ...]
    settings: TransferSettings
    progress: Progress
    notes: dict[str, None] = field(default_factory=dict)
    """What the model had to say, each line once."""

    def fit_each(self, part: Part, tasks: Collection[Attacks], stage: str) -> Detectors:
        """A detector for each task, from the normal rows and its own attacks."""
        lessons = (Lesson.of(part.only(task), stage) for task in tasks)
        return dict(zip(tasks, self.fit(lessons), strict=True))

    def fit(self, lessons: Iterable[Lesson]) -> list[Detector]:
        fitted = side_by_side((partial(self._fit, one) for one in lessons), self.progress)
        self.notes.update({note: None for _, notes in fitted for note in notes})
        return [detector for detector, _ in fitted]

    def _fit(self, lesson: Lesson, progress: Progress) -> tuple[Detector, list[str]]:
        x, is_attack, stage = lesson
        if is_attack.all() or not is_attack.any():
            return lambda rows: np.full(len(rows), float(is_attack.any())), []
        log = Log(lambda _, done, total: progress(stage, done, total))
        examples = Examples(self.features, x, Targets.single(is_attack.astype(int), CLASSES))
        model = entry(self.settings.model).fit(examples, self.settings, log)
        return partial(self._chances, model), log.notes

    def _chances(self, model: Model, x: Floats) -> Floats:
        jobs = [(x[start : start + BLOCK_ROWS],) for start in range(0, len(x), BLOCK_ROWS)]
        predictions = LOCAL.run(model.predict, jobs, "Testing", self.progress)
        return np.concatenate([[], *(one.probabilities[:, 1] for one in predictions)])
