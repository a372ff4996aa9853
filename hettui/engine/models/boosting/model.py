"""The boosted model: its labels are learnt side by side, a thread each."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.core.runners import THREADS, thread_pool
from hettui.engine.models.boosting.rounds import Booster, first_odds
from hettui.engine.models.contract import Examples, Log, Prediction
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.trees import Tree, Trees, as_singles

_FURTHER_LABEL_FROM = 0.6  # of the likeliest label's chance
_WORKING_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class Boosted:
    log_odds: Trees
    """An output a class, or a single one for the second of two classes that exclude each other."""
    together: Bools
    """Classes by classes: whether some training row had both. No other pair is ever given."""

    def predict(self, x: Floats) -> Prediction:
        odds = self.log_odds.sums(x)
        chances = _logistic(np.hstack([-odds, odds]) if odds.shape[1] == 1 else odds)
        if np.count_nonzero(self.together) <= len(self.together):
            chances /= chances.sum(axis=1, keepdims=True)
        near_best = chances >= _FURTHER_LABEL_FROM * chances.max(axis=1, keepdims=True)
        return Prediction.likeliest(chances, near_best & self.together[chances.argmax(axis=1)])


def fit_boosted(examples: Examples, settings: ModelSettings, log: Log) -> Boosted:
    targets = examples.targets
    if not targets.overlaps:
        return fit_single_label(examples, settings, log)
    trees = _boost_each(examples.x, targets.matrix, settings, log)
    return Boosted(trees, targets.sets.T @ targets.sets)


def fit_single_label(examples: Examples, settings: ModelSettings, log: Log) -> Boosted:
    alone = np.eye(len(examples.targets.classes), dtype=bool)
    labels = alone[examples.targets.main, 1 if len(alone) == 2 else 0 :]
    return Boosted(_boost_each(examples.x, labels, settings, log), alone)


def _logistic(odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.clip(odds, -500, 500)))
    return chances


def _boost_each(x: Floats, labels: Bools, settings: ModelSettings, log: Log) -> Trees:
    varied = labels.any(axis=0) & ~labels.all(axis=0)
    start = np.where(labels[0], np.log(len(x)), -np.log(len(x)))
    start[varied] = [first_odds(y) for y in labels.T[varied]]
    booster = Booster(as_singles(x), settings.seed)
    trees = []
    series = (
        booster.trees(labels[:, output].copy(), output, settings.rounds)
        for output in np.flatnonzero(varied).tolist()
    )
    at_once = int(np.clip(_WORKING_BYTES // booster.bytes_a_label, 1, 2 * THREADS))
    for grown in _by_turns(series, at_once):
        trees += grown
        log.progress("Boosting", len(trees), int(varied.sum()) * settings.rounds)
    trees += [Tree.constant(0.0, output) for output in np.flatnonzero(~varied).tolist()]
    return Trees.of(sorted(trees, key=lambda tree: tree.output), x.shape[1], start)


def _by_turns(series: Iterator[Iterator[list[Tree]]], at_once: int) -> Iterator[list[Tree]]:
    """Advance several series at once. Short turns let a cancel, or another pass, in between."""

    def turn(trees: Iterator[list[Tree]]) -> tuple[Iterator[list[Tree]], list[Tree]]:
        return trees, next(trees, [])

    running = deque(thread_pool().submit(turn, one) for one in islice(series, at_once))
    try:
        while running:
            trees, grown = running.popleft().result()
            if following := trees if grown else next(series, None):
                running.append(thread_pool().submit(turn, following))
            yield grown
    finally:
        for future in running:
            future.cancel()
