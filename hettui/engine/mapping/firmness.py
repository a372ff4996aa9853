"""How firm each type is: under resampled rows, and under other settings."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats
from hettui.core.progress import Progress, silent
from hettui.engine.mapping.analysis import MapResult, map_attacks
from hettui.engine.mapping.bootstrap import (
    AS_SET,
    FACTORS,
    VARIED,
    FirmnessSums,
    scaled,
    sum_by_block,
)
from hettui.engine.mapping.rule import passing_by_paper, scores_of
from hettui.engine.mapping.settings import FirmnessSettings, MapSettings, PaperSettings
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
    """Two passes, after the two of the mapping if that is not handed in."""
    paper = MapSettings.of(PaperSettings.of(settings))
    mapping = (mapping and mapping.remapped(paper)) or map_attacks(flows, paper, progress)
    sums = sum_by_block(flows, mapping.measures, settings, progress)
    sensitivity = _sensitivity(sums, mapping, settings)
    kept = sensitivity[sensitivity["factor"] != 1].groupby("attack", sort=False)["kept"].mean()
    attacks = _bootstrap(sums, mapping, settings).assign(settings_kept=kept.to_numpy(float))
    return Firmness(attacks, sensitivity, settings, mapping)


def _bootstrap(sums: FirmnessSums, mapping: MapResult, settings: FirmnessSettings) -> pd.DataFrame:
    """A resample says nothing of an attack that it holds too few rows of."""
    scores = scores_of(*sums.resampled.means(), settings)
    scored = (sums.resampled.rows >= settings.min_rows) & sums.has_normal[:, None]
    passes = np.zeros(scores.shape, bool)
    for resample, held in enumerate(scored):
        passes[resample, held] = passing_by_paper(scores[resample, held], settings)
    summaries = [
        _summary(scores[held, attack], passes[held, attack], name)
        for attack, (held, name) in enumerate(zip(scored.T, mapping.type_names, strict=True))
    ]
    known = [
        "attack",
        "rows",
        "type",
        "by_default",
        "fragile",
        *(f"{x}_margin" for x in SCORE_NAMES),
    ]
    columns = list(_summary(np.zeros((0, 3)), np.zeros((0, 3), bool), ""))
    found = pd.DataFrame(summaries, columns=columns)
    return mapping.attacks[known].assign(blocks=sums.blocks_held).join(found)


def _summary(scores: Floats, passes: Bools, own_type: str) -> dict[str, object]:
    """One attack, over the resamples that score it."""
    count = len(scores)
    tail = (100 - INTERVAL) / 2
    types = Counter(type_name(*passed) for passed in passes.tolist())
    low, high = np.percentile(scores, [tail, 100 - tail], axis=0) if count else [[np.nan] * 3] * 2
    return {
        "resamples": count,
        "kept": types[own_type] / count if count else np.nan,
        "other_types": {name: n / count for name, n in types.most_common() if name != own_type},
        **{f"{score}_low": at for score, at in zip(SCORE_NAMES, low, strict=True)},
        **{f"{score}_high": at for score, at in zip(SCORE_NAMES, high, strict=True)},
    }


def _sensitivity(
    sums: FirmnessSums, mapping: MapResult, settings: FirmnessSettings
) -> pd.DataFrame:
    outlying, z, repetition = sums.varied.means()
    tables = []
    for name in VARIED:
        for case, factor in enumerate(FACTORS):
            trial = scaled(settings, name, factor)
            point, collective, contextual = (case if name == own else AS_SET for own in VARIED)
            scores = scores_of(outlying[point], z[contextual], repetition[collective], trial)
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
