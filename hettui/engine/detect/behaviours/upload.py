"""An upload: far more sent out of the network than is usual for that host.

A conversation is an upload if it sent out `LEAST_BYTES`, and four times what came back. So are
pieces, connections that each sent 1 MB in that way, once a host's add up to `SPREAD_BYTES`,
wherever they went. The statistic is those bytes, over the mean that the host's outward
conversations sent besides, so that one upload hides no other. It must reach `LEAST_RATIO`.

A backup inside the network is not tested. An upload to a service that many hosts use is of low
severity, and only a lead if many upload to it.
"""

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.wording import size_text
from hettui.engine.detect.behaviours.base import (
    FEW_USERS,
    NOTHING,
    Behaviour,
    Findings,
    Severity,
    doublings,
    span_text,
)
from hettui.engine.detect.conversations import ONE_SIDED, PIECE_BYTES
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Direction, Groups, Network
from hettui.engine.mapping.types import AnomalyType

LEAST_BYTES = 10e6
SPREAD_BYTES = 30e6
HEAVY_BYTES = 1e9
LEAST_RATIO = 20.0


def find(network: Network) -> Findings:
    """The uploads. All of one source's are one story, and its leads another."""
    leaves = ~np.isin(network.direction, (Direction.INTERNAL, Direction.INBOUND))
    leaves &= ~network.marked(Mark.NO_HOST | Mark.REPLY) & ~network.peer_to_peer
    senders = network["source"][leaves & (network["sent"] >= PIECE_BYTES)]
    if not (network.schema.sent and len(senders)):
        return NOTHING
    rows = np.flatnonzero(leaves & np.isin(network["source"], senders))
    hosts = Groups(network["source"][rows])
    is_whole = _are_whole(network, rows)
    uploaded = _uploaded(network, rows)
    total = hosts.total(uploaded)
    usual = hosts.total(network["sent"][rows] - uploaded) / np.maximum(hosts.total(~is_whole), 1)
    is_enough = is_whole | (total >= SPREAD_BYTES)
    is_upload = (uploaded > 0) & is_enough & (total >= LEAST_RATIO * usual)
    target = np.where(
        network["domain"][rows], network["domain"][rows], network["destination"][rows]
    )
    is_flagged = (Groups(target).total(uploaded > 0) <= FEW_USERS)[is_upload]
    rows = rows[is_upload]
    story = network["source"][rows] + is_flagged
    total = Groups(story).total(uploaded[is_upload])
    severity = np.where(total >= HEAVY_BYTES, Severity.HIGH, Severity.MEDIUM)
    severity *= is_flagged & (network.users(rows) <= FEW_USERS)
    return Findings(rows, story, doublings(total, LEAST_BYTES), severity, is_flagged)


def _are_whole(network: Network, rows: Ints) -> Bools:
    """Which of these conversations are an upload, and do not just hold pieces of one."""
    least = np.maximum(LEAST_BYTES, ONE_SIDED * network["received"][rows])
    is_whole: Bools = network["sent"][rows] >= least
    return is_whole


def _uploaded(network: Network, rows: Ints) -> Floats:
    return np.where(_are_whole(network, rows), network["sent"][rows], network["in_pieces"][rows])


def _are_part(network: Network, rows: Ints, sent: Floats) -> Bools:
    return _are_whole(network, rows) | (sent >= PIECE_BYTES)


def describe(network: Network, rows: Ints) -> str:
    """As in "sent 60 MB to 192.0.2.7:443 in 9 h, and got 900 kB back"."""
    uploaded = _uploaded(network, rows)
    target = network.target_name(rows[uploaded.argmax()])
    if len(rows) > 1:
        target += f" and {len(rows) - 1:,} more"
    sentence = f"sent {size_text(uploaded.sum())} to {target}"
    if not _are_whole(network, rows).all():
        return f"{sentence}, in pieces of {size_text(PIECE_BYTES)} or more"
    span = span_text(network, rows) if network["flows"][rows].sum() > 1 else ""
    return f"{sentence}{span}, and got {size_text(network['received'][rows].sum())} back"


UPLOAD = Behaviour("upload", find, describe, AnomalyType.POINT, Loudness.RARE, picks=_are_part)
