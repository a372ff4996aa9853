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
from hettui.engine.transfer.networks import Attacks, Network, Part
from hettui.engine.transfer.trials import Detectors, Lesson, Score, Trainer, measure, ranks_among

REMEDY_COLUMNS = ["train", "test", "remedy", "local_labels", "mse", "auc", "gap_closed"]
RETRAINING = "retraining"

Remedy = tuple[str, str, str, int, float, float, float]


@dataclass(frozen=True, eq=False)
class Move:
    """Detectors from `source`, taken to `target`. Its test rows serve only to measure."""

    source: Network
    target: Network
    detectors: Detectors
    trainer: Trainer

    def remedies(self, external: Score, own: Score) -> list[Remedy]:
        gap = external.mse - own.mse
        names = (self.source.name, self.target.name)
        return [
            (
                *names,
                name,
                labels,
                *score,
                (external.mse - score.mse) / gap if gap > 0 else math.nan,
            )
            for name, labels, score in self._trials(external)
        ]

    def _trials(self, external: Score) -> Iterator[tuple[str, int, Score]]:
        yield RETRAINING, 0, external
        most = len(self.target.train)
        for count in sorted({min(count, most) for count in self.trainer.settings.local}):
            yield RETRAINING, count, self._measure(partial(self._retrained, count))
        yield "ranked features", 0, self._on_ranks()
        yield "self-training", 0, self._measure(self._self_trained)
        yield "label-free detector", 0, Score.mean(map(self._label_free, self.detectors))

    def _measure(self, remedy: Callable[[Attacks], Lesson]) -> Score:
        detectors = self.trainer.fit(map(remedy, self.detectors))
        return measure(dict(zip(self.detectors, detectors, strict=True)), self.target.test)

    def _retrained(self, count: int, task: Attacks) -> Lesson:
        """On random local flows and as many old ones, which then cannot drown them out."""
        seed = self.trainer.settings.seed
        old = self.source.train.only(task)
        drawn = np.random.default_rng([seed, 2]).permutation(len(self.target.train))[:count]
        parts = self.target.train.take(drawn).only(task), old.take(sample(old.labels, count, seed))
        x = np.vstack([p.x for p in parts])
        is_attack = np.hstack([p.is_attack for p in parts])
        return Lesson(x, is_attack, f"Retraining with {count:,} local flows")

    def _on_ranks(self) -> Score:
        """With each number replaced by its rank within its own network."""
        old = self._ranked(self.source.train, self.source.train)
        detectors = self.trainer.fit_each(old, self.detectors, "Training on ranks")
        return measure(detectors, self._ranked(self.target.test, self.target.train))

    def _ranked(self, part: Part, among: Part) -> Part:
        ranked = part.x.copy()
        for at, feature in enumerate(self.trainer.features):
            if not feature.is_text:
                ranked[:, at] = ranks_among(among.x[:, at], part.x[:, at])
        return replace(part, x=ranked)

    def _self_trained(self, task: Attacks) -> Lesson:
        """On local flows as the old detector and the label-free one would label them.

        What either flags is an attack. Of the rest, only the half that both suspect least is
        normal: the attacks that both miss are mostly in the other half.
        """
        local = self.target.train
        chances = self.detectors[task](local.x)
        scores = self._scores[local.rows]
        flagged = (chances > 0.5) | (scores > ALONE.threshold)
        suspicion = ranks_among(chances, chances) + ranks_among(scores, scores)
        kept = flagged if flagged.all() else flagged | (suspicion <= np.median(suspicion[~flagged]))
        return Lesson(local.x[kept], flagged[kept], "Self-training")

    def _label_free(self, task: Attacks) -> Score:
        """Its scores are no probabilities, so the error is that of its yes or no."""
        test = self.target.test.only(task)
        scores = self._scores[test.rows]
        error = np.mean((scores > ALONE.threshold) != test.is_attack)
        return Score(float(error), roc_area(test.is_attack, scores))

    @cached_property
    def _scores(self) -> Floats:
        """The label-free detector's, for every row of the target, with no baseline."""
        return scores_of(self.target.given, self.trainer.progress).astype(float)
