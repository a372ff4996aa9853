"""The multi-label baselines that turn one problem into many two-class ones, each for a forest."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.errors import InputError
from hettui.engine.models.contract import Examples, Log, Prediction
from hettui.engine.models.forests import exported, grow
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.trees import Singles, Tree, Trees, as_singles

MOST_RANKED_CLASSES = 50


@dataclass(frozen=True, eq=False)
class Relevance:
    """Binary relevance: each label on its own."""

    chances: Trees

    def predict(self, x: Floats) -> Prediction:
        chances = np.minimum(self.chances.sums(x), 1)
        return Prediction.likeliest(chances, chances > 0.5)


@dataclass(frozen=True, eq=False)
class Chain:
    """A classifier chain: each label's forest also reads the decisions before it."""

    order: Ints
    links: tuple[Trees, ...]

    def predict(self, x: Floats) -> Prediction:
        chances = np.zeros((len(x), len(self.order)))
        extended = as_singles(np.hstack([x, chances]))
        for place, (label, link) in enumerate(zip(self.order, self.links, strict=True)):
            chances[:, label] = np.minimum(link.sums(extended)[:, 0], 1)
            extended[:, x.shape[1] + place] = chances[:, label] > 0.5
        return Prediction.likeliest(chances, chances > 0.5)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Calibrated label ranking: labels meet in pairs, and those that outvote a neutral one win."""

    against_neutral: Trees
    pairs: Trees
    """For each pair of classes, in order, the chance that the first is the better label."""

    def predict(self, x: Floats) -> Prediction:
        chances = np.minimum(self.against_neutral.sums(x), 1)
        first_wins = self.pairs.sums(x) > 0.5
        votes = (chances > 0.5).astype(float)
        neutral_votes = (1 - votes).sum(axis=1, keepdims=True)
        first, second = np.eye(votes.shape[1])[np.array(np.triu_indices(votes.shape[1], 1))]
        votes += first_wins @ first + ~first_wins @ second
        # Half a chance is less than a vote, so it only breaks ties for the top of the ranking.
        ranked = Prediction.likeliest(votes + chances / 2, votes > neutral_votes)
        return Prediction(chances, ranked.chosen)


def fit_relevance(examples: Examples, settings: ModelSettings, log: Log) -> Relevance:
    x = as_singles(examples.x)
    labels = examples.targets.matrix.T
    forests = _Forests("One forest a label", len(labels), settings, log)
    trees = [tree for output, y in enumerate(labels) for tree in forests.fit(x, y, output)]
    return Relevance(Trees.of(trees, x.shape[1], np.zeros(len(labels))))


def fit_chain(examples: Examples, settings: ModelSettings, log: Log) -> Chain:
    labels = examples.targets.matrix
    width = examples.x.shape[1]
    order = np.argsort(-labels.sum(axis=0), kind="stable")
    extended = as_singles(np.hstack([examples.x, labels[:, order]]))
    forests = _Forests("Fitting the chain", len(order), settings, log)
    links = (forests.fit(extended[:, : width + n], labels[:, at]) for n, at in enumerate(order))
    return Chain(order, tuple(Trees.of(link, extended.shape[1], np.zeros(1)) for link in links))


def fit_ranking(examples: Examples, settings: ModelSettings, log: Log) -> Ranking:
    x = as_singles(examples.x)
    labels = examples.targets.matrix.T
    if len(labels) > MOST_RANKED_CLASSES:
        cause = f"label ranking takes at most {MOST_RANKED_CLASSES} classes, not {len(labels)}"
        raise InputError(cause, "Choose another model")
    against_neutral = fit_relevance(examples, settings, log).chances
    pairs = list(combinations(labels, 2))
    trees = []
    forests = _Forests("One forest a pair of labels", len(pairs), settings, log)
    for output, (first, second) in enumerate(pairs):
        trees += forests.fit(x[first != second], first[first != second], output)
    return Ranking(against_neutral, Trees.of(trees, x.shape[1], np.zeros(len(pairs))))


class _Forests:
    """Fits a series of two-class forests, and reports on the series as one stage."""

    def __init__(self, stage: str, count: int, settings: ModelSettings, log: Log) -> None:
        self.stage = stage
        self.log = log
        self.size = settings.base_trees
        self.random = np.random.default_rng(settings.seed)
        self.done = 0
        self.total = count * self.size

    def fit(self, x: Singles, y: Bools, output: int = 0) -> list[Tree]:
        """Trees that add up to the chance of `y`."""
        before = self.done
        self.done = self.done + self.size
        if y.all() or not y.any():
            return [Tree.constant(y.mean() if len(y) else 0.5, output)]
        trees = []
        for grown in grow(x, y, self.size, self.random):
            trees.append(exported(grown, grown.tree_.value[:, 0, 1:] / self.size, output))
            self.log.progress(self.stage, before + len(trees), self.total)
        return trees
