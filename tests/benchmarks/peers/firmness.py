"""Each type under other settings, and under a block bootstrap."""

import numpy as np

from tests.benchmarks.peers.mapping import both_sides
from tests.benchmarks.peers.resampling import draw_blocks, neighbours, passes, resampled_types
from tests.benchmarks.peers.tables import numbers

FACTORS = (0.5, 0.75, 1, 1.5, 2)


def firmness(data):
    types_kept(numbers(data.frame), data.frame.label.astype("category"), draw_blocks())


def types_kept(features, labels, draws):
    is_normal = (labels == "normal").to_numpy()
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

    again = resampled_types(normal, attacks, names, z[1], near[1], draws)
    kept = (again == trials[2]).all(axis=2).mean(axis=0)
    return kept, np.array([(trial == trials[2]).all(axis=1) for trial in trials]).T
