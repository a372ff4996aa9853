"""How firm each type is: under resampled rows, and under other settings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats
from hettui.core.progress import Progress, silent
from hettui.engine.mapping.analysis import MapResult, decide
from hettui.engine.mapping.measures import measure
from hettui.engine.mapping.rule import ScoreInputs, passing_by_paper, scores_of
from hettui.engine.mapping.sensitivity import AS_SET, FACTORS, VARIED, measure_factors, scaled
from hettui.engine.mapping.settings import BootstrapSettings, FirmnessSettings, MapSettings
from hettui.engine.mapping.types import SCORE_NAMES, type_name
from hettui.flows.table import Flows

INTERVAL = 90
"""The percent of resampled scores that lie between a score's `low` and `high`."""


@dataclass(frozen=True, eq=False)
class Firmness:
    """A block bootstrap and a one-at-a-time sensitivity analysis of a mapping."""

    attacks: pd.DataFrame
    """A row per attack: the share of resamples that keep its type, and what the others give."""
    sensitivity: pd.DataFrame
    """A row per attack, setting and value: the scores and type that `map` gives with it."""
    settings: FirmnessSettings
    mapping: MapResult


def assess_firmness(
    flows: Flows,
    settings: FirmnessSettings,
    progress: Progress = silent,
    mapping: MapResult | None = None,
) -> Firmness:
    """Two passes, after the two of the mapping unless one with these settings is handed in."""
    paper = MapSettings.of(settings)
    resampling = BootstrapSettings.of(settings)
    if mapping and mapping.measures.resamples.bootstrap.settings != resampling:
        mapping = None
    mapping = (mapping and mapping.remapped(paper)) or decide(
        measure(flows, paper, resampling, progress), paper
    )
    varied = measure_factors(flows, mapping.measures, settings, progress)
    sensitivity = _sensitivity(varied, mapping, settings)
    kept = sensitivity[sensitivity["factor"] != 1].groupby("attack", sort=False)["kept"].mean()
    attacks = _bootstrap(mapping).assign(settings_kept=kept.to_numpy(float))
    return Firmness(attacks, sensitivity, settings, mapping)


def _bootstrap(mapping: MapResult) -> pd.DataFrame:
    """What the mapping says of its resamples, with the range of each score."""
    known = ["attack", "rows", "type", "by_default", "fragile"]
    known += [f"{score}_margin" for score in SCORE_NAMES]
    known += ["blocks", "kept", "other_types", "above_chance", "passes_by_chance"]
    scored = [own[~np.isnan(own[:, 0])] for own in mapping.resampled.swapaxes(0, 1)]
    columns = [f"{score}_{end}" for end in ("low", "high") for score in SCORE_NAMES]
    ranges = pd.DataFrame([_range(scores) for scores in scored], columns=columns)
    return mapping.attacks[known].assign(resamples=list(map(len, scored))).join(ranges)


def _range(scores: Floats) -> Floats:
    """Each score's low end, and then each one's high end."""
    tail = (100 - INTERVAL) / 2
    if not len(scores):
        return np.full(2 * len(SCORE_NAMES), np.nan)
    return np.percentile(scores, [tail, 100 - tail], axis=0).ravel()


def _sensitivity(
    varied: ScoreInputs, mapping: MapResult, settings: FirmnessSettings
) -> pd.DataFrame:
    tables = []
    for name in VARIED:
        for case, factor in enumerate(FACTORS):
            trial = scaled(settings, name, factor)
            point, collective, contextual = (case if name == own else AS_SET for own in VARIED)
            scores = scores_of(
                varied.outlying_share[point],
                varied.mean_z[contextual],
                varied.repetition[collective],
                trial,
            )
            passes = passing_by_paper(scores, trial)
            table = {
                "attack": mapping.measures.attacks,
                "setting": name,
                "factor": factor,
                "value": float(getattr(trial, name)),
                **dict(zip(SCORE_NAMES, scores.T, strict=True)),
                "type": [type_name(*passed) for passed in passes],
                "kept": (passes == mapping.passes).all(axis=1),
            }
            tables.append(pd.DataFrame(table))
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
