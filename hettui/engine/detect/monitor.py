"""`Monitor`: the detector over connections that never end, in bounded memory."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import silent
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.detector import ConnectionScores, Counted, Detector, Margin
from hettui.engine.detect.drift import Drift, DriftMeter
from hettui.engine.detect.explanation import Explanation
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.incidents.changes import Change, ChangeLog
from hettui.engine.detect.incidents.membership import Membership
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.engine.detect.incidents.telling import moments
from hettui.engine.detect.outliers.neighbours import STRETCH
from hettui.engine.detect.outliers.rarity import Rarity
from hettui.engine.detect.outliers.sample import Sample, is_drawn
from hettui.engine.detect.settings import AlertSettings
from hettui.engine.features.connections.live import Joiner, Released
from hettui.flows.table import Flows

MOST_CONVERSATIONS = 150_000
_DRIFT_STRETCH = 1000
_REFIT_GROWTH = 1.05
_SUSTAINED_CALLS = 3


class Scored(NamedTuple):
    """Some rows of the log, each with its connection's score."""

    rows: Ints
    """Their numbers, from 1."""
    scores: ConnectionScores
    who: dict[str, Hashes]
    """The `key`, `source` and `destination` of their conversations."""


class Monitor:
    """Scores each connection by the evidence so far, and tells what becomes of incidents."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self.joiner = Joiner()
        self.changes = ChangeLog()
        self.sample = Sample.empty(len(detector.columns))
        self.sampled_among = 0
        self.margin = Margin(self.sample.bins, np.zeros(0, bool))
        self.prior: Floats | None = None
        """Frequencies that were learnt before the sample began."""
        self.table: IncidentTable | None = None
        self._rarity: Rarity | None = None
        self._fitted_among = 0
        self._begin_drift()

    @classmethod
    def started(cls, settings: AlertSettings, baseline: Baseline) -> "Monitor":
        """One that has seen nothing."""
        return cls(Detector(baseline.fitted.columns if baseline.fitted else (), settings, baseline))

    @property
    def drift(self) -> Drift | None:
        """How far the latest flows have moved from the baseline, if there is one."""
        return self._meter.report() if self._meter else None

    def feed(self, flows: Flows, rows_before: int) -> tuple[list[Scored], list[Change]]:
        """Take the next rows. Those that may be part of a connection wait for the rest of it."""
        return self._take(self.joiner.push(flows, rows_before), flows.local)

    def flush(self, local: tuple[str, ...]) -> tuple[list[Scored], list[Change]]:
        """Score the rows that are waiting. `local` is as in `Flows`."""
        return self._take(self.joiner.flush(), local)

    def relearned_from(self, history: Flows) -> "Monitor":
        """A monitor of all earlier flows, which now read otherwise. What was told stays told."""
        fresh = Monitor.started(self.detector.settings, self.detector.baseline)
        fresh.feed(history, 0)
        fresh.changes = self.changes.recounted()
        return fresh

    def rescore_with(self, settings: AlertSettings, baseline: Baseline) -> None:
        """Judge by these from now on. Alerts that were raised stand."""
        detector = self.detector
        is_same = baseline.fitted is detector.baseline.fitted
        detector.use(settings, baseline)
        if not is_same:
            if baseline.fitted and baseline.fitted.columns != detector.columns:
                self._use_columns(baseline.fitted.columns)
            self._rarity = None
            self._begin_drift()
        self.table = IncidentTable(detector, detector.explain(), self.changes.earlier)

    def _take(
        self, released: list[Released], local: tuple[str, ...]
    ) -> tuple[list[Scored], list[Change]]:
        scored = []
        latest = []
        for one in filter(lambda one: len(one.flows), released):
            self._make_room()
            membership, found = self._score(one._replace(flows=replace(one.flows, local=local)))
            scored.append(found)
            latest.append((one.flows, membership))
            self.table = membership.table
        return scored, self.changes.since_last(latest[-1][1].table, latest) if latest else []

    def _score(self, released: Released) -> tuple[Membership, Scored]:
        detector = self.detector
        flows = released.flows
        new = [name for name in flows.behaviour if name not in detector.columns]
        if new and not detector.baseline.fitted:
            self._use_columns((*detector.columns, *new))
        is_new = None if released.is_new.all() else released.is_new
        counted = detector.count(flows, silent, is_new)
        explanation = detector.explain()
        is_open = ~explanation.is_flagged[counted.places]
        rarity = self._refitted(counted, explanation, is_open & released.is_new)
        scores = detector.score(counted, explanation, lambda _: rarity, silent, self.margin)
        listed = detector.apply_lists(counted, explanation, scores, silent, is_new)
        table = IncidentTable(detector, explanation, self.changes.earlier)
        self._remember(counted, is_open)
        each = released.of_rows
        places = counted.places[each]
        # Field by field: a selection of fields would copy whole conversations.
        who = {name: explanation.network[name][places] for name in ("key", "source", "destination")}
        of_rows = ConnectionScores(scores.components[:, each], scores.is_flagged[each])
        return Membership(table, counted.places, listed), Scored(released.rows, of_rows, who)

    def _refitted(
        self, counted: Counted, explanation: Explanation, is_open: Bools
    ) -> Rarity | None:
        """Add to the sample, and fit again once the log has grown by a few percent."""
        self.sampled_among += int(np.count_nonzero(is_open))
        among = self.sampled_among
        sample = self.sample.then(self.detector.sample(counted, is_open, among))
        self.sample = sample.where(is_drawn(sample.rows, among))
        if self._rarity is None or among > _REFIT_GROWTH * self._fitted_among:
            flagged = explanation.network["key"][explanation.is_flagged]
            unexplained = self.sample.where(~np.isin(self.sample.conversations, flagged))
            self._rarity = self.detector.rarity(unexplained, self.prior)
            self._fitted_among = among
        return self._rarity

    def _remember(self, counted: Counted, is_open: Bools) -> None:
        """The neighbours of the next flows, and the drift."""
        last = slice(max(len(is_open) - STRETCH, 0), len(is_open))
        bins = np.hstack([self.margin.bins, counted.bins.read(last)])
        counts = np.concatenate([self.margin.counts, is_open[last]])
        self.margin = Margin(bins[:, -STRETCH:], counts[-STRETCH:])
        if self._meter:
            rows = np.flatnonzero(is_open)
            times = moments(counted.facts.times(rows), self.detector.schema.times)
            self._meter.add(counted.bins.read(rows), times)

    def _use_columns(self, columns: tuple[str, ...]) -> None:
        """Earlier flows are taken to have lacked any column that is new."""
        known = self.detector.columns
        lines = [known.index(name) if name in known else len(known) for name in columns]
        self.sample = self.sample._replace(bins=np.pad(self.sample.bins, ((0, 1), (0, 0)))[lines])
        self.margin = self.margin._replace(bins=np.pad(self.margin.bins, ((0, 1), (0, 0)))[lines])
        if self.prior is not None:
            self.prior = np.pad(self.prior, ((0, 1), (0, 0)))
            self.prior[-1, 0] = self.prior[0].sum()
            self.prior = self.prior[lines]
        places = np.array([columns.index(name) if name in columns else 0 for name in known], int)
        details = self.detector.alerts.details
        details["columns"] = places[details["columns"]]
        self.detector.columns = columns
        self._rarity = None

    def _begin_drift(self) -> None:
        fitted = self.detector.baseline.fitted
        self._meter = DriftMeter(fitted, _DRIFT_STRETCH) if fitted else None

    def _make_room(self) -> None:
        """Past the limit, keep the latest conversations, and the latest that keep calling."""
        detector = self.detector
        conversations = detector.conversations
        if len(conversations) > MOST_CONVERSATIONS:
            incidents = self.table or IncidentTable(detector, detector.explain())
            table = conversations.table
            latest = np.argsort(-table["end"], kind="stable")
            is_notable = (table["calls"] >= _SUSTAINED_CALLS) | (incidents.explanation.severity > 0)
            is_kept = np.zeros(len(table), bool)
            is_kept[latest[: MOST_CONVERSATIONS // 3]] = True
            is_kept[latest[is_notable[latest]][: MOST_CONVERSATIONS // 3]] = True
            self.changes.forget(incidents, ~is_kept)
            alerts = detector.alerts
            alerts.keep(np.isin(alerts.conversations.table["key"], table["key"][is_kept]))
            detector.lists.keep(table["key"][is_kept])
            conversations.keep(is_kept)
            detector.is_whole = False
        if detector.names.is_untidy:
            detector.tidy_names()
