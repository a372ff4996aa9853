"""A WGAN-GP for each attack class, whose critic also learns to reject the other attacks."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from hettui.core.arrays import Bools
from hettui.engine.models.classifiers.mld.layers import Array, Layers, forward, new_layers
from hettui.engine.models.classifiers.trees import Singles
from hettui.engine.models.contract import TrainingLog
from hettui.engine.models.settings import ModelSettings

_NOISE = 16
_HIDDEN = (64, 64)
_BATCH = 64
_CRITIC_STEPS = 5
_STEPS_A_CALL = 10
_ADAM = optax.adam(2e-3, b1=0.5, b2=0.9)


class CriticBatch(NamedTuple):
    """What one step of the critic reads."""

    own: Array
    others: Array
    noise: Array
    mix: Array
    """Where, between each real and generated row, the gradient is measured."""


class LossWeights(NamedTuple):
    """λ of the gradient penalty, and λ' of the other attacks."""

    penalty: float
    others: float


class Player(NamedTuple):
    """A generator or a critic, with its optimiser's state."""

    layers: Layers
    state: Any

    @classmethod
    def new(cls, inputs: int, outputs: int, random: np.random.Generator) -> "Player":
        """With random weights."""
        layers = new_layers([inputs, *_HIDDEN, outputs], random)
        return cls(layers, _ADAM.init(layers))

    def moved(self, gradient: Layers) -> "Player":
        """After one step of Adam."""
        change, state = _ADAM.update(gradient, self.state)
        return Player(optax.apply_updates(self.layers, change), state)


def generate(
    rows: Singles,
    attacks: Bools,
    settings: ModelSettings,
    random: np.random.Generator,
    log: TrainingLog,
) -> Singles:
    """About as many new rows as `rows`, in equal shares for the columns of `attacks`."""
    calls = math.ceil(settings.gan_steps / _STEPS_A_CALL)
    classes = attacks.shape[1]
    games = [_Game(rows, own, attacks.any(axis=1) & ~own, settings, random) for own in attacks.T]
    for call in range(calls):
        losses = []
        for done, game in enumerate(games, call * classes):
            log.progress("Training the GANs", done, calls * classes)
            losses.append(game.play())
        critic, generator = np.mean(losses, axis=0)
        log.record("GAN critic", critic)
        log.record("GAN generator", generator)
    return np.concatenate([game.draw(math.ceil(len(rows) / classes)) for game in games])


class _Game:
    """One class's generator and critic, with the rows that they learn from."""

    def __init__(
        self,
        rows: Singles,
        own: Bools,
        others: Bools,
        settings: ModelSettings,
        random: np.random.Generator,
    ) -> None:
        self.rows = rows
        self.random = random
        self.own = np.flatnonzero(own)
        self.others = np.flatnonzero(others) if others.any() else self.own
        against_others = settings.other_attacks if others.any() else 0.0
        self.weights = LossWeights(settings.gradient_penalty, against_others)
        width = rows.shape[1]
        self.players = Player.new(_NOISE, width, random), Player.new(width, 1, random)

    def play(self) -> Singles:
        """Train a little, and give the critic's and the generator's mean loss."""
        random = self.random
        shape = (_STEPS_A_CALL, _CRITIC_STEPS, _BATCH)
        batches = CriticBatch(
            self.rows[random.choice(self.own, shape)],
            self.rows[random.choice(self.others, shape)],
            random.standard_normal((*shape, _NOISE), np.float32),
            random.random((*shape, 1), np.float32),
        )
        self.players, losses = _rounds(self.players, batches, self.weights)
        mean: Singles = np.asarray(losses).mean(axis=1)
        return mean

    def draw(self, count: int) -> Singles:
        noise = self.random.standard_normal((count, _NOISE), np.float32)
        return np.asarray(jax.jit(_generated)(self.players[0].layers, noise))


def critic_loss(critic: Layers, fake: Array, batch: CriticBatch, weights: LossWeights) -> Array:
    """Wasserstein loss, gradient penalty, and the other attacks marked as fake.

    Other attacks cost only while they score above the generated rows. As a plain mean, that term
    would fall without limit, since no penalty holds the critic's slope out there.
    """
    scores = forward(critic, jnp.concatenate([fake, batch.own, batch.others]))
    of_fake, of_own, of_others = jnp.split(scores, 3)
    between = batch.mix * batch.own + (1 - batch.mix) * fake
    slopes = jax.grad(lambda x: forward(critic, x).sum())(between)
    steepness = jnp.sqrt(jnp.square(slopes).sum(axis=1) + 1e-12)
    return (
        of_fake.mean()
        - of_own.mean()
        + weights.penalty * jnp.square(steepness - 1).mean()
        + weights.others * jax.nn.relu(of_others - of_fake.mean()).mean()
    )


def _generated(generator: Layers, noise: Array) -> Array:
    return jax.nn.sigmoid(forward(generator, noise))


@jax.jit
def _rounds(players: tuple[Player, Player], batches: CriticBatch, weights: LossWeights) -> Any:
    def round(players: tuple[Player, Player], batches: CriticBatch) -> Any:
        generator, critic = players

        def critic_step(critic: Player, batch: CriticBatch) -> Any:
            fake = _generated(generator.layers, batch.noise)
            loss, gradient = jax.value_and_grad(critic_loss)(critic.layers, fake, batch, weights)
            return critic.moved(gradient), loss

        critic, critic_losses = jax.lax.scan(critic_step, critic, batches)

        def generator_loss(layers: Layers) -> Array:
            return -forward(critic.layers, _generated(layers, batches.noise[0])).mean()

        loss, gradient = jax.value_and_grad(generator_loss)(generator.layers)
        return (generator.moved(gradient), critic), (critic_losses.mean(), loss)

    return jax.lax.scan(round, players, batches)
