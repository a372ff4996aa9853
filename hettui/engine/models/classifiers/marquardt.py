"""A network of one tanh layer and a linear output, and its Levenberg–Marquardt training.

Its weights are one vector: each hidden unit's input weights and bias, then the output's.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Floats, slices

_DAMPING_AT_FIRST = 1e-3
_DAMPING_STEP = 10.0
_LEAST_DAMPING = 1e-9
_MOST_DAMPING = 1e10
_PATIENCE = 6  # epochs without a better validation error
_GAIN = 0.999  # and better means by this factor, or rounding alone would keep training going
_SOLVED = 1e-9
_FLAT = 1e-9
_TILE = 1024  # rows whose Jacobian stays in the processor's cache


class WeightedRows(NamedTuple):
    """Rows that stand for `counts` equal ones each. Inputs lie in -1..1 and end in a 1."""

    x: Floats
    """Inputs by rows."""
    y: Floats
    counts: Floats

    @classmethod
    def of(cls, scaled: Floats, y: Floats, counts: Floats) -> "WeightedRows":
        """From rows of inputs in 0..1, their targets, and how many each stands for."""
        return cls(_with_bias(scaled), y, counts / counts.sum())

    def error(self, weights: Floats) -> float:
        """The mean squared error of a network on these rows."""
        return float(np.square(_forward(weights, self.x)[1] - self.y) @ self.counts)


def outputs(weights: Floats, scaled: Floats) -> Floats:
    """The network's output for each row of inputs in 0..1."""
    return _forward(weights, _with_bias(scaled))[1]


def first_weights(inputs: int, hidden: int, random: np.random.Generator) -> Floats:
    """Nguyen and Widrow's start, which spreads the hidden units' slopes over the inputs."""
    reach = 0.7 * hidden ** (1 / inputs)
    slopes = random.normal(size=(hidden, inputs))
    slopes *= reach / np.linalg.norm(slopes, axis=1, keepdims=True)
    layer = np.column_stack([slopes, random.uniform(-reach, reach, hidden)])
    return np.append(layer, random.uniform(-0.1, 0.1, hidden + 1))


def train(
    weights: Floats,
    training: WeightedRows,
    validation: WeightedRows,
    epochs: int,
    report: Callable[[float], None],
) -> Floats:
    """The weights with the least validation error. `report` is told that error each epoch."""
    damping = _DAMPING_AT_FIRST
    error = training.error(weights)
    best = weights
    least = np.inf
    stale = 0
    for _ in range(epochs):
        hessian, gradient = normal_equations(weights, training)
        while damping <= _MOST_DAMPING:
            damped = hessian + np.eye(len(weights)) * damping
            tried = weights - np.linalg.solve(damped, gradient)
            if (new_error := training.error(tried)) < error:
                break
            damping *= _DAMPING_STEP
        else:
            break
        weights = tried
        error = new_error
        damping = max(damping / _DAMPING_STEP, _LEAST_DAMPING)
        checked = validation.error(weights)
        report(checked)
        stale = 0 if checked < _GAIN * least else stale + 1
        if checked < least:
            best = weights
            least = checked
        if stale >= _PATIENCE or error < _SOLVED:
            break
    return best


def normal_equations(weights: Floats, rows: WeightedRows) -> tuple[Floats, Floats]:
    """JᵀJ and Jᵀe, without ever holding the Jacobian J whole.

    JᵀJ only shapes a step that is then checked, so its tiles are multiplied in float32.
    """
    hidden, predicted = _forward(weights, rows.x)
    units = len(hidden)
    errors = (predicted - rows.y) * rows.counts
    slopes = (1 - hidden * hidden) * weights[-units - 1 : -1, None]
    gradient = np.concatenate(
        [(slopes @ (rows.x * errors).T).ravel(), hidden @ errors, [errors.sum()]]
    )
    roots = np.sqrt(rows.counts)
    x = (rows.x * roots).astype(np.float32)
    tail = (hidden * roots).astype(np.float32)
    # A saturated unit's slope is so small that its products would be slow, subnormal numbers.
    singles = np.where(np.abs(slopes) < _FLAT, 0, slopes.astype(np.float32))
    hessian = np.zeros((len(weights), len(weights)))
    for tile in slices(len(roots), _TILE):
        lines = np.empty((len(weights), len(roots[tile])), np.float32)
        layer = lines[: -units - 1].reshape(units, len(x), -1)
        np.multiply(singles[:, None, tile], x[None, :, tile], out=layer)
        lines[-units - 1 : -1] = tail[:, tile]
        lines[-1] = roots[tile]
        hessian += lines @ lines.T
    return hessian, gradient


def _with_bias(scaled: Floats) -> Floats:
    return np.vstack([2 * scaled.T - 1, np.ones(len(scaled))])


def _forward(weights: Floats, x: Floats) -> tuple[Floats, Floats]:
    units = (len(weights) - 1) // (len(x) + 1)
    hidden = np.tanh(weights[: -units - 1].reshape(units, len(x)) @ x)
    return hidden, weights[-units - 1 : -1] @ hidden + weights[-1]
