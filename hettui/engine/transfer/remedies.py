"""What helps a detector on a network that it was not trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hettui.core.arrays import Floats
from hettui.engine.detect.analysis import score_flows
from hettui.engine.detect.parameters import Parameters
from hettui.engine.evaluation.scores import Figures
from hettui.engine.features.encoder import Feature
from hettui.engine.models.sampling import sample
from hettui.engine.transfer.detectors import (
    AttackDetectors,
    Trainer,
    TrainingMethod,
    TrainingSet,
    ranks_among,
)
from hettui.engine.transfer.measuring import figures_of, mean_of, measure
from hettui.engine.transfer.networks import AttackClasses, SplitNetwork, Subset

RETRAINING = "retraining"


def ranked(part: Subset, among: Subset, features: Sequence[Feature]) -> Subset:
    """`part`, with each number replaced by its rank `among` rows of its own network."""
    ranks = part.x.copy()
    for at, feature in enumerate(features):
        if not feature.is_text:
            ranks[:, at] = ranks_among(among.x[:, at], part.x[:, at])
    return replace(part, x=ranks)


@dataclass(frozen=True, eq=False)
class Adaptation:
    """Detectors from `source`, taken to `target`. Its test rows serve only to measure."""

    source: SplitNetwork
    target: SplitNetwork
    detectors: AttackDetectors
    on_ranks: AttackDetectors
    """The same, trained on `ranked` rows."""
    trainer: Trainer

    def remedies(self, amounts: Sequence[int]) -> Iterator[tuple[str, int, Figures]]:
        """Each remedy's name, local labels and figures. It retrains with each of `amounts`."""
        test = self.target.test
        methods: list[TrainingMethod] = [partial(self._retrained, count) for count in amounts]
        methods.append(self._self_trained)
        *retrained, self_trained = self.trainer.fit_each(methods, self.detectors)
        for count, detectors in zip(amounts, retrained, strict=True):
            yield RETRAINING, count, measure(detectors, test)
        ranks = ranked(test, self.target.train, self.trainer.features)
        yield "ranked features", 0, measure(self.on_ranks, ranks)
        yield "self-training", 0, measure(self_trained, test)
        yield "label-free detector", 0, self._label_free()

    def _retrained(self, count: int, task: AttackClasses) -> TrainingSet:
        """On random local flows and as many old ones, which then cannot drown them out."""
        seed = self.trainer.settings.seed
        old = self.source.train.only(task)
        drawn = np.random.default_rng([seed, 2]).permutation(len(self.target.train))[:count]
        local = self.target.train.take(drawn).only(task)
        old = old.take(sample(old.labels, count, seed))
        x = np.vstack([local.x, old.x])
        is_attack = np.hstack([local.is_attack, old.is_attack])
        return TrainingSet(x, is_attack, f"Retraining with {count:,} local flows")

    def _self_trained(self, task: AttackClasses) -> TrainingSet:
        """On local flows as the old detector and the label-free one would label them.

        What either flags is an attack. Of the rest, only the half that both suspect least is
        normal: the attacks that both miss are mostly in the other half.
        """
        local = self.target.train
        probabilities = self.detectors[task](local.x)
        scores = self._scores[local.rows]
        flagged = (probabilities > 0.5) | (scores > Parameters().threshold)
        suspicion = ranks_among(probabilities, probabilities) + ranks_among(scores, scores)
        kept = flagged.copy()
        if not flagged.all():
            kept |= suspicion <= np.median(suspicion[~flagged])
        return TrainingSet(local.x[kept], flagged[kept], "Self-training")

    def _label_free(self) -> Figures:
        """Its scores are no probabilities, so the error is that of its yes or no."""
        test = self.target.test
        scores = self._scores[test.rows]
        answers = (scores > Parameters().threshold).astype(float)
        return mean_of([figures_of(test, task, answers, scores) for task in self.detectors])

    @cached_property
    def _scores(self) -> Floats:
        """The label-free detector's, for every row of the target, with no baseline."""
        return score_flows(self.target.given, progress=self.trainer.progress).totals()
