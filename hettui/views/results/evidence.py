"""One attack's evidence."""

from typing import Any

import pandas as pd

from hettui.core.wording import counted
from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.evidence import Evidence
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.flows.columns import Kind
from hettui.views.document import Table, View
from hettui.views.results.charts.mapping import evidence_charts
from hettui.views.results.mapping import (
    block_cautions,
    mapping_cautions,
    mapping_facts,
    margin_text,
    percents,
    type_cautions,
)
from hettui.views.results.mapping_words import attack_rows, reason_text
from hettui.views.text import exact_text, number_text, share_text, time_text

_DRAWN_WIDTH = 20


def evidence_view(evidence: Evidence) -> View:
    """How each feature deviates, its distributions, and the attack's runs."""
    mapping = evidence.mapping
    known = mapping_facts(evidence.mapping)
    return View(
        title=f"Evidence for {evidence.attack}",
        facts={
            "Data": known["Data"],
            "Order": known["Order"],
            "Rows": runs_text(evidence),
            **attack_facts(mapping, evidence.place),
        },
        tables=(
            _overall_table(evidence),
            _context_table(evidence),
            _distributions_table(evidence),
            Table("Runs of consecutive rows", evidence.runs),
        ),
        data={
            "settings": evidence.settings,
            "scope": mapping.measures.scope,
            "order": mapping.measures.order.verdict,
            **{str(key): value for key, value in evidence.scores.items()},
            "features": evidence.features,
            "distributions": evidence.distributions,
            "runs": evidence.runs,
        },
        cautions=(*evidence_cautions(evidence), *block_cautions(mapping, evidence.attack)),
        records=evidence.features,
        charts=lambda: evidence_charts(evidence, bin_shares(evidence), bin_text),
    )


def evidence_cautions(evidence: Evidence) -> tuple[str, ...]:
    """The mapping's cautions that bear on this attack."""
    mapping = evidence.mapping
    return (*mapping_cautions(mapping), *type_cautions(mapping, evidence.attack))


def attack_facts(mapping: MapResult, place: int) -> dict[str, str]:
    """One attack's type with its reason, and each score against its threshold and chance."""
    row = attack_rows(mapping)[place]
    facts = {
        "Type": reason_text(row, mapping),
        "Kept": f"in {share_text(row['kept']) or 'none'} of resamples"
        + " (fragile)" * row["fragile"],
    }
    for score in SCORE_NAMES:
        margin = margin_text(row[f"{score}_margin"])
        verdict = "above" if score in row["above_chance"] else "no better than"
        facts[score.title()] = (
            f"{row[score]:.2f} against {row[f'{score}_threshold']:.2f} ({margin}); "
            f"{verdict} chance, which gives {row[f'{score}_chance']:.2f}"
        )
    return facts


def feature_text(feature: dict[str, Any], evidence: Evidence) -> str:
    """Why a row of `Evidence.features` counts as it does."""
    settings = evidence.settings
    outlying = f"{share_text(feature['deviating_share'])} of rows are {settings.sigmas:g}σ out"
    z = number_text(min(feature["prior_z"], feature["post_z"]), 2)
    if feature["counts_as"] == "point":
        return f"Point: {outlying}, or further, from the normal mean."
    if feature["counts_as"] == "contextual":
        return f"Contextual: rows average {z}σ or more from the normal ones on each side."
    needs = f"point needs over {settings.majority:.0%}"
    return f"Neither: {outlying} ({needs}); z is {z} (needs {settings.context_sigmas:g})."


def runs_text(evidence: Evidence) -> str:
    """The attack's rows, and the runs of consecutive rows that they come in."""
    runs = evidence.runs
    count = counted(int(runs["runs"].sum()), "run")
    longest = int(runs["longest"].max())
    return f"{runs['rows'].sum():,} in {count}, the longest of {longest:,}"


def bin_text(row: dict[Any, Any]) -> str:
    """What a row of `Evidence.distributions` holds."""
    if row["kind"] == Kind.TEXT:
        return "(others)" if row["value"] is None else row["value"] or "(missing)"
    written = time_text if row["kind"] == Kind.TIME else _bound_text
    low = written(row["low"])
    high = written(row["high"])
    if row["kind"] == Kind.TIME and low.split()[0] == high.split()[0]:
        high = high.split()[-1]
    return low if row["low"] == row["high"] else f"{low} to {high}"


def _bound_text(number: float) -> str:
    is_small_and_whole = abs(number) < 1e5 and float(number).is_integer()  # as a port is
    return exact_text(number) if is_small_and_whole else number_text(number)


def bin_shares(evidence: Evidence) -> pd.DataFrame:
    """The distributions, with each group's share of its own rows."""
    bins = evidence.distributions
    return bins.assign(
        normal=bins["normal_rows"] / evidence.mapping.measures.normal.count,
        attack=bins["attack_rows"] / evidence.scores["rows"],
    )


def _overall_table(evidence: Evidence) -> Table:
    features = evidence.features
    moments = ["normal_mean", "normal_std", "attack_mean", "attack_std"]
    shown = features[["feature", "counts_as", *moments]]
    note = (
        f"A row is outlying at {evidence.settings.sigmas:g} standard deviations from the normal "
        "mean. For text, the means are of its codes."
    )
    outlying = percents(features["deviating_share"])
    return Table("Against all normal rows", shown.assign(outlying=outlying), note)


def _context_table(evidence: Evidence) -> Table:
    features = evidence.features
    settings = evidence.settings
    shown = features[["feature", "counts_as", "prior_z", "post_z", "flat_prior", "flat_post"]]
    note = (
        f"A row is out of context when both its z values reach {settings.context_sigmas:g}. "
        "A flat window holds one value, and gives z = 0."
    )
    title = f"Against the {settings.context_window:,} normal rows on each side"
    shares = {"out of context": percents(features["out_of_context_share"])}
    return Table(title, shown.assign(**shares), note)


def _distributions_table(evidence: Evidence) -> Table:
    features = evidence.features
    bins = bin_shares(evidence)
    counting = features.loc[features["counts_as"] != "", ["feature"]].merge(bins)

    def drawn(shares: "pd.Series[float]") -> list[str]:
        return [f"{share_text(s):>4} {'#' * round(s * _DRAWN_WIDTH)}".rstrip() for s in shares]

    table = {
        "feature": counting["feature"].mask(counting["feature"].duplicated(), ""),
        "values": [bin_text(row) for row in counting.to_dict("records")],
        "normal": drawn(counting["normal"]),
        "attack": drawn(counting["attack"]),
    }
    return Table("Distributions of the features that count", pd.DataFrame(table))
