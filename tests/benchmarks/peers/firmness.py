"""Each type under other settings, and under a block bootstrap."""

import numpy as np
import pandas as pd

from tests.benchmarks.peers.mapping import both_sides
from tests.benchmarks.peers.tables import numbers

BLOCKS, RESAMPLES = 100, 200
FACTORS = (0.5, 0.75, 1, 1.5, 2)


def firmness(data):
    draws = np.random.default_rng(0).multinomial(BLOCKS, [1 / BLOCKS] * BLOCKS, RESAMPLES)
    types_kept(numbers(data.frame), data.frame.label.astype("category"), draws)


def neighbours(names, reach):
    def count(rows):
        return (
            np.searchsorted(rows, rows + reach, "right") - np.searchsorted(rows, rows - reach) - 1
        )

    return names.index.to_series().groupby(names, observed=True).transform(count)


def passes(outlying, prior, post, repetition, sigmas=2):
    point = outlying > 0.5
    shares = [
        100 * chosen.mean(axis=1)
        for chosen in (point, (prior >= sigmas) & (post >= sigmas) & ~point)
    ]
    point, contextual = (share > max(12.5, 0.9 * share.mean()) + 1e-9 for share in shares)
    return np.column_stack([point, repetition > 20, contextual])


def types_kept(features, labels, draws):
    """Summed by block once, as hettui does, so that no resample reads the normal rows again."""
    is_normal = (labels == "normal").to_numpy()
    block = np.searchsorted(np.arange(1, BLOCKS) * len(labels) // BLOCKS, labels.index, "right")
    normal, attacks, names = (
        features[is_normal],
        features[~is_normal],
        labels[~is_normal].cat.remove_unused_categories(),
    )
    away, std = (attacks - normal.mean()).abs(), normal.std(ddof=0)

    def means(rows):
        return rows.groupby(names, observed=True).mean()

    outlying = {f: means((away >= 2 * f * std) & (away > 0)) for f in FACTORS}
    near = {f: neighbours(names, round(100 * f)) for f in FACTORS}
    z = {
        f: both_sides(normal, attacks, np.cumsum(is_normal)[~is_normal], round(15 * f))
        for f in FACTORS
    }
    mean_z, repetition = {f: [*map(means, z[f])] for f in z}, {f: means(near[f]) for f in near}
    trials = [passes(outlying[f], *mean_z[1], repetition[1], 2 * f) for f in FACTORS]
    trials += [passes(outlying[1], *mean_z[1], repetition[f]) for f in FACTORS]
    trials += [passes(outlying[1], *mean_z[f], repetition[1]) for f in FACTORS]

    by_block, keys = normal.groupby(block[is_normal]), [names, block[~is_normal]]
    sizes, centres, variances = by_block.size(), by_block.mean(), by_block.var(ddof=0)
    sums = [rows.groupby(keys, observed=True).sum() for rows in (*z[1], near[1])]
    counts = names.groupby(keys, observed=True).size()
    values, members = attacks.to_numpy(), pd.get_dummies(names).to_numpy(np.float32).T
    kept = np.zeros(len(members))
    for weights in draws:
        shares = weights[sizes.index] * sizes / (weights[sizes.index] @ sizes)
        mean = shares @ centres
        reach = 2 * np.sqrt(shares @ (variances + (centres - mean) ** 2)) + 1e-9
        far = (values >= (mean + reach).to_numpy()) | (values <= (mean - reach).to_numpy())
        times = weights[counts.index.get_level_values(1)]
        rows, *totals = (
            s.mul(times, axis=0).groupby(level=0, observed=True).sum() for s in (counts, *sums)
        )
        share = (members * weights[keys[1]].astype(np.float32)) @ far / rows.to_numpy()[:, None]
        again = passes(share, *(total.div(rows, axis=0).to_numpy() for total in totals))
        kept += (again == trials[2]).all(axis=1)
    return kept / len(draws), np.array([(trial == trials[2]).all(axis=1) for trial in trials]).T
