"""Joining one-way NetFlow records into connections, against pandas.

The input is synthetic. Both sides start from loaded data and end with each connection's initiator,
start, duration, sizes and outcome. The peer pairs by ends and silence alone.
"""

import numpy as np
import pandas as pd

import hettui
from hettui.core.runners import LOCAL
from hettui.engine.features.connections.flags import RST, SYN
from hettui.engine.features.connections.table import connections_of, outcomes_of
from tests.benchmarks.harness import FULL_UNSW_ROWS, best_of, compare

SUMS = ["bytes", "reply_bytes", "packets", "reply_packets"]
READ = ["time", "duration", "src_ip", "dst_ip", "dst_port", *SUMS]


def run(rows=FULL_UNSW_ROWS):
    table = synthetic_netflow(rows)
    flows = hettui.load(table)
    counts = []
    peer = best_of(1, lambda: counts.append(by_pandas(table)))
    ours = best_of(3, lambda: counts.append(by_hettui(flows)))
    assert np.ptp(counts) <= rows // 10_000  # the same ends may meet again by chance
    compare(f"Connections from {rows:,} synthetic records", ours, "pandas groupby", peer)


def synthetic_netflow(rows, seed=0, start=1.7e9):
    """Requests at 1,000 a second, each followed by its reply."""
    random = np.random.default_rng(seed)
    count = rows // 2
    hosts = [f"10.0.{number >> 8}.{number & 255}" for number in range(20_000)]
    ends = np.stack([random.integers(1000, 20_000, count), random.integers(0, 1000, count)], 1)
    ports = np.stack([random.integers(32768, 61000, count), random.choice([22, 443], count)], 1)
    packets = random.integers(4, 50, 2 * count)
    return pd.DataFrame(
        {
            "time": start + np.arange(2 * count) / 2000,
            "duration": random.random(2 * count),
            "proto": 6,
            "src_ip": pd.Categorical.from_codes(ends.ravel(), hosts),
            "src_port": ports.ravel(),
            "dst_ip": pd.Categorical.from_codes(ends[:, ::-1].ravel(), hosts),
            "dst_port": ports[:, ::-1].ravel(),
            "packets": packets,
            "bytes": packets * 300,
            "tcp_flags": 0x1B,
        }
    )


def by_hettui(flows):
    connections = connections_of(flows).flows
    outcomes = outcomes_of(connections)

    def read(block):
        connections.read(block, READ)
        return len(outcomes(block))

    blocks = LOCAL.blocks(len(connections), len(READ))
    return sum(LOCAL.stream(read, [(block,) for block in blocks]))


def by_pandas(table):
    source = table["src_ip"].cat.codes.to_numpy(np.int64) << 16 | table["src_port"]
    destination = table["dst_ip"].cat.codes.to_numpy(np.int64) << 16 | table["dst_port"]
    rows = table.assign(
        low=np.minimum(source, destination),
        high=np.maximum(source, destination),
        source=source,
        end=table["time"] + table["duration"],
    )
    rows["pair"] = rows.groupby(["low", "high", "proto"], sort=False).ngroup()
    rows = rows.sort_values(["pair", "time"])
    silence = rows["time"] - rows.groupby("pair")["end"].shift()
    connection = (~(silence <= 60)).cumsum()
    is_forward = rows["source"] == rows.groupby(connection)["source"].transform("first")
    for count in ("bytes", "packets"):
        rows[f"reply_{count}"] = rows[count] * ~is_forward
        rows[count] *= is_forward
    rows["asked"] = is_forward & (rows["tcp_flags"] & SYN > 0)
    rows["refused"] = ~is_forward & (rows["tcp_flags"] & (SYN | RST) == RST)
    firsts = dict.fromkeys(["time", "src_ip", "dst_ip", "dst_port"], "first")
    greatest = dict.fromkeys(["end", "asked", "refused"], "max")
    return len(rows.groupby(connection).agg({**firsts, **dict.fromkeys(SUMS, "sum"), **greatest}))
