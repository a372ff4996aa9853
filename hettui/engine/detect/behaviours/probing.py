"""Probing: many strangers that each try a little. It is the Internet's background noise.

A stranger is a source that is not inside, and most of whose conversations are tries: they failed,
were pings, or were short visits to a login service with no login. The statistic is the number of
strangers that tried one host, and must reach `LEAST_STRANGERS`. Real clients are mostly answered,
so they are no strangers.
"""

import numpy as np

from hettui.core.arrays import Ints
from hettui.engine.detect.behaviours.base import (
    Behaviour,
    Findings,
    Severity,
    distinct,
    doublings,
    failed_text,
    span_text,
)
from hettui.engine.detect.behaviours.strangers import are_strangers
from hettui.engine.detect.network import Groups, Network

LEAST_STRANGERS = 10


def find(network: Network) -> Findings:
    """All of the strangers' conversations with a host that many tried."""
    rows = np.flatnonzero(are_strangers(network))
    target = network["destination"][rows]
    strangers = Groups(target).distinct(network["source"][rows])
    findings = Findings(rows, target, doublings(strangers, LEAST_STRANGERS), Severity.LOW)
    return findings.where(strangers >= LEAST_STRANGERS)


def describe(network: Network, rows: Ints) -> str:
    """As in "tried 2,210 services of 192.0.2.7 in 3 days, 96% unanswered or refused"."""
    services = distinct(network.services(rows))
    what = f"{services:,} services" if services > 1 else network.service_name(rows[0])
    host = network.names.of(network["destination"][rows[0]])
    return f"tried {what} of {host}{span_text(network, rows)}{failed_text(network, rows)}"


PROBING = Behaviour("probing", find, describe, most_inbound=2)
