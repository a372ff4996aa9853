"""A long connection: one that stayed open for hours.

The statistic is a conversation's longest connection, which must reach `LEAST_SECONDS`. Push
services hold connections open too, so one on the web's ports, inside the network, or to a host
that many use is only a lead until it reaches `HEAVY_SECONDS`.
"""

import numpy as np

from hettui.core.arrays import Ints
from hettui.core.wording import size_text
from hettui.engine.detect.behaviours.base import (
    FEW_USERS,
    Behaviour,
    Findings,
    Severity,
    doublings,
    time_in_words,
)
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Direction, Network
from hettui.engine.mapping.types import AnomalyType

LEAST_SECONDS = 3600.0
HEAVY_SECONDS = 8 * 3600.0


def find(network: Network) -> Findings:
    """The conversations that have a long connection, one story each."""
    is_open = network.marked(Mark.TCP | Mark.UDP) & network.ordinary & ~network.failing
    rows = np.flatnonzero(is_open & (network["longest"] >= LEAST_SECONDS))
    rows = rows[~network.peer_to_peer[rows]]
    longest = network["longest"][rows]
    is_rare = network.inbound[rows] | (network.users(rows) <= FEW_USERS)
    is_exposed = is_rare & (network.direction[rows] != Direction.INTERNAL)
    is_heavy = is_exposed & (longest >= HEAVY_SECONDS)
    is_flagged = is_heavy | (is_exposed & ~network.web[rows])
    severity = np.where(is_heavy, Severity.MEDIUM, Severity.LOW)
    evidence = doublings(longest, LEAST_SECONDS)
    return Findings(rows, network["key"][rows], evidence, severity, is_flagged)


def describe(network: Network, rows: Ints) -> str:
    """As in "held a connection to 192.0.2.7:22 open for 3 days, with 4.2 MB in all"."""
    one = network.table[rows[0]]
    held = f"held a connection to {network.target_name(rows[0])} open"
    size = one["sent"] + one["received"]
    carried = f", with {size_text(size)} in all" if size else ""
    return f"{held} for {time_in_words(float(one['longest']))}{carried}"


LONG_CONNECTION = Behaviour("long connection", find, describe, AnomalyType.POINT, Loudness.RARE)
