"""Test sets: rows with known labels, on which any number of models can be measured."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.wording import first_few
from hettui.engine.features.encoder import FeatureEncoder
from hettui.engine.models.classifiers.enhanced import Enhanced
from hettui.engine.models.fitting import PredictedLabels, Trained, predict_labels
from hettui.engine.models.metrics import (
    ClassificationReport,
    classification_report,
    places_to_score,
)
from hettui.engine.models.targets import Targets, distinct_records
from hettui.flows.table import Flows

MOST_TRUE_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class TestSet:
    """Rows of a table with their true labels."""

    flows: Flows
    rows: Ints | None
    """None for all rows."""
    truth: Targets

    @classmethod
    def of_all(
        cls, flows: Flows, columns: list[str], families: bool, progress: Progress
    ) -> "TestSet":
        """Every row, whose truth is the labels of all the rows that equal it in `columns`."""
        if len(flows.classes.names) > MOST_TRUE_CLASSES:
            cause = f"measuring takes at most {MOST_TRUE_CLASSES:,} classes"
            fix = "Name the column of classes with --label"
            raise InputError(cause, fix, flows.origin.files[0])
        records = distinct_records(flows, columns, families, progress)
        return cls(flows, None, Targets.of_rows(records))

    @cached_property
    def _scored(self) -> Ints:
        return places_to_score(self.truth)

    def evaluate(
        self, trained: Trained, progress: Progress
    ) -> tuple[PredictedLabels, ClassificationReport]:
        """A model's predictions for these rows, and how good they are."""
        flows = trained.inputs(self.flows, progress)
        predicted = predict_labels(trained, flows, self.rows, progress, self._scored)
        progress("Measuring", 0, 0)
        return predicted, classification_report(self.truth, predicted, self._scored)

    def voters(self, trained: Trained, vote: PredictedLabels, progress: Progress) -> pd.DataFrame:
        """Each voter alone. Empty for a model that is no vote."""
        lines = []
        alone = trained.model.alone() if isinstance(trained.model, Enhanced) else {}
        for name, model in alone.items():
            predicted, evaluation = self.evaluate(replace(trained, model=model), progress)
            figures = {key: evaluation.metrics[key] for key in ("accuracy", "macro_f1")}
            differs = np.count_nonzero(predicted.set_of != vote.set_of)
            lines.append({"voter": name, **figures, "rows_where_the_vote_differs": differs})
        return pd.DataFrame(lines)

    def cautions(self, evaluation: ClassificationReport) -> list[str]:
        """What a reader of the report should know."""
        lines = []
        if unseen := first_few(evaluation.unseen):
            lines.append(f"Not seen in training, so always wrong: {unseen}.")
        if len(self._scored) < len(self.truth):
            lines.append(f"ROC areas come from {len(self._scored):,} rows, sampled by class.")
        return lines


def rows_seen_in_training(
    encoder: FeatureEncoder, flows: Flows, rows: Ints, test: Flows, progress: Progress
) -> int:
    """How many rows of `test` the model cannot tell from one of `rows`."""
    known = np.sort(_as_bytes(encoder.reader(flows)(rows)))
    read = encoder.reader(test)

    def count(block: slice) -> int:
        lines = _as_bytes(read(block))
        nearest = known.take(known.searchsorted(lines), mode="clip")
        return int(np.count_nonzero(nearest == lines))

    runner = test.runner.here
    jobs = [(block,) for block in runner.blocks(len(test), len(encoder.features))]
    return sum(runner.run(count, jobs, "Looking for training rows in the test", progress))


def _as_bytes(x: Floats) -> NDArray[Any]:
    lines = np.add(x, 0.0, order="C")  # -0.0 + 0.0 is 0.0
    return lines.view(f"V{x.shape[1] * x.itemsize}").ravel()
