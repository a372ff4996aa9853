"""Why one attack has its type: a row of evidence for each feature, and its runs."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints
from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress, silent
from hettui.engine.mapping.analysis import MapResult, map_attacks
from hettui.engine.mapping.distributions import (
    Bins,
    Counts,
    count_in_bins,
    distribution_frame,
    place_bins,
)
from hettui.engine.mapping.positions import class_rows, run_lengths
from hettui.engine.mapping.rule import counting_features
from hettui.engine.mapping.settings import ExplainSettings
from hettui.engine.moments import Moments
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows


@dataclass(frozen=True, eq=False)
class Evidence:
    attack: str
    features: pd.DataFrame
    """Point features, then contextual ones, then the rest; the strongest of each first."""
    distributions: pd.DataFrame
    """Each feature's bins, with the normal and attack rows in each."""
    runs: pd.DataFrame
    """Runs of consecutive rows of the attack, by length."""
    settings: ExplainSettings
    mapping: MapResult

    @property
    def place(self) -> int:
        return self.mapping.measures.attacks.index(self.attack)

    @property
    def scores(self) -> "pd.Series[Any]":
        """The attack's row of the mapping."""
        return self.mapping.attacks.iloc[self.place]


def explain_attack(
    flows: Flows,
    settings: ExplainSettings,
    progress: Progress = silent,
    mapping: MapResult | None = None,
) -> Evidence:
    """One pass, after the two of the mapping if that is not handed in."""
    label = _label_of(flows, settings)
    attack = flows.classes.names[label]
    mapping = mapping or map_attacks(flows, settings, progress)
    rows = class_rows(flows, label, progress)
    bins = place_bins(flows, [class_rows(flows, NORMAL, progress), rows], settings.bins)
    blocks = flows.runner.blocks(len(flows), len(flows.features))
    jobs = [(flows, block, label, bins, settings.bins) for block in blocks]
    normal_counts, attack_counts, moments = reduce(
        lambda a, b: (a[0] + b[0], a[1] + b[1], a[2] + b[2]),
        flows.runner.run(_describe_block, jobs, "Gathering evidence", progress),
    )
    features = feature_evidence(mapping, attack)
    features.insert(5, "attack_mean", pd.Series(moments.mean))
    features.insert(6, "attack_std", pd.Series(moments.std))
    distributions = distribution_frame(flows, bins, normal_counts, attack_counts)
    features = features.reset_index(drop=True)
    return Evidence(attack, features, distributions, _runs_frame(rows), settings, mapping)


def feature_evidence(mapping: MapResult, attack: str) -> pd.DataFrame:
    """As much of the evidence as the mapping holds, indexed by each feature's place."""
    measures = mapping.measures
    place = mapping.measures.attacks.index(attack)
    outlying = measures.outlying_share[place]
    z = measures.mean_z[place]
    point, contextual = counting_features(outlying, z, mapping.settings)
    features = pd.DataFrame(
        {
            "feature": measures.features,
            "counts_as": np.where(point, "point", np.where(contextual, "contextual", "")),
            "is_text": measures.is_text,
            "normal_mean": measures.normal.mean,
            "normal_std": measures.normal.std,
            "deviating_share": outlying,
            "prior_z": z[0],
            "post_z": z[1],
            "out_of_context_share": measures.out_of_context_share[place],
            "flat_prior": measures.flat_windows[place, 0],
            "flat_post": measures.flat_windows[place, 1],
        }
    )
    strength = np.where(point, outlying, z.min(axis=0))
    return features.iloc[np.lexsort([-strength, ~contextual, ~point])].copy()


def _label_of(flows: Flows, settings: ExplainSettings) -> int:
    flows.require_labels("Mapping", normal=True)
    names = flows.classes.names
    listed = flows.classes.listed() or "none"
    if settings.attack is None:
        raise SettingError(f"Name the attack to explain with --attack (one of: {listed}).")
    folded = {name.casefold(): name for name in names[1:]}
    key = settings.attack.strip().casefold()
    name = settings.attack if settings.attack in names[1:] else folded.get(key)
    if name is None:
        near = " or ".join(folded[match] for match in get_close_matches(key, folded))
        fix = f"The nearest is {near}" if near else f"The attacks are: {listed}"
        raise InputError(f"there is no attack {settings.attack!r}", fix)
    rows = flows.class_counts[names.index(name)]
    if rows < settings.min_rows:
        fix = "Lower --min-rows to score it" if rows else "Widen the filter so that it keeps some"
        raise InputError(
            f"{name} is not scored, with only {rows:,} of {settings.min_rows} rows", fix
        )
    return names.index(name)


def _describe_block(
    flows: Flows, block: slice, label: int, bins: list[Bins], most: int
) -> tuple[Counts, Counts, Moments]:
    labels = flows.labels(block)
    normal, attack = (
        flows.read(block.start + np.flatnonzero(labels == wanted), flows.features)
        for wanted in (NORMAL, label)
    )
    return (
        count_in_bins(normal, bins, most),
        count_in_bins(attack, bins, most),
        Moments.of(attack),
    )


def _runs_frame(rows: Ints) -> pd.DataFrame:
    """Lengths in bands that double: 1, 2 to 3, 4 to 7, and so on."""
    lengths = pd.Series(run_lengths(rows))
    bands = lengths.groupby(np.frexp(lengths.to_numpy())[1])
    columns = {"shortest": bands.min(), "longest": bands.max(), "runs": bands.size()}
    return pd.DataFrame({**columns, "rows": bands.sum()}).reset_index(drop=True)
