"""How the evidence is drawn: its heading, and the columns of its three tables."""

import pandas as pd
from rich.text import Text

from hettui.engine.mapping.evidence import Evidence
from hettui.tui import look
from hettui.tui.panels.mapping import cells
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, Row
from hettui.views.results.evidence import (
    bin_text,
    runs_text,
)
from hettui.views.text import share_text


def summary(result: Evidence) -> Text:
    scores = result.scores
    name = Text(result.mapping.type_names[result.place], "bold")
    verdicts = {
        lens: cells.verdict(scores[f"is_{lens}"], colour, f"{lens} {scores[lens]:.2f}")
        for lens, colour in cells.COLOURS.items()
    }
    verdicts["collective"].append(f" ({scores['chance']:.2f} by chance)", look.MUTED)
    heading = Text.assemble(name, (f"   rows: {runs_text(result)}", look.MUTED))
    return Text.assemble(heading, "\n", Text("   ").join(verdicts.values()))


def bin_columns(bins: pd.DataFrame) -> list[Col]:
    full = bins[["normal", "attack"]].to_numpy().max()

    def group(name: str, colour: str) -> Col:
        def cell(row: Row, width: int) -> Text:
            figure = share_text(row[name]) if row[name] else ""
            return Text(f"{figure:>4} ") + bar(row[name] / full, width - 5, colour)

        return Col(name, cell=cell, width=12, grow=36)

    return [
        Col("low", "values", lambda row, _: bin_text(row)),
        group("normal", look.NORMAL),
        group("attack", look.ATTACK),
    ]


def _spread_column(group: str) -> Col:
    def cell(row: Row, _: int) -> Text:
        mean, std = (cells.short(row[f"{group}_{moment}"]) for moment in ("mean", "std"))
        return Text.assemble(f"{mean:>5}", (f"±{std:<5}", look.MUTED))

    return Col(f"{group}_mean", f"{group:^11}", cell, right=True)


def _lengths(row: Row, _: int) -> str:
    return "–".join(dict.fromkeys(cells.short(row[end]) for end in ("shortest", "longest")))


FEATURE_COLUMNS = (
    cells.name_column("feature"),
    Col("counts_as", "as", cells.lens_cell, width=7, grow=3),
    _spread_column("normal"),
    _spread_column("attack"),
    cells.share_column("deviating_share", "out"),
    cells.short_column("prior_z", "prior"),
    cells.short_column("post_z", "post"),
    Col(
        "flat_prior",
        "flat",
        lambda row, _: f"{cells.short(row['flat_prior'])}/{cells.short(row['flat_post'])}",
        right=True,
    ),
    cells.share_column("out_of_context_share", "nearby", optional=True),
)
RUN_COLUMNS = (
    Col("shortest", "length", _lengths, right=True),
    Col("runs"),
    Col(
        "share",
        "rows",
        lambda row, width: cells.share_bar(row["share"], width, look.COLLECTIVE),
        width=4,
        grow=36,
        optional=True,
    ),
)
