"""Merging alerts into incidents as they come, so that a scan or a flood is one incident.

An alert joins the open incident of its talk (source, destination and service). When several
incidents differ only in service, in destination or in source, they fold into the oldest, which
then takes the like of them. Several folded incidents of one source fold again.
"""

from typing import Any

import numpy as np

from hettui.core.kernels import kernel
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.hashing import Hashes, joined
from hettui.engine.detect.ledger import (
    CAPACITY,
    CROWD,
    Ledger,
    add_alert,
    make_room,
    merge,
    new_incident,
)
from hettui.engine.detect.pacing import HOSTS, PORTS, SOURCES, TALK
from hettui.engine.detect.tables import WAYS, Table, bucket, find

_EVERYTHING = 4
_FEW_FLOWS = 10


def group(
    ledger: Ledger, batch: Batch, first: int, verdicts: Table, gap: float
) -> tuple[Hashes, Hashes]:
    """Each alert's incident id at the time, and the merges made, as lines of (from, into)."""
    ids = np.empty(len(verdicts), np.int64)
    merges = np.empty((len(verdicts) * 2 * (CROWD - 1), 2), np.int64)
    done = made = 0
    before = ledger.totals[0]["merged"]
    while True:
        done += _group(ledger, batch, first, verdicts[done:], gap, ids[done:], merges[made:])
        made = ledger.totals[0]["merged"] - before
        if done == len(verdicts):
            return ids, merges[:made].copy()
        make_room(ledger)


@kernel
def _group(
    ledger: Ledger,
    batch: Batch,
    first: int,
    verdicts: Table,
    gap: float,
    ids: Hashes,
    merges: Hashes,
) -> int:
    """How many alerts were grouped before the ledger needed room."""
    totals = ledger.totals[0]
    merged_before = totals["merged"]
    for alert, verdict in enumerate(verdicts):
        totals["alerts"] += 1
        row = verdict["row"] - first
        loud = verdict["loud"]
        keys, now = _keys(batch, row, loud), batch.time[row]
        line = _open_incident(ledger, keys, now, gap)
        is_new = line < 0
        if is_new:
            line = new_incident(ledger, batch, row, verdict)
            if line < 0:
                totals["alerts"] -= 1
                return alert
        add_alert(ledger, line, batch, row, verdict)
        ids[alert] = ledger.incidents[line]["id"]
        if is_new:
            _link(ledger, keys[TALK])["open"] = _handle(ledger, line)
            for way in range(PORTS, (SOURCES if batch.hosts else PORTS) + 1):
                made = merges[totals["merged"] - merged_before :]
                folded = _enrol(ledger, _link(ledger, keys[way]), line, now, gap, loud, made)
                if folded >= 0:
                    if way != SOURCES:
                        made = merges[totals["merged"] - merged_before :]
                        link = _link(ledger, keys[_EVERYTHING])
                        _enrol(ledger, link, folded, now, gap, loud, made)
                    break
    return len(verdicts)


@kernel
def _keys(batch: Batch, row: int, loud: bool) -> tuple[int, int, int, int, int]:
    source, destination, service = batch.source[row], batch.destination[row], batch.service[row]
    return (
        joined(joined(source, destination), service),
        joined(joined(2 * PORTS + loud, source), destination),
        joined(joined(2 * HOSTS + loud, source), service),
        joined(joined(2 * SOURCES + loud, destination), service),
        joined(2 * _EVERYTHING + loud, source),
    )


@kernel
def _open_incident(ledger: Ledger, keys: tuple[int, ...], now: float, gap: float) -> int:
    for way, key in enumerate(keys):
        slot = find(ledger.links, key)
        line = _line(ledger, ledger.links[slot]["open"], now, gap) if slot >= 0 else -1
        if line >= 0 and ledger.incidents[line]["folded"] == (way != TALK):
            ledger.links[slot]["touched"] = ledger.totals[0]["alerts"]
            return line
    return -1


@kernel
def _enrol(
    ledger: Ledger, link: Any, line: int, now: float, gap: float, loud: bool, merges: Hashes
) -> int:
    """Add an incident to its like. If that makes a crowd, fold them and return their line."""
    members, size, folded = link["members"], 0, ledger.incidents[line]["folded"]
    for at in range(CROWD - 1):
        other = _line(ledger, members[at], now, gap)
        if other >= 0 and other != line and ledger.incidents[other]["folded"] == folded:
            stands_alone = ledger.incidents[other]["flows"] >= _FEW_FLOWS and not (loud or folded)
            members[size] = members[at]
            size += not stands_alone
    members[size] = _handle(ledger, line)
    members[size + 1 :] = 0
    if size + 1 < CROWD:
        return -1
    oldest: int = members[0] % CAPACITY
    for at in range(1, CROWD):
        merges[at - 1, 0], merges[at - 1, 1] = members[at] // CAPACITY, members[0] // CAPACITY
        merge(ledger, oldest, members[at] % CAPACITY)
    incident = ledger.incidents[oldest]
    incident["folded"], incident["touched"] = True, ledger.totals[0]["alerts"]
    link["open"] = members[0]
    members[:] = 0
    return oldest


@kernel
def _handle(ledger: Ledger, line: int) -> int:
    """An incident's id and line in one number, which goes stale when the line is reused."""
    return int(ledger.incidents[line]["id"] * CAPACITY + line)


@kernel
def _line(ledger: Ledger, handle: int, now: float, gap: float) -> int:
    """The line of an incident that still exists and is within `gap` of `now`, or -1."""
    incident = ledger.incidents[handle % CAPACITY]
    exists = handle > 0 and incident["id"] == handle // CAPACITY
    is_open = exists and incident["first"] - gap <= now <= incident["last"] + gap
    return handle % CAPACITY if is_open else -1


@kernel
def _link(ledger: Ledger, key: int) -> Any:
    links = ledger.links
    slot = find(links, key)
    if slot < 0:
        slot = first = bucket(links, key)
        for other in range(first + 1, first + WAYS):
            if links[other]["touched"] < links[slot]["touched"]:
                slot = other
        links[slot]["key"], links[slot]["open"], links[slot]["members"][:] = key | 1, 0, 0
    links[slot]["touched"] = ledger.totals[0]["alerts"]
    return links[slot]
