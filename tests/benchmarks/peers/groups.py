"""A line for each group of flows, by `groupby`."""

import pandas as pd

STEPS = 16


def group(data, by):
    grouped(data.frame, by).head(20).to_string()


def grouped(table, by, whole=True):
    """The measures, and with `whole` each group's timeline and its classes' shares."""
    ends = {end: (end, "nunique") for end in ("src_ip", "dst_ip") if end not in by}
    groups = table.assign(bytes=table["src_bytes"] + table["dst_bytes"]).groupby(by, dropna=False)
    measures = {"flows": ("bytes", "size"), "bytes": ("bytes", "sum"), **ends}
    found = groups.agg(**measures, first=("time", "min"), last=("time", "max"))
    if whole:
        steps = pd.cut(table["time"], STEPS, labels=False)
        numbers = groups.ngroup()
        timelines = table.groupby([numbers, steps]).size().unstack(fill_value=0)
        classes = table.groupby([numbers, "label"], observed=True).size().unstack(fill_value=0)
        shares = classes.div(classes.sum(axis=1), axis=0)
        found = pd.concat([found.reset_index(), timelines, shares], axis=1)
    return found.sort_values("flows", ascending=False)
