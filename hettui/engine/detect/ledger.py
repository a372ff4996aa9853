"""The incidents so far, in a table of fixed size, and the sums kept for each."""

from typing import Any, NamedTuple

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import inlined_kernel, kernel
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
_FIELD_COUNT = len(FIELDS)
_TERMS = len(Weights._fields)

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
        ("terms", np.float64, _TERMS),
        ("origin", np.float64),
        ("bin_seconds", np.float64),
        ("timeline", np.int64, BINS),
    ],
    align=True,
)
_BLANK = np.zeros(1, INCIDENT)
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


def rank_scores(ledger: Ledger, lines: Ints) -> Floats:
    """Each incident's score. Harmless rarities are common, so bursts and size count most."""
    terms = ledger.incidents["terms"][lines]
    flows = ledger.incidents["flows"][lines]
    bursts = ledger.bursts[lines]
    rare = np.maximum(terms[:, :BURST].sum(axis=1) / flows, 0.0)
    collective = (2 * terms[:, BURST] + terms[:, REPEAT:].sum(axis=1)) / flows
    # An alarm that comes late in a talk's burst must not make it look small.
    seconds = np.maximum(bursts["span"].astype(float), MINUTE)
    in_a_minute = np.where(bursts["loud"], bursts["run"].astype(float) * MINUTE / seconds, 0.0)
    return np.asarray(np.log2(1 + rare) + collective + np.log2(np.maximum(flows, in_a_minute)) / 2)


@inlined_kernel
def new_incident(totals: Any, incidents: Table, who: Ints, now: float) -> int:
    """The line of a new incident that holds no flow yet, or -1 to ask for `make_room`."""
    while incidents[totals["cursor"]]["id"]:
        totals["cursor"] = (totals["cursor"] + 1) % CAPACITY
        if not totals["cursor"]:
            return -1
    line: int = totals["cursor"]
    incidents[line] = _BLANK[0]
    incident = incidents[line]
    totals["opened"] += 1
    incident["id"] = totals["opened"]
    incident["first"] = incident["last"] = incident["origin"] = now
    incident["bin_seconds"] = _FIRST_BIN_SECONDS
    for field in range(_FIELD_COUNT):
        incident["who"][field] = who[field]
    return line


@inlined_kernel
def add_alert(incident: Any, who: Ints, now: float, verdict: Any) -> None:
    """Count one flow in an incident. `who` has the flow's `FIELDS`."""
    incident["flows"] += 1
    incident["first"] = min(incident["first"], now)
    incident["last"] = max(incident["last"], now)
    for field in range(_FIELD_COUNT):
        incident["varies"][field] |= incident["who"][field] != who[field]
    for term in range(_TERMS):
        incident["terms"][term] += verdict["terms"][term]
    _plot(incident, now, 1)


@inlined_kernel
def merge(incident: Any, other: Any) -> None:
    """Move the other incident's flows into this one, and free its line."""
    incident["flows"] += other["flows"]
    incident["first"] = min(incident["first"], other["first"])
    incident["last"] = max(incident["last"], other["last"])
    for field in range(_FIELD_COUNT):
        differs = incident["who"][field] != other["who"][field]
        incident["varies"][field] |= other["varies"][field] | differs
    for term in range(_TERMS):
        incident["terms"][term] += other["terms"][term]
    for at in range(BINS):
        flows = other["timeline"][at]
        if flows:
            _plot(incident, other["origin"] + at * other["bin_seconds"], flows)
    other["id"] = 0


@kernel
def is_deeper(burst: Any, kept: Any) -> bool:
    """Whether a verdict comes from further into a burst than the one that is kept."""
    is_further = (kept["terms"][BURST] <= 0) | (burst["run"] > kept["run"])
    return (burst["terms"][BURST] > 0) & is_further  # type: ignore[no-any-return]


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
