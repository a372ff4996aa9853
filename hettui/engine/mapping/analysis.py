"""Each attack's three scores, its type, and how far to trust it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats
from hettui.core.progress import Progress, silent
from hettui.engine.mapping import rule
from hettui.engine.mapping.measures import Measures, ScoreInputs, measure
from hettui.engine.mapping.permutation import draw_null
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.mapping.types import SCORE_NAMES, anomaly_type, type_name
from hettui.flows.table import Flows


@dataclass(frozen=True, eq=False)
class MapResult:
    """Each attack's anomaly type, with the scores and thresholds that decide it."""

    attacks: pd.DataFrame
    """A row per scored attack: its scores, thresholds and margins, its type and its features."""
    thresholds: dict[str, float | None]
    """None under the permutation rule, where each attack has its own."""
    settings: MapSettings
    measures: Measures
    null: ScoreInputs | None
    """Under the permutation rule, what chance gives, with the draw as each array's first axis."""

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
        return decide(self.measures, settings, self.null)


def map_attacks(flows: Flows, settings: MapSettings, progress: Progress = silent) -> MapResult:
    """Map each attack to an anomaly type, as Riddell, Ahmed and Haskell-Dowland (2022) do."""
    measures = measure(flows, settings, progress)
    if settings.rule == "paper":
        return decide(measures, settings)
    return decide(measures, settings, draw_null(flows, measures, settings, progress))


def decide(measures: Measures, settings: MapSettings, null: ScoreInputs | None = None) -> MapResult:
    """Apply the rule: the permutation rule if there is a `null`, or else the paper's."""
    scores, thresholds = _judged(measures, null, settings)
    passes = rule.passing(scores, thresholds)
    causes = _fragility(measures, null, passes, settings)
    point, contextual = rule.counting_features(measures.outlying_share, measures.mean_z, settings)
    names = np.array(measures.features, object)
    attacks = pd.DataFrame(
        {
            "attack": measures.attacks,
            "rows": measures.rows,
            **_columns("{}", scores),
            "chance": measures.chance,
            **_columns("{}_threshold", np.broadcast_to(thresholds, scores.shape)),
            **_columns("{}_margin", rule.margins_of(scores, thresholds)),
            **(_columns("{}_p", _p_values(scores, _scores(null, settings))) if null else {}),
            **_columns("is_{}", passes),
            "type": [anomaly_type(*passed).value for passed in passes],
            "by_default": ~passes.any(axis=1),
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
    shared = [None] * 3 if null else thresholds.tolist()
    return MapResult(attacks, dict(zip(SCORE_NAMES, shared, strict=True)), settings, measures, null)


def _columns(name: str, matrix: Floats | Bools) -> dict[str, Floats | Bools]:
    return {name.format(score): cells for score, cells in zip(SCORE_NAMES, matrix.T, strict=True)}


def _scores(
    inputs: ScoreInputs,
    settings: MapSettings,
    trimmed: bool = False,
    kept: Bools | slice = slice(None),
) -> Floats:
    z = inputs.trimmed_z if trimmed else inputs.mean_z
    outlying = inputs.outlying_share
    return rule.scores_of(outlying[..., kept], z[..., kept], inputs.repetition, settings)


def _judged(
    measures: Measures,
    null: ScoreInputs | None,
    settings: MapSettings,
    trimmed: bool = False,
    kept: Bools | slice = slice(None),
) -> tuple[Floats, Floats]:
    """Scores and thresholds, from the `kept` features and the whole or the `trimmed` z."""
    scores = _scores(measures, settings, trimmed, kept)
    if null is None:
        return scores, rule.thresholds_for(scores, settings)
    return scores, np.sort(_scores(null, settings, trimmed, kept), axis=0)[-settings.critical_rank]


def _p_values(scores: Floats, draws: Floats) -> Floats:
    return np.asarray((1 + (~rule.passing(scores, draws)).sum(axis=0)) / (1 + len(draws)))


def _fragility(
    measures: Measures, null: ScoreInputs | None, passes: Bools, settings: MapSettings
) -> list[list[str]]:
    """For each attack, the ways of mapping again that change its type."""
    trials = {
        f"without each feature's top {100 * settings.trim:g}% of z": _judged(
            measures, null, settings, trimmed=True
        ),
        "without the text features": _judged(measures, null, settings, kept=~measures.is_text),
    }
    causes: list[list[str]] = [[] for _ in passes]
    for trial, (scores, thresholds) in trials.items():
        again = rule.passing(scores, thresholds)
        for attack in np.flatnonzero((again != passes).any(axis=1)):
            causes[attack].append(f"{type_name(*again[attack])} {trial}")
    return causes
