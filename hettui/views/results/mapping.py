"""The mapping as tables, with the reasons to doubt it."""

from typing import Any

import pandas as pd

from hettui.core.wording import counted, first_few
from hettui.engine.mapping.analysis import FIRM, MapResult
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.views.document import Numeral, Table, View
from hettui.views.results.caveats import order_cautions, order_text
from hettui.views.results.charts.mapping import mapping_charts
from hettui.views.results.mapping_words import (
    attack_rows,
    doubts,
    marked_type,
    passes_text,
    reason_text,
)
from hettui.views.results.published import published_data, published_tables
from hettui.views.text import share_text

_ORDER_EFFECT = "the collective and contextual scores describe the file, not the attack"
_FEW_BLOCKS = 5
_MOST_NAMED = 5
KEPT_NOTE = f"Kept is the share of resamples that keep the type. Under {FIRM:.0%} it is fragile."
CHANCE_NOTE = (
    "Point and contextual are percent of features, and their chance is what as many random normal "
    "rows score. Collective is neighbours of the same attack, and its chance is for the label "
    "dealt again among its own rows and the normal ones."
)


def mapping_view(result: MapResult) -> View:
    """Each attack's type and the reason for it, its scores and margins, and any published ones."""
    tables = (
        _types_table(result),
        Table("Scores, each beside its chance level", scores_frame(result.attacks), CHANCE_NOTE),
        _margins_table(result),
        _reasons_table(result),
        *published_tables(result),
    )
    return View(
        title="Attacks and their anomaly types",
        facts=mapping_facts(result),
        tables=tables[:1] if result.attacks.empty else tables,
        data={"settings": result.settings, **mapping_data(result)},
        cautions=(*mapping_cautions(result), *type_cautions(result), *block_cautions(result)),
        records=flat_records(result.attacks),
        charts=lambda: mapping_charts(result),
        paper_tables={} if result.attacks.empty else {"ticks": _ticks_table(result)},
    )


def flat_records(attacks: pd.DataFrame) -> pd.DataFrame:
    """The attacks for CSV, whose cells hold no dictionary."""
    flat = attacks.drop(columns="contextual_shares", errors="ignore")
    return flat.assign(other_types=flat["other_types"].map(others_text))


def others_text(shares: dict[str, float]) -> str:
    """The other types that resamples gave, each with its share."""
    return ", ".join(f"{name} {share_text(share)}" for name, share in shares.items())


def percents(shares: "pd.Series[float]") -> "pd.Series[Any]":
    """Shares as a column of whole percentages."""
    return pd.Series([Numeral(share_text(share)) for share in shares], shares.index, object)


def scores_frame(attacks: pd.DataFrame) -> pd.DataFrame:
    """Each attack's three scores, with the chance level after each."""
    columns = {"attack": attacks["attack"]}
    for score in SCORE_NAMES:
        for name in (score, f"{score}_chance"):
            columns[name.replace("_", " ")] = attacks[name].map(lambda at: Numeral(f"{at:,.2f}"))
    return pd.DataFrame(columns)


def mapping_facts(result: MapResult) -> dict[str, str]:
    """The data, its order, the thresholds, and the classes too small to score."""
    measures = result.measures
    resamples, blocks = measures.resamples.bootstrap.weights.shape
    facts = {
        "Data": f"{measures.scope}, {counted(len(measures.features), 'feature')}",
        "Order": order_text(measures.order),
        "Thresholds": thresholds_text(result),
        "Resamples": f"{resamples:,}, of {counted(blocks, 'block')} of consecutive rows",
    }
    if measures.skipped:
        facts["Skipped"] = ", ".join(f"{name} ({rows})" for name, rows in measures.skipped.items())
    return facts


def mapping_data(result: MapResult) -> dict[str, object]:
    """One mapping for JSON, without its settings."""
    measures = result.measures
    return {
        "scope": measures.scope,
        "order": measures.order.verdict,
        "features": measures.features,
        "thresholds": result.thresholds,
        "resamples": len(result.resampled),
        "attacks": result.attacks,
        "skipped": [{"attack": name, "rows": rows} for name, rows in measures.skipped.items()],
        "published": published_data(result),
    }


def thresholds_text(result: MapResult) -> str:
    """The three thresholds, or the rule that gives each attack its own."""
    settings = result.settings
    if settings.rule == "permutation":
        draws = counted(settings.permutations, "permutation")
        return f"each attack's own, for p <= {settings.alpha:g} in {draws}"
    return ", ".join(f"{score} {at:.2f}" for score, at in result.thresholds.items())


def marked_types(result: MapResult) -> list[str]:
    """Each attack's type, with the share of resamples that keep it and any doubt."""
    return list(map(marked_type, attack_rows(result)))


def margin_text(margin: float) -> str:
    """A score less its threshold, with its sign."""
    return f"{margin:+,.2f}" if margin else "0.00"


def mapping_cautions(result: MapResult) -> list[str]:
    """What holds for the whole table, and belongs wherever types are shown."""
    if result.attacks.empty:
        return [f"No attack class has {counted(result.settings.min_rows, 'row')} to score."]
    return order_cautions(result.measures.order, result.measures.scope, _ORDER_EFFECT)


def type_cautions(result: MapResult, only: str | None = None) -> list[str]:
    """Why a type is fragile or no better than chance: for every attack, or `only` for one."""
    return [
        f"{row['attack']} is {doubt}"
        for row in attack_rows(result)
        if only in (None, row["attack"])
        for doubt in doubts(row)
    ]


def block_cautions(result: MapResult, only: str | None = None) -> list[str]:
    """The attacks that lie in so few blocks that they look alike in every resample."""
    attacks = result.attacks
    names = attacks.loc[attacks["blocks"] < _FEW_BLOCKS, "attack"]
    few = first_few([name for name in names if only in (None, name)], _MOST_NAMED)
    caution = f"Resampling says little of an attack in fewer than {_FEW_BLOCKS} blocks: {few}."
    return [caution] if few else []


def _margins_table(result: MapResult) -> Table:
    attacks = result.attacks
    columns: dict[str, list[Numeral]] = {}
    for score in SCORE_NAMES:
        columns[f"{score} margin"] = [
            Numeral(margin_text(margin)) for margin in attacks[f"{score}_margin"]
        ]
        if result.settings.rule == "permutation":
            columns[f"{score} p"] = [Numeral(f"{p:.3g}") for p in attacks[f"{score}_p"]]
    return Table(
        "Margins over the thresholds", pd.DataFrame({"attack": attacks["attack"], **columns})
    )


def _ticks_table(result: MapResult) -> Table:
    """As the paper that defines the types lays it out."""
    attacks = result.attacks
    ticks = {
        score.title(): ["✓" if passes else "×" for passes in attacks[f"is_{score}"]]
        for score in SCORE_NAMES
    }
    types = [row["type"].capitalize() + "†" * row["fragile"] for row in attack_rows(result)]
    frame = pd.DataFrame({"Attack": attacks["attack"], **ticks, "Mapping": types})
    note = f"A tick passes its threshold: {thresholds_text(result)}."
    note += " † The type is fragile." * bool(attacks["fragile"].any())
    return Table("Association and mapping of each attack", frame, note)


def _types_table(result: MapResult) -> Table:
    rows = attack_rows(result)
    shown = result.attacks[["attack", "rows"]].assign(
        type=[row["type"] + " (fragile)" * row["fragile"] for row in rows],
        kept=percents(result.attacks["kept"]),
        passes=[passes_text(row) or "none" for row in rows],
    )
    return Table("", shown, KEPT_NOTE)


def _reasons_table(result: MapResult) -> Table:
    reasons = [reason_text(row, result) for row in attack_rows(result)]
    return Table("Why each attack has its type", result.attacks[["attack"]].assign(reason=reasons))
