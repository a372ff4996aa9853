"""Retrying: a TCP conversation that keeps failing, as an implant's does whose controller is gone.

The statistic is its failed calls, which must reach `LEAST_CALLS` over a minute or more, and be half
of all its calls. A peer-to-peer program has dead peers by the dozen, and is left out.
What fails from outside is `probing`.
"""

import numpy as np

from hettui.core.arrays import Ints
from hettui.engine.detect.behaviours.base import (
    Behaviour,
    Findings,
    Severity,
    doublings,
    failed_text,
    span_text,
)
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Direction, Network

LEAST_CALLS = 10
PERSISTENT_CALLS = 100
_LEAST_SECONDS = 60.0


def find(network: Network) -> Findings:
    """The conversations that keep failing, one story each."""
    can_fail = (
        network.marked(Mark.TCP) & network.marked(Mark.KNOCK) & network.ordinary & ~network.inbound
    )
    is_mostly_failed = 2 * network["failed"] >= network["flows"]
    rows = np.flatnonzero(can_fail & is_mostly_failed & (network["failed"] >= LEAST_CALLS))
    rows = rows[~network.peer_to_peer[rows]]
    calls = np.minimum(network["failed"][rows], network["calls"][rows])
    lasts = network["last"][rows] - network["first"][rows] >= _LEAST_SECONDS
    is_remote = network.direction[rows] != Direction.INTERNAL
    severity = np.where(is_remote & (calls >= PERSISTENT_CALLS), Severity.MEDIUM, Severity.LOW)
    findings = Findings(rows, network["key"][rows], doublings(calls, LEAST_CALLS), severity)
    return findings.where(lasts & (calls >= LEAST_CALLS))


def describe(network: Network, rows: Ints) -> str:
    """As in "tried 192.0.2.7:50 4,112 times in 23 h, 100% unanswered or refused"."""
    tries = f"{network['flows'][rows].sum():,} times{span_text(network, rows)}"
    return f"tried {network.target_name(rows[0])} {tries}{failed_text(network, rows)}"


RETRYING = Behaviour("retrying", find, describe, loudness=Loudness.RARE)
