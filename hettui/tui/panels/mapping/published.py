"""The paper's scores beside ours."""

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.tui import look
from hettui.tui.panels.mapping.base import MappedPanel
from hettui.tui.panels.mapping.cells import COLOURS, kept_cell, legend
from hettui.tui.panels.mapping.evidence import EvidencePanel
from hettui.tui.widgets.columns import Col, Row, name_column
from hettui.tui.widgets.layout import Cautions, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results.mapping import mapping_cautions
from hettui.views.results.published import beside_published, published_note


class PublishedPanel(MappedPanel):
    """A mapping of one of the paper's datasets, beside the published one."""

    HELP = (
        "Each score and type here, beside the one that Riddell, Ahmed and Haskell-Dowland"
        " (2022) give for the whole dataset. Enter opens the evidence for ours."
    )
    DEFAULT_CSS = "PublishedPanel { Static { height: auto; } FrameTable { height: 1fr; } }"

    def compose(self) -> ComposeResult:
        yield Cautions()
        yield FrameTable(id="scores", empty="The paper has none of the scored attacks.")
        yield titled(FrameTable(id="types"), "Types")
        yield Static(id="legend")

    def draw(self, result: MapResult) -> None:
        published = result.measures.published
        assert published, "it is offered only for the paper's datasets"
        self.query_one(Cautions).show(
            [published_note(result, published), *mapping_cautions(result)]
        )
        frame = beside_published(result, published)
        scores = self.query_one("#scores", FrameTable)
        titled(scores, f"Scores, with the paper's for {published.dataset} in brackets")
        scores.show(frame, [name_column("attack"), *map(_pair_column, SCORE_NAMES)])
        types: list[Col | str] = [
            name_column("attack"),
            Col("type", "here"),
            Col("kept", cell=kept_cell),
            Col("paper_type", "in the paper"),
            "same",
        ]
        self.query_one("#types", FrameTable).show(
            frame.join(result.attacks[["kept", "fragile"]]), types
        )
        self.query_one("#legend", Static).update(legend([*frame["type"], *frame["paper_type"]]))

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        self.push(EvidencePanel(chosen.row["attack"]))


def _pair_column(component: str) -> Col:
    def cell(row: Row, _: int) -> Text:
        theirs = f"({row[f'paper_{component}']:.2f})"
        return Text.assemble(
            (f"{row[component]:.2f} ", COLOURS[component]), (f"{theirs:>8}", look.MUTED)
        )

    return Col(component, cell=cell, right=True)
