"""Each attack's three scores against their thresholds, and the features behind them."""

import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Static

from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.evidence import feature_evidence
from hettui.tui import look
from hettui.tui.panels.mapping.base import MappedPanel, attacks_frame
from hettui.tui.panels.mapping.cells import (
    BY_CHANCE,
    COLOURS,
    component_cell,
    kept_cell,
    score_figures,
    share_bar,
    share_column,
    short_column,
    type_column,
)
from hettui.tui.panels.mapping.evidence import EvidencePanel
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, Row, name_column
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import Cautions, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results.mapping import mapping_facts
from hettui.views.results.mapping_words import marked_type
from hettui.views.text import literal, share_text

_HEADROOM = 1.25  # a threshold that no score reaches still has track beyond it
_FEATURES_NOTE = "rows far from all normal ones, and from those nearby"
_SCORES_TITLE = f"Scores (and what chance scores), with bars against the threshold {look.MARK}"


class AssociationPanel(MappedPanel):
    """The Association tab."""

    HELP = (
        "Point is the percent of features on which most of an attack's rows lie far from all normal"
        " rows. Collective is how many of a row's neighbours are the same attack. Contextual is the"
        " percent of features, point ones aside, that stand out from the normal rows just before"
        " and just after.\n\n"
        "In brackets is what chance scores: as many random normal rows or, for collective, the"
        " label dealt again among them and its own. The upright mark is the threshold, and a score"
        " passes when its bar goes beyond it."
        f" {BY_CHANCE} is a pass that is no better than chance.\n\n"
        "A row is outlying when it is far from all normal rows, and out of context when it is far"
        " from those on both sides of it. Nearby z is the rows' mean distance from those, in"
        " standard deviations, on the closer side.\n\n"
        "Enter, on an attack, a feature or a cell, opens the evidence."
    )
    DEFAULT_CSS = """
    AssociationPanel {
        Static { height: auto; }
        #note { max-height: 2; }
        #scores { height: auto; }
        #attacks { height: auto; max-height: 11; }
        #features { height: 1fr; }
        HeatMap { display: none; }
        &.-wide #body { layout: horizontal; }
        &.-wide #scores { width: 1fr; height: 1fr; }
        &.-wide #attacks { max-height: 100%; }
        &.-wide #features { width: 42; margin-left: 2; }
        &.-huge #features { width: 64; }
        &.-wide.-tall #attacks { max-height: 55%; margin-bottom: 1; }
        &.-wide.-tall HeatMap { display: block; }
    }
    """

    def compose(self) -> ComposeResult:
        yield Cautions()
        with Container(id="body"):
            with Container(id="scores"):
                yield titled(FrameTable(id="attacks"), _SCORES_TITLE)
                yield titled(HeatMap(), "Outlying rows: far from all normal rows")
            yield titled(FrameTable(id="features"), "Features")
        yield Static(id="note")

    def draw(self, result: MapResult) -> None:
        measures = result.measures
        frame = attacks_frame(result)
        columns = [
            name_column("attack"),
            *(_score_column(frame, score) for score in COLOURS),
            type_column(result.type_names, optional=True),
            Col("kept", cell=kept_cell, optional=True),
            Col("rows", optional=True),
        ]
        self.query_one("#attacks", FrameTable).show(frame, columns)
        shares = pd.DataFrame(measures.outlying_share.T, measures.features, measures.attacks)
        shares = shares.loc[shares.sum(axis=1).sort_values(ascending=False, kind="stable").index]
        self.query_one(HeatMap).show(shares.where(shares > 0), text=share_text, shares=shares)

    def on_frame_table_highlighted(self, moved: FrameTable.Highlighted) -> None:
        attack = moved.row.get("attack")
        result = self.result
        if moved.table.id != "attacks" or not result or attack not in result.measures.attacks:
            return
        features = feature_evidence(result, attack)
        features["z"] = features[["prior_z", "post_z"]].min(axis=1)
        table = self.query_one("#features", FrameTable)
        titled(table, f"Features of {attack}: {_FEATURES_NOTE}").show(features, _FEATURE_COLUMNS)
        known = mapping_facts(result)
        about = f"Skipped: {known['Skipped']}" if "Skipped" in known else f"Order: {known['Order']}"
        doubted = moved.row["fragile"] or moved.row["passes_by_chance"]
        kind = literal(f"{marked_type(moved.row)}. ", look.WARNING if doubted else "")
        self.query_one("#note", Static).update(Text.assemble(kind, literal(about, look.MUTED)))

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        if row := self.query_one("#attacks", FrameTable).row:
            self.push(EvidencePanel(row["attack"], chosen.row.get("feature")))

    def on_heat_map_chosen(self, chosen: HeatMap.Chosen) -> None:
        self.push(EvidencePanel(chosen.column, chosen.row))


def _score_column(frame: pd.DataFrame, component: str) -> Col:
    thresholds = frame[f"{component}_threshold"]
    full = max(frame[component].max(), _HEADROOM * thresholds.max()) or 1
    figures = score_figures(frame, component)
    room = figures(dict(frame.iloc[0])).cell_len + 1

    def cell(row: Row, width: int) -> Text:
        threshold = row[f"{component}_threshold"]
        score = row[component] if row[f"is_{component}"] else min(row[component], threshold)
        drawn = bar(score / full, width - room, COLOURS[component], threshold / full)
        return Text.assemble(figures(row), " ", drawn)

    title = f"{component} >{thresholds.iloc[0]:.3g}" if thresholds.nunique() == 1 else component
    return Col(component, title, cell, width=room + 5, grow=18)


def _outlying_cell(row: Row, width: int) -> Text:
    colour = look.POINT if row["counts_as"] == "point" else look.MUTED
    return share_bar(row["deviating_share"], width, colour)


_FEATURE_COLUMNS = (
    name_column("feature"),
    Col("counts_as", "as", component_cell, width=7, grow=3),
    Col("deviating_share", "outlying", _outlying_cell, width=8, grow=24),
    short_column("z", "nearby z"),
    share_column("out_of_context_share", "out of context", optional=True),
)
