"""`Monitor`: the detector and its incidents over flows that never end, and their saved state."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from hettui.core import archive
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.detector import Detector, Scored
from hettui.engine.detect.drift import Drift, DriftMeter
from hettui.engine.detect.encoding import LONG_BATCH_ROWS
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.ledger import CAPACITY, RECENT_ALERTS
from hettui.engine.detect.settings import AlertSettings
from hettui.engine.detect.tracker import Incident, IncidentTracker
from hettui.flows.table import Flows

Change = dict[str, Any]

_DRIFT_STRETCH = 1000


@dataclass(frozen=True, eq=False)
class Step:
    """What one batch of flows did."""

    scored: Scored
    ids: Hashes
    """The incident of each of its alerts, at the time."""
    merges: Hashes


class Monitor:
    def __init__(self, tracker: IncidentTracker) -> None:
        self.tracker, self.detector = tracker, tracker.detector
        self.use(self.detector.baseline)

    @classmethod
    def suited_to(cls, flows: Flows, settings: AlertSettings, baseline: Baseline) -> "Monitor":
        return cls(IncidentTracker.suited_to(Detector.suited_to(flows, settings, baseline), flows))

    @classmethod
    def restored(
        cls, saved: archive.Archive, settings: AlertSettings, baseline: Baseline
    ) -> "Monitor":
        columns, timed, hosts = saved.document["monitor"]
        monitor = cls(
            IncidentTracker(Detector(columns, settings, baseline), bool(timed), bool(hosts))
        )
        saved.fill(monitor.arrays)
        return monitor

    @property
    def layout(self) -> list[Any]:
        """The columns that are scored, and whether flows have times and addresses."""
        return [self.detector.columns, self.tracker.timed, self.tracker.hosts]

    @property
    def arrays(self) -> archive.Arrays:
        """With `layout`, all that must be kept to go on with the same scores and incidents."""
        parts = {"memory": self.detector.memory._asdict(), "ledger": self.tracker.ledger._asdict()}
        return {f"{part}/{name}": parts[part][name] for part in parts for name in parts[part]}

    @property
    def drift(self) -> Drift | None:
        return self.meter.report(self.tracker.moment) if self.meter else None

    def use(self, baseline: Baseline) -> None:
        self.detector.use(baseline)
        self.meter = baseline.fitted and DriftMeter(baseline.fitted, _DRIFT_STRETCH)

    def relearn_from(self, history: Flows) -> None:
        """Learn again from all earlier flows, which now read otherwise. Their alerts stand."""
        if len(history) == self.detector.flows:
            detector = Detector.suited_to(history, self.detector.settings, self.detector.baseline)
            deque(detector.scan(history, LONG_BATCH_ROWS), maxlen=0)
            self.detector = self.tracker.detector = detector

    def rescore_with(self, settings: AlertSettings, baseline: Baseline) -> None:
        """Score later flows with these. The incidents so far stand."""
        if baseline.fitted is not self.detector.baseline.fitted:
            columns = baseline.fitted.columns if baseline.fitted else self.detector.columns
            detector = Detector(columns, settings, baseline)
            detector.memory.totals["flows"] = self.detector.flows
            self.detector = self.tracker.detector = detector
        self.detector.settings = settings
        self.use(baseline)

    def feed(self, flows: Flows) -> tuple[list[Step], list[Change]]:
        """Score the flows, and tell what became of each incident that they touched."""
        self.tracker.notice_roles(flows)
        self.detector.add_columns(flows.behaviour)
        tracker, start = self.tracker, self.detector.flows
        steps: list[Step] = []
        changes: list[Change] = []
        told, alerts, known = 0, tracker.alerts, tracker.opened
        batches = self.detector.scan(flows, LONG_BATCH_ROWS)
        for scored in (part for batch in batches for part in batch.parts(RECENT_ALERTS)):
            if (
                tracker.alerts + len(scored.verdicts) - alerts > RECENT_ALERTS
            ):  # or some might be lost
                changes += self._changes(steps[told:], alerts, known, flows, start)
                told, alerts, known = len(steps), tracker.alerts, tracker.opened
            steps.append(Step(scored, *tracker.add(scored)))
            if self.meter:
                self.meter.add(scored)
        return steps, changes + self._changes(steps[told:], alerts, known, flows, start)

    def _changes(
        self, steps: list[Step], alerts: int, known: int, flows: Flows, start: int
    ) -> list[Change]:
        """Since there were so many `alerts`, and so many incidents were `known`."""
        tracker = self.tracker
        if tracker.alerts == alerts:
            return []
        lines, ranks = tracker.touched_since(alerts), np.zeros(CAPACITY, int)
        tracker.name(lines, flows, start)
        ranked = tracker.ranked()
        ranks[ranked] = range(1, len(ranked) + 1)
        absorbed = _absorbed(np.concatenate([step.merges for step in steps]), known)
        return [
            _change(incident, rank, known, absorbed.get(incident.id, []))
            for incident, rank in zip(tracker.incidents(lines), ranks[lines].tolist(), strict=True)
        ]


def _change(incident: Incident, rank: int, known: int, absorbed: list[int]) -> Change:
    event = "changed" if incident.id <= known else "opened"
    return {"event": event, "rank": rank, **incident.facts, "absorbed": absorbed}


def _absorbed(merges: Hashes, known: int) -> dict[int, list[int]]:
    """By incident, the ids that it took in, of those that had been reported."""
    taken: dict[int, list[int]] = {}
    for gone, into in merges.tolist():
        taken.setdefault(into, []).extend([*taken.pop(gone, []), *[gone] * (gone <= known)])
    return taken
