"""An upload: far more sent out of the network than is usual for that host.

The statistic is a conversation's bytes sent, over the mean of the host's other conversations. It
must reach `LEAST_RATIO`, with `LEAST_BYTES` sent and at least four times what came back. A backup
inside the network is not tested, and one to a service that many hosts use is only a lead.
"""

import numpy as np

from hettui.core.arrays import Ints
from hettui.core.wording import size_text
from hettui.engine.detect.behaviours.base import (
    NOTHING,
    Behaviour,
    Findings,
    Severity,
    doublings,
    span_text,
)
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Direction, Groups, Network
from hettui.engine.mapping.types import AnomalyType

LEAST_BYTES = 10e6
HEAVY_BYTES = 1e9
LEAST_RATIO = 20.0
_FEW_USERS = 3


def find(network: Network) -> Findings:
    """The uploads, one story each."""
    leaves = ~np.isin(network.direction, (Direction.INTERNAL, Direction.INBOUND))
    sent = network["sent"]
    is_large = leaves & (sent >= LEAST_BYTES) & (sent >= 4 * network["received"])
    if not (network.schema.sent and is_large.any()):
        return NOTHING
    is_large &= ~network.marked(Mark.NO_HOST) & ~network.peer_to_peer
    rows = np.flatnonzero(np.isin(network["source"], network["source"][is_large]))
    hosts = Groups(network["source"][rows])
    others = (hosts.total(sent[rows]) - sent[rows]) / np.maximum(hosts.size() - 1, 1)
    rows = rows[is_large[rows] & (sent[rows] >= LEAST_RATIO * others)]
    is_rare = network.users(rows) <= _FEW_USERS
    severity = np.where(sent[rows] >= HEAVY_BYTES, Severity.HIGH, Severity.MEDIUM) * is_rare
    evidence = doublings(sent[rows], LEAST_BYTES)
    return Findings(rows, network["key"][rows], evidence, severity, is_rare)


def describe(network: Network, rows: Ints) -> str:
    """As in "sent 60 MB to 192.0.2.7:443 in 9 h, and got 900 kB back"."""
    one = network.table[rows[0]]
    span = span_text(network, rows) if one["flows"] > 1 else ""
    sent = f"sent {size_text(one['sent'])} to {network.target_name(rows[0])}{span}"
    return f"{sent}, and got {size_text(one['received'])} back"


UPLOAD = Behaviour("upload", find, describe, AnomalyType.POINT, Loudness.RARE)
