"""A host's peers, services and traffic in each direction, and its incidents."""

import pandas as pd

from tests.benchmarks.peers.detect import scores_and_incidents

BUCKETS = 60


def host(data, address):
    for own, other in (("src_ip", "dst_ip"), ("dst_ip", "src_ip")):
        flows = data.frame[data.frame[own] == address]
        if flows.empty:
            continue
        for keys in (other, ["proto", "dst_port"], pd.cut(flows.time, BUCKETS, labels=False)):
            flows.groupby(keys).agg(
                connections=("time", "size"),
                sent=("src_bytes", "sum"),
                received=("dst_bytes", "sum"),
                first=("time", "min"),
                last=("time", "max"),
            )
        flows.value_counts([other, "dst_port"]).groupby(level=0).head(1)
    _, incidents = scores_and_incidents(data.frame)
    incidents[incidents.index.get_level_values("src_ip") == address].to_string()
