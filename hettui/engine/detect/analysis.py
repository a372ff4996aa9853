"""Detecting incidents in a whole table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.detector import Detector, Scored
from hettui.engine.detect.drift import STRETCHES, Drift, DriftMeter
from hettui.engine.detect.encoding import BATCH_ROWS, LONG_BATCH_ROWS
from hettui.engine.detect.evaluation import Evaluation, evaluate
from hettui.engine.detect.recipe import ALONE
from hettui.engine.detect.scoring import Terms
from hettui.engine.detect.settings import AlertSettings, DetectSettings
from hettui.engine.detect.tracker import FACTS, Incident, IncidentTracker, by_component
from hettui.engine.scope import Scope
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

NO_BASELINE = Baseline()
COMPONENTS = ("point", "contextual", "collective")


@dataclass(frozen=True, eq=False)
class DetectResult:
    settings: DetectSettings
    flows: Flows
    tracker: IncidentTracker
    components: Terms
    """Each flow's score, then its three parts, in analysis order."""
    membership: Ints
    """Each flow's incident id, or 0 if it is not flagged."""
    drift: Drift | None

    @property
    def scope(self) -> Scope:
        return Scope.of(self.flows)

    @property
    def baseline(self) -> Baseline:
        return self.tracker.detector.baseline

    @property
    def threshold(self) -> float:
        return self.tracker.detector.threshold

    @property
    def flagged(self) -> Bools:
        return self.membership > 0

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """How the scores agree with the labels, if there are any."""
        scores, gap = self.components[:, 0], self.settings.gap
        return evaluate(self.flows, scores, self.flagged, gap) if self.flows.labelled else None

    @cached_property
    def shown(self) -> list[Incident]:
        """The incidents within the budget, highest score first."""
        lines = self.tracker.ranked(self.settings.show)[: self.settings.budget]
        self.tracker.name(lines, self.flows)
        return self.tracker.incidents(lines)

    @cached_property
    def incidents(self) -> pd.DataFrame:
        """`shown` as a table. With labels, each has its commonest `label` and `attack_share`."""
        table = incident_table(self.shown)
        if self.flows.labelled:
            counts = self._classes_of(table["id"].to_numpy(int))
            table["label"] = np.array(self.flows.classes.names)[counts.argmax(axis=1)]
            table["attack_share"] = 1 - counts[:, NORMAL] / counts.sum(axis=1)
        return table

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A line for each flow, in input order."""
        return self.score_lines(slice(None))

    def score_lines(self, lines: slice) -> pd.DataFrame:
        """Some lines of `scores`."""
        at = self._input_order[lines]
        table = score_table(self.flows.input_rows(at), self.components[at], self.membership[at] > 0)
        return table.assign(incident=self.membership[at])

    @cached_property
    def _input_order(self) -> Ints:
        places = np.full(len(self.flows.store), -1, np.int32)
        for rows in self.flows.runner.blocks(len(self.flows), 1):
            places[self.flows.input_rows(rows) - 1] = np.arange(rows.start, rows.stop)
        return places if len(places) == len(self.flows) else places[places >= 0]

    def _classes_of(self, ids: Ints) -> Ints:
        """The flows of each of these incidents, by class."""
        places = np.full(self.tracker.opened + 1, len(ids))
        places[ids] = range(len(ids))
        counts = np.zeros((len(ids) + 1, len(self.flows.classes.names)), int)
        for rows in self.flows.runner.blocks(len(self.flows), 1):
            np.add.at(counts, (places[self.membership[rows]], self.flows.labels(rows)), 1)
        return counts[:-1]

    def rows_of(self, incident: int) -> Ints:
        """The positions in `flows` of the incident with this id."""
        return np.flatnonzero(self.membership == incident)


def detect(
    flows: Flows,
    settings: DetectSettings,
    progress: Progress = silent,
    baseline: Baseline = NO_BASELINE,
) -> DetectResult:
    if not len(flows):
        raise InputError("there are no flows to score", "Widen the filter")
    tracker = IncidentTracker.suited_to(Detector.suited_to(flows, settings, baseline), flows)
    meter = baseline.fitted and DriftMeter(baseline.fitted, len(flows) // STRETCHES)
    components, ids = np.empty((len(flows), 4), np.float32), np.zeros(len(flows), np.int32)
    merges = []
    for rows, scored in _scan(tracker.detector, flows, progress):
        components[rows] = components_of(scored)
        ids[scored.verdicts["row"]], merged = tracker.add(scored)
        merges.append(merged)
        if meter:
            meter.add(scored)
    drift = meter.report(tracker.moment) if meter else None
    _follow_merges(ids, np.concatenate(merges), flows.runner.blocks(len(flows), 1))
    return DetectResult(settings, flows, tracker, components, ids, drift)


def scores_of(flows: Flows, progress: Progress = silent, baseline: Baseline = NO_BASELINE) -> Terms:
    """Each flow's score in analysis order, with no incidents and no evaluation."""
    scores = np.empty(len(flows), np.float32)
    detector = Detector.suited_to(flows, AlertSettings(), baseline)
    if not baseline.mutes:  # only they need to know why a flow was flagged
        detector.threshold = np.inf
    for rows, scored in _scan(detector, flows, progress):
        scores[rows] = scored.scores
    return scores


def relearn(flows: Flows, old: Baseline, progress: Progress = silent) -> Baseline:
    """A baseline from those of `flows` that raise no alert when judged by `flows` alone."""
    quiet = scores_of(flows, progress, Baseline(None, old.mutes)) <= ALONE.threshold
    kept = flows.select(np.flatnonzero(quiet), "without alerts")
    return Baseline.of(kept, progress).with_mutes(old.mutes)


def components_of(scored: Scored) -> Terms:
    return np.column_stack([scored.scores, *by_component(scored.terms)])


def score_table(rows: Ints, components: Terms, flagged: Bools) -> pd.DataFrame:
    parts = dict(zip(COMPONENTS, components.T[1:], strict=True))
    return pd.DataFrame(
        {"row": rows, "score": components[:, 0], "flagged": flagged.view("i1"), **parts}
    )


def incident_table(incidents: list[Incident]) -> pd.DataFrame:
    table = pd.DataFrame([incident.facts for incident in incidents], columns=FACTS)
    table.insert(0, "rank", range(1, len(table) + 1))
    return table


def _scan(detector: Detector, flows: Flows, progress: Progress) -> Iterator[tuple[slice, Scored]]:
    """Long batches cost less, and a short table needs several to keep two cores busy."""
    batch_rows = min(BATCH_ROWS * (len(flows) // 100_000 + 1), LONG_BATCH_ROWS)
    for scored in detector.scan(flows, batch_rows):
        progress("Scoring flows", scored.first, len(flows))
        yield slice(scored.first, scored.first + len(scored.scores)), scored


def _follow_merges(ids: Ints, merges: Ints, blocks: list[slice]) -> None:
    """Replace each merged incident's id by that of the one that it ended up in."""
    final = np.arange(max(ids.max(initial=0), merges.max(initial=0)) + 1, dtype=ids.dtype)
    final[merges[:, 0]] = merges[:, 1]
    while (final != (further := final[final])).any():
        final = further
    for rows in blocks:
        ids[rows] = final.take(ids[rows])
