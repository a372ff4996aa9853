"""How far above its usual count each flow's shape and talk stand. It reads only the past.

This needs nothing from the rest of the score, so it can run a batch ahead on another core.
"""

import math
from typing import Any

import numpy as np

from hettui.engine.detect.batch import Batch
from hettui.engine.detect.hashing import joined
from hettui.engine.detect.memory import Memory, Norm
from hettui.engine.detect.recipe import MINUTE, Recipe
from hettui.engine.detect.tables import LEVEL, Table, count, level_of, raise_level
from hettui.flows.kernels import kernel

TALK, PORTS, HOSTS, SOURCES, SHAPE = range(5)
"""What a counter counts: flows of one talk, its three kinds of spread, or flows of one shape."""

PACE = np.dtype(
    [
        ("repeat", np.float64),  # how many times its usual count the shape has reached
        ("burst", np.float64),  # the same for the counter that stands highest
        ("seen", np.float32),  # how often the shape has been
        ("repeats", np.float32),
        ("usual_repeats", np.float32),
        ("counter", np.int32),
        ("run", np.float32),
        ("span", np.float32),
        ("usual", np.float32),
    ],
    align=True,
)
_NO_PEAKS = np.zeros(0, LEVEL)


def paces_of(
    batch: Batch, memory: Memory, norm: Norm, recipe: Recipe, peaks: Table = _NO_PEAKS
) -> Table:
    """Count these flows. If `peaks` has any slots, it takes the highest level of each counter."""
    paces = np.zeros(len(batch.shape), PACE)
    _pace(batch, memory, norm, recipe, peaks, paces)
    return paces


@kernel
def _pace(
    batch: Batch, memory: Memory, norm: Norm, recipe: Recipe, peaks: Table, paces: Table
) -> None:
    # A short baseline never saw a counter fill.
    filled = -math.expm1(-norm.flows / recipe.repeat_flows) if norm.flows else 1.0
    for row in range(len(paces)):
        key, pace = joined(SHAPE, batch.shape[row]), paces[row]
        counter = count(
            memory.shapes, key, float(batch.first + row), recipe.repeat_flows, recipe.habit
        )
        usual = _usual(counter, norm, recipe, peaks) / filled
        excess = (recipe.usual_repeats + counter["recent"] - 1) / (recipe.usual_repeats + usual)
        pace["seen"], pace["repeats"] = counter["habit"], counter["recent"]
        pace["repeat"], pace["usual_repeats"] = excess, usual
        if batch.hosts:
            _burst(batch, row, memory, norm, recipe, peaks, pace)


@kernel
def _burst(
    batch: Batch, row: int, memory: Memory, norm: Norm, recipe: Recipe, peaks: Table, pace: Any
) -> None:
    """Note the largest excess of this flow's talk or of the ways that it spreads."""
    source, destination, service = batch.source[row], batch.destination[row], batch.service[row]
    now, unanswered = batch.time[row], batch.unanswered[row]
    keys = (
        joined(joined(joined(source, destination), service), unanswered),
        joined(joined(joined(PORTS, source), destination), unanswered),
        joined(joined(HOSTS, source), service),
        joined(joined(SOURCES, destination), service),
    )
    ports = recipe.usual_closed_ports if unanswered else recipe.usual_open_ports
    allowed = (batch.usual[row], ports, recipe.usual_hosts, recipe.usual_sources)
    # Browsers reach many hosts and servers have many clients, but those get answers.
    for burst in range(SOURCES + 1 if unanswered else PORTS + 1):
        table = memory.spreads if burst else memory.talks
        counter = count(table, keys[burst], now, MINUTE, recipe.habit)
        usual = _usual(counter, norm, recipe, peaks)
        excess = (allowed[burst] + counter["recent"] - 1) / (allowed[burst] + usual)
        if excess > pace["burst"]:
            pace["burst"], pace["counter"] = excess, burst
            own = 0.0 if norm.flows else counter["run"] / recipe.habit
            pace["usual"] = allowed[burst] + max(usual - own, 0.0)
            pace["run"], pace["span"] = counter["run"], counter["span"]
        if burst == TALK and counter["run"] > 1:  # only a new talk spreads
            break


@kernel
def _usual(counter: Any, norm: Norm, recipe: Recipe, peaks: Table) -> float:
    """What the counter is expected to hold: its peak in the baseline, or else its own habit."""
    if len(peaks):
        raise_level(peaks, counter["key"], counter["recent"])
    if norm.flows:
        return level_of(norm.peaks, counter["key"])
    return float(counter["habit"] - 1) / recipe.habit
