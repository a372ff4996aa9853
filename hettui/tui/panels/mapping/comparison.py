"""The open dataset's mapping beside those of others."""

from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from hettui.core.progress import Progress
from hettui.engine.mapping.comparison import Comparison, compare_datasets, dataset_names, for_each
from hettui.engine.mapping.settings import MapSettings
from hettui.flows.table import Flows
from hettui.tui import look
from hettui.tui.panels.mapping.cells import BY_CHANCE, kept_cell, legend, rows_of
from hettui.tui.panels.mapping.evidence import EvidencePanel
from hettui.tui.panels.several import SeveralPanel
from hettui.tui.widgets.columns import Col, Row, name_column
from hettui.tui.widgets.layout import Cautions, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.caveats import repair_notes
from hettui.views.results.mapping_comparison import (
    comparison_cautions,
    comparison_view,
    datasets_frame,
)

_TITLE = f"Resamples that keep each type; {look.CAUTION} is fragile, {BY_CHANCE} passes by chance"


class ComparisonPanel(SeveralPanel):
    """Each attack's type in several datasets."""

    HELP = (
        "Each dataset is mapped alone, with the same settings and loading options, so each has its"
        " own thresholds. Attacks of one name share a row. Enter opens the evidence for an attack"
        " of the open dataset, which is the first.\n\n"
        "To give different logs the same features, start hettui with --features portable."
    )
    SETTINGS = (MapSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("a", "add", "add", id="comparison.add", tooltip="Add a dataset"),
        Binding("d,x", "drop", "drop", id="comparison.drop", tooltip="Drop the last dataset added"),
    ]
    DEFAULT_CSS = """
    ComparisonPanel {
        Static { height: auto; }
        #types { height: 1fr; }
        #datasets { height: auto; max-height: 35%; }
    }
    """
    result: Comparison | None = None

    def __init__(self, other: Path) -> None:
        super().__init__("Side by side", other)

    def compose(self) -> ComposeResult:
        yield Cautions()
        yield titled(FrameTable(id="types", empty="No attack has enough rows."), _TITLE)
        yield Static(id="legend")
        yield titled(FrameTable(id="datasets", opens=False), "Datasets and their thresholds")

    def compute(self) -> None:
        settings = self.settings(MapSettings)
        dataset = self.dataset
        others = self.added
        self.result = None
        options = dataset.source.options
        own, *names = dataset_names([dataset.source.paths[0], *others])

        def work(progress: Progress) -> tuple[Comparison, list[Flows]]:
            named = dict(zip(names, others, strict=True))
            loaded = for_each(named, lambda path: self.open_other(path, progress))
            every = {own: dataset.flows, **loaded}
            portable = options.features == "portable"
            result = compare_datasets(every, settings, progress, portable=portable)
            return result, list(loaded.values())

        self.run(work, lambda found: self._draw(*found))

    def view(self) -> View | None:
        return comparison_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        if not self.result or len(self.dataset.source.paths) > 1:
            return None  # on the command line, each path would be its own dataset
        return self.source.command("compare-mappings", self.result.settings)

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        if own := chosen.row["own"]:
            self.push(EvidencePanel(own))
        else:
            self.notify("This attack is in another dataset. Open that to see its evidence.")

    def _draw(self, result: Comparison, others: list[Flows]) -> None:
        self.result = result
        repairs = [repair for flows in others for repair in flows.origin.repairs]
        self.query_one(Cautions).show([*comparison_cautions(result), *repair_notes(repairs)])
        keys = {name: f"type {n}" for n, name in enumerate(result.mappings)}  # never "attack"
        types = result.types.rename(columns=keys).assign(own=result.spellings.iloc[:, 0])
        columns = [
            name_column("attack"),
            *(_type_column(k, name, result) for name, k in keys.items()),
        ]
        self.query_one("#types", FrameTable).show(types.fillna("").reset_index(), columns)
        self.query_one("#legend", Static).update(legend(result.types.to_numpy().flat))
        self.query_one("#datasets", FrameTable).show(datasets_frame(result))


def _type_column(key: str, dataset: str, result: Comparison) -> Col:
    """The type and how often it is kept, marked if a pass is no better than chance."""
    attacks = {row["attack"]: row for row in rows_of(result.mappings[dataset].attacks)}

    def cell(row: Row, width: int) -> Text:
        if not row[key]:
            return Text()
        own = attacks[result.spellings.at[row["attack"], dataset]]
        mark = BY_CHANCE if own["passes_by_chance"] else " "
        return Text.assemble(kept_cell(own), (mark, f"bold {look.WARNING}"), " ", row[key])

    return Col(key, dataset, cell)
