"""`ChangeLog`: what a watch has said of each incident, and so what it must say next."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hettui.core.arrays import Bools
from hettui.engine.detect.incidents.incident import Incident
from hettui.engine.detect.incidents.membership import Membership, SensorRecords
from hettui.engine.detect.incidents.table import SEVERITIES, Earlier, IncidentTable
from hettui.engine.detect.incidents.telling import tell
from hettui.flows.table import Flows

Change = dict[str, Any]
Who = tuple[int | None, ...]

MOST_TOLD = 4000
"""Only incidents of at most this rank are told."""


@dataclass
class ChangeLog:
    """All but `inherited` are by incident id."""

    told: dict[int, Change] = field(default_factory=dict)
    """The last line of each incident that may yet change."""
    keys: dict[int, int] = field(default_factory=dict)
    """One of its conversations, which shows where it went if it is gone."""
    earlier: dict[int, Earlier] = field(default_factory=dict)
    inherited: dict[Who, list[tuple[int, Earlier]]] = field(default_factory=dict)
    """A first-release watch's incidents. The next incident of the same hosts takes them in."""

    def since_last(
        self, table: IncidentTable, latest: Sequence[tuple[Flows, Membership]] = ()
    ) -> list[Change]:
        """A line for each incident that is new, has grown or changed severity, or is withdrawn.

        The `latest` connections give the sensor's ids and alerts.
        """
        absorbed, withdrawn = self._gone(table)
        lines = table.lines[:MOST_TOLD]
        severities = np.take(SEVERITIES, lines["severity"]).tolist()
        states = zip(lines.index, lines["flows"], severities, strict=True)
        ranks = {
            int(incident): rank
            for rank, (incident, *state) in enumerate(states, 1)
            if incident in absorbed or state != self._state(incident)
        }
        records = SensorRecords([self._with_records(one) for one in tell(table, list(ranks))])
        for flows, membership in latest:
            records.add(flows, membership)
        changes = [
            self._change(table, incident, ranks[incident.id], absorbed.get(incident.id, []))
            for incident in records.incidents()
        ]
        return withdrawn + changes

    def forget(self, table: IncidentTable, is_forgotten: Bools) -> None:
        """Carry over what these conversations gave to their incidents."""
        self.earlier = {at: one for at, one in self.earlier.items() if at in table.lines.index}
        for incident, part in table.parts(is_forgotten[table.places]).items():
            self._carry(incident, part)

    def recounted(self) -> "ChangeLog":
        """For a detector that has counted every flow again, so that nothing is carried over."""
        nothing = Earlier(0, 0.0, np.inf)
        inherited = {
            who: [(old, nothing) for old, _ in each] for who, each in self.inherited.items()
        }
        return ChangeLog(self.told, self.keys, {}, inherited)

    def _with_records(self, incident: Incident) -> Incident:
        line = self.told.get(incident.id, {})
        kept = {name: line.get(name, []) for name in ("connection_ids", "alerts", "addresses")}
        return replace(incident, **kept)

    def _state(self, incident: int) -> list[Any] | None:
        line = self.told.get(incident)
        return [line["flows"], line["severity"]] if line else None

    def _gone(self, table: IncidentTable) -> tuple[dict[int, list[int]], list[Change]]:
        """By incident, the ids that it took in. And a line for each that the evidence has left."""
        gone = [incident for incident in self.told if incident not in table.lines.index]
        keys = np.array([self.keys.pop(incident) for incident in gone], np.int64)
        heirs = np.append(table.of_conversations, 0)[table.detector.conversations.places(keys)]
        absorbed: dict[int, list[int]] = {}
        withdrawn = []
        for incident, heir in zip(gone, heirs.tolist(), strict=True):
            line = self.told.pop(incident)
            if self.earlier.pop(incident, None):
                continue  # it is over, and its last line stands
            if heir and table.lines.index.get_loc(heir) < MOST_TOLD:  # type: ignore[operator]
                absorbed.setdefault(heir, []).append(incident)
            else:
                withdrawn.append(line | {"event": "withdrawn", "absorbed": [incident]})
        return absorbed, withdrawn

    def _change(
        self, table: IncidentTable, incident: Incident, rank: int, absorbed: list[int]
    ) -> Change:
        event = "changed" if incident.id in self.told else "opened"
        line = {"event": event, "rank": rank, **incident.facts, "absorbed": absorbed}
        del line["verdict"], line["note"]  # a watch does not read them
        for old, part in self.inherited.pop(incident.who, []):
            self._carry(incident.id, part)
            line["flows"] += part.flows
            line["absorbed"] = [*line["absorbed"], old]
        self.told[incident.id] = line
        place = table.places[table.members(incident.id)[-1]]
        self.keys[incident.id] = int(table.explanation.network["key"][place])
        return line

    def _carry(self, incident: int, part: Earlier) -> None:
        before = self.earlier.get(incident, Earlier(0, 0.0, np.inf))
        first = min(before.first, part.first)
        self.earlier[incident] = Earlier(
            before.flows + part.flows, before.bytes + part.bytes, first
        )
