"""Rows with known labels, on which any number of models can be measured."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.wording import first_few
from hettui.engine.models.answers import Answers, answer
from hettui.engine.models.enhanced import Enhanced
from hettui.engine.models.fitting import Trained
from hettui.engine.models.metrics import Evaluation, evaluate, places_to_score
from hettui.engine.models.records import distinct_records
from hettui.engine.models.targets import Targets
from hettui.flows.table import Flows

MOST_TRUE_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Exam:
    flows: Flows
    rows: Ints | None
    """None for all rows."""
    truth: Targets

    @classmethod
    def of_all(cls, flows: Flows, columns: list[str], families: bool, progress: Progress) -> "Exam":
        """Every row, whose truth is the labels of all the rows that equal it in `columns`."""
        if len(flows.classes.names) > MOST_TRUE_CLASSES:
            cause = f"measuring takes at most {MOST_TRUE_CLASSES:,} classes"
            raise InputError(
                cause, "Name the column of classes with --label", flows.origin.files[0]
            )
        return cls(flows, None, distinct_records(flows, columns, families, progress).by_row())

    @cached_property
    def _scored(self) -> Ints:
        return places_to_score(self.truth)

    def sit(self, trained: Trained, progress: Progress) -> tuple[Answers, Evaluation]:
        flows = trained.inputs(self.flows, progress)
        answers = answer(trained, flows, self.rows, progress, self._scored)
        progress("Measuring", 0, 0)
        return answers, evaluate(self.truth, answers, self._scored)

    def voters(self, trained: Trained, vote: Answers, progress: Progress) -> pd.DataFrame:
        """Each voter alone. Empty for a model that is no vote."""
        lines = []
        alone = trained.model.alone() if isinstance(trained.model, Enhanced) else {}
        for name, model in alone.items():
            answers, evaluation = self.sit(replace(trained, model=model), progress)
            figures = {key: evaluation.metrics[key] for key in ("accuracy", "macro_f1")}
            differs = np.count_nonzero(answers.set_of != vote.set_of)
            lines.append({"voter": name, **figures, "rows_where_the_vote_differs": differs})
        return pd.DataFrame(lines)

    def cautions(self, evaluation: Evaluation) -> list[str]:
        lines = []
        if unseen := first_few(evaluation.unseen):
            lines.append(f"Not seen in training, so always wrong: {unseen}.")
        if len(self._scored) < len(self.truth):
            lines.append(f"ROC areas come from {len(self._scored):,} rows, sampled by class.")
        return lines
