"""A beacon: calls at regular gaps and of regular sizes, to a destination that few hosts use.

Two consecutive gaps a and b have the contrast c = (a - b) / (a + b), which for calls at random is
uniform between -1 and 1. The statistic is the local variation Lv = 3 mean(c²) of Shinomoto, Shima
and Tanji (2003): 1 at random, 0 for a clock, and 0.14 with 50% jitter. A missed call or a night's
pause spoils only two terms. Lv must be under `MOST_VARIATION`, and too low for chance among all the
conversations that were tested. Half of the sizes must be like the one before, or else it takes
`SUSPECT_CALLS` to make a lead.

Much harmless software is regular too, so a beacon is only a lead until something else speaks
against it: a port that is not the web's, no name where others have names, a destination that is
new, or `PERSISTENT_CALLS`. It stays a lead if the baseline had it, or if it is UDP that nothing
answers. Routine services, keep-alives and quick polling inside the network are not tested, but DNS
that goes round the usual resolver is.
"""

import math

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.behaviours import new_conversation
from hettui.engine.detect.behaviours.base import (
    FEW_USERS,
    NOTHING,
    Behaviour,
    Findings,
    Severity,
    doublings,
    span_text,
    time_in_words,
)
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Direction, Groups, Network
from hettui.engine.detect.services import DNS_PORT

LEAST_CALLS = 6
MOST_VARIATION = 0.35
SUSPECT_CALLS = 20
PERSISTENT_CALLS = 500
_FALSE_LEADS = 0.05  # expected in a whole log of random calls
_ALIKE = 0.5
_FLOWS_A_CALL = 4
_POLLING_SECONDS = 30.0
_TIMER_SECONDS = 25.0
_MOST_JITTER = 3**-0.5  # of gaps that are uniform from nothing to twice the period


def are_regular(network: Network, rows: Ints) -> Bools:
    """Which of these conversations call on a timer."""
    calls = network["calls"][rows].astype(float)
    contrast = network["contrast"][rows].astype(float)
    is_tested = calls >= LEAST_CALLS
    is_steady = (3 * contrast <= MOST_VARIATION) & (network["steady_gaps"][rows] > 0)
    found: Bools = is_tested & is_steady & (network["flows"][rows] <= _FLOWS_A_CALL * calls)
    chance = _log_chance(calls[found] - 2, contrast[found])
    found[found] = chance <= math.log(_FALSE_LEADS / max(int(is_tested.sum()), 1))
    return found


def are_monitoring(network: Network, rows: Ints) -> Bools:
    """Which of these conversations call on a slow timer, as checks of a host or a mailbox do."""
    found: Bools = are_regular(network, rows) & (network["period"][rows] >= _TIMER_SECONDS)
    return found


def _log_chance(terms: Floats, contrast: Floats) -> Floats:
    """That so many uniform contrasts are this small: at most a ball's share of the cube."""
    log_gamma = np.fromiter(map(math.lgamma, terms / 2 + 1), float)  # SciPy's is slow to import
    ball = terms / 2 * np.log(math.pi * terms * np.maximum(contrast, 1e-9)) - log_gamma
    return ball - terms * math.log(2)  # type: ignore[no-any-return]


def find(network: Network) -> Findings:
    """The beacons, one story each."""
    if not network.schema.times:
        return NOTHING
    rows = _candidates(network)
    calls = network["calls"][rows]
    has_enough = (network["alike"][rows] >= _ALIKE) | (calls >= SUSPECT_CALLS)
    rows = rows[are_regular(network, rows) & has_enough & ~_is_the_clock(network, rows)]
    if not len(rows):
        return NOTHING
    calls = network["calls"][rows]
    alike = network["alike"][rows]
    users = np.where(network.inbound[rows], 1.0, network.users(rows))
    is_remote = network.direction[rows] != Direction.INTERNAL
    is_suspect = (calls >= PERSISTENT_CALLS) | ((calls >= SUSPECT_CALLS) & _is_odd(network, rows))
    is_clear = (alike >= _ALIKE) & ~network.failing[rows]
    is_flagged = is_suspect & is_clear & is_remote & (users <= FEW_USERS)
    if network.known:
        is_flagged &= network.known.peaks_of(network.table[rows]) == 0
    weight = users * np.where(is_remote, 1, 4)
    evidence = doublings(calls * np.maximum(alike, _ALIKE / 2) / weight, 1.0)
    severity = np.where(is_flagged, Severity.MEDIUM, Severity.LOW)
    return Findings(rows, network["key"][rows], evidence, severity, is_flagged)


def _candidates(network: Network) -> Ints:
    """TCP that fails is `retrying`. UDP needs no answer."""
    is_heard = ~network.failing | (network.marked(Mark.UDP) & ~network.inbound)
    is_open = (network.ordinary & ~network.peer_to_peer) | _avoid_the_resolver(network)
    is_polling = (network.direction == Direction.INTERNAL) & (network["period"] < _POLLING_SECONDS)
    return np.flatnonzero(is_heard & is_open & ~is_polling & (network["calls"] >= LEAST_CALLS))


def _avoid_the_resolver(network: Network) -> Bools:
    """Which are DNS to a server outside that one host alone uses, beside a shared resolver."""
    rows = np.flatnonzero((network["port"] == DNS_PORT) & ~network.marked(Mark.NO_HOST))
    users = Groups(network["destination"][rows]).distinct(network["source"][rows])
    has_resolver = Groups(network["source"][rows]).total(users > FEW_USERS) > 0
    found = np.zeros(len(network), bool)
    found[rows] = has_resolver & (users == 1) & (network.direction[rows] == Direction.OUTBOUND)
    return found


def _is_the_clock(network: Network, rows: Ints) -> Bools:
    """Where times are whole seconds or minutes, anything busy comes at every tick."""
    starts = network["first"][np.isfinite(network["first"])]
    tick = next((tick for tick in (60.0, 1.0) if not (starts % tick).any()), 0.0)
    return network["period"][rows] < 1.9 * tick * (len(starts) > 5)


def _is_odd(network: Network, rows: Ints) -> Bools:
    outbound_web = network.web & (network.direction == Direction.OUTBOUND)
    has_names = 2 * np.count_nonzero(network["domain"][outbound_web]) > outbound_web.sum()
    is_nameless = has_names & outbound_web[rows] & (network["domain"][rows] == 0)
    is_usual_port = network.web | network.marked(Mark.LOGIN | Mark.ICMP | Mark.ROUTINE)
    is_odd_port = (network["port"][rows] > 0) & ~is_usual_port[rows]
    return is_odd_port | is_nameless | new_conversation.are_new(network)[rows]  # type: ignore[no-any-return]


def describe(network: Network, rows: Ints) -> str:
    """As in "called 192.0.2.7:80 every 270 s ± 16% for 3 days"."""
    one = network.table[rows[0]]
    jitter = math.sqrt(max(one["period_variance"], 0)) / one["period"]
    every = f"every {time_in_words(float(one['period']))}"
    every += f" ± {jitter:.0%}" if jitter <= _MOST_JITTER else " on average, at a changing pace,"
    return f"called {network.target_name(rows[0])} {every}{span_text(network, rows, 'for')}"


BEACON = Behaviour("beacon", find, describe, loudness=Loudness.RARE)
