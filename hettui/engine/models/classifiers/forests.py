"""The random forest and AdaBoost: two ways to let trees vote."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.runners import THREADS
from hettui.engine.models.classifiers.trees import Singles, Tree, Trees, as_singles
from hettui.engine.models.contract import Examples, Prediction, TrainingLog
from hettui.engine.models.settings import ModelSettings

_TREES_AT_ONCE = 10  # fixed, so that the number of cores changes no result


@dataclass(frozen=True, eq=False)
class Voters:
    """Trees that vote on one label a row."""

    shares: Trees
    """Each class's share of the vote."""

    def predict(self, x: Floats) -> Prediction:
        """The class with the largest share of the vote."""
        return Prediction.likeliest(np.minimum(self.shares.sums(x), 1))


def fit_forest(examples: Examples, settings: ModelSettings, log: TrainingLog) -> Voters:
    """A random forest (Breiman, 2001), with rows weighted by 1/√(their class's size)."""
    x = as_singles(examples.x)
    y = examples.targets.main
    classes = len(examples.targets.classes)
    # A forest draws its rows by weight. Full balance would leave it little of the common classes.
    weights = np.sqrt(_balancing(y))
    trees = []
    seen = np.unique(y)
    log.progress("Growing the forest", 0, settings.trees)
    for grown in grow(x, y, settings.trees, np.random.default_rng(settings.seed), weights):
        trees.append(exported(grown, leaf_shares(grown, seen, classes) / settings.trees))
        log.progress("Growing the forest", len(trees), settings.trees)
    return Voters(Trees.of(trees, x.shape[1], np.zeros(classes)))


def fit_adaboost(examples: Examples, settings: ModelSettings, log: TrainingLog) -> Voters:
    """The probabilities are shares of the weighted vote.

    scikit-learn's own put a softmax over those shares, which leaves them nearly flat: averaged
    with a forest's, they would never change its answer.
    """
    x = as_singles(examples.x)
    y = examples.targets.main
    classes = len(examples.targets.classes)
    try:
        fitted = adaboost(x, y, settings, lambda n: log.progress("AdaBoost", n, settings.stages))
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        log.notes.append(
            "AdaBoost found no tree better than chance, so it gives each class's share."
        )
        shares = np.bincount(y, minlength=classes) / len(y)
        return Voters(Trees.of([Tree.constant(0.0, 0)], x.shape[1], shares))
    weights = fitted.estimator_weights_[: len(fitted.estimators_)]
    trees = []
    for stage, weight in zip(fitted.estimators_, weights / weights.sum(), strict=True):
        votes = leaf_shares(stage, fitted.classes_, classes).argmax(axis=1)
        trees.append(exported(stage, weight * np.eye(classes)[votes]))
    return Voters(Trees.of(trees, x.shape[1], np.zeros(classes)))


def grow(
    x: Singles,
    y: Ints | Bools,
    trees: int,
    random: np.random.Generator,
    weights: Floats | None = None,
) -> Iterator[Any]:
    """A forest's trees, a few at a time, so that the caller can report and be cancelled."""
    from sklearn.ensemble import RandomForestClassifier

    for done in range(0, trees, _TREES_AT_ONCE):
        size = min(_TREES_AT_ONCE, trees - done)
        seed = int(random.integers(2**31))
        cores = THREADS if len(x) > 2000 else 1  # starting threads costs more than a small tree
        forest = RandomForestClassifier(size, random_state=seed, n_jobs=cores)
        yield from forest.fit(x, y, weights).estimators_


def adaboost(x: Singles, y: Ints, settings: ModelSettings, on_stage: Callable[[int], None]) -> Any:
    """scikit-learn's AdaBoost on balanced classes. `on_stage` is called before each tree."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    stages = count()

    class ReportingTree(DecisionTreeClassifier):  # type: ignore[misc]
        def fit(self, x: Singles, y: Ints, sample_weight: Floats | None = None) -> Any:
            on_stage(next(stages))
            return super().fit(x, y, sample_weight)

    return AdaBoostClassifier(
        ReportingTree(max_depth=settings.depth, max_features="sqrt"),
        n_estimators=settings.stages,
        learning_rate=settings.step,
        random_state=settings.seed,
    ).fit(x, y, _balancing(y))


def leaf_shares(fitted: Any, seen: Ints, classes: int) -> Floats:
    """Nodes by classes, for a tree that saw only the classes `seen`."""
    shares = np.zeros((fitted.tree_.node_count, classes))
    shares[:, seen] = fitted.tree_.value[:, 0]
    return shares


def exported(fitted: Any, values: Floats, output: int = 0) -> Tree:
    """A scikit-learn tree as plain arrays, with `values` at its nodes."""
    nodes = fitted.tree_
    left = nodes.children_left
    right = nodes.children_right
    return Tree(left < 0, nodes.feature, nodes.threshold, left, right, as_singles(values), output)


def _balancing(y: Ints) -> Floats:
    """Row weights that give every class the same total."""
    weights: Floats = len(y) / np.bincount(y)[y]
    return weights
