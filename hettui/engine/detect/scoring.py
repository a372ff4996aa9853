"""The one loop that scores flows, for a file and for a live log. It reads only the past."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.engine.detect import rarity
from hettui.engine.detect.encoding import Batch
from hettui.engine.detect.hashing import joined
from hettui.engine.detect.memory import Counts, Memory, Norm
from hettui.engine.detect.recipe import MINUTE, NEIGHBOURS, Recipe, Weights
from hettui.engine.detect.tables import LEVEL, Table, average, count, find, level_of, raise_level
from hettui.flows.kernels import kernel

Terms = NDArray[np.float32]

TALK, PORTS, HOSTS, SOURCES, SHAPE = range(5)
"""What a counter counts: flows of one talk, its three kinds of spread, or flows of one shape."""
KIND, SPIKE, HOST, PLACE, BURST, REPEAT, FAILING = range(len(Weights._fields))

VERDICT = np.dtype(
    [
        ("row", np.int64),
        ("score", np.float32),
        ("terms", np.float32, len(Weights._fields)),
        ("columns", np.uint16, 3),  # the two rarest, then the oddest among its neighbours
        ("tokens", np.uint16, 3),
        ("bits", np.float32, 2),
        ("unseen", np.uint8, 2),
        ("neighbours", np.int32),  # how many of them share the third token
        ("burst", np.int32),  # the counter that stands highest, and its figures
        ("loud", np.bool_),  # whether that is its own talk's, and high: an attack, not a probe
        ("run", np.float32),
        ("span", np.float32),
        ("usual", np.float32),
        ("repeats", np.float32),
        ("usual_repeats", np.float32),
    ],
    align=True,
)
"""Why one flow was flagged."""

_FLOODING = 1.0
_LOUD = 1.0
_NO_PEAKS = np.zeros(0, LEVEL)


def score(
    batch: Batch,
    memory: Memory,
    norm: Norm,
    recipe: Recipe,
    threshold: float,
    peaks: Table = _NO_PEAKS,
) -> tuple[Terms, Terms, Table]:
    """Each flow's score and weighted terms, and a verdict for each that passes `threshold`.

    `memory` moves on. If `peaks` has any slots, it takes the highest level of each counter.
    """
    rows = len(batch.shape)
    scores, terms = np.empty(rows, np.float32), np.empty((rows, len(recipe.weights)), np.float32)
    verdicts = np.zeros(rows, VERDICT)
    found = _score(
        batch, memory, norm, recipe, threshold, peaks, rarity.LOGS, scores, terms, verdicts
    )
    return scores, terms, verdicts[:found]


@kernel
def _score(
    batch: Batch,
    memory: Memory,
    norm: Norm,
    recipe: Recipe,
    threshold: float,
    peaks: Table,
    logs: Counts,
    scores: Terms,
    terms: Terms,
    verdicts: Table,
) -> int:
    totals, found = memory.totals[0], 0
    for row in range(len(scores)):
        tokens, term, verdict = batch.tokens[row], terms[row], verdicts[found]
        seen, term[REPEAT] = _repeat(batch.shape[row], memory, norm, recipe, peaks, verdict)
        term[BURST] = _burst(batch, row, memory, norm, recipe, peaks, verdict) if batch.hosts else 0
        if norm.flows:
            rare = rarity.frozen_surprise(tokens, norm.bits)
            spike = point = min((rare - norm.mean) / norm.spread, rarity.MOST_DEVIATIONS)
        else:
            rare = rarity.surprise(tokens, memory.counts, totals["shapes"], logs)
            point = rarity.deviations(memory.moments[0], rare, totals["columns"])
            # A short past can show little to be rare, and what keeps coming back is less so.
            spike = point * min(totals["flows"] / recipe.warm_up, 1.0)
            if point > 0:
                point = min(point, math.log2(1 + totals["flows"]) * recipe.trust)
                if batch.hosts:  # elsewhere no burst would catch what wore off
                    worn = 1 + math.log2(seen) * recipe.wear
                    point, spike = point / worn, spike / worn
        odd = rarity.surprise(tokens, memory.near, min(totals["neighbours"], NEIGHBOURS), logs)
        place = rarity.deviations(memory.moments[1], odd, totals["columns"]) - max(
            point, spike, 0.0
        )
        kind = joined(KIND, batch.kind[row])
        term[KIND] = average(memory.averages, kind, point, recipe.memory, recipe.new_kind)
        term[SPIKE] = max(spike - recipe.spike_from, 0.0)
        term[HOST] = 0
        if batch.hosts:
            host = joined(HOST, batch.source[row])
            term[HOST] = average(memory.averages, host, point, recipe.host_memory, 0.0)
        term[PLACE] = max(place - recipe.place_from, 0.0) * (totals["neighbours"] >= NEIGHBOURS)
        talk = joined(joined(batch.source[row], batch.destination[row]), batch.service[row])
        term[FAILING] = 0
        if batch.failed[row] or find(memory.averages, talk) >= 0:
            term[FAILING] = average(memory.averages, talk, batch.failed[row], recipe.memory, 0.0)
        flooding = max(term[BURST], term[REPEAT]) >= _FLOODING
        total = 0.0
        for at in range(len(term)):
            term[at] *= recipe.weights[at]
            total += term[at]
        scores[row] = total
        if scores[row] > threshold:
            verdict["row"], verdict["score"] = totals["flows"], total
            for at in range(len(term)):
                verdict["terms"][at] = term[at]
            verdict["loud"] = verdict["burst"] == TALK and term[BURST] >= _LOUD
            rarity.blame(tokens, memory, norm, logs, verdict)
            found += 1
        if seen == 1:
            rarity.observe(memory.moments[0], rare)
            rarity.learn_shape(tokens, memory.counts, totals)
        if not flooding:  # or every ordinary flow would be out of place during a flood
            rarity.observe(memory.moments[1], odd)
            rarity.join_neighbours(tokens, memory.near, memory.ring, totals)
        totals["flows"] += 1
    return found


@kernel
def _repeat(
    shape: int, memory: Memory, norm: Norm, recipe: Recipe, peaks: Table, verdict: Any
) -> tuple[float, float]:
    """How often the shape has been seen, and in doublings how far its count is above the usual."""
    key, now = joined(SHAPE, shape), float(memory.totals[0]["flows"])
    counter = count(memory.shapes, key, now, recipe.repeat_flows, recipe.habit)
    usual = _usual(counter, norm, recipe, peaks)
    if norm.flows:  # a short baseline never saw a counter fill
        usual /= -math.expm1(-norm.flows / recipe.repeat_flows)
    verdict["repeats"], verdict["usual_repeats"] = counter["recent"], usual
    excess = (recipe.usual_repeats + counter["recent"] - 1) / (recipe.usual_repeats + usual)
    return counter["habit"], min(math.log2(excess), recipe.most_repeat) if excess > 1 else 0.0


@kernel
def _burst(
    batch: Batch, row: int, memory: Memory, norm: Norm, recipe: Recipe, peaks: Table, verdict: Any
) -> float:
    """In doublings, the largest excess of this flow's talk or of the ways that it spreads."""
    source, destination, service = batch.source[row], batch.destination[row], batch.service[row]
    now, unanswered, most = batch.time[row], batch.unanswered[row], 0.0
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
        if excess > most:
            most, verdict["burst"] = excess, burst
            own = 0.0 if norm.flows else counter["run"] / recipe.habit
            verdict["usual"] = allowed[burst] + max(usual - own, 0.0)
            verdict["run"], verdict["span"] = counter["run"], counter["span"]
        if burst == TALK and counter["run"] > 1:  # only a new talk spreads
            break
    return math.log2(most) if most > 1 else 0.0


@kernel
def _usual(counter: Any, norm: Norm, recipe: Recipe, peaks: Table) -> float:
    """What the counter is expected to hold: its peak in the baseline, or else its own habit."""
    if len(peaks):
        raise_level(peaks, counter["key"], counter["recent"])
    if norm.flows:
        return level_of(norm.peaks, counter["key"])
    return float(counter["habit"] - 1) / recipe.habit
