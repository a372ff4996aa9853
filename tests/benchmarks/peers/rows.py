"""Describing, listing and rewriting rows."""

import tempfile

import numpy as np

from tests.benchmarks.peers.tables import numbers


def info(data):
    """Classes, duplicates, constant columns and each column's best single split."""
    features, attack = numbers(data.frame), data.frame.label != "normal"
    data.frame.label.value_counts(), features.duplicated().sum(), features.min() == features.max()
    for name in features:
        below = attack.groupby(features[name]).agg(["sum", "size"]).cumsum().astype(float)
        (hits, rows), (attacks, total) = below.T.to_numpy(), below.iloc[-1]
        scale = np.sqrt(rows * (total - rows) * attacks * (total - attacks)) + 1e-9
        np.abs((hits * total - rows * attacks) / scale).max()


def filtered(data):
    frame = data.frame
    kept = (frame.proto == "tcp") & (frame.dst_port < 1024) & (frame.src_bytes > 500)
    frame.iloc[np.flatnonzero(kept & (frame.label != "normal"))[:20]].to_string()


def sorted_top(data):
    """The 20 rows that a command shows need no full sort."""
    data.frame.loc[data.frame.src_bytes.nlargest(20).index].to_string()


def sorted_all(data):
    """A table that scrolls needs the whole order."""
    order = data.frame.src_bytes.sort_values(ascending=False, kind="stable").index
    data.frame.loc[order[:20]].to_string()


def convert(data):
    with tempfile.TemporaryDirectory(dir=data.path.parent) as folder:
        data.frame.to_parquet(f"{folder}/flows.parquet", compression="zstd")
