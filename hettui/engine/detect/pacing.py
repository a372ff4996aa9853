"""How far above its usual count each flow's shape and talk stand. It reads only the past.

This needs nothing from the rest of the score, so it can run a batch ahead on another core.
"""

import math
from typing import Any

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.core.kernels import inlined_kernel, kernel
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.hashing import Hashes, joined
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


def paces_of(
    batch: Batch, memory: Memory, norm: Norm, recipe: Recipe, peaks: Table = _NO_PEAKS
) -> Table:
    """Count these flows. If `peaks` has any slots, it takes the highest level of each counter."""
    paces = np.zeros(len(batch.shape), PACE)
    known = norm.peaks if norm.flows else _NO_PEAKS
    # A short baseline never saw a counter fill.
    filled = -math.expm1(-norm.flows / recipe.repeat_flows) if norm.flows else 1.0
    flows = (batch.shape, batch.source, batch.destination, batch.service, batch.unanswered)
    tables = (memory.shapes, memory.talks, memory.spreads, known, peaks)
    clocks = (batch.time, batch.first)
    _pace(*flows, *clocks, batch.usual, batch.hosts, *tables, recipe, filled, paces)
    return paces


@kernel
def _pace(
    shape: Hashes,
    source: Hashes,
    destination: Hashes,
    service: Hashes,
    unanswered: Bools,
    time: Floats,
    first: int,
    usual_talks: Floats,
    hosts: bool,
    shapes: Table,
    talks: Table,
    spreads: Table,
    known: Table,
    peaks: Table,
    recipe: Recipe,
    filled: float,
    paces: Table,
) -> None:
    """`known` holds a baseline's peaks, if there is one. Rows go in order within each table."""
    habit = recipe.habit
    for row in range(len(paces)):
        pace = paces[row]
        # One call counts for every kind of counter, so that it is compiled once.
        for kind in (SHAPE, TALK, PORTS, HOSTS, SOURCES):
            table = spreads
            now = time[row]
            fade = MINUTE
            silent = 1 if unanswered[row] else 0
            if kind == SHAPE:
                table = shapes
                now = np.float64(first + row)
                fade = recipe.repeat_flows
                key = joined(SHAPE, shape[row])
                allowed = recipe.usual_repeats
            elif not hosts:
                break
            elif kind == TALK:
                table = talks
                key = joined(joined(joined(source[row], destination[row]), service[row]), silent)
                allowed = usual_talks[row]
            elif kind == PORTS:
                if pace["run"] > 1:  # only a new talk spreads
                    break
                key = joined(joined(joined(PORTS, source[row]), destination[row]), silent)
                allowed = recipe.usual_closed_ports if silent else recipe.usual_open_ports
            elif not silent:  # browsers reach many hosts and servers many clients, but get answers
                break
            else:
                host = source[row] if kind == HOSTS else destination[row]
                key = joined(joined(kind, host), service[row])
                allowed = recipe.usual_hosts if kind == HOSTS else recipe.usual_sources
            counter = count(table, key, now, fade, habit)
            if len(peaks):
                raise_level(peaks, counter["key"], counter["recent"])
            # What the counter is expected to hold: its peak in the baseline, or its own habit.
            if len(known):
                usual = level_of(known, counter["key"])
            else:
                usual = (counter["habit"] - 1) * (1 / habit)
            if kind == SHAPE:
                _note_repeats(counter, usual * (1 / filled), allowed, pace)
            else:
                own = 0.0 if len(known) else counter["run"] / habit
                _note_burst(counter, kind, usual, own, allowed, pace)


@inlined_kernel
def _note_repeats(counter: Any, usual: float, allowed: float, pace: Any) -> None:
    pace["seen"] = counter["habit"]
    pace["repeats"] = counter["recent"]
    pace["repeat"] = (allowed + counter["recent"] - 1) / (allowed + usual)
    pace["usual_repeats"] = usual


@inlined_kernel
def _note_burst(
    counter: Any, kind: int, usual: float, own: float, allowed: float, pace: Any
) -> None:
    """Note the counter if it stands highest so far. `own` is its present run's part of `usual`."""
    excess = (allowed + counter["recent"] - 1) / (allowed + usual)
    if kind == TALK or excess > pace["burst"]:
        pace["burst"] = excess
        pace["counter"] = kind
        pace["usual"] = allowed + max(usual - own, 0.0)
        pace["run"] = counter["run"]
        pace["span"] = counter["span"]
