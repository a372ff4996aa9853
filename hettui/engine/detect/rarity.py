"""How surprising a flow's tokens are: among all shapes, in a baseline, and among its neighbours.

Surprise is summed in whole units, so the order of the columns cannot change a score.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.kernels import inlined_kernel, kernel
from hettui.engine.detect.memory import Counts
from hettui.engine.detect.recipe import NEIGHBOURS
from hettui.engine.detect.tokens import TOKENS, Tokens

UNITS_A_BIT = 4096
MOST_SHAPES = 1 << 15
"""At this many, all counts are halved, so that old shapes fade."""
MOST_DEVIATIONS = 8.0
_STEADY_AFTER = 20_000.0


def log_units(counts: NDArray[Any] | float) -> Counts:
    """log2(count + 1/2), which leaves room for a token never seen."""
    units: Counts = np.rint(np.log2(np.add(counts, 0.5)) * UNITS_A_BIT).astype(np.int32)
    return units


LOGS = log_units(np.arange(MOST_SHAPES + 1))


@kernel
def surprise(tokens: Tokens, counts: Counts, total: int, logs: Counts) -> float:
    """The sum over columns of -log2 of the token's frequency."""
    units = 0
    for column in range(len(tokens)):
        if tokens[column] >= TOKENS:  # never, but it keeps the compiler from slow vector gathers
            break
        units += logs[np.uint32(counts[column, tokens[column]])]
    return float(len(tokens) * logs[total] - units) / UNITS_A_BIT


@inlined_kernel
def frozen_surprise(tokens: Tokens, bits: Counts) -> float:
    units = 0
    for column in range(len(tokens)):
        units += bits[column, tokens[column]]
    return units / UNITS_A_BIT


@kernel
def deviations(moments: Any, value: float, columns: int) -> float:
    """`value` in standard deviations. Two made-up values keep the first few flows calm."""
    if not moments["weight"]:
        return 0.0
    mean = moments["sum"] / moments["weight"]
    scatter = max(moments["squares"] - moments["sum"] * mean, 0.0) + 2 * max(columns, 1)
    return float(
        min((value - mean) / math.sqrt(scatter / (moments["weight"] + 2)), MOST_DEVIATIONS)
    )


@kernel
def observe(moments: Any, value: float) -> None:
    keep = 0.5 if moments["weight"] >= _STEADY_AFTER else 1.0
    moments["weight"] = moments["weight"] * keep + 1
    moments["sum"] = moments["sum"] * keep + value
    moments["squares"] = moments["squares"] * keep + value * value


@inlined_kernel
def learn_shape(tokens: Tokens, counts: Counts, totals: Any) -> None:
    totals["shapes"] += 1
    totals["columns"] = 0
    for column in range(len(tokens)):
        counts[column, tokens[column]] += 1
        totals["columns"] += counts[column, 0] < totals["shapes"]
    if totals["shapes"] == MOST_SHAPES:
        totals["shapes"] //= 2
        for column in range(counts.shape[0]):
            for token in range(counts.shape[1]):
                counts[column, token] //= 2


@inlined_kernel
def join_neighbours(tokens: Tokens, near: Counts, ring: Tokens, totals: Any) -> None:
    oldest, full = ring[totals["neighbours"] % NEIGHBOURS], totals["neighbours"] >= NEIGHBOURS
    for column in range(len(tokens)):
        near[column, oldest[column]] -= full
        near[column, tokens[column]] += 1
        oldest[column] = tokens[column]
    totals["neighbours"] += 1


@inlined_kernel
def blame(
    tokens: Tokens,
    totals: Any,
    counts: Counts,
    near: Counts,
    bits: Counts,
    known_flows: float,
    logs: Counts,
    verdict: Any,
) -> None:
    """Note the two rarest columns, and the one most at odds with the neighbours."""
    all_shapes, all_near = logs[totals["shapes"]], logs[min(totals["neighbours"], NEIGHBOURS)]
    first = second = oddest = 0  # each is a surprise above the 16 bits of its column
    for column in range(len(tokens)):
        token = tokens[column]
        rare = bits[column, token] if len(bits) else all_shapes - logs[counts[column, token]]
        entry = rare << 16 | column
        first, second = max(first, entry), max(second, min(first, entry))
        oddest = max(oddest, all_near - logs[near[column, token]] - rare << 16 | column)
    for place, entry in enumerate((first, second, oddest)):
        verdict["columns"][place] = entry & 0xFFFF
        verdict["tokens"][place] = tokens[entry & 0xFFFF]
    seen_once = math.log2(((known_flows or totals["shapes"]) + 0.5) / 1.5)
    for place, entry in enumerate((first, second)):
        verdict["bits"][place] = (entry >> 16) / UNITS_A_BIT
        verdict["unseen"][place] = verdict["bits"][place] > seen_once + 1
    verdict["neighbours"] = near[oddest & 0xFFFF, tokens[oddest & 0xFFFF]]
