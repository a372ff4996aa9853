"""Strangers: sources outside that only try things, where a real client uses them."""

import numpy as np

from hettui.core.arrays import Bools
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.network import Direction, Groups, Network

_SHORT_SECONDS = 60.0
_SMALL_BYTES = 50_000


def are_short_logins(network: Network) -> Bools:
    """Which conversations are brief, small sessions of a login service, with no login logged."""
    size = (network["sent"] + network["received"]) / network["flows"]
    is_brief: Bools = (network["mean_seconds"] <= _SHORT_SECONDS) & (size <= _SMALL_BYTES)
    is_login = network.marked(Mark.LOGIN | Mark.LOGIN_FAILED)
    return is_login & is_brief & ~network.marked(Mark.LOGGED_IN)


def are_strangers(network: Network) -> Bools:
    """Which come from a source that is not inside, and most of whose conversations are tries.

    A try failed, was a ping, or was a short visit to a login service.
    """
    is_outside = ~np.isin(network.direction, (Direction.OUTBOUND, Direction.INTERNAL))
    is_reply = network.marked(Mark.ICMP) & ~network.marked(Mark.PING)
    rows = np.flatnonzero(is_outside & ~is_reply & ~network.marked(Mark.NO_HOST))
    is_visit = are_short_logins(network) & network.inbound
    has_failed = np.where(network.inbound, network.failing, network.knocking)
    is_try = (has_failed | network.marked(Mark.PING) | is_visit)[rows]
    sources = Groups(network["source"][rows])
    found = np.zeros(len(network), bool)
    found[rows] = 2 * sources.total(is_try) >= sources.size()
    return found
