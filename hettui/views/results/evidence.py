"""One attack's evidence."""

from typing import Any

import pandas as pd

from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.evidence import Evidence
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.flows.columns import Kind
from hettui.views.document import Numeral, Table, View
from hettui.views.results.mapping import (
    fragile_cautions,
    mapping_cautions,
    mapping_facts,
    margin_text,
    marked_types,
)
from hettui.views.text import counted, exact_text, number_text, share_text, time_text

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
        cautions=evidence_cautions(evidence),
        records=evidence.features,
    )


def evidence_cautions(evidence: Evidence) -> tuple[str, ...]:
    """The mapping's cautions that bear on this attack."""
    mapping = evidence.mapping
    return (*mapping_cautions(mapping), *fragile_cautions(mapping, evidence.attack))


def attack_facts(mapping: MapResult, place: int) -> dict[str, str]:
    """One attack's type, and each of its scores against the threshold."""
    scores = mapping.attacks.iloc[place]
    facts = {"Type": marked_types(mapping)[place]}
    for lens in SCORE_NAMES:
        threshold = scores[f"{lens}_threshold"]
        margin = margin_text(scores[f"{lens}_margin"])
        facts[lens.title()] = f"{scores[lens]:.2f} against {threshold:.2f} ({margin})"
    facts["Collective"] += f"; {scores['chance']:.2f} by chance"
    return facts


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


def percents(shares: "pd.Series[float]") -> "pd.Series[Any]":
    """Shares as a column of whole percentages."""
    return pd.Series([Numeral(share_text(share)) for share in shares], shares.index, object)


def _overall_table(evidence: Evidence) -> Table:
    features = evidence.features
    moments = ["normal_mean", "normal_std", "attack_mean", "attack_std"]
    shown = features[["feature", "counts_as", *moments]]
    note = (
        f"A row deviates at {evidence.settings.sigmas:g} standard deviations from the normal mean. "
        "For text, the means are of its codes."
    )
    deviating = percents(features["deviating_share"])
    return Table("Against all normal rows", shown.assign(deviating=deviating), note)


def _context_table(evidence: Evidence) -> Table:
    features = evidence.features
    settings = evidence.settings
    shown = features[["feature", "counts_as", "prior_z", "post_z", "flat_prior", "flat_post"]]
    note = (
        f"A row deviates when both its z values reach {settings.context_sigmas:g}. "
        "A flat window holds one value, and gives z = 0."
    )
    title = f"Against the {settings.context_window:,} normal rows on each side"
    return Table(title, shown.assign(deviating=percents(features["out_of_context_share"])), note)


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
