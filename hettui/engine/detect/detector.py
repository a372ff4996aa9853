"""`Detector`: scores flows in the order that they are given. Its memory is fixed."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Bools
from hettui.core.errors import SettingError
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.encoding import BATCH_ROWS, Encoder, scored_columns
from hettui.engine.detect.memory import Memory, Norm
from hettui.engine.detect.mutes import silence
from hettui.engine.detect.pacing import paces_of
from hettui.engine.detect.recipe import ALONE, WITH_BASELINE
from hettui.engine.detect.scoring import Terms, score
from hettui.engine.detect.settings import AlertSettings
from hettui.engine.detect.tables import Table
from hettui.flows.table import Flows


class Scored(NamedTuple):
    batch: Batch
    scores: Terms
    terms: Terms
    verdicts: Table
    """One for each flagged flow."""

    @property
    def first(self) -> int:
        return self.batch.first

    @property
    def is_flagged(self) -> Bools:
        marks = np.zeros(len(self.scores), bool)
        marks[self.verdicts["row"] - self.first] = True
        return marks

    def parts(self, alerts: int) -> Iterator["Scored"]:
        """Runs of these flows, each with at most so many alerts."""
        cuts = [0, *(self.verdicts["row"][alerts::alerts] - self.first).tolist(), len(self.scores)]
        for number, (start, stop) in enumerate(pairwise(cuts)):
            rows, verdicts = slice(start, stop), self.verdicts[number * alerts :][:alerts]
            yield Scored(
                self.batch.part(start, stop), self.scores[rows], self.terms[rows], verdicts
            )


class Detector:
    def __init__(self, columns: Sequence[str], settings: AlertSettings, baseline: Baseline) -> None:
        self.columns, self.settings = tuple(columns), settings
        self.memory = Memory.empty(len(columns))
        self.use(baseline)

    @classmethod
    def suited_to(cls, flows: Flows, settings: AlertSettings, baseline: Baseline) -> "Detector":
        baseline.check_columns(flows)
        columns = baseline.fitted.columns if baseline.fitted else scored_columns(flows)
        return cls(columns, settings, baseline)

    def use(self, baseline: Baseline) -> None:
        """Score against this baseline, which has the same columns, from now on."""
        self.baseline, fitted = baseline, baseline.fitted
        self.norm, self.recipe = (fitted.norm, WITH_BASELINE) if fitted else (Norm.none(), ALONE)
        self.threshold = self.settings.threshold or self.recipe.threshold
        if self.settings.false_alarms is not None:
            if not fitted:
                raise SettingError("false-alarms needs a baseline. Give one, or use threshold.")
            self.threshold = fitted.threshold_for(self.settings.false_alarms)

    def add_columns(self, names: Sequence[str]) -> None:
        """Score these too, as if every earlier flow had lacked them. A baseline fixes them."""
        known = set(self.columns)
        new = [name for name in names if name not in known]
        if new and not self.baseline.fitted:
            self.columns += tuple(new)
            self.memory = self.memory.widened(len(new))

    @property
    def flows(self) -> int:
        return int(self.memory.totals["flows"][0])

    def scan(self, flows: Flows, batch_rows: int = BATCH_ROWS) -> Iterator[Scored]:
        """Score `flows` as the next to arrive, while another thread counts the next batch."""
        batches, runner = (
            Encoder(flows, self.columns).batches(self.flows, batch_rows),
            flows.runner.here,
        )
        known, ready = (self.memory, self.norm, self.recipe), None
        for batch in batches:
            if ready is None:
                ready = batch, paces_of(batch, *known)
            else:
                coming = runner.submit(paces_of, (batch, *known))
                yield self._score(*ready)
                ready = batch, runner.result(coming)
        if ready:
            yield self._score(*ready)

    def _score(self, batch: Batch, paces: Table) -> Scored:
        first, known = batch.first, (self.memory, self.norm, self.recipe)
        scores, terms, verdicts = score(batch, paces, *known, self.threshold)
        if self.baseline.mutes:
            rows, loud = verdicts["row"] - first, np.zeros(len(scores), bool)
            loud[rows] = verdicts["loud"]
            silence(self.baseline.mutes, batch, loud, scores, terms)
            verdicts["score"], verdicts["terms"] = scores[rows], terms[rows]
            verdicts = verdicts[verdicts["score"] > np.float64(self.threshold)]
        return Scored(batch, scores, terms, verdicts)
