"""The multi-label baselines that turn one problem into many two-class ones, each for a forest."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.errors import InputError
from hettui.engine.models.classifiers.forests import exported, grow
from hettui.engine.models.classifiers.trees import Singles, Tree, Trees, as_singles
from hettui.engine.models.contract import Examples, Prediction, TrainingLog
from hettui.engine.models.settings import ModelSettings

MOST_RANKED_CLASSES = 50


@dataclass(frozen=True, eq=False)
class BinaryRelevance:
    """Binary relevance: each label on its own."""

    probabilities: Trees = field(metadata={"stored_as": "chances"})

    def predict(self, x: Floats) -> Prediction:
        """The labels whose probability is above a half, or else the likeliest."""
        probabilities = np.minimum(self.probabilities.sums(x), 1)
        return Prediction.likeliest(probabilities, probabilities > 0.5)


@dataclass(frozen=True, eq=False)
class ClassifierChain:
    """A classifier chain: each label's forest also reads the decisions before it."""

    order: Ints
    links: tuple[Trees, ...]

    def predict(self, x: Floats) -> Prediction:
        """Decide on each label in turn."""
        probabilities = np.zeros((len(x), len(self.order)))
        extended = as_singles(np.hstack([x, probabilities]))
        for place, (label, link) in enumerate(zip(self.order, self.links, strict=True)):
            probabilities[:, label] = np.minimum(link.sums(extended)[:, 0], 1)
            extended[:, x.shape[1] + place] = probabilities[:, label] > 0.5
        return Prediction.likeliest(probabilities, probabilities > 0.5)


@dataclass(frozen=True, eq=False)
class LabelRanking:
    """Calibrated label ranking: labels meet in pairs, and those that outvote a neutral one win."""

    against_neutral: Trees
    pairs: Trees
    """For each pair of classes, in order, the probability that the first is the better label."""

    def predict(self, x: Floats) -> Prediction:
        """The labels ranked above the neutral one, or else the first."""
        probabilities = np.minimum(self.against_neutral.sums(x), 1)
        first_wins = self.pairs.sums(x) > 0.5
        votes = (probabilities > 0.5).astype(float)
        neutral_votes = (1 - votes).sum(axis=1, keepdims=True)
        first, second = np.eye(votes.shape[1])[np.array(np.triu_indices(votes.shape[1], 1))]
        votes += first_wins @ first + ~first_wins @ second
        # Half a probability is less than a vote, so it only breaks ties for the top of the ranking.
        ranked = Prediction.likeliest(votes + probabilities / 2, votes > neutral_votes)
        return Prediction(probabilities, ranked.chosen)


def fit_relevance(examples: Examples, settings: ModelSettings, log: TrainingLog) -> BinaryRelevance:
    """A forest for each label."""
    x = as_singles(examples.x)
    labels = examples.targets.matrix.T
    forests = _Forests("One forest a label", len(labels), settings, log)
    trees = [tree for output, y in enumerate(labels) for tree in forests.fit(x, y, output)]
    return BinaryRelevance(Trees.of(trees, x.shape[1], np.zeros(len(labels))))


def fit_chain(examples: Examples, settings: ModelSettings, log: TrainingLog) -> ClassifierChain:
    """A forest for each label, commonest first (Read et al., 2011)."""
    labels = examples.targets.matrix
    width = examples.x.shape[1]
    order = np.argsort(-labels.sum(axis=0), kind="stable")
    extended = as_singles(np.hstack([examples.x, labels[:, order]]))
    forests = _Forests("Fitting the chain", len(order), settings, log)
    links = (forests.fit(extended[:, : width + n], labels[:, at]) for n, at in enumerate(order))
    return ClassifierChain(
        order, tuple(Trees.of(link, extended.shape[1], np.zeros(1)) for link in links)
    )


def fit_ranking(examples: Examples, settings: ModelSettings, log: TrainingLog) -> LabelRanking:
    """A forest for each label and for each pair of labels (Fürnkranz et al., 2008)."""
    x = as_singles(examples.x)
    labels = examples.targets.matrix.T
    if len(labels) > MOST_RANKED_CLASSES:
        cause = f"label ranking takes at most {MOST_RANKED_CLASSES} classes, not {len(labels)}"
        raise InputError(cause, "Choose another model")
    against_neutral = fit_relevance(examples, settings, log).probabilities
    pairs = list(combinations(labels, 2))
    trees = []
    forests = _Forests("One forest a pair of labels", len(pairs), settings, log)
    for output, (first, second) in enumerate(pairs):
        trees += forests.fit(x[first != second], first[first != second], output)
    return LabelRanking(against_neutral, Trees.of(trees, x.shape[1], np.zeros(len(pairs))))


class _Forests:
    """Fits a series of two-class forests, and reports on the series as one stage."""

    def __init__(self, stage: str, count: int, settings: ModelSettings, log: TrainingLog) -> None:
        self.stage = stage
        self.log = log
        self.size = settings.base_trees
        self.random = np.random.default_rng(settings.seed)
        self.done = 0
        self.total = count * self.size

    def fit(self, x: Singles, y: Bools, output: int = 0) -> list[Tree]:
        """Trees that add up to the probability of `y`."""
        before = self.done
        self.done += self.size
        if y.all() or not y.any():
            return [Tree.constant(y.mean() if len(y) else 0.5, output)]
        trees = []
        for grown in grow(x, y, self.size, self.random):
            trees.append(exported(grown, grown.tree_.value[:, 0, 1:] / self.size, output))
            self.log.progress(self.stage, before + len(trees), self.total)
        return trees
