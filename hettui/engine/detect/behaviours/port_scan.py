"""A port scan: one source tries many ports of one host, mostly in vain, at any speed.

The statistic is the number of ports of the pair on which every try failed. It must reach
`LEAST_PORTS`, and be at least half of the ports that the pair used. Replies that the sensor could
not pair with their requests, as SSDP's or a server's late resets, do not count. Nor does
traceroute.

Some logs do not say what failed, and a firewall may answer on every port. So it is also a scan to
touch `LEAST_TOUCHED` ports, which is more than any client uses: ports under 1024, or others short
of the ephemeral ones if no bytes are known to have passed and the pair does not use FTP.
"""

import numpy as np

from hettui.core.arrays import Bools, Ints
from hettui.core.wording import counted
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
from hettui.engine.detect.services import FIRST_EPHEMERAL_PORT, FIRST_UNASSIGNED_PORT, FTP_PORT

LEAST_PORTS = 10
LEAST_TOUCHED = 30
HEAVY_PORTS = 200


def find(network: Network) -> Findings:
    """The scans' conversations: the failed ones, and open ports that were only touched.

    All of one source's scans are one story.
    """
    has_ports = network.marked(Mark.TCP | Mark.UDP) & ~network.marked(Mark.NO_HOST)
    rows = np.flatnonzero(has_ports & ~_are_late_replies(network))
    rows = rows[_pairs(network, rows).size() >= LEAST_PORTS]  # few do, which spares memory
    story = network["source"][rows]
    pairs = _pairs(network, rows)
    closed = pairs.total((network.failing & network.ordinary & ~network.peer_to_peer)[rows])
    is_scan = (closed >= LEAST_PORTS) & (2 * closed >= pairs.size())
    port = network["port"][rows]
    uses_ftp = pairs.total((port == FTP_PORT) & ~network.failing[rows]) > 0
    may_be_data = uses_ftp & (port >= FIRST_UNASSIGNED_PORT)
    touched = pairs.total(_are_touched(network)[rows] & ~may_be_data)
    is_scan |= touched >= LEAST_TOUCHED
    tried = np.maximum(closed, touched)
    severity = by_side(network, rows, tried >= HEAVY_PORTS)
    findings = Findings(rows, story, doublings(tried, LEAST_PORTS), severity)
    return findings.where(is_scan & network.slight[rows])


def _pairs(network: Network, rows: Ints) -> Groups:
    return Groups(joined(network["source"][rows], network["destination"][rows]))


def _are_touched(network: Network) -> Bools:
    """FTP and RPC do use many high ports of one host, but they carry something."""
    port = network["port"]
    is_empty = network.sizeless & (port < FIRST_EPHEMERAL_PORT)
    counts: Bools = (port > 0) & ((port < FIRST_UNASSIGNED_PORT) | is_empty)
    return counts & network.slight & network.ordinary


def _are_late_replies(network: Network) -> Bools:
    """Which go from a server's port to a client's, and are no attempt to open a connection."""
    source_port = network["source_port"]
    is_from_server = (source_port > 0) & (source_port < FIRST_EPHEMERAL_PORT)
    is_backwards: Bools = is_from_server & (network["port"] >= FIRST_EPHEMERAL_PORT)
    is_opening = network.marked(Mark.TCP) & network.marked(Mark.KNOCK)
    return is_backwards & network.failing & ~is_opening


def describe(network: Network, rows: Ints) -> str:
    """As in "tried 1,000 ports of 192.0.2.7 in 4 s, 99% unanswered or refused"."""
    ports = distinct(network.services(rows))
    hosts = distinct(network["destination"][rows])
    host = f"{hosts:,} hosts" if hosts > 1 else network.names.of(network["destination"][rows[0]])
    span = span_text(network, rows)
    return f"tried {counted(ports, 'port')} of {host}{span}{failed_text(network, rows)}"


PORT_SCAN = Behaviour("port scan", find, describe)
