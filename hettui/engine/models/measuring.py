"""Test sets: rows with known labels, on which any number of models can be measured."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.wording import first_few
from hettui.engine.evaluation.bootstrap import Bootstrap, as_columns
from hettui.engine.evaluation.classification import (
    ClassificationReport,
    RocSample,
    classification_report,
)
from hettui.engine.evaluation.scores import Figures
from hettui.engine.models.classifiers.enhanced import Enhanced
from hettui.engine.models.fitting import PredictedLabels, Trained, predict_labels
from hettui.engine.models.sampling import sample
from hettui.engine.models.targets import Targets, distinct_records
from hettui.flows.table import Flows

MOST_TRUE_CLASSES = 1000
MOST_SCORED_ROWS = 200_000


class MajorityClassifier(NamedTuple):
    """The trivial classifier, which gives every row the class that most of them have."""

    name: str
    figures: Figures


@dataclass(frozen=True, eq=False)
class TestSet:
    """Rows of a table with their true labels."""

    flows: Flows
    rows: Ints | None
    """None for all rows."""
    truth: Targets
    groups: Ints
    """A number for each row, which its copies share."""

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
        return cls(flows, None, Targets.of_rows(records), records.groups.of_row)

    @cached_property
    def baseline(self) -> MajorityClassifier:
        """What a model must beat."""
        strata = self._bootstrap.strata
        name = self.truth.classes[max(strata, key=lambda label: len(strata[label].rows))]
        always = Targets.single(np.broadcast_to(np.int32(0), len(self.truth)), [name])
        figures = classification_report(self.truth, always, self._bootstrap).figures
        rates = figures.keys() & {"detection_rate", "false_alarm_rate"}
        certain = {rate: replace(figures[rate], rows=0) for rate in rates}  # whatever the rows
        return MajorityClassifier(f"always {name}", figures | certain)

    def evaluate(
        self, trained: Trained, progress: Progress
    ) -> tuple[PredictedLabels, ClassificationReport]:
        """A model's predictions for these rows, and how good they are."""
        flows = trained.inputs(self.flows, progress)
        predicted = predict_labels(trained, flows, self.rows, progress, self._scored)
        progress("Measuring", 0, 0)
        labels = self.truth.main[self._scored]
        weights = np.bincount(self.truth.main)[labels] / np.bincount(labels)[labels]
        scored = RocSample(labels, weights, self._scored_bootstrap, predicted.probabilities)
        return predicted, classification_report(self.truth, predicted, self._bootstrap, scored)

    def voters(self, trained: Trained, vote: PredictedLabels, progress: Progress) -> pd.DataFrame:
        """Each voter alone. Empty for a model that is no vote."""
        lines = []
        alone = trained.model.alone() if isinstance(trained.model, Enhanced) else {}
        for name, model in alone.items():
            voter = replace(trained, model=model)
            predicted = predict_labels(voter, self.flows, self.rows, progress)
            report = classification_report(self.truth, predicted, self._bootstrap)
            figures = as_columns({key: report.figures[key] for key in ("accuracy", "macro_f1")})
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

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap.of(self.truth.main, groups=self.groups)

    @cached_property
    def _scored(self) -> Ints:
        """The rows that ROC areas come from: all of them, or of very many a sample by class."""
        return sample(self.truth.main, MOST_SCORED_ROWS, seed=0)

    @cached_property
    def _scored_bootstrap(self) -> Bootstrap:
        return Bootstrap.of(self.truth.main[self._scored], groups=self.groups[self._scored])


def training_rows_in(
    trained: Trained, flows: Flows, progress: Progress
) -> tuple[int | None, list[str]]:
    """How many rows the model was trained on, or nearly, and what to say about that."""
    if trained.fingerprints is None:
        unknown = "This model file has no fingerprints, so its training rows cannot be recognised."
        return None, [unknown] if flows.labelled else []
    seen = trained.fingerprints.count_in(trained.encoder, flows, progress)
    if not seen:
        return 0, []
    share = f"{seen:,} of the {len(flows):,} rows ({seen / len(flows):.1%})"
    effect = ", which flatters the figures" if flows.labelled else ""
    return seen, [f"{share} are training rows or near-duplicates of them{effect}."]
