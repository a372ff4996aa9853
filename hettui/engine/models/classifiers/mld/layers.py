"""Dense networks, written so that NumPy and jax both run them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

Array = Any
"""A NumPy or a jax array."""
Layers = tuple[tuple[Array, Array], ...]
"""Each layer's weights and biases."""

_LEAK = 0.05


def new_layers(widths: Sequence[int], random: np.random.Generator) -> Layers:
    """Layers of these widths, with LeCun's normal initialisation."""
    return tuple(
        (
            random.standard_normal((inputs, outputs), np.float32) / inputs**0.5,
            np.zeros(outputs, np.float32),
        )
        for inputs, outputs in pairwise(widths)
    )


def forward(layers: Layers, x: Array) -> Array:
    """Leaky rectifiers between the layers, and a linear output."""
    xp = layers[0][0].__array_namespace__()
    for weights, biases in layers[:-1]:
        x = x @ weights + biases
        x = xp.where(x > 0, x, _LEAK * x)
    weights, biases = layers[-1]
    return x @ weights + biases
