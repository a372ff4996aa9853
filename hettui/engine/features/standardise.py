"""The matrix that a general-purpose detector is given: standardised logarithms and indicators."""

from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Floats
from hettui.engine.features.encoder import Feature

MOST_INDICATORS = 32


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Numbers as z-scores of their signed logarithms, then text one-hot encoded.

    Only a column's commonest texts get an indicator. Any other is 0 in all of them.
    """

    features: tuple[Feature, ...]
    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, features: tuple[Feature, ...], x: Floats) -> "Standardiser":
        """Learn each number's mean and standard deviation from the encoded rows `x`."""
        logs = _logs(features, x)
        varies = np.ptp(logs, axis=0) > 0
        return cls(features, logs.mean(axis=0), np.where(varies, logs.std(axis=0), 1.0))

    @property
    def names(self) -> list[str]:
        """The matrix's columns, as in `bytes` and `proto=tcp`."""
        numbers = [feature.name for feature in self.features if not feature.is_text]
        return numbers + [
            f"{feature.name}={text}"
            for feature in self.features
            for text in feature.categories[:MOST_INDICATORS]
        ]

    def transform(self, x: Floats) -> Floats:
        """A new matrix, with a row for each of the encoded rows `x`."""
        indicators = [
            codes[:, None] == np.arange(min(len(feature.categories), MOST_INDICATORS))
            for feature, codes in zip(self.features, x.T, strict=True)
        ]
        numbers = (_logs(self.features, x) - self.mean) / self.scale
        return np.ascontiguousarray(np.hstack([numbers, *indicators]))


def signed_log(values: Floats) -> Floats:
    """log(1 + |x|), with the sign of x."""
    return np.copysign(np.log1p(np.abs(values)), values)


def _logs(features: tuple[Feature, ...], x: Floats) -> Floats:
    return signed_log(x[:, [not feature.is_text for feature in features]])
