"""Transfer tests, reached from the Models panel."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Static

from hettui.api.transfer import networks
from hettui.core.progress import Progress
from hettui.engine.transfer.analysis import TransferResult, run_transfer
from hettui.engine.transfer.attacks import AttackTransfer
from hettui.engine.transfer.networks import period_rows
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.filters import quoted
from hettui.tui.dialogs.questions import AskPath
from hettui.tui.panels.base import Panel
from hettui.tui.panels.models.transfer_details import (
    AttackDetails,
    NetworkDetails,
    OwnAgainstExternal,
)
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.state.dataset import DataSource
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import cautions, titled
from hettui.views.document import View
from hettui.views.results.transfer import MEASURES, Measure, harm, matrix, transfer_view
from hettui.views.text import measure_text

_PERIODS = 4
_INVITATION = (
    "Would a detector trained here work elsewhere?\n\n"
    "Press a to add another network, p to cut this one into periods,\nor x to test across attacks."
)


class TransferView(Panel):
    HELP = (
        "A detector is trained on each row of the heat map and tested on each column. The diagonal"
        " is own training and the rest is external; a deeper shade is worse.\n\n"
        "Across networks, the tables follow the cursor's column. They show what helps a detector"
        " from the first network there, and which features moved most. The gap runs from external"
        " to own MSE.\n\n"
        "Across attacks, a permutation test says whether attacks of one anomaly type detect each"
        " other better than the rest do."
    )
    SETTINGS = (TransferSettings,)
    DEFAULT_CSS = """
    TransferView #top { max-height: 50%; }
    TransferView PlotWidget { display: none; width: 1fr; }
    TransferView.-wide.-tall PlotWidget { display: block; }
    TransferView HeatMap { width: 3fr; }
    TransferView OwnAgainstExternal { width: 2fr; height: 100%; }
    TransferView #cautions {
        height: auto; max-height: 2; text-wrap: nowrap; text-overflow: ellipsis;
    }
    TransferView #cautions.-alone { text-wrap: wrap; }
    TransferView.-tall #cautions { max-height: 5; text-wrap: wrap; }
    """
    BINDINGS = [  # noqa: RUF012
        Binding("a", "add", "add", id="transfer.add", tooltip="Add another network"),
        Binding("p", "periods", "periods", id="transfer.periods", tooltip="Cut into periods"),
        Binding("x", "across", "across", id="transfer.across", tooltip="Networks or attacks"),
        Binding("m", "measure", "measure", id="transfer.measure", tooltip="MSE or ROC-AUC"),
        Binding("d", "drop", "drop the last network added", show=False, id="transfer.drop"),
    ]
    result: TransferResult | None = None
    measure: Measure = "mse"
    added: tuple[Path, ...] = ()

    def __init__(self) -> None:
        super().__init__("Transfer")

    def compose(self) -> ComposeResult:
        yield SettingsBar(TransferSettings, "across", "model", "periods", "seed")
        with Horizontal(id="top"):
            yield HeatMap()
            yield titled(OwnAgainstExternal(classes="beside"), "Own and external MSE")
        yield NetworkDetails()
        yield AttackDetails()
        yield Static(id="cautions")

    @property
    def source(self) -> DataSource:
        """As on the command line, each path is a network unless the test takes one dataset."""
        source = self.dataset.source
        alone = self.settings(TransferSettings).takes_one_dataset
        return source if alone else replace(source, paths=source.paths + self.added)

    def compute(self) -> None:
        settings = self.settings(TransferSettings)
        self.result = None
        if not settings.takes_one_dataset and len(self.source.paths) < 2:
            self.show_empty(_INVITATION)
        else:
            self.run(partial(self._transfer, self.source.paths, settings), self.draw)

    def draw(self, result: TransferResult) -> None:
        self.result = result
        by_attack = isinstance(result, AttackTransfer)
        # Between attacks, MSE mostly reflects how common each one is.
        self.measure = "auc" if by_attack else "mse"
        self.query_one(AttackDetails).display = by_attack
        self.query_one(NetworkDetails).display = not by_attack
        self.query_one(OwnAgainstExternal).display = not by_attack
        self.query_one("#top").styles.height = result.cells["train"].nunique() + 2
        if isinstance(result, AttackTransfer):
            self.query_one(AttackDetails).show(result)
        else:
            self.query_one(OwnAgainstExternal).fill(result)
        said = transfer_view(result).cautions
        self.query_one("#cautions", Static).set_class(len(said) == 1, "-alone").update(
            cautions(said)
        )
        self._draw_heat(result)

    def _draw_heat(self, result: TransferResult) -> None:
        cells = matrix(result, self.measure)
        heat = self.query_one(HeatMap)
        shares = cells.map(partial(harm, measure=self.measure))
        titled(heat, f"{MEASURES[self.measure]}: trained on, by tested on")
        heat.show(cells, text=measure_text, shares=shares)

    def view(self) -> View | None:
        return transfer_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        return self.source.command("transfer", self.result.settings) if self.result else None

    def on_heat_map_highlighted(self, cell: HeatMap.Highlighted) -> None:
        if self.result and not isinstance(self.result, AttackTransfer):
            self.query_one(NetworkDetails).show(self.result, cell.column)

    def on_heat_map_chosen(self, cell: HeatMap.Chosen) -> None:
        if isinstance(self.result, AttackTransfer):
            self.show_filter(f"label={quoted(cell.column)}")
        elif self.result and (periods := self.result.settings.periods):
            self.run(
                lambda _: period_rows(self.flows, periods)[cell.column],
                lambda rows: self.show_flows(rows, cell.column),
                slot="period",
            )
        elif cell.heatmap.cursor[1] == 0 and len(self.dataset.source.paths) == 1:
            self.show_filter("", cell.column)
        else:
            self.notify(f"Open {cell.column} by itself to see its flows.")

    def action_measure(self) -> None:
        self.measure = "auc" if self.measure == "mse" else "mse"
        if self.result:
            self._draw_heat(self.result)

    def action_add(self) -> None:
        def add(path: Path) -> None:
            self.added += (path,)
            self._switch("networks", None)

        note = "A labelled file or folder. It is read with the options of the open dataset."
        AskPath("Add a network", note=note).ask(add)

    def action_drop(self) -> None:
        self.added = self.added[:-1]
        self._switch("networks", None)

    def action_periods(self) -> None:
        self._switch("networks", None if self.settings(TransferSettings).periods else _PERIODS)

    def action_across(self) -> None:
        now = self.settings(TransferSettings).across
        self._switch("attacks" if now == "networks" else "networks", None)

    def _switch(self, across: str, periods: int | None) -> None:
        settings = self.settings(TransferSettings)
        self.change_settings(replace(settings, across=across, periods=periods))  # type: ignore[arg-type]

    def _transfer(
        self, paths: tuple[Path, ...], settings: TransferSettings, progress: Progress
    ) -> TransferResult:
        own = self.dataset.source.paths
        datasets = {
            name: self.flows if own in (data, (data,)) else self.open_other(data, progress)
            for name, data in networks(paths, settings).items()
        }
        return run_transfer(datasets, settings, progress)
