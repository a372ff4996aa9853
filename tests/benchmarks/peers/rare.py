"""Rare records, by mlxtend's Apriori and a Canberra distance."""

import pandas as pd
from mlxtend.frequent_patterns import apriori

LONGEST = 4


def rare(data):
    """Frequent itemsets at three supports, and a distance from the medians of each pattern."""
    records = data.frame.drop(columns="label").drop_duplicates()
    items, sizes = records.select_dtypes(exclude="number"), records.select_dtypes("number")
    held, pattern = pd.get_dummies(items), items.groupby(list(items), sort=False).ngroup()
    for support in (0.1, 0.3, 0.5):
        apriori(held, support, max_len=LONGEST)
        medians = sizes.groupby(pattern).transform("median")
        ((sizes - medians).abs() / (sizes.abs() + medians.abs())).fillna(0).mean(axis=1).nlargest(
            50
        )
