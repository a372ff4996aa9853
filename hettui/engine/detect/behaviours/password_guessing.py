"""Password guessing: many short, similar sessions to a login service.

The statistic is a conversation's answered sessions, which must reach `LEAST_SESSIONS`. On average
they last under a minute and carry under 50 kB, which rules out backups, and half are like the one
before, unless they come faster than anyone types. Unless its source is a stranger, it must also
have four times the sessions of the service's median client, and not come on a slow timer, as
monitoring and mail checks do. Programs log in to file shares and databases all day, so there nearly
all sessions must be alike, or come in a burst. Where the sensor logs logins, it is enough that half
of them failed. Where it logs no sizes, slow sessions from anyone but a stranger must reach
`HEAVY_SESSIONS`.

Spraying is a few such sessions on each host. Its statistic is the hosts on which one source's
sessions were of one size, which must reach `LEAST_SPRAYED` and stand out in the same way.
"""

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.wording import counted, size_text
from hettui.engine.detect.behaviours.base import (
    Behaviour,
    Findings,
    Severity,
    by_side,
    doublings,
    span_text,
)
from hettui.engine.detect.behaviours.beacon import are_monitoring
from hettui.engine.detect.behaviours.strangers import are_short_logins, are_strangers
from hettui.engine.detect.conversations import ALIKE
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.hashing import Hashes, joined
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Groups, Network
from hettui.engine.detect.services import PROGRAM_LOGIN_PORTS

LEAST_SESSIONS = 10
HEAVY_SESSIONS = 100
LEAST_SPRAYED = 15
_NEARLY_ALL = 0.9
_SCRIPTED_PEAK = 20
_BURST = 10
_LEAST_CLIENTS = 5


def find(network: Network) -> Findings:
    """The guessers' conversations. One source and service is one story, on however many hosts."""
    is_login = network.marked(Mark.LOGIN | Mark.LOGIN_FAILED) & ~network.failing
    rows = np.flatnonzero(is_login & ~network.marked(Mark.NO_HOST))
    sessions = network["flows"][rows] - network["failed"][rows]
    story = joined(network["source"][rows], network.services(rows))
    is_timed = are_monitoring(network, rows)
    has_logged_in = network.marked(Mark.LOGGED_IN)[rows]
    is_stranger = (network.inbound & are_strangers(network))[rows]
    is_doubtful = are_short_logins(network)[rows] & (is_stranger | ~is_timed)
    has_failed = 2 * network["failed_logins"][rows] >= sessions
    is_guessing = has_failed | (is_doubtful & _are_scripted(network, rows, sessions, is_stranger))
    is_guessing &= sessions >= LEAST_SESSIONS
    sprayed = _sprayed_hosts(network, rows, story, is_doubtful | has_failed)
    severity = by_side(network, rows, sessions >= HEAVY_SESSIONS)
    # An administrator's script looks like spraying too.
    severity = np.where(is_guessing, severity, np.minimum(severity, Severity.MEDIUM))
    severity[has_logged_in] = Severity.HIGH
    evidence = doublings(np.maximum(sessions, sprayed), LEAST_SESSIONS)
    return Findings(rows, story, evidence, severity).where(is_guessing | (sprayed > 0))


def _are_scripted(network: Network, rows: Ints, sessions: Ints, is_stranger: Bools) -> Bools:
    """Which repeat one session in a way that the service's real clients do not."""
    alike = network["alike"][rows]
    peak = network["peak"][rows]
    is_fast = peak >= _SCRIPTED_PEAK
    is_sized = ~network.sizeless[rows]
    is_telling = is_sized | is_stranger | (sessions >= HEAVY_SESSIONS)
    is_repeating = ((alike >= 0.5) & is_telling) | is_fast
    has_peers, stands_out = _beside_peers(network.services(rows), sessions)
    is_for_programs = np.isin(network["port"][rows], PROGRAM_LOGIN_PORTS)
    is_burst = peak >= np.maximum(LEAST_SESSIONS, _BURST * sessions / network.minutes)
    is_uniform = (alike >= _NEARLY_ALL) & is_sized
    is_no_program = is_burst | (is_uniform & (is_fast | has_peers))
    is_no_client = (stands_out | ~has_peers) & (is_no_program | ~is_for_programs)
    return is_repeating & (is_stranger | is_no_client)


def _sprayed_hosts(network: Network, rows: Ints, story: Hashes, is_doubtful: Bools) -> Floats:
    """For each that is part of a spraying, on how many hosts. For the others, 0."""
    stories = Groups(story)
    size = (network["sent"][rows] + network["received"][rows]) / network["flows"][rows]
    usual = stories.median(size)
    is_spray = is_doubtful & (size > 0) & (np.abs(size - usual) <= ALIKE * (size + usual))
    hosts = stories.total(is_spray)
    firsts = stories.is_first()
    has_peers, stands_out = _beside_peers(network.services(rows[firsts]), stories.size()[firsts])
    is_unusual = (stands_out | ~has_peers)[stories.numbers]
    is_wide = (hosts >= LEAST_SPRAYED) & (2 * hosts >= stories.size())
    return np.where(is_spray & is_wide & is_unusual, hosts, 0.0)


def _beside_peers(services: Hashes, counts: Ints) -> tuple[Bools, Bools]:
    """Whether each one's service has enough clients to judge by, and it does far more than they."""
    clients = Groups(services)
    return clients.size() >= _LEAST_CLIENTS, counts >= 4 * clients.median(counts)


def describe(network: Network, rows: Ints) -> str:
    """As in "opened 67 sessions of about 3.1 kB to 192.0.2.7:22 in 5 min"."""
    flows = network["flows"][rows].sum()
    sessions = flows - network["failed"][rows].sum()
    size = (network["sent"][rows] + network["received"][rows]).sum() / flows
    each = f" of about {size_text(size)}" if size else ""
    target = network.target_name(rows[0])
    if len(rows) > 1:
        target = f"{network.service_name(rows[0])} on {len(rows):,} hosts"
    sentence = f"opened {counted(sessions, 'session')}{each} to {target}{span_text(network, rows)}"
    if failures := network["failed_logins"][rows].sum():
        sentence += f", with {counted(failures, 'failed login')}"
    return sentence + (", and logged in" if network.marked(Mark.LOGGED_IN)[rows].any() else "")


PASSWORD_GUESSING = Behaviour(
    "password guessing", find, describe, loudness=Loudness.BURST, most_inbound=12
)
