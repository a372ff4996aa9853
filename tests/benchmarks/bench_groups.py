"""Group-by on 2.54M flows from the cache, and on 25M synthetic flows with millions of groups.

The first input repeats the real UNSW-NB15 slice. pandas starts from the same table in memory. It is
timed twice: for the same result, and without the timelines and the classes' shares.
"""

from functools import partial

import pandas as pd

import hettui
from hettui.engine.listing.groups import STEPS, group_flows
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


def by_pandas(table, by, whole):
    ends = {end: (end, "nunique") for end in ("srcip", "dstip") if end not in by}
    groups = table.assign(bytes=table["sbytes"] + table["dbytes"]).groupby(by, dropna=False)
    measures = {"flows": ("bytes", "size"), "bytes": ("bytes", "sum"), **ends}
    found = groups.agg(**measures, first=("Stime", "min"), last=("Stime", "max"))
    if whole:
        steps = pd.cut(table["Stime"], STEPS, labels=False)
        numbers = groups.ngroup()
        timelines = table.groupby([numbers, steps]).size().unstack(fill_value=0)
        classes = table.groupby([numbers, "class"], observed=True).size().unstack(fill_value=0)
        shares = classes.div(classes.sum(axis=1), axis=0)
        found = pd.concat([found.reset_index(), timelines, shares], axis=1)
    return found.sort_values("flows", ascending=False)


def run(rows=FULL_UNSW_ROWS, many_rows=25_000_000):
    path = repeated_unsw(rows)
    flows = hettui.load(path)
    table = flows.frame(columns=[*KEYS[-1], "sbytes", "dbytes", "Stime"])
    table["class"] = pd.Categorical.from_codes(flows.labels(), flows.classes.names)
    for by in KEYS:
        settings = ListSettings(group_by=by)
        ours = best_of(3, lambda s=settings: group_flows(hettui.load(path), s).groups)
        for name, whole in (("pandas", True), ("pandas, measures only", False)):
            peer = best_of(3, partial(by_pandas, table, by, whole))
            compare(f"Group {rows:,} flows by {', '.join(by)}", ours, name, peer)
    large = WORK / f"synthetic-{many_rows}.csv"
    if not large.exists():
        whole_command(*HETTUI, "sample", "--rows", many_rows, "-o", large)
    whole_command(*HETTUI, "flows", large)
    cost = whole_command(
        *HETTUI, "flows", large, "--group-by=src", "--group-by=sport", "--group-by=dst"
    )
    print(f"Group {many_rows:,} synthetic flows: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB")
