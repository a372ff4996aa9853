"""Boosting one yes-or-no label."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from hettui.core.arrays import Bools, Ints
from hettui.engine.models.boosting.bins import WIDTH, Binned, binned
from hettui.engine.models.boosting.growing import NODE, Nodes, Space, grow
from hettui.engine.models.boosting.histograms import SUMS
from hettui.engine.models.trees import Singles, Tree

_ROUNDS_A_TURN = 10
_FEATURE_SHARE = 0.5
_LEAVES = 48
_LEAF_ROWS = 5
_RARE_BELOW = 100
_RARE_LEAVES = 16
_RARE_SHARE = 0.3
_MOST_REPEATS = 500


class Booster:
    """Boosts any number of labels of the same rows, which are binned once."""

    def __init__(self, x: Singles, seed: int) -> None:
        self._x = x
        seeds = np.random.RandomState(seed).randint(2**32 - 1, size=2, dtype=np.uint64)
        self._sample_seed, self._feature_seed = seeds.tolist()

    @property
    def bytes_a_label(self) -> int:
        """About the most that `trees` holds: a histogram a leaf, and a rare label's own bins."""
        rows, features = map(int, self._x.shape)
        return _LEAVES * features * WIDTH * len(SUMS) * 8 + rows * (3 * features + 50)

    def trees(self, y: Bools, output: int, rounds: int) -> Iterator[list[Tree]]:
        """A tree a round, a few at a time. They add to `first_odds(y)`."""
        repeats = _repeats(y)
        if repeats is None:
            data = self._binned
            leaves = _LEAVES
        else:  # smaller trees keep the few rows from being learnt by heart
            data = binned(self._x, self._sample_seed, repeats)
            leaves = _RARE_LEAVES
        start = first_odds(y)
        y = y if repeats is None else y.repeat(repeats)
        odds = np.full(len(y), start)
        least = int(np.clip(len(y) // 50, 1, _LEAF_ROWS))
        space = Space.to_grow(leaves, *data.by_row.shape)
        random = np.random.default_rng(self._feature_seed)
        features = np.arange(self._x.shape[1]) < math.ceil(_FEATURE_SHARE * self._x.shape[1])
        offers = np.empty((0, len(features)), bool)
        for done in range(0, rounds, _ROUNDS_A_TURN):
            trees = np.zeros((min(_ROUNDS_A_TURN, rounds - done), 2 * leaves - 1), NODE)
            more = np.tile(features, (max(trees.size - len(offers), 0), 1))
            offers = np.vstack([offers, random.permuted(more, axis=1)])
            offers = offers[grow(trees, space, data, y, odds, offers, least) :]
            yield [_exported(nodes[nodes["stop"] > 0], data, output) for nodes in trees]

    @cached_property
    def _binned(self) -> Binned:
        return binned(self._x, self._sample_seed)


def first_odds(y: Bools) -> float:
    """The log odds of a label that some rows have and some lack, before any tree."""
    share = float(np.average(y, weights=_repeats(y)))
    return math.log(share / (1 - share))


def _repeats(y: Bools) -> Ints | None:
    """A rare class's rows are repeated, which also draws the bins' edges to them."""
    if y.sum() >= _RARE_BELOW:
        return None
    return np.where(y, int(np.clip(_RARE_SHARE / y.mean(), 1, _MOST_REPEATS)), 1)


def _exported(nodes: Nodes, data: Binned, output: int) -> Tree:
    feature = nodes["feature"]
    left = nodes["left"]
    values = nodes["value"][:, None]
    threshold = data.edges[feature, nodes["last_bin"]]
    return Tree(left == 0, feature, threshold, left, left + 1, values, output)
