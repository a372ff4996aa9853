"""The sweep: a heat map over eps and minPts, beside the k-distance curve."""

import math
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from hettui.api.analyses import SWEEP
from hettui.core.wording import capitalised
from hettui.engine.replay.settings import ReplaySettings, SweepSettings
from hettui.engine.replay.sweep import SweepResult, sweep
from hettui.tui import look
from hettui.tui.panels.base import Panel, Repeatable
from hettui.tui.panels.replay.charts import k_distance_plot
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import Cautions, Drawing, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.replay import HEADINGS, replay_cautions, shown_measures, sweep_view

_SHADED = ("mcc", "caught_share", "flagged_share", "accuracy")


class SweepPanel(Panel):
    """The replay over a grid of eps and minPts."""

    HELP = (
        "Every pair of eps and minPts, replayed with the Replay panel's other settings. With both"
        " lists empty, the paper's four pairs. Enter plays the pair under the cursor.\n\n"
        "The curve shows, for a sample of flows, the eps at which each becomes core. Its knee is"
        " the suggested eps: beyond it, flows are far from all others."
    )
    SETTINGS = (SweepSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("m", "measure", "measure", id="sweep.measure", tooltip="Shade by the next measure"),
        Binding("u", "suggested", "use knee", id="sweep.use", tooltip="Play the suggested eps"),
    ]
    DEFAULT_CSS = """
    SweepPanel {
        Static { height: auto; }
        #charts { height: 3fr; }
        FrameTable { height: 2fr; }
    }
    """
    result: SweepResult | None = None

    def __init__(self) -> None:
        super().__init__("Sweep")
        self._measure = 0
        self._min_pts = 0

    def compose(self) -> ComposeResult:
        yield SettingsBar(SweepSettings, "eps", "min_pts")
        yield Cautions()
        with Horizontal(id="charts"):
            yield HeatMap()
            yield Drawing(classes="beside")
        yield titled(FrameTable(), "Means over the windows")

    def compute(self) -> None:
        grid = self.settings(SweepSettings)
        shared = {**vars(self.settings(ReplaySettings)), "eps": grid.eps, "min_pts": grid.min_pts}
        self.analyse(sweep, SweepSettings(**shared), self._draw)

    def edit_settings(self) -> None:
        """Enter the bar, since the other settings are the Replay panel's."""
        self.query_one(SettingsBar).edit()

    def view(self) -> View | None:
        return sweep_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        return self.headless("sweep", self.result.settings) if self.result else None

    def repeatable(self) -> Repeatable | None:
        return self.repeating(SWEEP, self.result)

    def on_heat_map_highlighted(self, cell: HeatMap.Highlighted) -> None:
        if not self.result:
            return
        self._min_pts = int(cell.column)
        drawing = self.query_one(Drawing)
        knee = self.result.suggested_eps.get(self._min_pts, math.nan)
        suggestion = "" if math.isnan(knee) else f": eps {knee:.3g}"
        titled(drawing, f"k-distance, minPts {self._min_pts}{suggestion}")
        if self._min_pts in self.result.k_distances:
            drawing.show(partial(k_distance_plot, self.result.k_distances[self._min_pts], knee))
        else:
            drawing.show(lambda *_: Text("eps changes nothing at this minPts.", look.MUTED))

    def on_heat_map_chosen(self, cell: HeatMap.Chosen) -> None:
        self._play(float(cell.row), int(cell.column))

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        self._play(chosen.row["eps"], chosen.row["min_pts"])

    def action_measure(self) -> None:
        if self.result:
            self._measure += 1
            self._draw(self.result)

    def action_suggested(self) -> None:
        if self.result and (eps := self.result.suggested_eps.get(self._min_pts, 0)) > 0:
            self._play(float(f"{eps:.3g}"), self._min_pts)

    def _draw(self, result: SweepResult) -> None:
        self.result = result
        table = result.table
        first = result.runs[0]
        self.query_one(Cautions).show(replay_cautions(first))
        measure = _SHADED[self._measure % len(_SHADED)] if first.scored else "flagged_share"
        grid = table.pivot(index="eps", columns="min_pts", values=measure).rename(index=str)
        title = f"{HEADINGS.get(measure, measure)} by eps and minPts"
        heat = titled(self.query_one(HeatMap), capitalised(title))
        heat.show(grid, text="{:.3f}".format, corner="eps")
        names = ["eps", "min_pts", *shown_measures(first)]
        self.query_one(FrameTable).show(table, [Col(name, HEADINGS.get(name)) for name in names])

    def _play(self, eps: float, min_pts: int) -> None:
        settings = replace(self.settings(ReplaySettings), eps=eps, min_pts=min_pts)
        self.close()
        self.change_settings(settings)
