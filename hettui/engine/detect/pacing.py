"""How far above its usual count each flow's shape and talk stand. It reads only the past.

This needs nothing from the rest of the score, so it can run a batch ahead on another core.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hettui.core.kernels import kernel
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.hashing import joined
from hettui.engine.detect.memory import Memory, Norm
from hettui.engine.detect.recipe import MINUTE, Recipe
from hettui.engine.detect.tables import LEVEL, Table, count, level_of, raise_level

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


class _Rules(NamedTuple):
    norm: Norm
    recipe: Recipe
    peaks: Table


def paces_of(
    batch: Batch, memory: Memory, norm: Norm, recipe: Recipe, peaks: Table = _NO_PEAKS
) -> Table:
    """Count these flows. If `peaks` has any slots, it takes the highest level of each counter."""
    paces = np.zeros(len(batch.shape), PACE)
    _pace(batch, memory, _Rules(norm, recipe, peaks), paces)
    return paces


@kernel
def _pace(batch: Batch, memory: Memory, rules: _Rules, paces: Table) -> None:
    """A loop for each table lets the CPU overlap rows. Only `peaks` needs them one at a time."""
    norm, recipe, peaks = rules
    step = 1 if len(peaks) else len(paces) + 1
    # A short baseline never saw a counter fill.
    filled = -math.expm1(-norm.flows / recipe.repeat_flows) if norm.flows else 1.0
    for start in range(0, len(paces), step):
        stop = min(start + step, len(paces))
        for row in range(start, stop):
            key, now, pace = joined(SHAPE, batch.shape[row]), float(batch.first + row), paces[row]
            counter = count(memory.shapes, key, now, recipe.repeat_flows, recipe.habit)
            usual, allowed = _usual(counter, rules) * (1 / filled), recipe.usual_repeats
            pace["seen"], pace["repeats"] = counter["habit"], counter["recent"]
            pace["repeat"] = (allowed + counter["recent"] - 1) / (allowed + usual)
            pace["usual_repeats"] = usual
        if not batch.hosts:
            continue
        for row in range(start, stop):
            hosts = joined(batch.source[row], batch.destination[row])
            key = joined(joined(hosts, batch.service[row]), batch.unanswered[row])
            _burst(memory.talks, key, batch.time[row], TALK, batch.usual[row], rules, paces[row])
        for row in range(start, stop):
            if paces[row]["run"] <= 1:  # only a new talk spreads
                _spread(batch, row, memory.spreads, rules, paces[row])


@kernel
def _spread(batch: Batch, row: int, table: Table, rules: _Rules, pace: Any) -> None:
    source, destination, service = batch.source[row], batch.destination[row], batch.service[row]
    now, unanswered, recipe = batch.time[row], batch.unanswered[row], rules.recipe
    key = joined(joined(joined(PORTS, source), destination), unanswered)
    allowed = recipe.usual_closed_ports if unanswered else recipe.usual_open_ports
    _burst(table, key, now, PORTS, allowed, rules, pace)
    if unanswered:  # browsers reach many hosts and servers have many clients, but get answers
        key = joined(joined(HOSTS, source), service)
        _burst(table, key, now, HOSTS, recipe.usual_hosts, rules, pace)
        key = joined(joined(SOURCES, destination), service)
        _burst(table, key, now, SOURCES, recipe.usual_sources, rules, pace)


@kernel
def _burst(
    table: Table, key: int, now: float, kind: int, allowed: float, rules: _Rules, pace: Any
) -> None:
    """Count a flow, and note the counter if it stands highest so far."""
    counter = count(table, key, now, MINUTE, rules.recipe.habit)
    usual = _usual(counter, rules)
    excess = (allowed + counter["recent"] - 1) / (allowed + usual)
    if kind == TALK or excess > pace["burst"]:
        own = 0.0 if rules.norm.flows else counter["run"] / rules.recipe.habit
        pace["burst"], pace["counter"] = excess, kind
        pace["usual"] = allowed + max(usual - own, 0.0)
        pace["run"], pace["span"] = counter["run"], counter["span"]


@kernel
def _usual(counter: Any, rules: _Rules) -> float:
    """What the counter is expected to hold: its peak in the baseline, or else its own habit."""
    norm, recipe, peaks = rules
    if len(peaks):
        raise_level(peaks, counter["key"], counter["recent"])
    if norm.flows:
        return level_of(norm.peaks, counter["key"])
    return float(counter["habit"] - 1) * (1 / recipe.habit)
