"""`Membership`: which incidents some connections are in, and what the sensor said of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints, Rows, positions_of
from hettui.core.wording import first_few
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.incidents.incident import Incident
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.engine.detect.lists.checking import Listed
from hettui.engine.detect.lists.sightings import entries_at
from hettui.flows.columns import Role
from hettui.flows.table import Flows

MOST_IDS = 20
MOST_ALERTS = 5
MOST_ADDRESSES = 100


@dataclass(frozen=True, eq=False)
class Membership:
    """A connection is in its conversation's incident, and in one for each indicator it has."""

    table: IncidentTable
    places: Ints
    listed: Listed

    def layers(self, rows: Rows) -> Iterator[Hashes]:
        """Arrays with an incident or 0 for each of these connections. The first is their own."""
        yield self.table.of_conversations[self.places[rows]] * self.listed.is_member[rows]
        for sighted in self.listed.sighted:
            at = positions_of(rows, len(self.places))
            yield self.table.of_indicators(entries_at(sighted, at))

    def lines(self, rows: Rows, ids: Sequence[int]) -> tuple[Ints, Ints]:
        """Each pair of a place among `rows` and a place in `ids` of an incident that it is in."""
        index = pd.Index(np.array(ids, np.int64))
        places = []
        lines = []
        for layer in self.layers(rows):
            members = np.flatnonzero(layer)
            found = index.get_indexer(pd.Index(layer[members]))
            places.append(members[found >= 0])
            lines.append(found[found >= 0])
        return np.concatenate(places), np.concatenate(lines)


class SensorRecords:
    """The sensor's connection ids, alerts and addresses for some incidents, gathered by block."""

    def __init__(self, incidents: Sequence[Incident]) -> None:
        self._incidents = incidents
        self._ids = [dict.fromkeys(one.connection_ids) for one in incidents]
        self._alerts = [Counter(one.alerts) for one in incidents]
        self._addresses = [Counter(one.addresses) for one in incidents]

    def add(self, flows: Flows, membership: Membership, of_rows: Ints | None = None) -> None:
        """Look through these flows. `of_rows` gives their connections, unless each is one."""
        identifier = flows.with_role(Role.CONNECTION_ID)
        alert = flows.with_role(Role.ALERT)
        wanted = [one.id for one in self._incidents]
        is_named = np.array([bool(one.domain) for one in self._incidents], bool)
        called = flows.with_role(Role.DESTINATION) if is_named.any() else None
        for block in flows.runner.blocks(len(flows), 1) if identifier or alert or called else ():
            places, lines = membership.lines(block if of_rows is None else of_rows[block], wanted)
            pairs = pd.DataFrame({"row": block.start + places, "line": lines})
            if identifier:
                is_short = np.array([len(ids) < MOST_IDS for ids in self._ids], bool)
                firsts = pairs[is_short[lines]].groupby("line").head(MOST_IDS)
                for line, text in _cells(flows, identifier.name, firsts):
                    self._ids[line][text] = None
            if alert and alert.is_coded and len(pairs):
                is_alert = np.asarray(flows.values(alert.name)) != ""
                alerted = pairs[is_alert[flows.codes(block, alert.name)[places]]]
                for line, text in _cells(flows, alert.name, alerted):
                    self._alerts[line][text] += 1
            if called and called.is_coded:
                named = pairs.assign(code=flows.codes(block, called.name)[places])[is_named[lines]]
                counts = named.groupby(["line", "code"], sort=False).size()
                texts = flows.values(called.name)
                for line, code, count in counts.reset_index().to_numpy().tolist():
                    self._addresses[line][texts[code].as_py()] += count

    def incidents(self) -> list[Incident]:
        """The incidents with what was found, their alerts among their reasons."""
        return list(map(_with_records, self._incidents, self._ids, self._alerts, self._addresses))


def _with_records(
    incident: Incident, ids: Iterable[str], alerted: Counter[str], called: Counter[str]
) -> Incident:
    alerts = [text for text, _ in alerted.most_common(MOST_ALERTS)]
    # In a one-way log, the replies' rows go to the source.
    addresses = [text for text, _ in called.most_common() if text not in ("", incident.source)]
    moved = [f"{incident.domain} was at {first_few(addresses, 4)}"] * (len(addresses) > 1)
    said = [f"the sensor alerted: {', '.join(alerts)}"] * bool(alerts)
    return replace(
        incident,
        connection_ids=list(ids)[:MOST_IDS],
        alerts=alerts,
        addresses=addresses[:MOST_ADDRESSES],
        reasons=[*incident.reasons, *moved, *said],
    )


def _cells(flows: Flows, column: str, pairs: pd.DataFrame) -> Iterator[tuple[int, str]]:
    """Each pair's line and text, unless that is missing."""
    if len(pairs):
        cells = flows.frame(pairs["row"].to_numpy(), [column])[column].astype(object)
        for line, cell in zip(pairs["line"], cells, strict=True):
            if not pd.isna(cell) and cell != "":
                yield line, str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
