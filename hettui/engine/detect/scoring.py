"""The one loop that scores flows, for a file and for a live log. It reads only the past."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools
from hettui.core.kernels import inlined_kernel, kernel
from hettui.engine.detect import rarity
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.hashing import Hashes, joined
from hettui.engine.detect.memory import Counts, Memory, Norm
from hettui.engine.detect.pacing import TALK
from hettui.engine.detect.recipe import NEIGHBOURS, Recipe, Weights
from hettui.engine.detect.tables import Table, average, find
from hettui.engine.detect.tokens import Tokens

Terms = NDArray[np.float32]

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


def score(
    batch: Batch, paces: Table, memory: Memory, norm: Norm, recipe: Recipe, threshold: float
) -> tuple[Terms, Terms, Table]:
    """Each flow's score and weighted terms, and a verdict for each that passes `threshold`."""
    rows = len(batch.shape)
    scores, terms = np.empty(rows, np.float32), np.empty((rows, len(recipe.weights)), np.float32)
    verdicts = np.zeros(rows, VERDICT)
    flows = (batch.tokens, batch.kind, batch.source, batch.destination, batch.service, batch.failed)
    past = (memory.totals, memory.moments, memory.counts, memory.near, memory.ring, memory.averages)
    known = (norm.flows, norm.bits, norm.mean, norm.spread)
    outputs = (scores, terms, verdicts)
    found = _score(
        *flows, batch.hosts, paces, *past, *known, recipe, float(threshold), rarity.LOGS, *outputs
    )
    return scores, terms, verdicts[:found]


@kernel
def _score(
    all_tokens: Tokens,
    kinds: Hashes,
    source: Hashes,
    destination: Hashes,
    service: Hashes,
    failed: Bools,
    hosts: bool,
    paces: Table,
    all_totals: Table,
    moments: Table,
    counts: Counts,
    near: Counts,
    ring: Tokens,
    averages: Table,
    known_flows: float,
    bits: Counts,
    mean: float,
    spread: float,
    recipe: Recipe,
    threshold: float,
    logs: Counts,
    scores: Terms,
    terms: Terms,
    verdicts: Table,
) -> int:
    totals, found, trusted = all_totals[0], 0, 0.0
    for row in range(len(scores)):
        tokens, term, pace = all_tokens[row], terms[row], paces[row]
        seen, term[BURST] = pace["seen"], _doublings(pace["burst"])
        term[REPEAT] = min(_doublings(pace["repeat"]), recipe.most_repeat)
        if known_flows:
            rare = rarity.frozen_surprise(tokens, bits)
            spike = point = min((rare - mean) / spread, rarity.MOST_DEVIATIONS)
        else:
            rare = rarity.surprise(tokens, counts, totals["shapes"], logs)
            point = rarity.deviations(moments[0], rare, totals["columns"])
            # A short past can show little to be rare, and what keeps coming back is less so.
            spike = point * min(totals["flows"] / recipe.warm_up, 1.0)
            if point > 0:
                if point > trusted:
                    trusted = math.log2(1 + totals["flows"]) * recipe.trust
                    point = min(point, trusted)
                if hosts:  # elsewhere no burst would catch what wore off
                    worn = 1 + math.log2(seen) * recipe.wear
                    point, spike = point / worn, spike / worn
        odd = rarity.surprise(tokens, near, min(totals["neighbours"], NEIGHBOURS), logs)
        place = rarity.deviations(moments[1], odd, totals["columns"]) - max(point, spike, 0.0)
        kind = joined(KIND, kinds[row])
        term[KIND] = average(averages, kind, point, recipe.memory, recipe.new_kind)
        term[SPIKE] = max(spike - recipe.spike_from, 0.0)
        term[HOST] = 0
        if hosts:
            host = joined(HOST, source[row])
            term[HOST] = average(averages, host, point, recipe.host_memory, 0.0)
        term[PLACE] = max(place - recipe.place_from, 0.0) * (totals["neighbours"] >= NEIGHBOURS)
        talk = joined(joined(source[row], destination[row]), service[row])
        term[FAILING] = 0
        if failed[row] or find(averages, talk) >= 0:
            term[FAILING] = average(averages, talk, np.float64(failed[row]), recipe.memory, 0.0)
        flooding = max(term[BURST], term[REPEAT]) >= _FLOODING
        total = 0.0
        for at in range(len(term)):
            term[at] *= recipe.weights[at]
            total += term[at]
        scores[row] = total
        if scores[row] > threshold:
            verdict = verdicts[found]
            verdict["row"], verdict["score"] = totals["flows"], total
            for at in range(len(term)):
                verdict["terms"][at] = term[at]
            _note_pace(pace, verdict)
            rarity.blame(tokens, totals, counts, near, bits, known_flows, logs, verdict)
            found += 1
        if seen == 1:
            rarity.observe(moments[0], rare)
            rarity.learn_shape(tokens, counts, totals)
        if not flooding:  # or every ordinary flow would be out of place during a flood
            rarity.observe(moments[1], odd)
            rarity.join_neighbours(tokens, near, ring, totals)
        totals["flows"] += 1
    return found


@kernel
def _doublings(excess: float) -> float:
    return math.log2(excess) if excess > 1 else 0.0


@inlined_kernel
def _note_pace(pace: Any, verdict: Any) -> None:
    verdict["burst"], verdict["usual"] = pace["counter"], pace["usual"]
    verdict["run"], verdict["span"] = pace["run"], pace["span"]
    verdict["repeats"], verdict["usual_repeats"] = pace["repeats"], pace["usual_repeats"]
    verdict["loud"] = pace["counter"] == TALK and verdict["terms"][BURST] >= _LOUD
