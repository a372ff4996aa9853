"""Transfer tests, reached from the Models panel: a heat map, and what stands around it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static
from textual_plot import NumericAxisFormatter

from hettui.api.experiments import transferring
from hettui.api.loading import networks
from hettui.api.shortcuts import Experiment
from hettui.core.progress import Progress
from hettui.engine.transfer.analysis import TransferResult
from hettui.engine.transfer.attacks import AttackTransfer
from hettui.engine.transfer.networks import period_rows
from hettui.engine.transfer.remedies import RETRAINING
from hettui.engine.transfer.scenarios import NetworkTransfer
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.filters import quoted
from hettui.tui import look
from hettui.tui.panels.base import Repeatable
from hettui.tui.panels.line_chart import LineChart
from hettui.tui.panels.models.columns import interval_column
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.panels.several import SeveralPanel
from hettui.tui.state.dataset import DataSource
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import Drawing, cautions, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.intervals import Interval, figure_text, interval_text
from hettui.views.results.mapping_words import with_meaning
from hettui.views.results.transfer import (
    HEADINGS,
    MEASURES,
    Measure,
    gap_text,
    harm,
    matrix,
    matrix_texts,
    transfer_view,
    types_frame,
    verdict,
)
from hettui.views.text import literal

_PERIODS = 4
_INVITATION = (
    "Would a detector trained here work elsewhere?\n\n"
    "Press a to add another network, p to cut this one into periods,\nor x to test across attacks."
)


class TransferPanel(SeveralPanel):
    """Detectors trained on one network or attack, and tested on the others."""

    HELP = (
        "A detector is trained on each row of the heat map and tested on each column. The diagonal"
        " is own training and the rest is external; a deeper shade is worse. The title has"
        " the 95% interval of the cell under the cursor.\n\n"
        "Across networks, the tables follow the cursor's column. They show what helps a detector"
        " from the first network there, and which features moved most. The gap runs from external"
        " to own MSE.\n\n"
        "Across attacks, a permutation test says whether attacks of one anomaly type detect each"
        " other better than the rest do."
    )
    SETTINGS = (TransferSettings,)
    NOUN = "network"
    DEFAULT_CSS = """
    TransferPanel #top { max-height: 50%; }
    TransferPanel PlotWidget { display: none; width: 1fr; }
    TransferPanel.-wide.-tall PlotWidget { display: block; }
    TransferPanel HeatMap { width: 3fr; }
    TransferPanel OwnAgainstExternal { width: 2fr; height: 100%; }
    TransferPanel #cautions {
        height: auto; max-height: 2; text-wrap: nowrap; text-overflow: ellipsis;
    }
    TransferPanel #cautions.-alone { text-wrap: wrap; }
    TransferPanel.-tall #cautions { max-height: 5; text-wrap: wrap; }
    """
    BINDINGS = [  # noqa: RUF012
        Binding("a", "add", "add", id="transfer.add", tooltip="Add another network"),
        Binding("p", "periods", "periods", id="transfer.periods", tooltip="Cut into periods"),
        Binding("x", "across", "across", id="transfer.across", tooltip="Networks or attacks"),
        Binding("m", "measure", "measure", id="transfer.measure", tooltip="MSE or ROC-AUC"),
        Binding("d", "drop", "drop", id="transfer.drop", tooltip="Drop the last network added"),
    ]
    result: TransferResult | None = None
    _experiment: Experiment[TransferResult]
    measure: Measure = "mse"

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
        alone = self.settings(TransferSettings).takes_one_dataset
        return self.dataset.source if alone else super().source

    def compute(self) -> None:
        settings = self.settings(TransferSettings)
        self.result = None
        if not settings.takes_one_dataset and len(self.source.paths) < 2:
            self.show_empty(_INVITATION)
        else:
            self.run(
                partial(self._transfer, self.source.paths, settings), lambda done: self.draw(*done)
            )

    def draw(self, experiment: Experiment[TransferResult], result: TransferResult) -> None:
        """Show the heat map, and the details that suit the kind of test."""
        self.result = result
        self._experiment = experiment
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
        line = self.query_one("#cautions", Static)
        line.set_class(len(said) == 1, "-alone")
        line.update(cautions(said))
        self._draw_heat(result)

    def _draw_heat(self, result: TransferResult) -> None:
        cells = matrix(result, self.measure)
        heat = self.query_one(HeatMap)
        shares = cells.map(partial(harm, measure=self.measure))
        heat.show(cells, texts=matrix_texts(result, self.measure, figure_text), shares=shares)

    def view(self) -> View | None:
        return transfer_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        return self.source.command("transfer", self.result.settings) if self.result else None

    def repeatable(self) -> Repeatable | None:
        return Repeatable(self._experiment, self.result, self.command()) if self.result else None

    def on_heat_map_highlighted(self, cell: HeatMap.Highlighted) -> None:
        if not self.result:
            return
        cells = self.result.cells
        under_cursor = cells[(cells["train"] == cell.row) & (cells["test"] == cell.column)]
        for row in under_cursor.to_dict("records"):
            figure = f"{MEASURES[self.measure]} {interval_text(Interval.of(row, self.measure))}"
            titled(cell.heatmap, f"{figure.strip()}: trained, by tested")
        if not isinstance(self.result, AttackTransfer):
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

    def datasets_changed(self) -> None:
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
    ) -> tuple[Experiment[TransferResult], TransferResult]:
        own = self.dataset.source.paths
        datasets = {
            name: self.flows if own in (data, (data,)) else self.open_other(data, progress)
            for name, data in networks(paths, settings).items()
        }
        experiment = transferring(datasets, settings)
        return experiment, experiment.start(progress)


def _bar(name: str, most: float, colour: str = look.ACCENT) -> Col:
    def draw(row: dict[str, float], width: int) -> Text:
        return bar(row[name] / (most or 1), width, colour)

    return Col(name, "", draw, width=4, grow=24, optional=True)


class OwnAgainstExternal(Drawing):
    """The paper's Figure 9: two bars for each network, on the heat map's lines."""

    def fill(self, result: NetworkTransfer) -> None:
        """Draw each network's two errors on one scale."""
        errors = result.networks[["own_mse", "external_mse"]].to_numpy()
        most = np.nanmax(errors) or 1.0

        def draw(width: int, _: int) -> Text:
            room = max(width // 2 - 8, 1)
            lines = [Text(f"{'own':<{room + 8}}external", look.MUTED)]
            for row in result.networks.to_dict("records"):
                pair = [Interval.of(row, name) for name in ("own_mse", "external_mse")]
                halves = [
                    Text.assemble(
                        f"{figure_text(error):>6} ", bar(error.value / most, room, colour)
                    )
                    for error, colour in zip(pair, (look.NORMAL, look.ATTACK), strict=True)
                ]
                lines.append(Text(" ").join(halves))
            return Text("\n").join(lines)

        self.show(draw)


class NetworkDetails(Vertical):
    """For one network: what helps there, and what moved."""

    DEFAULT_CSS = """
    NetworkDetails #remedies { max-height: 70%; }
    """

    def compose(self) -> ComposeResult:
        yield FrameTable(opens=False, empty="None were tried.", id="remedies")
        with Horizontal():
            yield FrameTable(opens=False, id="drift")
            yield titled(LineChart("beside"), "MSE against local flows retrained with")

    def show(self, result: NetworkTransfer, network: str) -> None:
        """Show the remedies and the drift on one network."""
        home, first = result.drift.iloc[0][["train", "test"]]
        network = first if network == home else network
        remedies = result.remedies[result.remedies["test"] == network]
        table = titled(self.query_one("#remedies", FrameTable), f"Remedies on {network}")
        table.styles.height = len(remedies) + 2
        gap = Col("gap_closed", "gap closed", lambda r, _: gap_text(r["gap_closed"]), right=True)
        errors = interval_column("mse", "MSE"), _bar("mse", remedies["mse"].max(), look.ATTACK)
        local = Col("local_labels", "labels")
        table.show(remedies, ["remedy", local, *errors, interval_column("auc", "ROC-AUC"), gap])
        titled(self.query_one("#drift", FrameTable), f"Moved most since {home}").show(
            result.drift[result.drift["test"] == network],
            [
                *("feature", "shift", _bar("shift", 1)),
                Col("normal_shift", "in normal"),
                Col("typical_train", "was", right=True, optional=True),
                Col("typical_test", "became", right=True, optional=True),
            ],
        )
        self._plot(remedies[remedies["remedy"] == RETRAINING])

    def _plot(self, curve: pd.DataFrame) -> None:
        """The amounts are evenly spaced, as on a log scale that has room for 0."""
        plot = self.query_one(LineChart)
        plot.clear()
        if len(curve) > 1 and not math.isnan(most := curve["mse"].max()):
            steps = list(range(len(curve)))
            errors = curve["mse"].tolist()
            plot.line(errors)
            plot.scatter(steps, errors, marker=look.MARKERS[0], marker_style=look.ATTACK)
            plot.set_ylimits(0, 1.05 * most or 1)
            plot.set_xlimits(-0.1, len(curve) - 0.9)
            plot.set_x_formatter(_Amounts(curve["local_labels"].tolist()))


class _Amounts(NumericAxisFormatter):
    def __init__(self, amounts: list[int]) -> None:
        self.amounts = amounts

    def get_ticks(self, min_: float, max_: float, max_ticks: int = 8) -> list[float]:
        return list(range(len(self.amounts)))

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [f"{self.amounts[int(tick)]:,}" for tick in ticks]


class AttackDetails(Vertical):
    """The permutation test's answer, and the types that it rests on."""

    DEFAULT_CSS = "AttackDetails Static { height: auto; }"

    def compose(self) -> ComposeResult:
        yield titled(Static(), "Do attacks of one type detect each other better?")
        yield titled(FrameTable(opens=False), "Anomaly types")

    def show(self, result: AttackTransfer) -> None:
        """Show the test's answer and each attack's type."""
        self.query_one(Static).update(literal(verdict(result)))
        attacks = types_frame(result).assign(type=result.attacks["type"].map(with_meaning))
        self.query_one(FrameTable).show(attacks.rename(columns=HEADINGS))
