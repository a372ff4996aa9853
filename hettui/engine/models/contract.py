"""What the pipeline gives a model, and what it asks of one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.core.progress import Progress, silent
from hettui.engine.features.encoder import Feature
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.targets import Targets

BLOCK_ROWS = 8192
"""The rows predicted at once: so few that the slowest model still answers a cancel soon."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Training rows. There are at least two classes, and each is the label of some row."""

    features: tuple[Feature, ...]
    x: Floats
    """Rows by features: finite, unscaled numbers, and text as its code."""
    targets: Targets


class Prediction(NamedTuple):
    """A model's output for a block of rows."""

    probabilities: Floats
    """Rows by classes: the probability that the class is among the row's labels."""
    chosen: Bools
    """Rows by classes: the labels given, at least one a row."""

    @classmethod
    def likeliest(cls, probabilities: Floats, also: Bools | None = None) -> "Prediction":
        """Choose each row's likeliest class, and any that `also` marks."""
        chosen = np.zeros(probabilities.shape, bool) if also is None else also.copy()
        chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] = True
        return cls(probabilities, chosen)


class Model(Protocol):
    """A frozen dataclass, which is all that a model file stores.

    Its fields are arrays, numbers, text, tuples of those, or more such dataclasses. Where a
    wrong array would not fail by itself, as in a kernel, `__post_init__` raises `ValueError`.
    """

    def predict(self, x: Floats) -> Prediction:
        """Called from several threads at once. A row's answer depends on that row alone."""


@dataclass(frozen=True)
class TrainingLog:
    """What a model reports as it trains. Another thread may read it meanwhile."""

    progress: Progress = silent
    curves: dict[str, list[float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def record(self, curve: str, loss: float) -> None:
        """Add a point to a loss curve."""
        self.curves.setdefault(curve, []).append(float(loss))


Fit = Callable[[Examples, ModelSettings, TrainingLog], Model]
