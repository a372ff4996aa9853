"""Identical rows that carry different labels, by `groupby`."""

import numpy as np

from tests.benchmarks.peers.tables import numbers

TOLERANCES = (0.01, 0.05, 0.1, 0.2, 0.5)


def overlap(data):
    figures(data.frame.drop(columns="label"), data.frame.label)


def overlap_and_scan(data):
    """As the panel does where no labels overlap: again with the numbers rounded ever coarser."""
    features, labels = numbers(data.frame), data.frame.label.astype("category")
    if figures(features, labels)[1]:
        return
    sizes = features[data.frame.select_dtypes(["number", "datetime"]).columns]
    scaled = (sizes - sizes.min()) / (sizes.max() - sizes.min()).replace(0, 1)
    for tolerance in TOLERANCES:
        figures(features.assign(**np.rint(scaled / tolerance).astype(int)), labels)


def figures(features, labels):
    """The distinct rows, those with several labels, and the best accuracy of one label each."""
    groups = features.groupby(list(features), sort=False, observed=True).ngroup()
    by_group = labels.groupby([groups, labels], observed=True).size().groupby(level=0, sort=False)
    return by_group.ngroups, int((by_group.size() > 1).sum()), by_group.max().sum() / len(labels)
