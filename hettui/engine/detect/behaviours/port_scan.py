"""A port scan: one source tries many ports of one host, mostly in vain, at any speed.

The statistic is the number of ports of the pair on which every try failed. It must reach
`LEAST_PORTS`, and be at least half of the ports that the pair used. Replies that the sensor could
not pair with their requests, as SSDP's, and traceroute's ports are routine, and do not count.
"""

import numpy as np

from hettui.core.arrays import Ints
from hettui.engine.detect.behaviours.base import (
    Behaviour,
    Findings,
    by_side,
    distinct,
    doublings,
    failed_text,
    span_text,
)
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.hashing import joined
from hettui.engine.detect.network import Groups, Network

LEAST_PORTS = 10
HEAVY_PORTS = 200
_FLOWS_OF_A_TRY = 5


def find(network: Network) -> Findings:
    """The scans' conversations: the failed ones, and open ports that were only touched.

    All of one source's scans are one story.
    """
    rows = np.flatnonzero(network.marked(Mark.TCP | Mark.UDP) & ~network.marked(Mark.NO_HOST))
    story = network["source"][rows]
    pairs = Groups(joined(story, network["destination"][rows]))
    closed = pairs.total((network.failing & network.ordinary & ~network.peer_to_peer)[rows])
    is_scan = (closed >= LEAST_PORTS) & (2 * closed >= pairs.size())
    is_try = network.failing[rows] | (network["flows"][rows] <= _FLOWS_OF_A_TRY)
    severity = by_side(network, rows, closed >= HEAVY_PORTS)
    return Findings(rows, story, doublings(closed, LEAST_PORTS), severity).where(is_scan & is_try)


def describe(network: Network, rows: Ints) -> str:
    """As in "tried 1,000 ports of 192.0.2.7 in 4 s, 99% unanswered or refused"."""
    ports = distinct(network.services(rows))
    hosts = distinct(network["destination"][rows])
    host = f"{hosts:,} hosts" if hosts > 1 else network.names.of(network["destination"][rows[0]])
    return (
        f"tried {ports:,} ports of {host}{span_text(network, rows)}, {failed_text(network, rows)}"
    )


PORT_SCAN = Behaviour("port scan", find, describe)
