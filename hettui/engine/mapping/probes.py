"""The passes behind `firmness`: sums by block, from which every resample and trial follows."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import Progress
from hettui.engine.mapping.bootstrap import Limits, draw_weights, resampled_limits
from hettui.engine.mapping.context import Margin, read_attack_rows
from hettui.engine.mapping.deviations import deviations_of
from hettui.engine.mapping.measures import Measures
from hettui.engine.mapping.settings import FirmnessSettings, ScoreSettings
from hettui.engine.mapping.survey import block_repeats, merge_surveys, survey_block
from hettui.engine.moments import Moments
from hettui.flows.table import Flows

FACTORS = (0.5, 0.75, 1.0, 1.5, 2.0)
"""The multiples of each setting that the sensitivity view tries."""
AS_SET = FACTORS.index(1.0)
VARIED = ("sigmas", "collective_window", "context_window")


@dataclass(eq=False)
class Cases:
    """Sums over each attack's rows, by case (a resample or a factor), then attack."""

    rows: Floats
    outlying: Floats
    z: Floats
    repeats: Floats

    @classmethod
    def zeros(cls, cases: int, attacks: int, width: int) -> "Cases":
        return cls(*(np.zeros((cases, attacks, *rest)) for rest in [(), (width,), (2, width), ()]))

    def means(self) -> tuple[Floats, Floats, Floats]:
        rows = np.maximum(self.rows, 1)
        return self.outlying / rows[..., None], self.z / rows[..., None, None], self.repeats / rows


@dataclass(frozen=True, eq=False)
class Probes:
    resampled: Cases
    varied: Cases
    has_normal: Bools
    """By resample."""
    blocks_held: Ints
    """By attack: the blocks that hold any of its rows."""


@dataclass(frozen=True, eq=False)
class _ClassProbe:
    """One class in one piece. But for `resampled_outlying`, arrays run over the factors."""

    rows: int
    outlying: Floats
    z: Floats
    repeats: Ints
    resampled_outlying: Ints


def scaled(settings: FirmnessSettings, name: str, factor: float) -> FirmnessSettings:
    """The settings with one of `VARIED` multiplied. The paper's 2σ serves two scores."""
    if name == "sigmas":
        both = {key: factor * getattr(settings, key) for key in ("sigmas", "context_sigmas")}
        return replace(settings, **both)
    spec = next(spec for spec in ScoreSettings.specs() if spec.name == name)
    size: Any = int(np.clip(round(factor * getattr(settings, name)), spec.least, spec.most))
    return replace(settings, **{name: size})


def probe(
    flows: Flows, measures: Measures, settings: FirmnessSettings, progress: Progress
) -> Probes:
    measures.require_room(settings.resamples, "--resamples")
    width = len(flows.features)
    attacks = len(measures.attacks)
    pieces, block_of_piece = _pieces(flows, settings.blocks)
    blocks = block_of_piece[-1] + 1
    weights = draw_weights(blocks, settings.resamples, settings.seed)[:, block_of_piece]

    # Each varied setting moves a sum of its own, so one trial can try a factor on all three.
    trials = [reduce(partial(scaled, factor=factor), VARIED, settings) for factor in FACTORS]
    widest = trials[-1]
    jobs: list[tuple[Any, ...]] = [(flows, piece, widest) for piece in pieces]
    surveys = list(flows.runner.run(survey_block, jobs, "Resampling normal", progress))
    limits = resampled_limits([survey.normal for survey in surveys], weights, settings)
    margins = merge_surveys(surveys, widest.context_window).margins

    is_scored = np.isin(np.arange(len(flows.classes.names)), measures.labels)
    jobs = [
        (flows, piece, is_scored, margin, measures.normal, limits, trials)
        for piece, margin in zip(pieces, margins, strict=True)
    ]
    resampled = Cases.zeros(settings.resamples, attacks, width)
    varied = Cases.zeros(len(FACTORS), attacks, width)
    held = np.zeros((attacks, blocks), bool)
    for piece, found in enumerate(
        flows.runner.run(_probe_piece, jobs, "Resampling attacks", progress)
    ):
        for label, own in found.items():
            attack = int(np.searchsorted(measures.labels, label))
            _add(varied, resampled, attack, own, weights[:, piece])
            held[attack, block_of_piece[piece]] = True
    has_normal = weights @ [survey.normal.count for survey in surveys] > 0
    return Probes(resampled, varied, has_normal, held.sum(axis=1))


def _pieces(flows: Flows, blocks: int) -> tuple[list[slice], list[int]]:
    """The bootstrap's blocks, cut to the size that a pass may hold, and the block of each piece."""
    blocks = min(blocks, len(flows))
    most = flows.runner.rows_per_block(len(flows.features))
    edges = [block * len(flows) // blocks for block in range(blocks + 1)]
    found = [
        (slice(start, min(start + most, end)), block)
        for block, (first, end) in enumerate(pairwise(edges))
        for start in range(first, end, most)
    ]
    return [piece for piece, _ in found], [block for _, block in found]


def _probe_piece(
    flows: Flows,
    piece: slice,
    is_scored: Bools,
    margin: Margin,
    normal: Moments,
    limits: Limits,
    trials: list[FirmnessSettings],
) -> dict[int, _ClassProbe]:
    rows = read_attack_rows(flows, piece, is_scored, margin)
    if rows is None:
        return {}
    sums = [deviations_of(rows, normal, trial).sums for trial in trials]
    outlying = np.array([one.outlying for one in sums])
    z = np.array([one.z for one in sums])
    repeats = np.array([block_repeats(flows, piece, trial.collective_window) for trial in trials])
    ends = np.bincount(rows.owners).cumsum()
    by_class = np.split(rows.lines.T[rows.rows[np.argsort(rows.owners, kind="stable")]], ends[:-1])
    return {
        label: _ClassProbe(
            len(values),
            outlying[:, place],
            z[:, place],
            repeats[:, label],
            limits.outlying(values).T,
        )
        for place, (label, values) in enumerate(zip(rows.classes.tolist(), by_class, strict=True))
    }


def _add(varied: Cases, resampled: Cases, attack: int, found: _ClassProbe, times: Ints) -> None:
    varied.rows[:, attack] += found.rows
    varied.outlying[:, attack] += found.outlying
    varied.z[:, attack] += found.z
    varied.repeats[:, attack] += found.repeats
    resampled.rows[:, attack] += times * found.rows
    resampled.outlying[:, attack] += times[:, None] * found.resampled_outlying
    resampled.z[:, attack] += times[:, None, None] * found.z[AS_SET]
    resampled.repeats[:, attack] += times * found.repeats[AS_SET]
