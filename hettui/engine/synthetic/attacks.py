"""The planted attacks. Each starts as the normal traffic around it and changes a few fields.

An attack is a point anomaly if its fields are extreme at any hour, collective if it comes as one
burst, and contextual if it moves daytime volumes at night.
"""

from collections.abc import Callable
from typing import NamedTuple

from numpy.random import Generator

from hettui.engine.synthetic.traffic import SERVERS, SITES, WORKSTATIONS, FieldValues, transfer


class PlantedAttack(NamedTuple):
    """How many flows an attack has each day, between which hours, and the fields it changes."""

    name: str
    flows: int
    hours: tuple[float, float]
    changes: Callable[[Generator, int], FieldValues]


def _exfiltration(random: Generator, count: int) -> FieldValues:
    upload = transfer(random, count, sent=3_000_000, received=45_000, seconds=70, spread=0.3)
    return {**upload, "src_ip": WORKSTATIONS[11], "retransmits": random.poisson(12, count)}


def _credential_stuffing(random: Generator, count: int) -> FieldValues:
    logins = transfer(random, count, sent=1_900, received=9_000, seconds=0.8, spread=0.05)
    return {**logins, **_tcp(443, "https"), "src_ip": WORKSTATIONS[4], "dst_ip": SITES[3]}


def _syn_flood(random: Generator, count: int) -> FieldValues:
    return {
        **_from_afar(random, count),
        **_tcp(8080, "http"),
        "state": "REQ",
        "src_ip": [f"203.0.113.{host}" for host in random.integers(1, 255, count)],
        "dst_ip": SERVERS[2],
        "duration": 0.0,
        "src_bytes": 60,
        "dst_bytes": 0,
        "src_packets": 1,
        "dst_packets": 0,
    }


def _night_access(random: Generator, count: int) -> FieldValues:
    return {**_daytime_volume(random, count), **_tcp(443, "https"), "dst_ip": SERVERS[2]}


def _backdoor(random: Generator, count: int) -> FieldValues:
    ends = {"src_ip": "203.0.113.66", "dst_ip": SERVERS[1], **_tcp(4444, "other")}
    return {**_daytime_volume(random, count), **_from_afar(random, count), **ends}


def _worm(random: Generator, count: int) -> FieldValues:
    ends = {"src_ip": WORKSTATIONS[7], "dst_ip": random.choice(SERVERS, count)}
    return {**_daytime_volume(random, count), **_tcp(445, "smb"), **ends}


def _rdp_brute_force(random: Generator, count: int) -> FieldValues:
    ends = {"src_ip": "203.0.113.9", "dst_ip": SERVERS[0], **_tcp(3389, "rdp")}
    return {**_daytime_volume(random, count), **_from_afar(random, count), **ends}


def _tcp(port: int, service: str) -> FieldValues:
    return {
        "dst_port": port,
        "proto": "tcp",
        "service": service,
        "state": "FIN",
        "tcp_window": 64_240,
    }


def _daytime_volume(random: Generator, count: int) -> FieldValues:
    return transfer(random, count, sent=2_500, received=30_000, seconds=1.8, spread=0.2)


def _from_afar(random: Generator, count: int) -> FieldValues:
    return {
        "ttl": random.integers(236, 246, count),
        "rtt_ms": random.normal(210, 20, count),
        "retransmits": random.poisson(5, count),
    }


ATTACKS = (
    PlantedAttack("Backdoor", 24, (0.5, 4.0), _backdoor),
    PlantedAttack("Worm", 80, (5.0, 5.05), _worm),
    PlantedAttack("Exfiltration", 20, (8.5, 17.5), _exfiltration),
    PlantedAttack("Login abuse", 90, (10.5, 10.52), _credential_stuffing),
    PlantedAttack("SYN flood", 140, (15.0, 15.001), _syn_flood),
    PlantedAttack("Night access", 24, (19.0, 23.5), _night_access),
    PlantedAttack("RDP guessing", 70, (21.5, 21.55), _rdp_brute_force),
)
