"""One dataset, prepared once for all the detectors that are judged on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.runners import Broadcast
from hettui.engine.duplicates import DuplicateGroups, group_rows
from hettui.engine.evaluation.bootstrap import Bootstrap
from hettui.engine.evaluation.truth import LabelledConversations, judged_labels
from hettui.engine.features.encoder import FeatureEncoder
from hettui.engine.features.standardise import Standardiser
from hettui.engine.grid.settings import BASELINE_SHARE, MOST_BASELINE_ROWS, EvaluateSettings
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows


class NothingToJudge(InputError):
    """A dataset lacks the attacks or the normal rows to tell apart."""


@dataclass(frozen=True, eq=False)
class Task(Broadcast):
    """The rows that a detector fits on and scores, and the truth that it is judged by."""

    settings: EvaluateSettings
    scored: Flows
    """Every row but the baseline's. Positions in a task are positions in this."""
    baseline: Flows | None
    labels: Ints
    """Each scored row's class, or `UNJUDGED`."""
    bootstrap: Bootstrap
    conversations: LabelledConversations | None

    @classmethod
    def of(cls, flows: Flows, settings: EvaluateSettings, progress: Progress) -> "Task":
        """Set the baseline aside, if there is to be one, and draw the resamples."""
        flows.require_labels("judging a detector")
        labels = judged_labels(flows, settings.unjudged)
        _require_both_kinds(flows, labels)
        baseline = None
        if settings.with_baseline:
            rows = _baseline_rows(flows, labels)
            baseline = flows.select(rows, "the baseline")
            flows = flows.select(np.delete(np.arange(len(flows)), rows), "without the baseline")
            labels = np.delete(labels, rows)
        bootstrap = Bootstrap.of(labels, seed=settings.seed)
        conversations = LabelledConversations.of(flows, labels, settings.seed, progress)
        return cls(settings, flows, baseline, labels, bootstrap, conversations)

    @property
    def is_reachable(self) -> bool:
        """Whether this process can read the flows."""
        return self.scored.is_reachable

    @cached_property
    def fitted_rows(self) -> Ints:
        """The positions that an estimator is fitted on: in the baseline, or else in `scored`."""
        rows = len(self.baseline or self.scored)
        if rows <= self.settings.fit_rows:
            return np.arange(rows)
        random = np.random.default_rng(self.settings.seed)
        return np.sort(random.choice(rows, self.settings.fit_rows, replace=False))

    @cached_property
    def fitted(self) -> Flows:
        """The rows that an estimator is fitted on."""
        return (self.baseline or self.scored).select(self.fitted_rows, "fitted")

    @property
    def sampling_note(self) -> tuple[str, ...]:
        """What to say of a detector that learns from `fitted`, if that is a sample."""
        rows = len(self.baseline or self.scored)
        if len(self.fitted) == rows:
            return ()
        return (f"fitted on a sample of {len(self.fitted):,} of {rows:,} rows",)

    @cached_property
    def distinct(self) -> DuplicateGroups:
        """The scored rows that are equal to a detector, which then need scoring only once."""
        return group_rows(self.scored, self.scored.behaviour)

    @cached_property
    def encoder(self) -> FeatureEncoder:
        """The features that detectors may use, with text coded from the fitted rows alone."""
        if not self.fitted.behaviour:
            cause = "no column says what a flow did, so there is nothing to score"
            raise InputError(cause, "Keep some besides addresses, times and labels")
        return FeatureEncoder.fit(self.fitted, np.arange(len(self.fitted)), self.fitted.behaviour)

    @cached_property
    def standardiser(self) -> Standardiser:
        """The scaling of the fitted rows."""
        encoded = self.encoder.reader(self.fitted)(slice(None))
        return Standardiser.fit(self.encoder.features, encoded)

    def matrix_reader(self, flows: Flows) -> Callable[[Rows], Floats]:
        """A function from rows of `flows` to a new matrix of their standardised features."""
        encoded = self.encoder.reader(flows)
        return lambda rows: self.standardiser.transform(encoded(rows))


def _require_both_kinds(flows: Flows, labels: Ints) -> None:
    file = flows.origin.files[0]
    if not (labels > NORMAL).any():
        cause = "judging a detector needs attacks, and there are none"
        raise NothingToJudge(cause, "Give data with labelled attacks, or widen the filter", file)
    if not (labels == NORMAL).any():
        cause = "judging a detector needs normal rows, and there are none"
        raise NothingToJudge(
            cause, "Name the normal class with --normal, or widen the filter", file
        )


def _baseline_rows(flows: Flows, labels: Ints) -> Ints:
    normal = np.flatnonzero(labels == NORMAL)
    rows = min(int(BASELINE_SHARE * len(normal)), MOST_BASELINE_ROWS)
    if rows < 2:
        cause = f"{len(normal)} normal rows are too few to set a baseline aside"
        raise NothingToJudge(cause, "Leave --with-baseline out", flows.origin.files[0])
    return normal[:rows].copy()
