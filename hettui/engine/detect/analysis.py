"""Detecting incidents in a whole table."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints, Rows
from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress, silent
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.detector import Components, ConnectionScores, Detector, total
from hettui.engine.detect.drift import STRETCHES, Drift, DriftMeter
from hettui.engine.detect.evaluation import Evaluation, evaluate
from hettui.engine.detect.explanation import Explanation
from hettui.engine.detect.facts import FactReader
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.incidents.incident import FACTS, Incident
from hettui.engine.detect.incidents.membership import Membership, SensorRecords
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.engine.detect.incidents.telling import moments, tell
from hettui.engine.detect.learning import learn
from hettui.engine.detect.lists.checking import Listed, UserLists
from hettui.engine.detect.outliers.bins import scored_columns
from hettui.engine.detect.outliers.score import COMPONENTS
from hettui.engine.detect.parameters import Parameters
from hettui.engine.detect.settings import AlertSettings, DetectSettings
from hettui.engine.detect.triage import verdicts
from hettui.engine.detect.triage.search import Search, chosen
from hettui.engine.detect.triage.verdicts import Verdicts
from hettui.engine.features.connections.table import Connections, connections_of
from hettui.engine.scope import Scope
from hettui.flows.filters import matching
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
    scores: ConnectionScores
    listed: Listed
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
    verdicts: Verdicts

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
        """The incidents that the settings ask for, in order of rank."""
        return chosen(self.table, self.settings, self.standing, self.told, self._with_flows)

    @cached_property
    def standing(self) -> Verdicts:
        """The verdicts by the ids that their incidents now have."""
        return verdicts.in_force(self.table, self.verdicts)

    @property
    def verdict_file(self) -> Path | None:
        """Where the verdicts are kept."""
        return verdicts.verdict_file(self.settings.verdicts, self.flows.origin.given)

    def is_scored_with(self, settings: DetectSettings, baseline: Baseline) -> bool:
        """Whether these, with their files as they now read, would give the same scores."""
        is_same = AlertSettings.of(settings) == AlertSettings.of(self.settings)
        lists = self.detection.detector.lists.given
        return is_same and baseline is self.baseline and UserLists.of(settings) == lists

    def listed(self, settings: DetectSettings) -> Self:
        """The same scores, with the incidents that these settings ask for, and today's verdicts."""
        saved = verdicts.read_verdicts(
            verdicts.verdict_file(settings.verdicts, self.flows.origin.given)
        )
        table = self.table
        if not saved.keys() <= {*self.verdicts, *table.lines.index}:  # some may be folded
            table = IncidentTable(table.detector, table.explanation, {}, verdicts.anchors(saved))
        return replace(self, settings=settings, table=table, verdicts=saved)

    def told(self, ids: list[int]) -> list[Incident]:
        """The incidents with these ids, with the sensor's records of them and their verdicts."""
        records = SensorRecords(tell(self.table, ids))
        records.add(self.flows, self._membership, self.detection.connections.of_rows)
        return verdicts.judged(records.incidents(), self.standing)

    def incident(self, which: int) -> Incident:
        """The incident that has this id, or this rank in `shown`."""
        if which in self.table.lines.index:
            return self.told([which])[0]
        if not 1 <= which <= len(self.shown):
            raise SettingError(f"No incident that is shown has the rank or id {which}.")
        return self.shown[which - 1]

    def judge(self, which: int, verdict: str, note: str | None = None) -> Self:
        """Save a verdict on the incident with this id or rank, and give the result that has it.

        `verdict` is true, harmless or to check, or none to remove one.
        """
        saved = verdicts.record(self.verdict_file, self.table, self.incident(which), verdict, note)
        return replace(self, verdicts=saved)

    @cached_property
    def incidents(self) -> pd.DataFrame:
        """`shown` as a table, each with its `timeline` of flows in bins of `bin_width`.

        With labels, each has its commonest `label` and its `attack_share`.
        """
        table = incident_table(self.shown)
        ids = table["id"].tolist()
        starts = table["start"].to_numpy(float)
        widths = np.maximum(table["end"].to_numpy(float) - starts, 1e-3) / TIMELINE_BINS
        timelines = self._timelines(ids, starts, widths)
        table["timeline"] = pd.Series(timelines.tolist(), dtype=object)
        table["bin_width"] = widths
        if self.flows.labelled:
            counts = self._classes(ids)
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
        """The incident of each of these rows, or 0. A row that has no other has its indicator's."""
        ids, *others = self._membership.layers(self._connections(rows))
        for layer in others:
            ids = np.where(ids, ids, layer)
        return ids

    def flows_by_incident(self, rows: Ints) -> dict[int, int]:
        """How many of these rows each incident holds, if it holds any."""
        layers = self._membership.layers(self._connections(rows))
        counts = pd.Series(np.concatenate([ids[ids != 0] for ids in layers])).value_counts()
        return dict(zip(counts.index.tolist(), counts.tolist(), strict=True))

    def rows_of(self, incident: int) -> Ints:
        """The positions in `flows` of the incident with this id."""
        found = [
            block.start + self._membership.lines(self._connections(block), [incident])[0]
            for block in self.flows.runner.blocks(len(self.flows), 1)
        ]
        return np.sort(np.concatenate(found))

    @cached_property
    def _membership(self) -> Membership:
        return Membership(self.table, self.detection.places, self.detection.listed)

    def _connections(self, rows: Rows) -> Rows:
        of_rows = self.detection.connections.of_rows
        return rows if of_rows is None else of_rows[rows]

    def _with_flows(self, where: str) -> dict[int, int]:
        return self.flows_by_incident(matching(self.flows, where))

    @cached_property
    def _input_order(self) -> Ints:
        places = np.full(len(self.flows.store), -1, np.int32)
        for rows in self.flows.runner.blocks(len(self.flows), 1):
            places[self.flows.input_rows(rows) - 1] = np.arange(rows.start, rows.stop)
        return places if len(places) == len(self.flows) else places[places >= 0]

    def _timelines(self, ids: list[int], starts: Floats, widths: Floats) -> Ints:
        detection = self.detection
        counts = np.zeros(len(ids) * TIMELINE_BINS, int)
        for block in self.flows.runner.blocks(len(detection.places), 1):
            members, lines = self._membership.lines(block, ids)
            if len(members):
                times = detection.facts.times(block)[members]
                since = moments(times, detection.detector.schema.times) - starts[lines]
                bins = np.nan_to_num(since / widths[lines]).clip(0, TIMELINE_BINS - 1).astype(int)
                counts += np.bincount(lines * TIMELINE_BINS + bins, minlength=len(counts))
        return counts.reshape(-1, TIMELINE_BINS)

    def _classes(self, ids: list[int]) -> Ints:
        """The rows of each of these incidents, by class."""
        classes = len(self.flows.classes.names)
        counts = np.zeros(len(ids) * classes, int)
        for block in self.flows.runner.blocks(len(self.flows), 1):
            members, lines = self._membership.lines(self._connections(block), ids)
            cells = lines * classes + self.flows.labels(block)[members]
            counts += np.bincount(cells, minlength=len(counts))
        return counts.reshape(-1, classes)


def detect(
    flows: Flows,
    settings: DetectSettings,
    progress: Progress = silent,
    baseline: Baseline = NO_BASELINE,
    connections: Connections | None = None,
) -> DetectResult:
    """Score every flow, and rank the incidents. Give `connections` if they are joined already."""
    Search.parse(settings.find or "")  # a fault in it need not wait for the scores
    saved = verdicts.read_verdicts(verdicts.verdict_file(settings.verdicts, flows.origin.given))
    detection = score_flows(flows, settings, progress, baseline, connections=connections)
    anchors = verdicts.anchors(saved)
    table = IncidentTable(detection.detector, detection.explanation, anchors=anchors)
    return DetectResult(settings, flows, detection, table, saved)


def score_flows(
    flows: Flows,
    settings: DetectSettings = DetectSettings(),  # noqa: B008
    progress: Progress = silent,
    baseline: Baseline = NO_BASELINE,
    parameters: Parameters = Parameters(),  # noqa: B008
    connections: Connections | None = None,
) -> Detection:
    """Score every flow, with the whole table in view."""
    if not len(flows):
        raise InputError("there are no flows to score", "Widen the filter")
    baseline.check_columns(flows)
    connections = connections or connections_of(flows, progress)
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
    listed = detector.apply_lists(counted, explanation, scores, progress)
    drift = None
    if fitted:
        meter = DriftMeter(fitted, len(sample.rows) // STRETCHES)
        meter.add(sample.bins, moments(counted.facts.times(sample.rows), detector.schema.times))
        drift = meter.report()
    return Detection(
        detector, connections, counted.facts, counted.places, explanation, scores, listed, drift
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
