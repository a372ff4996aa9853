"""Password guessing: many short, similar sessions to a login service.

The statistic is a conversation's answered sessions, which must reach `LEAST_SESSIONS`. On average
they last under `_SHORT_SECONDS` and carry under `_SMALL_BYTES`, which rules out backups, and half
are like the one before, unless they come faster than anyone types. From inside, it must also have
four times the sessions of the service's median client, and not come on a slow timer, as monitoring
and mail checks do. Where the sensor logs logins, it is enough that half of them failed.
"""

import numpy as np

from hettui.core.arrays import Bools, Ints
from hettui.core.wording import size_text
from hettui.engine.detect.behaviours.base import (
    Behaviour,
    Findings,
    Severity,
    by_side,
    doublings,
    span_text,
)
from hettui.engine.detect.behaviours.beacon import are_regular
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.hashing import joined
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Groups, Network

LEAST_SESSIONS = 10
HEAVY_SESSIONS = 100
_SHORT_SECONDS = 60.0
_SMALL_BYTES = 50_000
_SCRIPTED_PEAK = 20
_LEAST_CLIENTS = 5
_TIMER_SECONDS = 25.0


def are_short_logins(network: Network) -> Bools:
    """Which conversations are brief, small sessions of a login service."""
    size = (network["sent"] + network["received"]) / network["flows"]
    is_brief = (network["mean_seconds"] <= _SHORT_SECONDS) & (size <= _SMALL_BYTES)
    is_login = network.marked(Mark.LOGIN | Mark.LOGIN_FAILED) & ~network.marked(Mark.NO_HOST)
    return is_login & is_brief  # type: ignore[no-any-return]


def find(network: Network) -> Findings:
    """The guessers' conversations. One source and service is one story, on however many hosts."""
    is_login = network.marked(Mark.LOGIN | Mark.LOGIN_FAILED) & ~network.failing
    rows = np.flatnonzero(is_login & ~network.marked(Mark.NO_HOST))
    sessions = network["flows"][rows] - network["failed"][rows]
    clients = Groups(network.services(rows))
    stands_out = (clients.size() < _LEAST_CLIENTS) | (sessions >= 4 * clients.median(sessions))
    is_timed = are_regular(network, rows) & (network["period"][rows] >= _TIMER_SECONDS)
    is_unusual = network.inbound[rows] | (stands_out & ~is_timed)
    is_scripted = (network["alike"][rows] >= 0.5) | (network["peak"][rows] >= _SCRIPTED_PEAK)
    looks_so = are_short_logins(network)[rows] & is_scripted & is_unusual
    failures = network["failed_logins"][rows]
    has_logged_in = network.marked(Mark.LOGGED_IN)[rows]
    is_guessing = np.where(2 * failures >= sessions, True, looks_so & ~has_logged_in)
    story = joined(network["source"][rows], network.services(rows))
    severity = by_side(network, rows, sessions >= HEAVY_SESSIONS)
    severity[has_logged_in] = Severity.HIGH
    findings = Findings(rows, story, doublings(sessions, LEAST_SESSIONS), severity)
    return findings.where(is_guessing & (sessions >= LEAST_SESSIONS))


def describe(network: Network, rows: Ints) -> str:
    """As in "opened 67 short sessions of about 3.1 kB to 192.0.2.7:22 in 5 min"."""
    flows = network["flows"][rows].sum()
    sessions = flows - network["failed"][rows].sum()
    size = size_text((network["sent"][rows] + network["received"][rows]).sum() / flows)
    target = network.target_name(rows[0])
    if len(rows) > 1:
        target = f"{network.service_name(rows[0])} on {len(rows):,} hosts"
    sentence = f"opened {sessions:,} sessions of about {size} to {target}{span_text(network, rows)}"
    if failures := network["failed_logins"][rows].sum():
        sentence += f", with {failures:,} failed logins"
    return sentence + (", and logged in" if network.marked(Mark.LOGGED_IN)[rows].any() else "")


PASSWORD_GUESSING = Behaviour(
    "password guessing", find, describe, loudness=Loudness.BURST, most_inbound=12
)
