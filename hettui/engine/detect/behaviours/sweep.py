"""A sweep: one source tries one service on many hosts, mostly in vain, at any speed.

The statistic is the number of hosts on which every try of that service failed, or that were only
pinged, or only greeted by a login service. It must reach `LEAST_HOSTS`, and be at least half of the
hosts that the source called on that service, inside and outside apart. So a browser or a resolver,
which is mostly answered, is no sweep. Nor is NTP, whose pools have many dead servers, a
peer-to-peer program, or a monitor that pings on a timer.

Where a log tells neither outcomes nor sizes, it takes `HEAVY_HOSTS` that were each called only a
few times, inside or on a login service.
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
from hettui.engine.detect.behaviours.beacon import are_monitoring
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.hashing import joined
from hettui.engine.detect.network import Direction, Groups, Network

LEAST_HOSTS = 15
HEAVY_HOSTS = 200
_LEAST_ROUTINE_HOSTS = 200  # DNS, SNMP and the like are swept too, but also used widely
_PINGS_OF_A_TRY = 30
_GREETING_BYTES = 1500
_WEB_SHARE = 0.8  # a browser opens spare connections and drops them


def find(network: Network) -> Findings:
    """The sweeps' tries, answered or not. All of a source's sweeps are one story."""
    can_sweep = network.marked(Mark.TCP | Mark.UDP | Mark.PING) & ~network.marked(Mark.NO_HOST)
    rows = np.flatnonzero(can_sweep & ~network.peer_to_peer)
    is_internal = network.direction == Direction.INTERNAL
    is_untold = network.sizeless & network.slight & network.ordinary & ~network.failing
    is_untold &= network.marked(Mark.LOGIN) | (is_internal & network.marked(Mark.TCP))
    may_try = network.knocking | _are_touched(network) | is_untold
    most_tried = _services(network, rows).total((may_try | network.marked(Mark.PING))[rows])
    rows = rows[most_tried >= LEAST_HOSTS]  # few are, which spares memory
    source = network["source"][rows]
    services = _services(network, rows)
    is_pinged = network.marked(Mark.PING)[rows] & (network["flows"][rows] <= _PINGS_OF_A_TRY)
    is_pinged[is_pinged] = ~are_monitoring(network, rows[is_pinged])
    is_only_pinged = is_pinged & ~_has_session(network, rows, is_pinged)
    is_try = may_try[rows] | is_only_pinged
    # ICMP's identifiers may split one host's pings into several conversations.
    is_first = Groups(joined(services.numbers, network["destination"][rows])).is_first()
    tried = services.total(is_try & is_first)
    least = np.where(network.ordinary[rows], LEAST_HOSTS, _LEAST_ROUTINE_HOSTS)
    share = np.where(network.web[rows], _WEB_SHARE, 0.5)
    told = tried - services.total(is_untold[rows] & is_first)
    is_sweep = (told >= least) | (tried >= HEAVY_HOSTS)
    is_sweep &= tried >= share * services.total(is_first)
    severity = by_side(network, rows, tried >= HEAVY_HOSTS)
    findings = Findings(rows, source, doublings(tried, LEAST_HOSTS), severity)
    return findings.where(is_sweep & (is_try | is_pinged | network.slight[rows]))


def _services(network: Network, rows: Ints) -> Groups:
    """By source, service and direction."""
    return Groups(joined(network["source"][rows], network.services(rows)) + network.direction[rows])


def _are_touched(network: Network) -> Bools:
    """Which conversations with a login service took no more than its greeting."""
    size = network["sent"] + network["received"]
    return network.marked(Mark.LOGIN) & (size > 0) & (size <= _GREETING_BYTES)  # type: ignore[no-any-return]


def _has_session(network: Network, rows: Ints, is_pinged: Bools) -> Bools:
    """Which of the pinged hosts the source also uses, as when it measures their latency."""
    if not is_pinged.any():
        return is_pinged
    pairs = joined(network["source"], network["destination"])
    is_session = network.marked(Mark.TCP | Mark.UDP) & ~network.failing
    return np.isin(pairs[rows], pairs[is_session & np.isin(pairs, pairs[rows[is_pinged]])])


def describe(network: Network, rows: Ints) -> str:
    """As in "tried tcp/81 on 512 hosts in 2 min, 97% unanswered or refused"."""
    hosts = counted(distinct(network["destination"][rows]), "host") + span_text(network, rows)
    if network.marked(Mark.PING)[rows].all():
        return f"pinged {hosts}"
    firsts = np.unique(network.services(rows), return_index=True)[1]
    named = " and ".join(sorted(network.service_name(row) for row in rows[firsts[:3]]))
    services = named if len(firsts) <= 3 else f"{len(firsts):,} services"
    return f"tried {services} on {hosts}{failed_text(network, rows)}"


SWEEP = Behaviour("sweep", find, describe)
