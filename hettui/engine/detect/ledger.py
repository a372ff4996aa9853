"""The incidents so far, in a table of fixed size, and the sums kept for each."""

import math
from typing import Any, NamedTuple

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.recipe import MINUTE, Weights
from hettui.engine.detect.scoring import BURST, REPEAT, VERDICT
from hettui.engine.detect.tables import Table

CAPACITY = 1 << 14
RECENT_ALERTS = CAPACITY // 2
"""When the table is full, it keeps whatever these touched and the best quarter of the rest."""
BINS = 24
CROWD = 5
"""This many incidents that differ in one respect become one."""
FIELDS = ("source", "destination", "service")
WORDS, WORD_BYTES = 6, 96
_FIRST_BIN_SECONDS = 0.125

INCIDENT = np.dtype(
    [
        ("id", np.int64),  # 0 marks a free line
        ("who", np.int64, len(FIELDS)),
        ("varies", np.uint8, len(FIELDS)),
        ("folded", np.bool_),
        ("flows", np.int64),
        ("touched", np.int64),  # the number of its latest alert
        ("first", np.float64),
        ("last", np.float64),
        ("terms", np.float64, len(Weights._fields)),
        ("origin", np.float64),
        ("bin_seconds", np.float64),
        ("timeline", np.int64, BINS),
    ],
    align=True,
)
LINK = np.dtype(
    [("key", np.int64), ("touched", np.int64), ("open", np.int64), ("members", np.int64, CROWD)]
)
TOTALS = np.dtype([(name, np.int64) for name in ("alerts", "opened", "merged", "cursor")])


class Ledger(NamedTuple):
    totals: Table
    incidents: Table
    peaks: Table
    """For each incident, the verdict with the highest score."""
    bursts: Table
    """And the one from furthest into a burst."""
    links: Table
    """From what incidents have in common to their handles."""
    words: Table
    """For each incident, the text of its peak flow, which goes wherever that verdict goes."""

    @classmethod
    def empty(cls) -> "Ledger":
        verdicts = np.zeros(CAPACITY, VERDICT), np.zeros(CAPACITY, VERDICT)
        incidents, links = np.zeros(CAPACITY, INCIDENT), np.zeros(CAPACITY, LINK)
        words = np.zeros((CAPACITY, WORDS * WORD_BYTES), np.uint8)
        return cls(np.zeros(1, TOTALS), incidents, *verdicts, links, words)


@kernel
def rank_score(ledger: Ledger, line: int) -> float:
    """An incident's score. Harmless rarities are common, so bursts and size count most."""
    incident, burst = ledger.incidents[line], ledger.bursts[line]
    terms, flows = incident["terms"], incident["flows"]
    rare = max(terms[:BURST].sum() / flows, 0.0)
    collective = (2 * terms[BURST] + terms[REPEAT:].sum()) / flows
    # An alarm that comes late in a talk's burst must not make it look small.
    in_a_minute = burst["run"] * MINUTE / max(burst["span"], MINUTE) if burst["loud"] else 0.0
    return float(math.log2(1 + rare) + collective + math.log2(max(flows, in_a_minute)) / 2)


def rank_scores(ledger: Ledger, lines: Ints) -> Floats:
    scores = np.empty(len(lines))
    _fill_rank_scores(ledger, lines, scores)
    return scores


@kernel
def _fill_rank_scores(ledger: Ledger, lines: Ints, scores: Floats) -> None:
    for place, line in enumerate(lines):
        scores[place] = rank_score(ledger, line)


@kernel
def new_incident(ledger: Ledger, batch: Batch, row: int, verdict: Any) -> int:
    """The line of a new incident that holds no flow yet, or -1 to ask for `make_room`."""
    totals = ledger.totals[0]
    while ledger.incidents[totals["cursor"]]["id"]:
        totals["cursor"] = (totals["cursor"] + 1) % CAPACITY
        if not totals["cursor"]:
            return -1
    line: int = totals["cursor"]
    incident = ledger.incidents[line]
    totals["opened"] += 1
    incident["id"], incident["flows"], incident["folded"] = totals["opened"], 0, False
    incident["first"] = incident["last"] = incident["origin"] = batch.time[row]
    incident["bin_seconds"] = _FIRST_BIN_SECONDS
    incident["terms"][:], incident["timeline"][:], incident["varies"][:] = 0, 0, False
    for field, value in enumerate((batch.source[row], batch.destination[row], batch.service[row])):
        incident["who"][field] = value
    ledger.peaks[line] = ledger.bursts[line] = verdict
    return line


@kernel
def add_alert(ledger: Ledger, line: int, batch: Batch, row: int, verdict: Any) -> None:
    incident, now = ledger.incidents[line], batch.time[row]
    incident["flows"] += 1
    incident["touched"] = ledger.totals[0]["alerts"]
    incident["first"], incident["last"] = min(incident["first"], now), max(incident["last"], now)
    for field, value in enumerate((batch.source[row], batch.destination[row], batch.service[row])):
        incident["varies"][field] |= incident["who"][field] != value
    for term in range(len(verdict["terms"])):
        incident["terms"][term] += verdict["terms"][term]
    _plot(incident, now, 1)
    _keep_evidence(ledger, line, verdict, verdict)


@kernel
def merge(ledger: Ledger, line: int, other_line: int) -> None:
    """Move all of the other incident into this one, and free its line."""
    incident, other = ledger.incidents[line], ledger.incidents[other_line]
    incident["flows"] += other["flows"]
    incident["first"] = min(incident["first"], other["first"])
    incident["last"] = max(incident["last"], other["last"])
    for field in range(len(FIELDS)):
        differs = incident["who"][field] != other["who"][field]
        incident["varies"][field] |= other["varies"][field] | differs
    for term in range(len(other["terms"])):
        incident["terms"][term] += other["terms"][term]
    for at in range(BINS):
        if other["timeline"][at]:
            _plot(incident, other["origin"] + at * other["bin_seconds"], other["timeline"][at])
    if ledger.peaks[other_line]["score"] > ledger.peaks[line]["score"]:
        for at in range(ledger.words.shape[1]):
            ledger.words[line, at] = ledger.words[other_line, at]
    _keep_evidence(ledger, line, ledger.peaks[other_line], ledger.bursts[other_line])
    other["id"] = 0
    ledger.totals[0]["merged"] += 1


@kernel
def _keep_evidence(ledger: Ledger, line: int, peak: Any, burst: Any) -> None:
    if peak["score"] > ledger.peaks[line]["score"]:
        ledger.peaks[line] = peak
    kept = ledger.bursts[line]
    if burst["terms"][BURST] > 0 and (kept["terms"][BURST] <= 0 or burst["run"] > kept["run"]):
        ledger.bursts[line] = burst


@kernel
def _plot(incident: Any, time: float, flows: int) -> None:
    """Count flows on the timeline, whose bins double in width until it reaches them."""
    bins, since = incident["timeline"], max(time - incident["origin"], 0.0)
    while since / BINS >= incident["bin_seconds"] and incident["bin_seconds"] < 1e300:
        incident["bin_seconds"] *= 2
        for at in range(BINS):
            bins[at] = bins[2 * at] + bins[2 * at + 1] if 2 * at < BINS else 0
    bins[int(min(since / incident["bin_seconds"], BINS - 1))] += flows


def make_room(ledger: Ledger) -> None:
    """Free lines for the next alert."""
    incidents, alerts = ledger.incidents, ledger.totals[0]["alerts"] + 1
    old = np.flatnonzero((incidents["id"] != 0) & (incidents["touched"] <= alerts - RECENT_ALERTS))
    ranked = old[np.argsort(-rank_scores(ledger, old), kind="stable")]
    incidents["id"][ranked[CAPACITY // 4 :]] = 0
