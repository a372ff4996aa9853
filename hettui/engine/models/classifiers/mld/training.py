"""Pre-training the autoencoder and fine-tuning the classifier: one descent, two losses."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from hettui.core.arrays import Ints
from hettui.engine.models.classifiers.mld.layers import Array, Layers, forward
from hettui.engine.models.classifiers.trees import Singles
from hettui.engine.models.contract import TrainingLog
from hettui.engine.models.settings import ModelSettings

Loss = Callable[[Layers, Array, Array], Array]

_BATCH = 256
_STEPS_A_CALL = 50  # between reports of progress; fixed, so that one compilation serves
_LEAST_CALLS = 4
_PEAK_RATE = 3e-3
_WARM_UP_SHARE = 0.1
_ADAMW = optax.adamw(1.0, weight_decay=0.05)


def pretrain(
    layers: Layers,
    rows: Singles,
    settings: ModelSettings,
    random: np.random.Generator,
    log: TrainingLog,
) -> Layers:
    """Train an autoencoder to reconstruct `rows`."""
    epochs = settings.pretrain_epochs
    return _descend("Autoencoder", _reconstruction, layers, (rows, rows), epochs, random, log)


def fine_tune(
    layers: Layers,
    rows: Singles,
    sets: Ints,
    settings: ModelSettings,
    random: np.random.Generator,
    log: TrainingLog,
) -> Layers:
    """Train a classifier to give each row's label set."""
    return _descend(
        "Classifier", _cross_entropy, layers, (rows, sets), settings.epochs, random, log
    )


def _reconstruction(layers: Layers, x: Array, wanted: Array) -> Array:
    return jnp.square(forward(layers, x) - wanted).mean()


def _cross_entropy(layers: Layers, x: Array, sets: Array) -> Array:
    return optax.softmax_cross_entropy_with_integer_labels(forward(layers, x), sets).mean()


def _descend(
    name: str,
    loss: Loss,
    layers: Layers,
    data: tuple[Array, Array],
    epochs: int,
    random: np.random.Generator,
    log: TrainingLog,
) -> Layers:
    x, y = data
    calls = max(math.ceil(epochs * len(x) / (_BATCH * _STEPS_A_CALL)), _LEAST_CALLS)
    state = _ADAMW.init(layers)
    batches = _batches(len(x), random)
    for call, rates in enumerate(_rates(calls * _STEPS_A_CALL).reshape(calls, -1)):
        log.progress(f"Training the {name.lower()}", call, calls)
        rows = next(batches)
        (layers, state), losses = _steps(loss, (layers, state), (x[rows], y[rows], rates))
        log.record(name, np.mean(np.asarray(losses)))
    return tuple((np.asarray(weights), np.asarray(biases)) for weights, biases in layers)


def _rates(steps: int) -> Singles:
    """A straight rise to the peak, then half a cosine down to 0."""
    done = (np.arange(steps) + 0.5) / steps
    shape = np.minimum(done / _WARM_UP_SHARE, (1 + np.cos(np.pi * done)) / 2)
    rates: Singles = (_PEAK_RATE * shape).astype(np.float32)
    return rates


def _batches(rows: int, random: np.random.Generator) -> Iterator[Ints]:
    """Shuffled epochs, end to end, cut into a call's worth of batches."""
    waiting = np.empty(0, int)
    size = _BATCH * _STEPS_A_CALL
    while True:
        epochs = math.ceil((size - len(waiting)) / rows)
        waiting = np.concatenate([waiting, *(random.permutation(rows) for _ in range(epochs))])
        yield waiting[:size].reshape(_STEPS_A_CALL, _BATCH)
        waiting = waiting[size:]


@partial(jax.jit, static_argnums=0)
def _steps(loss: Loss, start: Any, batches: Any) -> Any:
    def step(carried: Any, batch: Any) -> Any:
        (layers, state) = carried
        (x, y, rate) = batch
        value, gradient = jax.value_and_grad(loss)(layers, x, y)
        change, state = _ADAMW.update(gradient, state, layers)
        return (jax.tree.map(lambda old, by: old + rate * by, layers, change), state), value

    return jax.lax.scan(step, start, batches)
