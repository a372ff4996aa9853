"""Classes, duplicates, splits and shortcuts. There is no order check, and no rule on subnets."""

import numpy as np
import pandas as pd

from tests.benchmarks.peers.intervals import class_numbers
from tests.benchmarks.peers.tables import (
    NOT_BEHAVIOUR,
    near_duplicate_keys,
    numbers,
    stratified_rows,
)

SAMPLED_ROWS, LEAST_MCC = 10_000, 0.8


def info(data):
    features, labels = numbers(data.frame), pd.Series(class_numbers(data.frame.label))
    labels.value_counts(), features.min() == features.max()
    behaviour = features.drop(columns=NOT_BEHAVIOUR, errors="ignore")
    for keys in (
        pd.util.hash_pandas_object(behaviour, index=False),
        near_duplicate_keys(behaviour),
    ):
        keys.nunique(), keys.groupby(labels).nunique()
    attack = labels > 0
    for name in features:
        below = attack.groupby(features[name]).agg(["sum", "size"]).cumsum().astype(float)
        np.abs(_mcc(*below.T.to_numpy(), *below.iloc[-1])).max()
    list(shortcuts(features, labels.to_numpy()))


def shortcuts(features, labels):
    """A sample proposes each class's best threshold and set of values, and all rows measure it."""
    rows, sizes = stratified_rows(labels, SAMPLED_ROWS), np.bincount(labels)
    own = labels[rows]
    weights = sizes[own] / np.bincount(own)[own]
    for name, cells in features.items():
        values, place = np.unique(cells.to_numpy()[rows], return_inverse=True)
        counts = np.bincount(own * len(values) + place, weights, len(sizes) * len(values))
        counts = counts.reshape(len(sizes), -1)
        totals, rising = counts.sum(axis=0), np.arange(len(values))
        repeated = np.flatnonzero(np.bincount(place) > 1)
        for label, hits in enumerate(counts):
            densest = repeated[np.argsort(-hits[repeated] / totals[repeated])[:1000]]
            for order in (rising, rising[::-1], densest):
                mcc = _mcc(hits[order].cumsum(), totals[order].cumsum(), sizes[label], len(labels))
                if mcc.max(initial=0) >= LEAST_MCC:
                    chosen = values[order[: mcc.argmax() + 1]]
                    is_set = order is densest
                    picked = (
                        cells.isin(chosen) if is_set else cells.between(*np.sort(chosen)[[0, -1]])
                    )
                    caught = float((picked & (labels == label)).sum())
                    yield name, label, _mcc(caught, float(picked.sum()), sizes[label], len(labels))


def _mcc(hits, rows, size, total):
    scale = np.sqrt(np.abs(rows * (total - rows) * size * (total - size))) + 1e-3
    return (hits * total - rows * size) / scale
