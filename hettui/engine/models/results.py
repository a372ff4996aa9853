"""What `train`, `predict` and `compare` give."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints
from hettui.engine.models.fitting import PredictedLabels, Trained
from hettui.engine.models.metrics import ClassificationReport
from hettui.engine.models.settings import CompareSettings, TrainSettings
from hettui.engine.models.storage import save_model
from hettui.engine.scope import Scope


@dataclass(frozen=True, eq=False)
class Measured:
    """One model, and how it did. With nothing to measure on, the tables are empty."""

    model: Trained
    evaluation: ClassificationReport | None
    cautions: tuple[str, ...]

    @property
    def metrics(self) -> dict[str, float]:
        """Accuracy, macro F1 and the example-based measures, by name."""
        return self.evaluation.metrics if self.evaluation else {}

    @property
    def classes(self) -> pd.DataFrame:
        """Each class's measures."""
        return self.evaluation.classes if self.evaluation else pd.DataFrame()

    @property
    def confusion(self) -> pd.DataFrame:
        """The confusion matrix: true classes by predicted ones."""
        return self.evaluation.confusion if self.evaluation else pd.DataFrame()


@dataclass(frozen=True, eq=False)
class Run(Measured):
    """One model, as trained and measured by `train` or `compare`."""

    seconds: float
    """The wall time of encoding and fitting."""
    curves: dict[str, list[float]]
    voters: pd.DataFrame
    """For a model that is a vote: each voter alone, and the rows on which the vote differs."""
    inputs: tuple[str, ...]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `predict` can load."""
        save_model(self.model, Path(path), self.inputs)


@dataclass(frozen=True, eq=False)
class TrainTestSplit:
    """Which records were trained on, and what was measured on."""

    scope: Scope
    distinct_rows: int
    training_rows: int
    held_out: Ints
    """The first row of each record that was held out."""
    test: Scope | None
    """The separate data that stood in for them."""


@dataclass(frozen=True, eq=False)
class TrainResult(Run):
    """What `train` gives."""

    split: TrainTestSplit
    settings: TrainSettings


@dataclass(frozen=True, eq=False)
class CompareResult:
    """What `compare` gives: a run for each model, all on one split."""

    runs: dict[str, Run]
    split: TrainTestSplit
    settings: CompareSettings

    def agrees_with(self, settings: CompareSettings, split: TrainTestSplit) -> bool:
        """Whether its runs hold for these settings, whichever models they name."""
        alike = replace(settings, model=self.settings.model) == self.settings
        same_data = split.scope == self.split.scope
        return alike and same_data and np.array_equal(split.held_out, self.split.held_out)

    @property
    def models(self) -> pd.DataFrame:
        """A row a model: its name, its metrics and its seconds."""
        runs = self.runs.items()
        return pd.DataFrame([{"model": n, **r.metrics, "seconds": r.seconds} for n, r in runs])


@dataclass(frozen=True, eq=False)
class PredictResult(Measured):
    """What `predict` gives: each row's labels, measured if it has true ones."""

    scope: Scope
    predicted: PredictedLabels
    input_rows: Ints

    @property
    def predictions(self) -> pd.DataFrame:
        """`row` and `predicted`, in the order of the input."""
        return self.lines(slice(None))

    @property
    def counts(self) -> pd.DataFrame:
        """How many rows got each answer, commonest first."""
        counts = self.predicted.names().value_counts()
        given = counts[counts > 0]
        return pd.DataFrame({"predicted": given.index.astype(str), "rows": given.to_numpy()})

    def lines(self, lines: slice) -> pd.DataFrame:
        """A stretch of `predictions`."""
        places = self._in_input_order[lines]
        names = self.predicted.names(places)
        return pd.DataFrame({"row": self.input_rows[places], "predicted": names})

    @cached_property
    def _in_input_order(self) -> Ints:
        return np.argsort(self.input_rows, kind="stable")
