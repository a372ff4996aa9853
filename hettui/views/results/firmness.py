"""How firm each type is."""

import pandas as pd

from hettui.engine.mapping.firmness import INTERVAL, Firmness
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.views.document import Numeral, Table, View
from hettui.views.results.charts.mapping import firmness_charts
from hettui.views.results.mapping import (
    block_cautions,
    flat_records,
    mapping_cautions,
    mapping_facts,
    others_text,
    percents,
    type_cautions,
)

UNCHANGED = "="


def firmness_view(result: Firmness) -> View:
    """The block bootstrap of each type, and its sensitivity to the settings."""
    mapping = result.mapping
    settings = result.settings
    return View(
        title="How firm each type is",
        facts={**mapping_facts(mapping), "Seed": str(settings.seed)},
        tables=(_kept_table(result), _ranges_table(result), *_sensitivity_tables(result)),
        data={
            "settings": settings,
            "scope": mapping.measures.scope,
            "order": mapping.measures.order.verdict,
            "thresholds": mapping.thresholds,
            "attacks": result.attacks,
            "sensitivity": result.sensitivity,
        },
        cautions=(*firmness_cautions(result), *type_cautions(mapping)),
        records=flat_records(result.attacks),
        charts=lambda: firmness_charts(result),
    )


def firmness_cautions(result: Firmness) -> list[str]:
    """The mapping's cautions, and the attacks that lie in too few blocks to resample."""
    return [*mapping_cautions(result.mapping), *block_cautions(result.mapping)]


def range_text(low: float, high: float) -> str:
    """An interval of scores, or nothing if no resample scored the attack."""
    return "" if pd.isna(low) else f"{low:.1f}–{high:.1f}"


def _kept_table(result: Firmness) -> Table:
    attacks = result.attacks
    table = {
        "attack": attacks["attack"],
        "type": result.mapping.type_names,
        "blocks": attacks["blocks"],
        "kept": percents(attacks["kept"]),
        "otherwise": attacks["other_types"].map(others_text),
    }
    note = "Kept is the share of the resamples that score the attack in which it keeps its type."
    return Table("Block bootstrap", pd.DataFrame(table), note)


def _ranges_table(result: Firmness) -> Table:
    attacks = result.attacks
    ranges = {
        score: [
            Numeral(range_text(*ends)) for ends in attacks[[f"{score}_low", f"{score}_high"]].values
        ]
        for score in SCORE_NAMES
    }
    title = f"The middle {INTERVAL}% of resampled scores"
    return Table(title, pd.DataFrame({"attack": attacks["attack"], **ranges}))


def _sensitivity_tables(result: Firmness) -> list[Table]:
    tables = []
    for setting, trials in result.sensitivity.groupby("setting", sort=False):
        trials = trials.assign(type=trials["type"].mask(trials["kept"], UNCHANGED))
        grid = trials[trials["factor"] != 1].drop_duplicates(["attack", "value"])
        grid = grid.pivot(index="attack", columns="value", values="type")
        grid = grid.loc[result.attacks["attack"]].rename(columns="{:g}".format).reset_index()
        name = str(setting).replace("_", "-")
        now = getattr(result.settings, str(setting))
        both = "and context-sigmas move together" if setting == "sigmas" else f"is now {now:,}"
        note = f"{UNCHANGED} is the same type. {name} {both}."
        tables.append(Table(f"Types at other values of {name}", grid, note))
    return tables
