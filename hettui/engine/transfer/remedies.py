"""What helps a detector on a network that it was not trained on."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hettui.core.arrays import Floats
from hettui.engine.detect.analysis import scores_of
from hettui.engine.detect.recipe import ALONE
from hettui.engine.evaluation.roc import roc_area
from hettui.engine.models.sampling import sample
from hettui.engine.transfer.detectors import (
    AttackDetectors,
    DetectorScore,
    Trainer,
    TrainingSet,
    measure,
    ranks_among,
)
from hettui.engine.transfer.networks import Attacks, Network, Subset

REMEDY_COLUMNS = ["train", "test", "remedy", "local_labels", "mse", "auc", "gap_closed"]
RETRAINING = "retraining"

Remedy = tuple[str, str, str, int, float, float, float]


@dataclass(frozen=True, eq=False)
class Adaptation:
    """Detectors from `source`, taken to `target`. Its test rows serve only to measure."""

    source: Network
    target: Network
    detectors: AttackDetectors
    trainer: Trainer

    def remedies(self, external: DetectorScore, own: DetectorScore) -> list[Remedy]:
        """A row of `REMEDY_COLUMNS` for each remedy. The gap runs from `external` to `own`."""
        gap = external.mse - own.mse
        rows = []
        for name, labels, score in self._trials(external):
            closed = (external.mse - score.mse) / gap if gap > 0 else math.nan
            rows.append((self.source.name, self.target.name, name, labels, *score, closed))
        return rows

    def _trials(self, external: DetectorScore) -> Iterator[tuple[str, int, DetectorScore]]:
        yield RETRAINING, 0, external
        most = len(self.target.train)
        for count in sorted({min(count, most) for count in self.trainer.settings.local}):
            yield RETRAINING, count, self._measure(partial(self._retrained, count))
        yield "ranked features", 0, self._on_ranks()
        yield "self-training", 0, self._measure(self._self_trained)
        yield "label-free detector", 0, DetectorScore.mean(map(self._label_free, self.detectors))

    def _measure(self, remedy: Callable[[Attacks], TrainingSet]) -> DetectorScore:
        detectors = self.trainer.fit(map(remedy, self.detectors))
        return measure(dict(zip(self.detectors, detectors, strict=True)), self.target.test)

    def _retrained(self, count: int, task: Attacks) -> TrainingSet:
        """On random local flows and as many old ones, which then cannot drown them out."""
        seed = self.trainer.settings.seed
        old = self.source.train.only(task)
        drawn = np.random.default_rng([seed, 2]).permutation(len(self.target.train))[:count]
        local = self.target.train.take(drawn).only(task)
        old = old.take(sample(old.labels, count, seed))
        x = np.vstack([local.x, old.x])
        is_attack = np.hstack([local.is_attack, old.is_attack])
        return TrainingSet(x, is_attack, f"Retraining with {count:,} local flows")

    def _on_ranks(self) -> DetectorScore:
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

    def _self_trained(self, task: Attacks) -> TrainingSet:
        """On local flows as the old detector and the label-free one would label them.

        What either flags is an attack. Of the rest, only the half that both suspect least is
        normal: the attacks that both miss are mostly in the other half.
        """
        local = self.target.train
        probabilities = self.detectors[task](local.x)
        scores = self._scores[local.rows]
        flagged = (probabilities > 0.5) | (scores > ALONE.threshold)
        suspicion = ranks_among(probabilities, probabilities) + ranks_among(scores, scores)
        kept = flagged.copy()
        if not flagged.all():
            kept |= suspicion <= np.median(suspicion[~flagged])
        return TrainingSet(local.x[kept], flagged[kept], "Self-training")

    def _label_free(self, task: Attacks) -> DetectorScore:
        """Its scores are no probabilities, so the error is that of its yes or no."""
        test = self.target.test.only(task)
        scores = self._scores[test.rows]
        error = np.mean((scores > ALONE.threshold) != test.is_attack)
        return DetectorScore(float(error), roc_area(test.is_attack, scores))

    @cached_property
    def _scores(self) -> Floats:
        """The label-free detector's, for every row of the target, with no baseline."""
        return scores_of(self.target.given, self.trainer.progress).astype(float)
