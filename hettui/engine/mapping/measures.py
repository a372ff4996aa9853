"""Everything that the passes measure. Types follow from it without touching the data again."""

from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import Progress, silent
from hettui.engine.mapping.bootstrap import (
    BlockDraws,
    BlockTotals,
    Cuts,
    NormalRanges,
    OutlyingCounts,
    Resamples,
    count_outlying,
    resampled_ranges,
)
from hettui.engine.mapping.chance import (
    StandIns,
    is_compared,
    largest_draw,
    pairs_when_dealt,
    repetition_by_chance,
    sample_ranks,
)
from hettui.engine.mapping.deviations import (
    Deviations,
    DeviationTotals,
    deviations_of,
    deviations_of_normal,
    read_attack_rows,
    thinned,
)
from hettui.engine.mapping.published import Published, published_for
from hettui.engine.mapping.rule import ScoreInputs
from hettui.engine.mapping.settings import BootstrapSettings, ScoreSettings
from hettui.engine.mapping.survey import BlockSurvey, Surroundings, surroundings_of, survey_block
from hettui.engine.moments import Moments, require_measured
from hettui.engine.order import OrderCheck, check_order
from hettui.engine.scope import Scope
from hettui.flows.columns import Kind
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows


@dataclass(frozen=True, eq=False)
class Measures(ScoreInputs):
    """What the two passes found for each scored attack, before any threshold is applied."""

    trimmed_z: Floats
    scope: Scope
    order: OrderCheck
    published: Published | None
    attacks: tuple[str, ...]
    labels: Ints
    """Each attack's class number."""
    skipped: dict[str, int]
    features: tuple[str, ...]
    is_text: Bools
    normal: Moments
    rows: Ints
    chance: Floats
    """The mean collective score over all shuffles of the rows."""
    dealt_pairs: Floats
    """By attack: `pairs_when_dealt`, among its own rows and the normal ones."""
    out_of_context_share: Floats
    flat_windows: Ints
    resamples: Resamples
    stand_ins: StandIns
    compared_z: Floats
    """`mean_z` over about as many of each attack's rows as a draw of stand-ins has."""


class _Norms(NamedTuple):
    """What the second pass judges every row by."""

    settings: ScoreSettings
    normal: Moments
    ranges: NormalRanges
    trimmed: Ints
    """By class: how many z values it drops, or 0 if it is not scored."""
    compared: Floats
    """By class: the share of its rows behind `Measures.compared_z`."""


class _Scored(NamedTuple):
    """One job's part of the second pass."""

    deviations: Deviations
    rows: Ints
    """By block, class, and whether they are compared with the stand-ins. So is `group_z`."""
    outlying: OutlyingCounts
    stand_ins: Floats


def measure(
    flows: Flows,
    settings: ScoreSettings,
    resampling: BootstrapSettings,
    progress: Progress = silent,
) -> Measures:
    """Two passes: O(rows × features), plus O(context window × features) for each attack row."""
    flows.require_labels("Mapping", normal=True)
    flows.require_features()
    counts = flows.class_counts
    names = flows.classes.names
    width = len(flows.features)
    totals = DeviationTotals(counts, width, settings)
    scored = np.flatnonzero(totals.is_scored)
    bootstrap = BlockDraws.draw(len(flows), len(scored) * width, resampling)
    blocks = flows.runner.blocks(len(flows), width)
    cuts = [bootstrap.cuts(block) for block in blocks]

    first = [(flows, block, cut.edges, settings) for block, cut in zip(blocks, cuts, strict=True)]
    surveys = list(flows.runner.run(survey_block, first, "Learning normal", progress))
    normals, repeats = _by_block(surveys, cuts, scored)
    normal = sum(normals[1:], normals[0])
    ranges = resampled_ranges(normals, bootstrap.weights, settings)

    ranks = sample_ranks(normal.count, resampling.seed)
    most_drawn = largest_draw(len(ranks), normal.count)
    # Where every normal row stands in, more rows could turn up nothing rarer.
    compared = np.where(len(ranks) < normal.count, most_drawn / np.maximum(counts, 1), 1)
    norms = _Norms(settings, normal, ranges, totals.trimmed, compared)
    places = _places_by_job(ranks, [survey.normal_rows for survey in surveys])
    around = surroundings_of(surveys, settings.context_window)
    times = bootstrap.weights.T
    # A generator, so that each job carries the floors of the blocks merged before it.
    second = (
        (flows, block, cut.edges, times[cut.blocks], near, own, norms, totals.floors)
        for block, cut, near, (_, own) in zip(blocks, cuts, around, places, strict=True)
    )
    by_block = BlockTotals(bootstrap, scored, width)
    sample = np.empty((len(ranks), 3, width))
    compared_rows = np.zeros(len(names))
    compared_z = np.zeros((len(names), 2, width))
    results = flows.runner.run(_score_block, second, "Scoring attacks", progress, len(blocks))
    for found, cut, (lines, _) in zip(results, cuts, places, strict=True):
        if found:
            own = found.deviations
            totals.add(own)
            z = own.group_z.reshape(*found.rows.shape, 2, width)
            by_block.add(cut.blocks, own.classes, found.rows.sum(2), z.sum(2), found.outlying)
            compared_rows[own.classes] += found.rows[:, :, 1].sum(axis=0)
            compared_z[own.classes] += z[:, :, 1].sum(axis=0)
            sample[lines] = found.stand_ins
    require_measured(flows.features, normal.std, totals.sums.z)

    outlying_share, mean_z, trimmed_z = totals.shares_and_means()
    rows = totals.rows
    normal_neighbours = np.sum([survey.normal_neighbours for survey in surveys], axis=0)
    pairs = (normal_neighbours[NORMAL] + repeats.sum(axis=0)) // 2 + normal_neighbours[scored]
    dealt_pairs = [
        pairs_when_dealt(own, own + int(normal.count), near, len(flows), settings.collective_window)
        for own, near in zip(rows.tolist(), pairs.tolist(), strict=True)
    ]
    skipped = np.flatnonzero((counts > 0) & ~totals.is_scored)
    return Measures(
        outlying_share=outlying_share,
        mean_z=mean_z,
        repetition=repeats.sum(axis=0) / rows,
        trimmed_z=trimmed_z,
        scope=Scope.of(flows),
        order=check_order(flows, progress),
        published=published_for(flows),
        attacks=tuple(names[label] for label in scored),
        labels=scored,
        skipped={names[label]: int(counts[label]) for label in skipped if label != NORMAL},
        features=flows.features,
        is_text=np.array([flows.column(name).kind is Kind.TEXT for name in flows.features]),
        normal=normal,
        rows=rows,
        chance=repetition_by_chance(rows, len(flows), settings.collective_window),
        dealt_pairs=np.reshape(dealt_pairs, (-1, 2)),
        out_of_context_share=totals.sums.out_of_context[scored] / rows[:, None],
        flat_windows=totals.sums.flat[scored].astype(np.int64),
        resamples=by_block.resampled(repeats, np.array([part.count for part in normals])),
        stand_ins=StandIns.of(sample, most_drawn, settings.context_sigmas),
        compared_z=compared_z[scored] / np.maximum(compared_rows[scored, None, None], 1),
    )


def _by_block(
    surveys: list[BlockSurvey], cuts: list[Cuts], scored: Ints
) -> tuple[list[Moments], Ints]:
    """The normal moments and the attacks' repeats in each block, which jobs may have split."""
    normals: dict[int, Moments] = {}
    repeats = np.zeros((cuts[-1].blocks.stop, len(scored)), np.int64)
    for survey, cut in zip(surveys, cuts, strict=True):
        repeats[cut.blocks] += survey.repeats[:, scored]
        for block, part in enumerate(survey.normals, cut.blocks.start):
            normals[block] = normals[block] + part if block in normals else part
    return list(normals.values()), repeats


def _places_by_job(ranks: Ints, normal_rows: list[int]) -> list[tuple[Ints, Ints]]:
    """For each job: the places in `ranks` that it holds, and their ranks within it, rising."""
    order = ranks.argsort()
    firsts = np.cumsum([0, *normal_rows])
    held = (order[start:stop] for start, stop in pairwise(ranks[order].searchsorted(firsts)))
    return [(places, ranks[places] - first) for places, first in zip(held, firsts, strict=False)]


def _score_block(
    flows: Flows,
    block: slice,
    edges: Ints,
    times: Ints,
    around: Surroundings,
    ranks: Ints,
    norms: _Norms,
    floors: Floats,
) -> _Scored | None:
    """None, without reading the features, if the job has no scored row and no stand-in."""
    settings, normal, ranges, trimmed, compared = norms
    if not len(ranks) and not trimmed.take(flows.labels(block)).any():
        return None
    rows = read_attack_rows(flows, block, edges, trimmed > 0, around)
    picked = is_compared(block.start + rows.rows, compared[rows.classes][rows.owners])
    shape = (len(times), len(rows.classes), 2)
    groups = (rows.blocks * len(rows.classes) + rows.owners) * 2 + picked
    found = deviations_of(
        rows, normal, settings, floors[rows.classes], groups=(groups, prod(shape))
    )
    return _Scored(
        thinned(found, trimmed[rows.classes]),
        np.bincount(groups, minlength=prod(shape)).reshape(shape),
        count_outlying(rows, ranges, times),
        deviations_of_normal(rows, ranks, normal, settings),
    )
