"""Histogram gradient boosting, each class against the rest, fitted by scikit-learn."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import Progress
from hettui.core.runners import side_by_side
from hettui.engine.models.classifiers.trees import Tree, Trees, as_singles
from hettui.engine.models.contract import Examples, Prediction, TrainingLog
from hettui.engine.models.settings import ModelSettings

_FURTHER_LABEL_FROM = 0.6  # of the likeliest label's probability
_LEARNING_RATE = 0.07
_FEATURE_SHARE = 0.5
_LEAVES = 48
_LEAF_ROWS = 5
_RARE_BELOW = 100
_RARE_LEAVES = 16  # smaller trees keep a few rows from being learnt by heart
_RARE_SHARE = 0.3
_MOST_REPEATS = 500


@dataclass(frozen=True, eq=False)
class Boosted:
    """Gradient-boosted trees (Friedman, 2001) that give each class's log odds."""

    log_odds: Trees
    """An output a class, or a single one for the second of two classes that exclude each other."""
    together: Bools
    """Classes by classes: whether some training row had both. No other pair is ever given."""

    def predict(self, x: Floats) -> Prediction:
        """The likeliest label, and any nearly as likely that has shared a training row with it."""
        odds = self.log_odds.sums(x)
        probabilities = _logistic(np.hstack([-odds, odds]) if odds.shape[1] == 1 else odds)
        if np.count_nonzero(self.together) <= len(self.together):
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        near_best = probabilities >= _FURTHER_LABEL_FROM * probabilities.max(axis=1, keepdims=True)
        return Prediction.likeliest(
            probabilities, near_best & self.together[probabilities.argmax(axis=1)]
        )


def fit_boosted(examples: Examples, settings: ModelSettings, log: TrainingLog) -> Boosted:
    """Boost each label against the rest. Where no labels overlap, this is `fit_single_label`."""
    targets = examples.targets
    if not targets.overlaps:
        return fit_single_label(examples, settings, log)
    trees = _boost_each(examples.x, targets.matrix, settings, log)
    return Boosted(trees, targets.sets.T @ targets.sets)


def fit_single_label(examples: Examples, settings: ModelSettings, log: TrainingLog) -> Boosted:
    """Boost on each row's commonest label alone."""
    alone = np.eye(len(examples.targets.classes), dtype=bool)
    labels = alone[examples.targets.main, 1 if len(alone) == 2 else 0 :]
    return Boosted(_boost_each(examples.x, labels, settings, log), alone)


def _logistic(odds: Floats) -> Floats:
    probabilities: Floats = 1 / (1 + np.exp(-np.clip(odds, -500, 500)))
    return probabilities


def _boost_each(x: Floats, labels: Bools, settings: ModelSettings, log: TrainingLog) -> Trees:
    """The log odds of each column of `labels`."""
    x = as_singles(x).astype(float, order="F")
    varied: Bools = np.not_equal(labels.any(axis=0), labels.all(axis=0))
    priors = np.where(labels[0], np.log(len(x)), -np.log(len(x)))
    rounds_done = np.zeros(len(varied), int)

    def boost(output: int, progress: Progress) -> list[Tree]:
        def count_round(stage: str, done: int, total: int) -> None:
            rounds_done[output] = done
            progress(stage, done, total)

        y = labels[:, output]
        if not varied[output]:
            return [Tree.constant(0.0, output)]
        share = np.average(y, weights=_repeats(y))
        priors[output] = np.log(share / (1 - share))
        return _exported(_fit_label(x, y, settings, count_round), output)

    def report_all(stage: str, done: int, total: int) -> None:
        log.progress(stage, int(rounds_done.sum()), int(varied.sum()) * total)

    fits = [partial(boost, output) for output in range(len(varied))]
    trees = [tree for series in side_by_side(fits, report_all) for tree in series]
    return Trees.of(trees, x.shape[1], priors)


def _fit_label(x: Floats, y: Bools, settings: ModelSettings, progress: Progress) -> Any:
    """scikit-learn's classifier for one label, which some rows have and some lack."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    repeats = _repeats(y)
    if repeats is not None:
        x = x.repeat(repeats, axis=0)
        y = y.repeat(repeats)
    rounds = count()

    # The early-stopping scorer is the one public hook that runs each round. It never stops the fit.
    def report(*_: object) -> int:
        done = next(rounds)
        progress("Boosting", done, settings.rounds)
        return done

    classifier = HistGradientBoostingClassifier(
        learning_rate=_LEARNING_RATE,
        max_iter=settings.rounds,
        max_leaf_nodes=_LEAVES if repeats is None else _RARE_LEAVES,
        min_samples_leaf=int(np.clip(len(y) // 50, 1, _LEAF_ROWS)),
        l2_regularization=1.0,
        max_features=_FEATURE_SHARE,
        categorical_features=None,
        early_stopping=True,
        scoring=report,
        validation_fraction=None,
        random_state=settings.seed,
    )
    # One thread a label: the number of cores then changes no sum, and a busy core stalls no other.
    with _openmp().limit(limits=1):
        return classifier.fit(x, y)


@cache
def _openmp() -> ThreadpoolController:
    """The OpenMP runtimes loaded so far, so import scikit-learn first. A limit binds one thread."""
    return ThreadpoolController().select(user_api="openmp")


def _repeats(y: Bools) -> Ints | None:
    """How often each row stands when a rare label is oversampled, or None for a common one."""
    if y.sum() >= _RARE_BELOW:
        return None
    return np.where(y, int(np.clip(_RARE_SHARE / y.mean(), 1, _MOST_REPEATS)), 1)


def _exported(classifier: Any, output: int) -> list[Tree]:
    """The fitted trees. Only pickle and a private name reach them, so the version is bounded."""
    return [
        Tree(
            is_leaf=tree.nodes["is_leaf"].astype(bool),
            feature=tree.nodes["feature_idx"],
            threshold=tree.nodes["num_threshold"],
            left=tree.nodes["left"],
            right=tree.nodes["right"],
            values=tree.nodes["value"][:, None],
            output=output,
        )
        for (tree,) in classifier._predictors
    ]
