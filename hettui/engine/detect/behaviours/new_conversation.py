"""A new conversation: a pair or service that the baseline, or a long settled past, never had.

The statistic is how often anything is new, as a share of connections. With a baseline it is taken
from its second half against its first, for services, pairs and conversations apart. Without one it
is taken from the latter half of the connections before, which must number `LEAST_PAST`. Being new
counts only where that share is under `MOST_NOVELTY`, so it never does on a network that browses.
Nor does it where everything is new, as when the baseline is of another network or lacks ports.
"""

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.wording import counted
from hettui.engine.detect.behaviours.base import (
    Behaviour,
    Findings,
    Severity,
    distinct,
    doublings,
    span_text,
)
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Network
from hettui.engine.mapping.types import AnomalyType

MOST_NOVELTY = 0.01
LEAST_PAST = 500
_WELL_USED = 40
_MOST_OF_ONE = 250
_ENOUGH_TO_TELL = 20


def are_new(network: Network) -> Bools:
    """Which conversations are new on a network where that is rare."""
    return _novelty(network) <= MOST_NOVELTY


def _novelty(network: Network) -> Floats:
    """For each conversation, how often one is as new as it is."""
    novelty = np.ones(len(network))
    if known := network.known:
        for level, is_new in known.is_new(network.table).items():
            if len(network) < _ENOUGH_TO_TELL or not is_new.all():
                novelty[is_new] = np.minimum(novelty[is_new], known.novelty[level])
        return novelty
    if not network.is_whole:
        return novelty
    past = network["row"]
    counts = np.cumsum(network.ordinary)
    recent = counts - counts[np.searchsorted(past, past // 2)] + 1
    # One flood would make any log look settled, so most conversations must be well used too.
    is_settled = np.cumsum(np.minimum(network["flows"], _MOST_OF_ONE)) >= _WELL_USED * counts
    return np.where(is_settled & (past >= LEAST_PAST), recent / np.maximum(past / 2, 1), novelty)


def find(network: Network) -> Findings:
    """The new conversations. All of one source's are one story."""
    novelty = _novelty(network)
    is_between_hosts = network.ordinary & network.marked(Mark.TCP | Mark.UDP | Mark.PING)
    rows = np.flatnonzero(is_between_hosts & (novelty <= MOST_NOVELTY))
    evidence = doublings(1 / novelty[rows], 1 / MOST_NOVELTY)
    return Findings(rows, network["source"][rows], evidence, Severity.LOW)


def describe(network: Network, rows: Ints) -> str:
    """As in "began to call 192.0.2.7:22, which the baseline never had"."""
    past = "which the baseline never had" if network.known else "for the first time in the log"
    target = network.target_name(rows[0])
    if len(rows) > 1:
        hosts = distinct(network["destination"][rows])
        target += f" and {counted(len(rows) - 1, 'more service')}, on {counted(hosts, 'host')}"
        target += span_text(network, rows)
    return f"began to call {target}, {past}"


NEW_CONVERSATION = Behaviour(
    "new conversation", find, describe, AnomalyType.CONTEXTUAL, Loudness.RARE, is_vague=True
)
