"""Seeded draws that keep every class."""

from collections.abc import Iterator

import numpy as np

from hettui.core.arrays import Ints

_RESERVED_SHARE = 0.2


def split(strata: Ints, holdout: float, seed: int, sizes: Ints | None = None) -> tuple[Ints, Ints]:
    """Places to train on and places to hold out. A stratum always keeps one to train on.

    With `sizes`, it also keeps a place that is over half of it, and would decide every figure.
    """
    counts = np.bincount(strata)
    quotas = np.minimum(np.rint(counts * holdout), np.maximum(counts - 1, 0)).astype(int)
    if sizes is not None:
        strata = np.where(sizes > (np.bincount(strata, sizes) / 2)[strata], len(counts), strata)
    held = _draw(strata, np.append(quotas, 0), np.random.default_rng([seed, 0]))
    kept = np.ones(len(strata), bool)
    kept[held] = False
    return np.flatnonzero(kept), held


def sample(strata: Ints, most: int, seed: int) -> Ints:
    """About `most` places, in order.

    A fifth of them is shared equally among the strata, so that a rare one stays whole. The rest
    go by size, so that the common ones keep their proportions.
    """
    if len(strata) <= most:
        return np.arange(len(strata))
    counts = np.bincount(strata)
    reserved = np.minimum(counts, max(1, int(most * _RESERVED_SHARE / np.count_nonzero(counts))))
    rest = counts - reserved
    quotas = reserved + rest * max(most - reserved.sum(), 0) // max(rest.sum(), 1)
    return _draw(strata, quotas, np.random.default_rng([seed, 1]))


def _draw(strata: Ints, quotas: Ints, random: np.random.Generator) -> Ints:
    drawn = np.zeros(len(strata), bool)
    for members, quota in zip(_members(strata, len(quotas)), quotas, strict=True):
        drawn[random.choice(members, quota, replace=False, shuffle=False)] = True
    return np.flatnonzero(drawn)


def _members(strata: Ints, count: int) -> Iterator[Ints]:
    ends = np.bincount(strata, minlength=count).cumsum()
    yield from np.split(np.argsort(strata, kind="stable"), ends[:-1])
