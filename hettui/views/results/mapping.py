"""The mapping as tables, with the reasons to doubt it."""

import pandas as pd

from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.views.document import Numeral, Table, View
from hettui.views.results.caveats import order_cautions, order_text
from hettui.views.results.published import published_data, published_tables
from hettui.views.text import counted

_ORDER_EFFECT = "the collective and contextual scores describe the file, not the attack"


def mapping_view(result: MapResult) -> View:
    """Each attack's scores, type and margins, and any published scores."""
    tables = (_scores_table(result), _margins_table(result), *published_tables(result))
    return View(
        title="Attacks and their anomaly types",
        facts=mapping_facts(result),
        tables=tables[:1] if result.attacks.empty else tables,
        data={"settings": result.settings, **mapping_data(result)},
        cautions=(*mapping_cautions(result), *fragile_cautions(result)),
        records=result.attacks.drop(columns="contextual_shares"),
    )


def mapping_facts(result: MapResult) -> dict[str, str]:
    """The data, its order, the thresholds, and the classes too small to score."""
    measures = result.measures
    facts = {
        "Data": f"{measures.scope}, {counted(len(measures.features), 'feature')}",
        "Order": order_text(measures.order),
        "Thresholds": thresholds_text(result),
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
    return ", ".join(f"{lens} {at:.2f}" for lens, at in result.thresholds.items())


def marked_types(result: MapResult) -> list[str]:
    """Each attack's type, marked where it is fragile."""
    pairs = zip(result.type_names, result.attacks["fragile"], strict=True)
    return [f"{name} (fragile)" if fragile else name for name, fragile in pairs]


def margin_text(margin: float) -> str:
    """A score less its threshold, with its sign."""
    return f"{margin:+,.2f}" if margin else "0.00"


def mapping_cautions(result: MapResult) -> list[str]:
    """What holds for the whole table, and belongs wherever types are shown."""
    if result.attacks.empty:
        return [f"No attack class has {counted(result.settings.min_rows, 'row')} to score."]
    return order_cautions(result.measures.order, result.measures.scope, _ORDER_EFFECT)


def fragile_cautions(result: MapResult, only: str | None = None) -> list[str]:
    """Why each fragile type is so: for every attack, or `only` for one."""
    pairs = zip(result.measures.attacks, result.attacks["fragile_causes"], strict=True)
    return [
        f"{attack} is fragile: {'; '.join(causes)}."
        for attack, causes in pairs
        if causes and only in (None, attack)
    ]


def _margins_table(result: MapResult) -> Table:
    attacks = result.attacks
    columns: dict[str, list[Numeral]] = {}
    for lens in SCORE_NAMES:
        columns[lens] = [Numeral(margin_text(margin)) for margin in attacks[f"{lens}_margin"]]
        if result.null:
            columns[f"{lens} p"] = [Numeral(f"{p:.3g}") for p in attacks[f"{lens}_p"]]
    return Table(
        "Margins over the thresholds", pd.DataFrame({"attack": attacks["attack"], **columns})
    )


def _scores_table(result: MapResult) -> Table:
    shown = result.attacks[["attack", "rows", "point", "collective", "chance", "contextual"]]
    note = "Point and contextual are percent of features; chance is collective for shuffled rows."
    return Table("", shown.assign(type=marked_types(result)), note)
