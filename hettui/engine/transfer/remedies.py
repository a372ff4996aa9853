"""What helps a detector on a network that it was not trained on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hettui.core.arrays import Floats
from hettui.engine.detect.analysis import score_flows
from hettui.engine.detect.parameters import Parameters
from hettui.engine.evaluation.scores import Figures
from hettui.engine.models.sampling import sample
from hettui.engine.transfer.detectors import AttackDetectors, Trainer, TrainingSet, ranks_among
from hettui.engine.transfer.measuring import figures_of, mean_of, measure
from hettui.engine.transfer.networks import AttackClasses, SplitNetwork, Subset

RETRAINING = "retraining"


@dataclass(frozen=True, eq=False)
class Adaptation:
    """Detectors from `source`, taken to `target`. Its test rows serve only to measure."""

    source: SplitNetwork
    target: SplitNetwork
    detectors: AttackDetectors
    trainer: Trainer

    def remedies(self, amounts: Iterable[int]) -> Iterator[tuple[str, int, Figures]]:
        """Each remedy's name, local labels and figures. It retrains with each of `amounts`."""
        for count in amounts:
            yield RETRAINING, count, self._measure(partial(self._retrained, count))
        yield "ranked features", 0, self._on_ranks()
        yield "self-training", 0, self._measure(self._self_trained)
        yield "label-free detector", 0, self._label_free()

    def _measure(self, remedy: Callable[[AttackClasses], TrainingSet]) -> Figures:
        detectors = self.trainer.fit(map(remedy, self.detectors))
        return measure(dict(zip(self.detectors, detectors, strict=True)), self.target.test)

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

    def _on_ranks(self) -> Figures:
        """With each number replaced by its rank within its own network."""
        old = self._ranked(self.source.train, self.source.train)
        detectors = self.trainer.fit_each(old, self.detectors, "Training on ranks")
        return measure(detectors, self._ranked(self.target.test, self.target.train))

    def _ranked(self, part: Subset, among: Subset) -> Subset:
        ranked = part.x.copy()
        for at, feature in enumerate(self.trainer.features):
            if not feature.is_text:
                ranked[:, at] = ranks_among(among.x[:, at], part.x[:, at])
        return replace(part, x=ranked)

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
