"""Features between 0 and 1, for the models that measure distances or follow gradients."""

from dataclasses import dataclass

import numpy as np

from hettui.core.archive import require
from hettui.core.arrays import Floats
from hettui.engine.features.standardise import signed_log
from hettui.engine.models.classifiers.trees import Singles
from hettui.engine.models.contract import Examples

_KNOTS = 256
_MOST_INDICATORS = 32


@dataclass(frozen=True, eq=False)
class QuantileScale:
    """A number's size on a log scale, and its rank, which tells crowded values apart."""

    column: int
    knots: Floats
    """Quantiles of the training values, as signed logarithms."""
    ranks: Floats

    @classmethod
    def fit(cls, column: int, values: Floats) -> "QuantileScale":
        """Learn a column's quantiles from its training values."""
        logs = np.sort(signed_log(values))
        knots = np.unique(logs[np.linspace(0, len(logs) - 1, _KNOTS).astype(int)])
        middles = logs.searchsorted(knots, "left") + logs.searchsorted(knots, "right")
        return cls(column, knots, (middles - middles[0]) / max(np.ptp(middles), 1))

    def apply(self, x: Floats) -> list[Floats]:
        """Each row's size and rank, both from 0 to 1."""
        logs = signed_log(x[:, self.column])
        size = np.interp(logs, self.knots[[0, -1]], [0.0, self.ranks[-1]])
        return [size, np.interp(logs, self.knots, self.ranks)]


@dataclass(frozen=True, eq=False)
class OneHot:
    """One 0 or 1 for each of a text's commonest values. Any other value is all 0."""

    column: int
    count: int

    def apply(self, x: Floats) -> list[Floats]:
        """The one-hot encoding, a line a value."""
        return [x[:, self.column] == code for code in range(min(self.count, _MOST_INDICATORS))]


@dataclass(frozen=True, eq=False)
class Scaler:
    """Every feature as inputs from 0 to 1: two for a number, and one-hot for text."""

    numbers: tuple[QuantileScale, ...]
    texts: tuple[OneHot, ...]

    @classmethod
    def fit(cls, examples: Examples) -> "Scaler":
        """Learn the scales from the training rows."""
        features = list(enumerate(examples.features))
        return cls(
            tuple(QuantileScale.fit(at, examples.x[:, at]) for at, f in features if not f.is_text),
            tuple(OneHot(at, len(f.categories)) for at, f in features if f.is_text),
        )

    def apply(self, x: Floats) -> Singles:
        """Rows by inputs."""
        parts: list[QuantileScale | OneHot] = [*self.numbers, *self.texts]
        lines = np.array([line for part in parts for line in part.apply(x)], np.float32)
        return np.ascontiguousarray(lines.T)


@dataclass(frozen=True, eq=False)
class UnitScale:
    """Log-scales, then maps the training range to 0..1. What lies outside it is clipped."""

    low: Floats
    span: Floats

    def __post_init__(self) -> None:
        require((self.span > 0).all(), "a scale has no width")

    @classmethod
    def fit(cls, x: Floats) -> "UnitScale":
        """Learn each column's range."""
        low = signed_log(x.min(axis=0))
        high = signed_log(x.max(axis=0))
        return cls(low, np.where(high > low, high - low, 1.0))

    def __call__(self, x: Floats) -> Floats:
        return np.clip((signed_log(x) - self.low) / self.span, 0, 1)
