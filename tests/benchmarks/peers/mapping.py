"""Mapping attacks to anomaly types, and the evidence for one. There is no order check."""

import numpy as np
import pandas as pd

from tests.benchmarks.peers.resampling import draw_blocks, neighbours, passes, resampled_types
from tests.benchmarks.peers.tables import numbers

BINS = 12
STAND_INS, PERMUTATIONS = 4096, 99


def map_attacks(data):
    mapping_of(data.frame)


def compare_mappings(data):
    pd.concat(map(mapping_of, (data.frame, data.other)))


def mapping_of(frame):
    return mapped(numbers(frame), frame.label.astype("category"), draw_blocks())


def mapped(features, labels, draws):
    """The scores, their chance levels, and whether resamples and trimming keep each type."""
    is_normal = (labels == "normal").to_numpy()
    normal, attacks, names = features[is_normal], features[~is_normal], labels[~is_normal]
    centre, reach, gaps = normal.mean(), 2 * normal.std(ddof=0), np.cumsum(is_normal)

    def deviations(rows):
        away = (rows - centre).abs()
        return [(away >= reach) & (away > 0), *both_sides(normal, rows, gaps[rows.index], 15)]

    def means(rows):
        return rows.groupby(names, observed=True).mean()

    def trimmed(z):
        return pd.DataFrame(
            np.sort(own, axis=0)[: len(own) - len(own) // 100].mean(axis=0)
            for _, own in z.groupby(names, observed=True)
        ).to_numpy()

    far, *sides = deviations(attacks)
    near = neighbours(names, 100)
    outlying, prior, post, repetition = map(means, (far, *sides, near))
    types = passes(outlying, prior, post, repetition)
    again = resampled_types(normal, attacks, names, sides, near, draws)
    without_top = passes(outlying.to_numpy(), *map(trimmed, sides), repetition)
    stand_ins = deviations(normal.sample(min(STAND_INS, len(normal)), random_state=0))
    point, contextual = _shares(outlying, prior, post)
    return pd.DataFrame(
        {
            "point": point,
            "collective": repetition,
            "contextual": contextual,
            "chance": _by_chance(stand_ins, names.groupby(names, observed=True).size()),
            "kept": (again == types).all(axis=2).mean(axis=0),
            "fragile": (without_top != types).any(axis=1),
        }
    )


def _shares(outlying, prior, post):
    point = outlying > 0.5
    return 100 * point.mean(axis=1), 100 * ((prior >= 2) & (post >= 2) & ~point).mean(axis=1)


def _by_chance(stand_ins, sizes):
    """The mean point and contextual scores of stretches of the shuffled stand-ins."""
    totals = np.cumsum(np.array(stand_ins, float), axis=1)
    most = totals.shape[1] // 4
    starts = np.random.default_rng(0).integers(3 * most, size=PERMUTATIONS)
    drawn = ((totals[:, starts + n] - totals[:, starts]) / n for n in sizes.clip(upper=most))
    return [np.mean(_shares(*one), axis=1) for one in drawn]


def explain(data, attack):
    evidence(numbers(data.frame), data.frame.label.astype("category"), attack)


def context_z(normal, attacks, gaps, offsets):
    """Windows are gathered only where attacks lie, which beats `rolling` and is exact."""
    gaps, gap_of_row = np.unique(gaps, return_inverse=True)
    places = gaps + offsets[:, None]
    inside = (places >= 0) & (places < len(normal))
    places, sizes = places.clip(0, len(normal) - 1), np.maximum(inside.sum(axis=0), 1)
    z = {}
    for column in normal:
        windows = normal[column].to_numpy(float)[places]
        mean = (windows * inside).sum(axis=0) / sizes
        std = np.sqrt((np.square(windows - mean) * inside).sum(axis=0) / sizes)
        std[np.ptp(windows, axis=0) == 0] = np.inf
        z[column] = (attacks[column] - mean[gap_of_row]).abs() / std[gap_of_row]
    return pd.DataFrame(z)


def scores(features, labels):
    is_normal = (labels == "normal").to_numpy()
    normal, attacks, names = features[is_normal], features[~is_normal], labels[~is_normal]
    away = (attacks - normal.mean()).abs()
    point = ((away >= 2 * normal.std(ddof=0)) & (away > 0)).groupby(
        names, observed=True
    ).mean() > 0.5
    gaps = np.cumsum(is_normal)[~is_normal]
    sides = (
        context_z(normal, attacks, gaps, offsets) for offsets in np.split(np.arange(-15, 15), 2)
    )
    prior, post = (z.groupby(names, observed=True).mean() >= 2 for z in sides)
    contextual = prior & post & ~point
    for name, rows in names.index.to_series().groupby(names, observed=True):
        near = np.searchsorted(rows, rows + 100, "right") - np.searchsorted(rows, rows - 100)
        yield (
            name,
            [100 * point.loc[name].mean(), near.mean() - 1, 100 * contextual.loc[name].mean()],
        )


def both_sides(normal, attacks, gaps, window):
    return [
        context_z(normal, attacks, gaps, side) for side in np.split(np.arange(-window, window), 2)
    ]


def evidence(features, labels, name):
    """The mapping, which the type needs; then moments, shares, z, histograms and runs."""
    types = mapped(features, labels, draw_blocks())
    is_normal, is_attack = (labels == "normal").to_numpy(), (labels == name).to_numpy()
    normal, attack = features[is_normal], features[is_attack]
    mean, std = normal.mean(), normal.std(ddof=0)
    away = (attack - mean).abs()
    prior, post = both_sides(normal, attack, np.cumsum(is_normal)[is_attack], 15)
    table = pd.DataFrame(
        {
            "attack_mean": attack.mean(),
            "attack_std": attack.std(ddof=0),
            "deviating_share": ((away >= 2 * std) & (away > 0)).mean(),
            "prior_z": prior.mean(),
            "post_z": post.mean(),
        }
    )
    sample = pd.concat(group.sample(2_000, replace=True) for group in (normal, attack))
    edges = sample.quantile(np.arange(1, BINS) / BINS)
    counts = [
        np.histogram(group[column], [-np.inf, *edges[column].unique(), np.inf])[0]
        for column in features
        for group in (normal, attack)
    ]
    runs = pd.Series(np.cumsum(~is_attack)[is_attack]).value_counts().value_counts()
    return table, types, counts, runs
