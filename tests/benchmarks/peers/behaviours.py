"""The detector's behaviours as a pandas script would test them: one group-by and some filters."""

import sys

import numpy as np
import pandas as pd

NAMES = {
    0: "source",
    2: "destination",
    3: "port",
    4: "protocol",
    6: "seconds",
    7: "sent",
    8: "received",
    17: "replies",
    28: "time",
}
"""The columns of a raw UNSW-NB15 file that are needed."""
KEY = ["source", "destination", "protocol", "port"]
LOGINS = ["21", "22", "23", "110", "143", "445", "3389"]


def findings(path):
    texts = dict.fromkeys([0, 2, 3, 4], "category")
    flows = pd.read_csv(path, header=None, usecols=list(NAMES), dtype=texts, encoding="utf-8-sig")
    flows = flows.rename(columns=NAMES).sort_values("time", kind="stable")
    flows["talk"] = flows.groupby(KEY, observed=True, sort=False).ngroup()
    flows["size"] = flows["sent"] + flows["received"]
    talks = flows.groupby("talk")
    before = talks[["time", "size"]].shift()
    gap = (flows["time"] - before["time"]).where(lambda gap: gap >= 0.5)
    last_gap = gap.dropna().groupby(flows["talk"]).shift()
    flows["contrast"] = ((gap - last_gap) / (gap + last_gap)) ** 2
    flows["alike"] = (flows["size"] - before["size"]).abs() <= 0.1 * (
        flows["size"] + before["size"]
    )
    flows["failed"] = flows["replies"] == 0
    sums = flows.groupby("talk").agg(
        **{name: (name, "first") for name in KEY},
        flows=("time", "size"),
        failed=("failed", "mean"),
        sent=("sent", "sum"),
        received=("received", "sum"),
        longest=("seconds", "max"),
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
        "port scan": spread(["source", "destination"], 10),
        "sweep": spread(["source", "protocol", "port"], 15),
        "probing": spread(["destination"], 10),
        "password guessing": sums["port"].isin(LOGINS)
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
    return pd.concat(each).groupby(["behaviour", "source"], observed=True)["flows"].sum()


if __name__ == "__main__":
    print(findings(sys.argv[1]).nlargest(20))
