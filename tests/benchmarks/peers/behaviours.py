"""The detector's behaviours as a pandas script would test them: one group-by and some filters."""

import sys

import numpy as np
import pandas as pd

UNSW_NAMES = {
    0: "src_ip",
    2: "dst_ip",
    3: "dst_port",
    4: "proto",
    6: "duration",
    7: "src_bytes",
    8: "dst_bytes",
    17: "dst_packets",
    28: "time",
}
"""The columns that are needed, by their places in a raw UNSW-NB15 file."""
KEY = ["src_ip", "dst_ip", "proto", "dst_port"]
LOGINS = [21, 22, 23, 110, 143, 445, 3389]


def read_unsw(path):
    texts = dict.fromkeys([0, 2, 3, 4], "category")
    columns = list(UNSW_NAMES)
    flows = pd.read_csv(path, header=None, usecols=columns, dtype=texts, encoding="utf-8-sig")
    return flows.rename(columns=UNSW_NAMES)


def findings(frame):
    """Each flow's conversation, and a line for each behaviour that a conversation shows."""
    flows = frame[list(UNSW_NAMES.values())].sort_values("time", kind="stable")
    if flows["time"].dtype.kind == "M":
        flows["time"] = (flows["time"] - flows["time"].min()).dt.total_seconds()
    flows["talk"] = flows.groupby(KEY, observed=True, sort=False).ngroup()
    flows["size"] = flows["src_bytes"] + flows["dst_bytes"]
    talks = flows.groupby("talk")
    before = talks[["time", "size"]].shift()
    gap = (flows["time"] - before["time"]).where(lambda gap: gap >= 0.5)
    last_gap = gap.dropna().groupby(flows["talk"]).shift()
    flows["contrast"] = ((gap - last_gap) / (gap + last_gap)) ** 2
    flows["alike"] = (flows["size"] - before["size"]).abs() <= 0.1 * (
        flows["size"] + before["size"]
    )
    flows["failed"] = flows["dst_packets"] == 0
    sums = flows.groupby("talk").agg(
        **{name: (name, "first") for name in KEY},
        flows=("time", "size"),
        failed=("failed", "mean"),
        sent=("src_bytes", "sum"),
        received=("dst_bytes", "sum"),
        longest=("duration", "max"),
        contrast=("contrast", "mean"),
        alike=("alike", "mean"),
        first=("time", "min"),
    )
    sums["peak"] = flows.groupby(["talk", flows["time"] // 60]).size().groupby("talk").max()
    sums["failing"] = sums["failed"] >= 0.9
    minutes = np.ptp(flows["time"]) / 60

    def spread(keys, least):
        groups = sums.groupby(keys, observed=True)["failing"]
        return (groups.transform("sum") >= least) & (groups.transform("mean") >= 0.5)

    tests = {
        "port scan": spread(["src_ip", "dst_ip"], 10),
        "sweep": spread(["src_ip", "proto", "dst_port"], 15),
        "probing": spread(["dst_ip"], 10),
        "password guessing": sums["dst_port"].isin([*LOGINS, *map(str, LOGINS)])
        & (sums["flows"] >= 10)
        & (sums["alike"] >= 0.5),
        "flood": (sums["peak"] >= 60) & (sums["peak"] >= 5 * sums["flows"] / minutes),
        "beacon": (sums["flows"] >= 6) & (3 * sums["contrast"] <= 0.35) & (sums["alike"] >= 0.5),
        "retrying": (sums["flows"] >= 10) & (sums["failed"] >= 0.5),
        "long connection": sums["longest"] >= 3600,
        "upload": (sums["sent"] >= 10e6) & (sums["sent"] >= 4 * sums["received"]),
        "new conversation": sums["first"] > flows["time"].median(),
    }
    each = [sums[holds].assign(behaviour=name) for name, holds in tests.items()]
    return flows["talk"].sort_index(), pd.concat(each)


def incidents(found):
    return found.groupby(["behaviour", "src_ip"], observed=True)["flows"].sum()


if __name__ == "__main__":
    _, found = findings(read_unsw(sys.argv[1]))
    print(incidents(found).nlargest(20))
