"""Merging alerts into incidents as they come, so that a scan or a flood is one incident.

An alert joins the open incident of its talk (source, destination and service). When several
incidents differ only in service, in destination or in source, they fold into the oldest, which
then takes the like of them. Several folded incidents of one source fold again.
"""

from typing import Any

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import inlined_kernel, kernel
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.hashing import Hashes, joined
from hettui.engine.detect.ledger import (
    CAPACITY,
    CROWD,
    Ledger,
    add_alert,
    is_deeper,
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
    rows = verdicts["row"] - first
    who = np.column_stack([batch.source[rows], batch.destination[rows], batch.service[rows]])
    times = batch.time[rows]
    last_way = SOURCES if batch.hosts else PORTS
    while True:
        alerts = (verdicts[done:], who[done:], times[done:])
        done += _group(*ledger, *alerts, last_way, float(gap), ids[done:], merges[made:])
        made = ledger.totals[0]["merged"] - before
        if done == len(verdicts):
            return ids, merges[:made].copy()
        make_room(ledger)


@kernel
def _group(
    all_totals: Table,
    incidents: Table,
    peaks: Table,
    bursts: Table,
    links: Table,
    words: Table,
    verdicts: Table,
    who: Hashes,
    times: Floats,
    last_way: int,
    gap: float,
    ids: Hashes,
    merges: Hashes,
) -> int:
    """How many alerts were grouped before the ledger needed room."""
    totals = all_totals[0]
    made = 0
    for alert in range(len(verdicts)):
        verdict = verdicts[alert]
        now = times[alert]
        number = totals["alerts"] + 1
        keys = _keys(who[alert, 0], who[alert, 1], who[alert, 2], verdict["loud"])
        line = _open_incident(incidents, links, keys, now, gap, number)
        is_new = line < 0
        if is_new:
            line = new_incident(totals, incidents, who[alert], now)
            if line < 0:
                return alert
        totals["alerts"] = incidents[line]["touched"] = number
        add_alert(incidents[line], who[alert], now, verdict)
        if is_new or verdict["score"] > peaks[line]["score"]:
            peaks[line] = verdict
        if is_new or is_deeper(verdict, bursts[line]):
            bursts[line] = verdict
        ids[alert] = incidents[line]["id"]
        way = TALK
        while is_new:  # a new incident joins its like in one way after another
            link = _link(links, keys[way], number)
            members = link["members"]
            if way == TALK:
                link["open"] = _handle(incidents[line], line)
            elif _enrol(incidents, members, line, now, gap, verdict["loud"]):
                link["open"] = members[0]
                line = _fold(incidents, peaks, bursts, words, members, merges[made:])
                incidents[line]["touched"] = number
                totals["merged"] += CROWD - 1
                made += CROWD - 1
                if way < SOURCES:  # the folded incident may fold again
                    way = _EVERYTHING
                    continue
            if way >= last_way:
                break
            way += 1
    return len(verdicts)


@inlined_kernel
def _keys(source: int, destination: int, service: int, loud: bool) -> tuple[int, ...]:
    return (
        joined(joined(source, destination), service),
        joined(joined(2 * PORTS + loud, source), destination),
        joined(joined(2 * HOSTS + loud, source), service),
        joined(joined(2 * SOURCES + loud, destination), service),
        joined(2 * _EVERYTHING + loud, source),
    )


@inlined_kernel
def _open_incident(
    incidents: Table, links: Table, keys: tuple[int, ...], now: float, gap: float, number: int
) -> int:
    for way in range(len(keys)):
        slot = find(links, keys[way])
        if slot >= 0:
            handle: int = links[slot]["open"]
            incident = incidents[handle % CAPACITY]
            if _is_open(incident, handle, now, gap) and incident["folded"] == (way != TALK):
                links[slot]["touched"] = number
                return handle % CAPACITY
    return -1


@inlined_kernel
def _enrol(incidents: Table, members: Ints, line: int, now: float, gap: float, loud: bool) -> bool:
    """Add an incident to its like, and say whether that makes a crowd."""
    folded = incidents[line]["folded"]
    size = 0
    for at in range(CROWD - 1):
        handle = members[at]
        other = incidents[handle % CAPACITY]
        is_like = (handle % CAPACITY != line) & (other["folded"] == folded)
        if is_like and _is_open(other, handle, now, gap):
            members[size] = handle
            size += loud | folded | (other["flows"] < _FEW_FLOWS)  # or else it stands alone
    members[size] = _handle(incidents[line], line)
    for at in range(size + 1, CROWD):
        members[at] = 0
    return size + 1 == CROWD


@inlined_kernel
def _fold(
    incidents: Table, peaks: Table, bursts: Table, words: Table, members: Ints, merges: Hashes
) -> int:
    """Merge a crowd into its oldest incident, and return that one's line."""
    oldest: int = members[0] % CAPACITY
    for at in range(1, CROWD):
        other = members[at] % CAPACITY
        merges[at - 1, 0] = members[at] // CAPACITY
        merges[at - 1, 1] = members[0] // CAPACITY
        members[at] = 0
        merge(incidents[oldest], incidents[other])
        if peaks[other]["score"] > peaks[oldest]["score"]:
            peaks[oldest] = peaks[other]
            for byte in range(words.shape[1]):
                words[oldest, byte] = words[other, byte]
        if is_deeper(bursts[other], bursts[oldest]):
            bursts[oldest] = bursts[other]
    members[0] = 0
    incidents[oldest]["folded"] = True
    return oldest


@kernel
def _handle(incident: Any, line: int) -> int:
    """An incident's id and line in one number, which goes stale when the line is reused."""
    handle: int = incident["id"] * CAPACITY + line
    return handle


@kernel
def _is_open(incident: Any, handle: int, now: float, gap: float) -> bool:
    """Whether the incident on a handle's line is still the same, and within `gap` of `now`."""
    exists: bool = (handle > 0) & (incident["id"] == handle // CAPACITY)
    return exists and incident["first"] - gap <= now <= incident["last"] + gap


@inlined_kernel
def _link(links: Table, key: int, number: int) -> Any:
    slot = find(links, key)
    if slot < 0:
        slot = first = bucket(links, key)
        for other in range(first + 1, first + WAYS):
            if links[other]["touched"] < links[slot]["touched"]:
                slot = other
        links[slot]["key"] = key | 1
        links[slot]["open"] = 0
        for at in range(CROWD):
            links[slot]["members"][at] = 0
    links[slot]["touched"] = number
    return links[slot]
