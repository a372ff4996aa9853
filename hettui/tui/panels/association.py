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
    COLOURS,
    component_cell,
    name_column,
    share_bar,
    short_column,
    type_cell,
    with_meaning,
)
from hettui.tui.panels.mapping.evidence import EvidencePanel
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, Row
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import Cautions, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results.mapping import fragile_cautions, mapping_facts
from hettui.views.text import literal, share_text

_HEADROOM = 1.25  # a threshold that no score reaches still has track beyond it


class AssociationPanel(MappedPanel):
    """The Association tab."""

    HELP = (
        "Point is the percent of features on which most of an attack's rows lie far from all normal"
        " rows. Collective is how many of a row's neighbours are the same attack; chance is what"
        " shuffled rows would score. Contextual is the percent of features, point ones aside, that"
        " stand out from the normal rows just before and just after.\n\n"
        "The upright mark is the threshold, and a score passes when its bar goes beyond it. A"
        " feature's bar is the share of rows that deviate: from the normal rows nearby for a"
        " contextual feature, and from all of them for any other.\n\n"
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
        &.-wide #scores { width: 2fr; height: 1fr; }
        &.-wide #attacks { max-height: 100%; }
        &.-wide #features { width: 1fr; margin-left: 2; }
        &.-wide.-tall #attacks { max-height: 55%; margin-bottom: 1; }
        &.-wide.-tall HeatMap { display: block; }
    }
    """

    def compose(self) -> ComposeResult:
        yield Cautions()
        with Container(id="body"):
            with Container(id="scores"):
                yield titled(FrameTable(id="attacks"), "Attacks")
                yield titled(HeatMap(), "Rows that deviate from all normal rows")
            yield titled(FrameTable(id="features"), "Features")
        yield Static(id="note")

    def draw(self, result: MapResult) -> None:
        measures = result.measures
        frame = attacks_frame(result)
        columns = [
            name_column("attack"),
            Col("rows", optional=True),
            _score_column(frame, "point"),
            _score_column(frame, "collective"),
            Col("chance", cell=lambda row, _: Text(f"{row['chance']:.1f}", look.MUTED), right=True),
            _score_column(frame, "contextual"),
            Col("type", cell=type_cell, optional=True),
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
        in_context = features["counts_as"] == "contextual"
        share = features["out_of_context_share"].where(in_context, features["deviating_share"])
        table = self.query_one("#features", FrameTable)
        titled(table, f"Features of {attack}").show(features.assign(share=share), _FEATURE_COLUMNS)
        known = mapping_facts(result)
        about = f"Skipped: {known['Skipped']}" if "Skipped" in known else f"Order: {known['Order']}"
        meaning = Text(f"{with_meaning(moved.row['type'])}. ")
        fragile = fragile_cautions(result, attack)
        note = literal(f"{look.CAUTION} {fragile[0]}", look.WARNING) if fragile else None
        self.query_one("#note", Static).update(meaning + (note or literal(about, look.MUTED)))

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        if row := self.query_one("#attacks", FrameTable).row:
            self.push(EvidencePanel(row["attack"], chosen.row.get("feature")))

    def on_heat_map_chosen(self, chosen: HeatMap.Chosen) -> None:
        self.push(EvidencePanel(chosen.column, chosen.row))


def _score_column(frame: pd.DataFrame, component: str) -> Col:
    thresholds = frame[f"{component}_threshold"]
    full = max(frame[component].max(), _HEADROOM * thresholds.max()) or 1
    digits = len(f"{frame[component].max():.1f}")

    def cell(row: Row, width: int) -> Text:
        threshold = row[f"{component}_threshold"]
        passed = row[f"is_{component}"]
        score = row[component] if passed else min(row[component], threshold)
        drawn = bar(score / full, width - digits - 1, COLOURS[component], threshold / full)
        return Text.assemble((f"{row[component]:{digits}.1f} ", "bold" if passed else ""), drawn)

    title = f"{component} >{thresholds.iloc[0]:.3g}" if thresholds.nunique() == 1 else component
    return Col(component, title, cell, width=digits + 9, grow=18)


def _share_cell(row: Row, width: int) -> Text:
    return share_bar(row["share"], width, COLOURS.get(row["counts_as"], look.MUTED))


_FEATURE_COLUMNS = (
    name_column("feature"),
    Col("counts_as", "counts as", component_cell),
    Col("share", "deviating", _share_cell, width=9, grow=24),
    short_column("prior_z", "prior z", optional=True),
    short_column("post_z", "post z", optional=True),
)
