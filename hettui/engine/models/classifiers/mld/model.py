"""MLD-Model's three phases, its two ablations, and the classifier that they leave."""

from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.engine.models.classifiers.mld.layers import forward, new_layers
from hettui.engine.models.classifiers.scaling import Scaler
from hettui.engine.models.classifiers.trees import Singles
from hettui.engine.models.contract import Examples, Prediction, TrainingLog
from hettui.engine.models.settings import ModelSettings
from hettui.flows.labels import NORMAL_NAME

ENCODER = (256, 128, 64)
DECODER = (96,)
_LEAST_SPREAD = 0.05  # or a feature that is nearly always 0 would shout when it is not


@dataclass(frozen=True, eq=False)
class Mld:
    """A network with a softmax over label sets (label powerset)."""

    scaler: Scaler
    centre: Singles
    spread: Singles
    layers: tuple[tuple[Singles, Singles], ...]
    sets: Bools
    """The label set that each output stands for."""

    def predict(self, x: Floats) -> Prediction:
        """The likeliest set. A class's probability is the sum over the sets that hold it."""
        logits = forward(self.layers, (self.scaler.apply(x) - self.centre) / self.spread)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
        probabilities = odds @ self.sets / odds.sum(axis=1, keepdims=True)
        return Prediction(np.minimum(probabilities, 1), self.sets[logits.argmax(axis=1)])


def fit_mld(
    examples: Examples,
    settings: ModelSettings,
    log: TrainingLog,
    *,
    gan: bool = True,
    pretraining: bool = True,
) -> Mld:
    """Generate rows, pre-train and fine-tune. Generated rows serve pre-training alone."""
    from hettui.engine.models.classifiers.mld.gan import generate
    from hettui.engine.models.classifiers.mld.training import fine_tune, pretrain

    scaler = Scaler.fit(examples)
    targets = examples.targets
    real = scaler.apply(examples.x)
    centre = real.mean(axis=0)
    spread = real.std(axis=0) + np.float32(_LEAST_SPREAD)
    # A stream for each phase, so that an ablation changes nothing but the phase it drops.
    random = np.random.default_rng(settings.seed)
    for_weights, for_gan, for_pretraining, for_tuning = random.spawn(4)
    encoder = new_layers([real.shape[1], *ENCODER], for_weights)
    softmax = new_layers([ENCODER[-1], len(targets.sets)], for_weights)
    if pretraining:
        attacks = targets.matrix[:, [name != NORMAL_NAME for name in targets.classes]]
        generated = generate(real, attacks, settings, for_gan, log) if gan else real[:0]
        rows = (np.concatenate([real, generated]) - centre) / spread
        decoder = new_layers([ENCODER[-1], *DECODER, real.shape[1]], for_weights)
        encoder = pretrain(encoder + decoder, rows, settings, for_pretraining, log)[: len(encoder)]
    rows = (real - centre) / spread
    layers = fine_tune(encoder + softmax, rows, targets.set_of, settings, for_tuning, log)
    return Mld(scaler, centre, spread, layers, targets.sets)
