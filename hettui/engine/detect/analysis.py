"""Detecting incidents in a whole table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints, Rows
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.detector import Components, Detector, Scores, total
from hettui.engine.detect.drift import STRETCHES, Drift, DriftMeter
from hettui.engine.detect.evaluation import Evaluation, evaluate
from hettui.engine.detect.explanation import UNEXPLAINED, Explanation
from hettui.engine.detect.facts import FactReader
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.incidents.incident import FACTS, Incident
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.engine.detect.incidents.telling import moments, tell
from hettui.engine.detect.learning import learn
from hettui.engine.detect.outliers.bins import scored_columns
from hettui.engine.detect.outliers.score import COMPONENTS
from hettui.engine.detect.parameters import Parameters
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.features.connections.table import Connections, connections_of
from hettui.engine.scope import Scope
from hettui.flows.labels import NORMAL
from hettui.flows.table import ALL, Flows

NO_BASELINE = Baseline()
TIMELINE_BINS = 24


@dataclass(frozen=True, eq=False)
class Detection:
    """Every connection's conversation and score, before any incident is made."""

    detector: Detector
    connections: Connections
    facts: FactReader
    places: Ints
    explanation: Explanation
    scores: Scores
    drift: Drift | None

    def components(self, rows: Rows = ALL) -> Components:
        """The point, contextual and collective scores of these rows' connections."""
        return np.array([self.connections.for_rows(line, rows) for line in self.scores.components])

    def totals(self) -> Floats:
        """Each row's score."""
        return self.connections.for_rows(total(self.scores.components))

    @property
    def flagged(self) -> Bools:
        """Which rows are flagged."""
        return self.connections.for_rows(self.scores.is_flagged)


@dataclass(frozen=True, eq=False)
class DetectResult:
    """A table's incidents and scores."""

    settings: DetectSettings
    flows: Flows
    detection: Detection
    table: IncidentTable

    @property
    def scope(self) -> Scope:
        """What it ran on."""
        return Scope.of(self.flows)

    @property
    def baseline(self) -> Baseline:
        """The one that it was scored against, with its mutes."""
        return self.detection.detector.baseline

    @property
    def threshold(self) -> float:
        """The score above which a flow is flagged."""
        return self.detection.detector.threshold

    @property
    def drift(self) -> Drift | None:
        """How far the flows have moved from the baseline, if there is one."""
        return self.detection.drift

    @property
    def flagged(self) -> Bools:
        """Which rows are flagged, in analysis order."""
        return self.detection.flagged

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """How the scores agree with the labels, if there are any."""
        if not self.flows.labelled:
            return None
        return evaluate(self.flows, self.detection.totals(), self.flagged, self.settings.gap)

    @cached_property
    def shown(self) -> list[Incident]:
        """The incidents within the budget, in order of rank."""
        return tell(self.table, self.table.ranked(self.settings.show)[: self.settings.budget])

    @cached_property
    def incidents(self) -> pd.DataFrame:
        """`shown` as a table, each with its `timeline` of flows in bins of `bin_width`.

        With labels, each has its commonest `label` and its `attack_share`.
        """
        table = incident_table(self.shown)
        lines = pd.Index(table["id"]).get_indexer(pd.Index(self.table.of_conversations))
        starts = table["start"].to_numpy(float)
        widths = np.maximum(table["end"].to_numpy(float) - starts, 1e-3) / TIMELINE_BINS
        timelines = self._timelines(lines, starts, widths)
        table["timeline"] = pd.Series(timelines.tolist(), dtype=object)
        table["bin_width"] = widths
        if self.flows.labelled:
            counts = self._classes(lines, len(table))
            table["label"] = np.array(self.flows.classes.names)[counts.argmax(axis=1)]
            table["attack_share"] = 1 - counts[:, NORMAL] / counts.sum(axis=1)
        return table

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A line for each row, in input order."""
        return self.score_lines(ALL)

    def score_lines(self, lines: slice) -> pd.DataFrame:
        """Some lines of `scores`."""
        rows = self._input_order[lines]
        detection = self.detection
        flagged = detection.connections.for_rows(detection.scores.is_flagged, rows)
        table = score_table(self.flows.input_rows(rows), detection.components(rows), flagged)
        return table.assign(incident=self.incident_ids(rows))

    def incident_ids(self, rows: Rows = ALL) -> Hashes:
        """The incident of each of these rows, or 0."""
        places, is_member = self._members(rows)
        return self.table.of_conversations[places] * is_member

    def rows_of(self, incident: int) -> Ints:
        """The positions in `flows` of the incident with this id."""
        blocks = self.flows.runner.blocks(len(self.flows), 1)
        found = [one.start + np.flatnonzero(self.incident_ids(one) == incident) for one in blocks]
        return np.concatenate(found)

    def _members(self, rows: Rows) -> tuple[Ints, Bools]:
        """These rows' conversations, and which rows are part of their conversation's incident."""
        detection = self.detection
        places = detection.connections.for_rows(detection.places, rows)
        is_flagged = detection.connections.for_rows(detection.scores.is_flagged, rows)
        return places, is_flagged | (detection.explanation.behaviour[places] != UNEXPLAINED)

    @cached_property
    def _input_order(self) -> Ints:
        places = np.full(len(self.flows.store), -1, np.int32)
        for rows in self.flows.runner.blocks(len(self.flows), 1):
            places[self.flows.input_rows(rows) - 1] = np.arange(rows.start, rows.stop)
        return places if len(places) == len(self.flows) else places[places >= 0]

    def _timelines(self, lines: Ints, starts: Floats, widths: Floats) -> Ints:
        """`lines` has each conversation's line in the table, or -1."""
        detection = self.detection
        is_explained = detection.explanation.behaviour != UNEXPLAINED
        counts = np.zeros(len(starts) * TIMELINE_BINS, int)
        for block in self.flows.runner.blocks(len(detection.places), 1):
            places = detection.places[block]
            is_member = detection.scores.is_flagged[block] | is_explained[places]
            chosen = np.flatnonzero(is_member & (lines[places] >= 0))
            if len(chosen):
                line = lines[places[chosen]]
                times = detection.facts.times(block)[chosen]
                since = moments(times, detection.detector.schema.times) - starts[line]
                bins = np.nan_to_num(since / widths[line]).clip(0, TIMELINE_BINS - 1).astype(int)
                counts += np.bincount(line * TIMELINE_BINS + bins, minlength=len(counts))
        return counts.reshape(-1, TIMELINE_BINS)

    def _classes(self, lines: Ints, incidents: int) -> Ints:
        """The rows of each line of the table, by class."""
        classes = len(self.flows.classes.names)
        counts = np.zeros(incidents * classes, int)
        for block in self.flows.runner.blocks(len(self.flows), 1):
            places, is_member = self._members(block)
            line = lines[places]
            cells = (line * classes + self.flows.labels(block))[is_member & (line >= 0)]
            counts += np.bincount(cells, minlength=len(counts))
        return counts.reshape(-1, classes)


def detect(
    flows: Flows,
    settings: DetectSettings,
    progress: Progress = silent,
    baseline: Baseline = NO_BASELINE,
) -> DetectResult:
    """Score every flow, and rank the incidents."""
    detection = score_flows(flows, settings, progress, baseline)
    table = IncidentTable(detection.detector, detection.explanation)
    return DetectResult(settings, flows, detection, table)


def score_flows(
    flows: Flows,
    settings: DetectSettings = DetectSettings(),  # noqa: B008
    progress: Progress = silent,
    baseline: Baseline = NO_BASELINE,
    parameters: Parameters = Parameters(),  # noqa: B008
) -> Detection:
    """Score every flow, with the whole table in view."""
    if not len(flows):
        raise InputError("there are no flows to score", "Widen the filter")
    baseline.check_columns(flows)
    connections = connections_of(flows, progress)
    fitted = baseline.fitted
    columns = fitted.columns if fitted else scored_columns(connections.flows)
    detector = Detector(columns, settings, baseline, parameters)
    counted = detector.count(connections.flows, progress)
    progress("Testing behaviours", 0, 0)
    explanation = detector.explain()
    is_open = ~explanation.is_flagged[counted.places]
    sample = detector.sample(counted, is_open, int(np.count_nonzero(is_open)))
    rarity = detector.rarity(sample)
    scores = detector.score(counted, explanation, lambda _: rarity, progress)
    drift = None
    if fitted:
        meter = DriftMeter(fitted, len(sample.rows) // STRETCHES)
        meter.add(sample.bins, moments(counted.facts.times(sample.rows), detector.schema.times))
        drift = meter.report()
    return Detection(
        detector, connections, counted.facts, counted.places, explanation, scores, drift
    )


def relearn(flows: Flows, old: Baseline, progress: Progress = silent) -> Baseline:
    """A baseline from those of `flows` that raise no alert when judged by `flows` alone."""
    alone = score_flows(flows, progress=progress, baseline=Baseline(None, old.mutes))
    kept = flows.select(np.flatnonzero(~alone.flagged), "without alerts")
    return learn(kept, progress).with_mutes(old.mutes)


def score_table(rows: Ints, components: Components, flagged: Bools) -> pd.DataFrame:
    """The lines of a scores file."""
    parts = dict(zip(COMPONENTS, components, strict=True))
    return pd.DataFrame(
        {"row": rows, "score": total(components), "flagged": flagged.view("i1"), **parts}
    )


def incident_table(incidents: list[Incident]) -> pd.DataFrame:
    """A line for each, with its `rank`."""
    table = pd.DataFrame([incident.facts for incident in incidents], columns=FACTS)
    table.insert(0, "rank", range(1, len(table) + 1))
    return table
