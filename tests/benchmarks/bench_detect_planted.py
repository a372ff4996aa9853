"""Where beacons, scans and uploads stop being found, when planted in real benign logs.

The result is semi-synthetic: the background is real, and the attacks are generated.
"""

import numpy as np
import pandas as pd

import hettui
from tests.benchmarks import detect_sets as sets
from tests.real_data import SHARED

LOGS = ("benign_iot23_hue_4-1", "ctu_normal_40", "ctu_normal_42", "ctu_normal_43")
"""Each lasts about a day. Only their normal rows are used."""
TARGET = "198.51.100.77"
SEEDS = range(3)
PERIODS = {"5 s": 5, "1 min": 60, "15 min": 900, "1 h": 3600, "2 h": 7200, "4 h": 14_400}
MOST_CALLS = 2000


def run():
    paths = [SHARED / f"data/networks/{name}.csv.gz" for name in LOGS]
    logs = [sets.common_columns(sets.benign(hettui.load(path))) for path in paths]
    _chart("Beacon: jitter by period", logs, "beacon", _beacon, (0, 0.2, 0.5, 0.7, 0.9), PERIODS)
    spans = {"1 min": 60, "1 h": 3600, "20 h": 72_000}
    _chart("Port scan: ports by time", logs, "port scan", _scan, (5, 10, 20, 100), spans)
    _chart("Sweep: hosts by time", logs, "sweep", _sweep, (10, 15, 30, 100), spans)
    pieces = {"1 flow": 1, "10 flows": 10, "1,000 flows": 1000}
    _chart("Upload: MB by flows", logs, "upload", _upload, (5, 10, 30, 100), pieces)


def _chart(title, logs, behaviour, plant, lines, columns):
    """The share of logs and seeds in which it is among the top ten, under its name."""
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for line in lines:
        shares = [
            np.mean(
                [_is_found(log, behaviour, plant, line, column, s) for log in logs for s in SEEDS]
            )
            for column in columns.values()
        ]
        print(f"| {line} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)


def _is_found(log, behaviour, plant, line, column, seed):
    host = log["id.orig_h"].mode()[0]
    seconds, cells = plant(np.random.default_rng(seed), line, column)
    is_within = seconds <= np.ptp(log["ts"])
    plain = {"id.orig_h": host, "id.resp_h": TARGET, "id.resp_p": 443, "proto": "tcp"}
    ports = np.random.default_rng(seed).integers(49_152, 65_535, len(seconds))
    planted = pd.DataFrame({"ts": log["ts"].min() + seconds, "id.orig_p": ports, **plain | cells})
    table = pd.concat([log, planted[is_within]]).sort_values("ts", ignore_index=True)
    result = hettui.detect(table, budget=10, local=host)
    first = int(np.flatnonzero(table["id.resp_h"] == planted["id.resp_h"][0])[0])
    incident = result.scores["incident"][first]
    return any(one.id == incident and one.behaviour == behaviour for one in result.shown)


def _session(sent, received):
    packets = {"orig_pkts": 6 + sent // 1400, "resp_pkts": 6 + sent // 2800}
    return {"duration": 0.4, "orig_ip_bytes": sent, "resp_ip_bytes": received, **packets}


_UNANSWERED = {
    "duration": 0,
    "orig_ip_bytes": 44,
    "resp_ip_bytes": 0,
    "orig_pkts": 1,
    "resp_pkts": 0,
}


def _beacon(random, jitter, period):
    gaps = period * random.uniform(1 - jitter, 1 + jitter, MOST_CALLS)
    return gaps.cumsum(), _session(random.integers(900, 1100, MOST_CALLS), 2500)


def _scan(random, ports, span):
    tried = random.choice(np.arange(1, 1024), ports, False)
    return np.sort(random.uniform(0, span, ports)), {"id.resp_p": tried, **_UNANSWERED}


def _sweep(random, hosts, span):
    tried = {"id.resp_h": [f"198.51.100.{host}" for host in range(1, hosts + 1)], "id.resp_p": 3389}
    return np.sort(random.uniform(0, span, hosts)), {**tried, **_UNANSWERED}


def _upload(random, megabytes, flows):
    sent = megabytes * 1_000_000 // flows
    return np.sort(random.uniform(0, 72_000, flows)), _session(sent, 1000 + sent // 50)
