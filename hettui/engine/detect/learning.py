"""Learning a baseline: its conversations, its values, and how high its own scores go."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.detect.baseline import FOLDS, SHARES, Baseline, FittedBaseline
from hettui.engine.detect.behaviours.flood import FLOOD
from hettui.engine.detect.behaviours.new_conversation import NEW_CONVERSATION
from hettui.engine.detect.behaviours.registry import BEHAVIOURS
from hettui.engine.detect.detector import Counted, Detector, total
from hettui.engine.detect.explanation import Explanation
from hettui.engine.detect.known import KnownTraffic, level_keys
from hettui.engine.detect.network import Groups
from hettui.engine.detect.outliers.bins import scored_columns
from hettui.engine.detect.outliers.rarity import Frequencies, Rarity, Scale, histograms
from hettui.engine.detect.parameters import Parameters
from hettui.engine.detect.settings import AlertSettings
from hettui.engine.features.connections.table import connections_of
from hettui.flows.table import Flows

LEAST_FLOWS = 20
_BLOCK_ROWS = 50_000


def learn(
    flows: Flows,
    progress: Progress = silent,
    columns: Sequence[str] = (),
    parameters: Parameters = Parameters(),  # noqa: B008
) -> Baseline:
    """A baseline from all of `flows`. Their labels are not read."""
    connections = connections_of(flows, progress).flows
    wanted = {*(columns or flows.behaviour), *set(connections.behaviour) - set(flows.behaviour)}
    columns = [name for name in scored_columns(connections) if name in wanted]
    rows = len(connections)
    if rows < LEAST_FLOWS:
        cause = f"a baseline needs at least {LEAST_FLOWS} flows, and this one has {rows}"
        raise InputError(cause, "Give a longer stretch of known-good traffic")
    detector = Detector(columns, AlertSettings(), Baseline(), parameters)
    detector.threshold = np.inf
    counted = detector.count(connections, progress)
    explanation = detector.explain()
    sample = detector.sample(counted, np.ones(rows, bool), rows)
    weights = sample.weights(parameters.damping, detector.schema.hosts)
    edges = [rows * fold // FOLDS for fold in range(FOLDS + 1)]
    in_folds = [(sample.rows >= start) & (sample.rows < stop) for start, stop in pairwise(edges)]
    others = [Frequencies(histograms(sample.bins, weights * ~chosen)) for chosen in in_folds]
    surprisals = np.select(in_folds, [one.surprisals(sample.bins) for one in others])
    scale = Scale.of(surprisals, weights)
    rarity = Rarity.of(others[0], scale, sample, surprisals, weights)

    def rarity_at(row: int) -> Rarity:
        return replace(rarity, frequencies=others[np.searchsorted(edges, row, "right") - 1])

    cuts = sorted({*edges, *range(0, rows, _BLOCK_ROWS)})
    blocks = [slice(start, stop) for start, stop in pairwise(cuts)]
    nothing = Explanation.blank(explanation.network)
    held_out = detector.score(counted, nothing, rarity_at, progress, blocks=blocks)
    fitted = FittedBaseline(
        columns=tuple(columns),
        flows=rows,
        tallies=np.array([histograms(sample.bins[:, chosen]) for chosen in in_folds], np.int64),
        weights=histograms(sample.bins, weights),
        scale=scale,
        quantiles=np.quantile(total(held_out.components), SHARES),
        traffic=_known_traffic(counted, explanation),
        has_hosts=detector.schema.hosts,
    )
    return Baseline(fitted, inputs=tuple(flows.origin.paths))


def _known_traffic(counted: Counted, explanation: Explanation) -> KnownTraffic:
    network = explanation.network
    half = len(counted.places) // 2
    later = counted.places[counted.by_time][half:]
    later_flows = np.bincount(later, minlength=len(network)) * network.ordinary
    is_early = network["row"] < half
    keys = level_keys(network.table)
    novelty = {
        level: (later_flows[Groups(each).total(is_early) == 0].sum() + 1) / (half + 1)
        for level, each in keys.items()
    }
    habits = {
        behaviour.name: network["key"][explanation.shown >> number & 1 > 0]
        for number, behaviour in enumerate(BEHAVIOURS)
        if behaviour not in (FLOOD, NEW_CONVERSATION)  # these weigh the baseline themselves
    }
    peaks = network["peak"][np.argsort(network["key"])].astype(float)
    return KnownTraffic({at: np.unique(each) for at, each in keys.items()}, novelty, peaks, habits)
