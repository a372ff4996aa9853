"""Synthetic office traffic, and attacks to put in it."""

from dataclasses import replace

import numpy as np
import pandas as pd

import hettui
from hettui.flows.columns import Role

START = 1_700_000_000
DAY = 86_400
FAR = "203.0.113.9"
SESSION = {"src_bytes": 900, "dst_bytes": 1800, "src_packets": 6, "dst_packets": 5}


def flows_of(count, start, seconds, **cells):
    plain = {"src_ip": "10.0.0.66", "dst_ip": "10.0.1.1", "dst_port": 80, "proto": "tcp"}
    sizes = {"src_bytes": 60, "dst_bytes": 0, "src_packets": 1, "dst_packets": 0}
    time = START + start + np.arange(count) * seconds / count
    return pd.DataFrame({"time": time, **plain, **sizes, "label": "attack", **cells})


def office(count=2000, seed=0, start=0, scale=1):
    random = np.random.default_rng(seed)
    port = random.choice([53, 80, 443], count)
    sent, got = (scale * 2 ** random.normal([[9], [11]], 0.8, (2, count))).round()
    return flows_of(
        count,
        start,
        2 * count,
        src_ip=[f"10.0.0.{host}" for host in random.integers(1, 21, count)],
        dst_ip=[f"10.0.1.{host}" for host in random.integers(1, 6, count)],
        dst_port=port,
        proto=np.where(port == 53, "udp", "tcp"),
        src_bytes=sent,
        dst_bytes=got,
        src_packets=2 + sent // 300,
        dst_packets=2 + got // 900,
        label="normal",
    )


def port_scan(start=2000):
    return flows_of(1000, start, 4, dst_port=np.arange(1, 1001), label="scan")


def host_scan(start=2000):
    hosts = [f"10.9.{host // 250}.{host % 250}" for host in range(500)]
    return flows_of(500, start, 10, dst_ip=hosts, dst_port=445, label="scan")


def block_scan(start=2000):
    hosts = np.repeat([f"10.9.0.{host}" for host in range(30)], 40)
    return flows_of(1200, start, 10, dst_ip=hosts, dst_port=np.arange(1200) % 40 + 1, label="scan")


def spoofed_flood(start=2000):
    sources = [f"198.51.{host // 250}.{host % 250}" for host in range(2000)]
    return flows_of(2000, start, 10, src_ip=sources, label="flood")


def guessing(start=3000, **cells):
    answered = {"src_bytes": 900, "dst_bytes": 1800, "src_packets": 5, "dst_packets": 4}
    return flows_of(60, start, 30, **{"dst_port": 22, "label": "guessing", **answered, **cells})


def beacon(period, jitter, count, seed=0):
    gaps = period * np.random.default_rng(seed).uniform(1 - jitter, 1 + jitter, count)
    sizes = {"src_bytes": 700, "dst_bytes": 2400, "src_packets": 6, "dst_packets": 5}
    calls = flows_of(count, 0, 1, dst_ip="203.0.113.9", dst_port=443, label="beacon", **sizes)
    return calls.assign(time=START + gaps.cumsum())


def table(*parts):
    return pd.concat(parts).sort_values("time", kind="stable", ignore_index=True)


def loaded(*parts):
    return hettui.load(table(*parts))


def named(*parts):
    """Loaded, with `domain` as a sensor would give it."""
    flows = loaded(*parts)
    columns = [replace(c, role=Role.DOMAIN) if c.name == "domain" else c for c in flows.columns]
    return replace(flows, columns=tuple(columns))


def behaviours(*parts, **options):
    """Of synthetic office traffic with these parts in it."""
    incidents = hettui.detect(table(office(), *parts), budget=4000, **options).incidents
    return incidents[incidents["behaviour"] != "outlier"]


def hosts(count, prefix="203.0"):
    return [f"{prefix}.{number // 200}.{number % 200 + 1}" for number in range(count)]


def at_random(table, seconds, seed=0):
    times = np.sort(np.random.default_rng(seed).uniform(0, seconds, len(table)))
    return table.assign(time=START + times)


def peers():
    ports = np.random.default_rng(0).integers(2000, 60_000, 120)
    ports[::3] = 6881
    return flows_of(1800, 0, 3600, dst_ip=hosts(120) * 15, dst_port=np.tile(ports, 15))
