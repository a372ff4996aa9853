"""The association scores, the three-set diagram, and one attack's evidence."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.evidence import Evidence
from hettui.engine.mapping.firmness import INTERVAL, Firmness
from hettui.engine.mapping.types import SCORE_NAMES, type_name
from hettui.views.chart import Bars, BarSeries, Chart, NoChart, Region, Venn
from hettui.views.results.charts.bars import largest, share_bars
from hettui.views.text import share_text

_UNITS = "Point and contextual are percent of features, and collective is neighbours."
_NO_ATTACK = "no attack class has enough rows to score"
_MOST_FEATURES = 20
_MOST_DISTRIBUTIONS = 6


def mapping_charts(result: MapResult) -> Iterator[Chart]:
    """Each attack's scores against their thresholds, and the types as three sets."""
    if result.attacks.empty:
        yield NoChart.because(_NO_ATTACK)
        return
    attacks, cut = largest(result.attacks)
    series = [
        replace(
            _score_bars(attacks, score),
            passes=list(attacks[f"is_{score}"]),
            chances=list(attacks[f"{score}_chance"]),
        )
        for score in SCORE_NAMES
    ]
    title = "Scores against their thresholds"
    yield Bars("scores", title, list(attacks["attack"]), series, note=f"{_UNITS} {cut}".strip())

    regions = {sets: Region(type_name(*sets)) for sets in product([True, False], repeat=3)}
    for row in result.attacks.to_dict("records"):
        sets = tuple(bool(row[f"is_{score}"]) for score in SCORE_NAMES)
        regions[sets].members.append(row["attack"] + "†" * row["fragile"])
    note = "† The type is fragile." if result.attacks["fragile"].any() else ""
    yield Venn("types", "The attacks of each type", SCORE_NAMES, regions, note=note)


def comparison_charts(mappings: Mapping[str, MapResult]) -> Iterator[Chart]:
    """The charts of each dataset."""
    for name, mapping in mappings.items():
        for one in mapping_charts(mapping):
            yield replace(one, name=f"{one.name} {name}", title=f"{name}: {one.title}")


def firmness_charts(result: Firmness) -> Iterator[Chart]:
    """How far each score moves in resamples, and how often the type stays."""
    if result.attacks.empty:
        yield NoChart.because(_NO_ATTACK)
        return
    attacks, cut = largest(result.mapping.attacks)
    resampled = result.attacks.loc[attacks.index]
    series = [
        replace(
            _score_bars(attacks, score),
            intervals=list(zip(resampled[f"{score}_low"], resampled[f"{score}_high"], strict=True)),
        )
        for score in SCORE_NAMES
    ]
    names = list(attacks["attack"])
    title = f"The middle {INTERVAL}% of resampled scores"
    yield Bars("ranges", title, names, series, interval=f"middle {INTERVAL}%", note=cut)
    kept = share_bars("resamples that keep the type, %", resampled["kept"])
    yield Bars("kept", "How often each type is kept", names, [kept], note=cut)


def evidence_charts(
    evidence: Evidence, bins: pd.DataFrame, bin_text: Callable[[dict[Any, Any]], str]
) -> Iterator[Chart]:
    """The features that deviate most, and the distributions of the first that count.

    `bins` has each bin's share of the `normal` and of the `attack` rows.
    """
    every = evidence.features
    features = every.head(_MOST_FEATURES)
    settings = evidence.settings
    nearer_z = features[["prior_z", "post_z"]].min(axis=1)
    outlying = BarSeries(
        f"point: % of rows {settings.sigmas:g}σ out",
        list(100 * features["deviating_share"]),
        list(map(share_text, features["deviating_share"])),
        thresholds=[100 * settings.majority] * len(features),
        passes=list(features["counts_as"] == "point"),
        most=100,
    )
    reach = 3 * settings.context_sigmas
    in_context = BarSeries(
        "contextual: lesser z",
        list(nearer_z.clip(upper=reach)),
        [f"{z:.1f}" if z < 1000 else f"{z:.0e}" for z in nearer_z],
        thresholds=[settings.context_sigmas] * len(features),
        passes=list(features["counts_as"] == "contextual"),
    )
    notes = ["A point feature is not counted again as contextual."]
    notes += [f"Bars of z stop at {reach:g}."] * bool((nearer_z > reach).any())
    notes += [f"The first {len(features)} of {len(every):,} features."] * (
        len(every) > len(features)
    )
    title = f"The features that set {evidence.attack} apart"
    names = list(features["feature"])
    yield Bars("features", title, names, [outlying, in_context], note=" ".join(notes))

    for feature in every.loc[every["counts_as"] != "", "feature"].head(_MOST_DISTRIBUTIONS):
        own = bins[bins["feature"] == feature]
        yield Bars(
            f"values {feature}",
            f"{feature} in normal flows and in {evidence.attack}",
            [bin_text(row) for row in own.to_dict("records")],
            [
                share_bars("normal, %", own["normal"]),
                share_bars(f"{evidence.attack}, %", own["attack"]),
            ],
            note=f"Rows by their value of {feature}.",
        )


def _score_bars(attacks: pd.DataFrame, score: str) -> BarSeries:
    texts = [f"{value:,.1f}" for value in attacks[score]]
    return BarSeries(score, list(attacks[score]), texts, list(attacks[f"{score}_threshold"]))
