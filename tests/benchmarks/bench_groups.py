"""Group-by on 2.54M flows from the cache, and on 25M synthetic flows with millions of groups.

The first input repeats the real UNSW-NB15 slice. pandas starts from the same table in memory. It is
timed twice: for the same result, and without the timelines and the classes' shares.
"""

from functools import partial

import pandas as pd

import hettui
from hettui.engine.listing.groups import group_flows
from hettui.engine.listing.settings import ListSettings
from tests.benchmarks.harness import (
    FULL_UNSW_ROWS,
    HETTUI,
    WORK,
    best_of,
    compare,
    own_memory,
    repeated_unsw,
    whole_command,
)
from tests.benchmarks.peers.groups import grouped

KEYS = (["srcip"], ["srcip", "dsport"], ["srcip", "sport", "dstip", "dsport"])
PEER_NAMES = {
    "srcip": "src_ip",
    "dstip": "dst_ip",
    "sbytes": "src_bytes",
    "dbytes": "dst_bytes",
    "Stime": "time",
}


def run(rows=FULL_UNSW_ROWS, many_rows=25_000_000):
    path = repeated_unsw(rows)
    flows = hettui.load(path)
    table = flows.frame(columns=[*KEYS[-1], "sbytes", "dbytes", "Stime"]).rename(columns=PEER_NAMES)
    table["label"] = pd.Categorical.from_codes(flows.labels(), flows.classes.names)
    for by in KEYS:
        settings = ListSettings(group_by=by)
        ours = best_of(3, lambda s=settings: group_flows(hettui.load(path), s).groups)
        for name, whole in (("pandas", True), ("pandas, measures only", False)):
            peer = best_of(3, partial(grouped, table, [PEER_NAMES.get(n, n) for n in by], whole))
            compare(f"Group {rows:,} flows by {', '.join(by)}", ours, name, peer)
    large = WORK / f"synthetic-{many_rows}.csv"
    if not large.exists():
        whole_command(*HETTUI, "sample", "--rows", many_rows, "-o", large)
    whole_command(*HETTUI, "flows", large)
    words = [*HETTUI, "flows", large, "--group-by=src", "--group-by=sport", "--group-by=dst"]
    seconds, megabytes = own_memory(words)
    print(f"Group {many_rows:,} synthetic flows: {seconds:.1f} s, {megabytes:,.0f} MB of its own")
