"""MLD-Model's three phases, its two ablations, and the classifier that they leave."""

from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.engine.models.contract import Examples, Log, Prediction
from hettui.engine.models.mld.layers import forward, new_layers
from hettui.engine.models.scaling import Scaler
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.trees import Singles
from hettui.flows.labels import NORMAL_NAME

ENCODER = (256, 128, 64)
DECODER = (96,)
_LEAST_SPREAD = 0.05  # or a feature that is nearly always 0 would shout when it is not


@dataclass(frozen=True, eq=False)
class Mld:
    scaler: Scaler
    centre: Singles
    spread: Singles
    layers: tuple[tuple[Singles, Singles], ...]
    sets: Bools
    """The label set that each output stands for."""

    def predict(self, x: Floats) -> Prediction:
        logits = forward(self.layers, (self.scaler.apply(x) - self.centre) / self.spread)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
        chances = odds @ self.sets / odds.sum(axis=1, keepdims=True)
        return Prediction(np.minimum(chances, 1), self.sets[logits.argmax(axis=1)])


def fit_mld(
    examples: Examples,
    settings: ModelSettings,
    log: Log,
    *,
    gan: bool = True,
    pretraining: bool = True,
) -> Mld:
    from hettui.engine.models.mld.gan import generate
    from hettui.engine.models.mld.training import fine_tune, pretrain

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


def fit_without_gan(examples: Examples, settings: ModelSettings, log: Log) -> Mld:
    return fit_mld(examples, settings, log, gan=False)


def fit_without_pretraining(examples: Examples, settings: ModelSettings, log: Log) -> Mld:
    """Generated rows serve pre-training alone, so this has no GAN either."""
    return fit_mld(examples, settings, log, pretraining=False)
