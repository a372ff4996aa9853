"""Group-by on 2.54M flows from the cache, and on 25M synthetic flows with millions of groups.

The first input repeats the real UNSW-NB15 slice. pandas starts from the same table in memory, and
computes the same measures except the timelines and the classes' shares.
"""

import hettui
from hettui.engine.listing.groups import group_flows
from hettui.engine.listing.settings import ListSettings
from tests.benchmarks.harness import (
    FULL_UNSW_ROWS,
    HETTUI,
    WORK,
    best_of,
    compare,
    repeated_unsw,
    whole_command,
)

KEYS = (["srcip"], ["srcip", "dsport"], ["srcip", "sport", "dstip", "dsport"])


def by_pandas(table, by):
    ends = {end: (end, "nunique") for end in ("srcip", "dstip") if end not in by}
    groups = table.assign(bytes=table["sbytes"] + table["dbytes"]).groupby(by, dropna=False)
    measures = {"flows": ("bytes", "size"), "bytes": ("bytes", "sum"), **ends}
    found = groups.agg(**measures, first=("Stime", "min"), last=("Stime", "max"))
    return found.sort_values("flows", ascending=False)


def run(rows=FULL_UNSW_ROWS, many_rows=25_000_000):
    path = repeated_unsw(rows)
    table = hettui.load(path).frame(columns=[*KEYS[-1], "sbytes", "dbytes", "Stime"])
    for by in KEYS:
        settings = ListSettings(group_by=by)
        ours = best_of(3, lambda s=settings: group_flows(hettui.load(path), s).groups)
        peer = best_of(3, lambda by=by: by_pandas(table, by))
        compare(f"Group {rows:,} flows by {', '.join(by)}", ours, "pandas", peer)
    large = WORK / f"synthetic-{many_rows}.csv"
    if not large.exists():
        whole_command(*HETTUI, "sample", "--rows", many_rows, "-o", large)
    whole_command(*HETTUI, "flows", large)
    cost = whole_command(
        *HETTUI, "flows", large, "--group-by=src", "--group-by=sport", "--group-by=dst"
    )
    print(f"Group {many_rows:,} synthetic flows: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB")
