"""Each attack's three scores, its type, and how far to trust it."""

from dataclasses import dataclass
from itertools import compress, product

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats
from hettui.core.progress import Progress, silent
from hettui.engine.mapping import rule
from hettui.engine.mapping.chance import draw_scores
from hettui.engine.mapping.measures import Measures, measure
from hettui.engine.mapping.settings import BootstrapSettings, MapSettings
from hettui.engine.mapping.types import SCORE_NAMES, anomaly_type, type_name
from hettui.flows.table import Flows

FIRM = 0.8
"""A type is fragile if a smaller share of the resamples keeps it."""
_TYPE_NAMES = [type_name(*passed) for passed in product([False, True], repeat=3)]
_TYPE_BITS = np.array([4, 2, 1])


@dataclass(frozen=True, eq=False)
class MapResult:
    """Each attack's anomaly type, with the scores and thresholds that decide it."""

    attacks: pd.DataFrame
    """A row per scored attack: its scores, chance levels and thresholds, its type, and how
    often resamples keep that."""
    thresholds: dict[str, float | None]
    """None under the permutation rule, where each attack has its own."""
    settings: MapSettings
    measures: Measures
    resampled: Floats
    """By resample, attack and score. It is NaN where a resample has too few rows to score."""

    def by_score(self, column: str = "{}") -> Floats:
        """Three columns of `attacks` as a matrix, as in `by_score("{}_margin")`."""
        return self.attacks[[column.format(score) for score in SCORE_NAMES]].to_numpy(float)

    @property
    def passes(self) -> Bools:
        """By attack and score: whether the score is above its threshold."""
        return self.by_score("is_{}").astype(bool)

    @property
    def type_names(self) -> list[str]:
        """Each attack's type in words."""
        return [type_name(*passed) for passed in self.passes]

    def remapped(self, settings: MapSettings) -> "MapResult | None":
        """The result under other settings, at once, or None if they need the data read again."""
        if settings.for_passes != self.settings.for_passes:
            return None
        return decide(self.measures, settings)


def map_attacks(flows: Flows, settings: MapSettings, progress: Progress = silent) -> MapResult:
    """Map each attack to an anomaly type, as Riddell, Ahmed and Haskell-Dowland (2022) do."""
    resampling = BootstrapSettings(seed=settings.seed)
    return decide(measure(flows, settings, resampling, progress), settings)


def decide(measures: Measures, settings: MapSettings) -> MapResult:
    """Apply the rule to the file, to each resample of it, and to each trial of fragility."""
    draws = _draws(measures, settings)
    scores = _scores(measures, settings)
    thresholds = _thresholds(scores, draws, settings)
    passes = rule.passing(scores, thresholds)
    p_values = (1 + (~rule.passing(scores, draws)).sum(axis=0)) / (1 + len(draws))
    beats_chance = rule.passing(scores, _critical(draws, settings))
    chance = draws.mean(axis=0)
    # This mean is known exactly.
    chance[:, SCORE_NAMES.index("collective")] = 2 * measures.dealt_pairs[:, 0] / measures.rows
    resampled, types = _resampled(measures, draws, settings)
    kept, others = _kept_and_others(types, passes)
    causes = _fragility(measures, draws, passes, settings)
    for attack in np.flatnonzero(kept < FIRM):
        other, share = next(iter(others[attack].items()))
        causes[attack].insert(0, f"{other} in {share:.0%} of resamples")
    point, contextual = rule.counting_features(measures.outlying_share, measures.mean_z, settings)
    names = np.array(measures.features, object)
    attacks = pd.DataFrame(
        {
            "attack": measures.attacks,
            "rows": measures.rows,
            **_columns("{}", scores),
            "chance": measures.chance,
            **_columns("{}_chance", chance),
            **_columns("{}_threshold", np.broadcast_to(thresholds, scores.shape)),
            **_columns("{}_margin", rule.margins_of(scores, thresholds)),
            **_columns("{}_p", p_values),
            **_columns("is_{}", passes),
            "type": [anomaly_type(*passed).value for passed in passes],
            "by_default": ~passes.any(axis=1),
            "above_chance": _named(beats_chance),
            "passes_by_chance": _named(passes & ~beats_chance),
            "kept": kept,
            "other_types": others,
            "blocks": measures.resamples.blocks_held,
            "fragile": np.array([bool(found) for found in causes], bool),
            "fragile_causes": causes,
            "point_features": [names[chosen].tolist() for chosen in point],
            "contextual_features": [names[chosen].tolist() for chosen in contextual],
            "contextual_shares": [
                dict(zip(names[chosen], shares[chosen].tolist(), strict=True))
                for chosen, shares in zip(contextual, measures.out_of_context_share, strict=True)
            ],
        }
    )
    shared = thresholds.tolist() if settings.rule == "paper" else [None] * 3
    by_name = dict(zip(SCORE_NAMES, shared, strict=True))
    return MapResult(attacks, by_name, settings, measures, resampled)


def _columns(name: str, matrix: Floats | Bools) -> dict[str, Floats | Bools]:
    return {name.format(score): cells for score, cells in zip(SCORE_NAMES, matrix.T, strict=True)}


def _named(chosen: Bools) -> list[list[str]]:
    return [list(compress(SCORE_NAMES, own)) for own in chosen]


def _scores(
    inputs: rule.ScoreInputs, settings: MapSettings, kept: Bools | slice = slice(None)
) -> Floats:
    outlying = inputs.outlying_share[..., kept]
    return rule.scores_of(outlying, inputs.mean_z[..., kept], inputs.repetition, settings)


def _draws(measures: Measures, settings: MapSettings, kept: Bools | slice = slice(None)) -> Floats:
    """What chance scores, with whatever an attack gains by having more rows than a draw."""
    draws = draw_scores(measures.stand_ins, measures.rows, measures.dealt_pairs, settings, kept)
    part = rule.ScoreInputs(measures.outlying_share, measures.compared_z, measures.repetition)
    gained = _scores(measures, settings, kept) - _scores(part, settings, kept)
    return np.minimum(draws + np.maximum(gained, 0), [100, np.inf, 100])


def _critical(draws: Floats, settings: MapSettings) -> Floats:
    """What each score has to pass for p to be at most alpha."""
    return np.asarray(np.sort(draws, axis=0)[-settings.critical_rank])


def _thresholds(scores: Floats, draws: Floats, settings: MapSettings) -> Floats:
    if settings.rule == "paper":
        return rule.thresholds_for(scores, settings)
    return _critical(draws, settings)


def _resampled(measures: Measures, draws: Floats, settings: MapSettings) -> tuple[Floats, Floats]:
    """Each resample's scores, and by attack the number of resamples that give each type.

    A resample says nothing of an attack that it holds too few rows of.
    """
    scores = _scores(measures.resamples, settings)
    scored = measures.resamples.rows >= settings.min_rows
    if settings.rule == "paper":
        thresholds = rule.thresholds_for(scores, settings, scored)[:, None]
    else:
        thresholds = _critical(draws, settings)
    types = rule.passing(scores, thresholds) @ _TYPE_BITS
    is_type = types[..., None] == np.arange(len(_TYPE_NAMES))
    return np.where(scored[..., None], scores, np.nan), (is_type & scored[..., None]).sum(axis=0)


def _kept_and_others(types: Floats, passes: Bools) -> tuple[Floats, list[dict[str, float]]]:
    """The share of resamples that keep each type, and the other types' shares, largest first."""
    with np.errstate(invalid="ignore"):  # where no resample scores the attack
        shares = types / types.sum(axis=1, keepdims=True)
    own = passes @ _TYPE_BITS
    others = [
        {
            _TYPE_NAMES[other]: float(line[other])
            for other in np.argsort(-line, kind="stable")
            if other != kept and line[other] > 0
        }
        for line, kept in zip(shares, own, strict=True)
    ]
    return shares[np.arange(len(own)), own], others


def _fragility(
    measures: Measures, draws: Floats, passes: Bools, settings: MapSettings
) -> list[list[str]]:
    """For each attack, the ways of mapping again that change its type."""
    trimmed = rule.ScoreInputs(measures.outlying_share, measures.trimmed_z, measures.repetition)
    numeric = ~measures.is_text
    trials = {
        f"without each feature's top {100 * settings.trim:g}% of z": (
            _scores(trimmed, settings),
            draws,
        ),
        "without the text features": (
            _scores(measures, settings, numeric),
            draws if settings.rule == "paper" else _draws(measures, settings, numeric),
        ),
    }
    causes: list[list[str]] = [[] for _ in passes]
    for trial, (scores, by_chance) in trials.items():
        again = rule.passing(scores, _thresholds(scores, by_chance, settings))
        for attack in np.flatnonzero((again != passes).any(axis=1)):
            causes[attack].append(f"{type_name(*again[attack])} {trial}")
    return causes
