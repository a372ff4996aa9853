"""Rare records, by mlxtend's Apriori and a Canberra distance, and each class's ROC area."""

import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import apriori

LONGEST = 4


def rare(data):
    """At three supports. It leaves out the ODMAD baseline, which hettui also ranks by."""
    records = data.frame.drop_duplicates()
    labels = records.label.astype("category")
    items = records.drop(columns="label").select_dtypes(exclude="number")
    pattern = items.groupby(list(items), sort=False).ngroup()
    held, sizes = pd.get_dummies(items), records.select_dtypes("number")
    medians = sizes.groupby(pattern).transform("median")
    gaps = ((sizes - medians).abs() / (sizes.abs() + medians.abs())).fillna(0).mean(axis=1)
    shares = pattern.map(pattern.value_counts(normalize=True))
    for support in (0.1, 0.3, 0.5):
        apriori(held, support, max_len=LONGEST)
        score = (shares * (1 - gaps)).where(shares <= support, 1).to_numpy()
        normal = np.sort(score[labels == "normal"])
        above = pd.Series(1 - normal.searchsorted(score) / len(normal), records.index)
        above.groupby(labels, observed=True).mean(), np.argpartition(score, 50)
