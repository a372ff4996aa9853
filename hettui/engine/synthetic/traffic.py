"""The normal traffic of a small office: browsing by day, and lookups and heartbeats by night."""

from typing import Any

import numpy as np
from numpy.random import Generator

FieldValues = dict[str, Any]
"""Columns by name. A single value stands for a whole column."""

WORKSTATIONS = [f"10.0.1.{host}" for host in range(10, 34)]
SERVERS = ["10.0.0.2", "10.0.0.3", "10.0.0.5"]
SITES = [f"198.51.100.{host}" for host in range(20, 32)]  # a range kept for documentation


def browsing(random: Generator, count: int) -> FieldValues:
    """Daytime web requests from workstations to outside sites."""
    secure = random.random(count) < 0.8
    return {
        **_office_host(random, count),
        "dst_ip": random.choice(SITES, count),
        "dst_port": np.where(secure, 443, 80),
        "proto": "tcp",
        "service": np.where(secure, "https", "http"),
        "state": random.choice(["FIN", "RST"], count, p=[0.9, 0.1]),
        **transfer(random, count, sent=2_500, received=40_000, seconds=2.0, spread=0.8),
        "rtt_ms": random.gamma(6, 4, count),
        "tcp_window": random.choice([29_200, 64_240, 65_535], count),
        "retransmits": random.poisson(0.5, count),
    }


def heartbeats(random: Generator, count: int) -> FieldValues:
    """Small DNS, NTP and HTTPS exchanges with the office's servers."""
    kind = random.choice(3, count, p=[0.5, 0.2, 0.3])
    return {
        **_office_host(random, count),
        "dst_ip": np.array(SERVERS)[kind],
        "dst_port": np.array([53, 123, 443])[kind],
        "proto": np.array(["udp", "udp", "tcp"])[kind],
        "service": np.array(["dns", "ntp", "https"])[kind],
        "state": np.array(["CON", "CON", "FIN"])[kind],
        **transfer(random, count, sent=220, received=700, seconds=0.04, spread=0.35),
        "rtt_ms": random.gamma(2, 6, count),
        "tcp_window": np.array([0, 0, 64_240])[kind],
        "retransmits": random.poisson(0.3, count),
    }


def transfer(
    random: Generator, count: int, sent: float, received: float, seconds: float, spread: float
) -> FieldValues:
    """Sizes and durations, log-normal around the given medians."""
    scale = random.lognormal(0, spread, count)
    src_bytes, dst_bytes, duration = (
        median * scale * random.lognormal(0, spread / 2, count)
        for median in (sent, received, seconds)
    )
    return {
        "duration": duration,
        "src_bytes": src_bytes.astype(int),
        "dst_bytes": dst_bytes.astype(int),
        "src_packets": (1 + src_bytes / 700 + dst_bytes / 2_900).astype(int)
        + _stray(random, count),
        "dst_packets": (1 + dst_bytes / 1_400 + src_bytes / 2_900).astype(int)
        + _stray(random, count),
    }


def _stray(random: Generator, count: int) -> Any:
    return random.integers(0, 3, count)


def _office_host(random: Generator, count: int) -> FieldValues:
    host = random.integers(len(WORKSTATIONS), size=count)
    return {
        "src_ip": np.array(WORKSTATIONS)[host],
        "src_port": random.integers(32_768, 61_000, count),
        "ttl": np.where(host % 2, 64, 128),
    }
