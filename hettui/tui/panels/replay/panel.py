"""The Replay panel: its layout, and what its keys do."""

from functools import partial

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal, Vertical
from textual.widgets import Static

from hettui.api.analyses import REPLAY
from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.core.wording import counted
from hettui.engine.replay.analysis import replay
from hettui.engine.replay.settings import ReplaySettings
from hettui.flows.labels import NORMAL_NAME
from hettui.tui import look
from hettui.tui.panels.base import Repeatable
from hettui.tui.panels.replay.charts import (
    ATTACK,
    FLAGGED,
    cluster_count,
    confusion_matrix,
    running_means,
    scatter,
    timeline,
    whole_run,
)
from hettui.tui.panels.replay.details import SummaryPanel, WhyPanel
from hettui.tui.panels.replay.playback import Playback, PlaybackPanel, WindowFrame
from hettui.tui.panels.replay.sweep import SweepPanel
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import Cautions, Drawing, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.replay import replay_cautions, window_view
from hettui.views.text import exact_text, literal


class ReplayPanel(PlaybackPanel):
    """The Replay tab."""

    HELP = (
        "DBSCAN clusters each window of flows, and calls what it leaves as noise an attack. The"
        " plot has the same two principal axes for every window, on a compressed scale. Caught is"
        " an attack that is noise, and missed is one inside a cluster.\n\n"
        "Flag nothing is the accuracy of raising no alarm at all. Where it beats the accuracy,"
        " read MCC instead.\n\n"
        "In collective mode only a window's new flows are judged, and one noisy flow reports them"
        " all. Enter on a flagged flow says why it is noise; on a count, it opens those flows."
    )
    SETTINGS = (ReplaySettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("m", "summary", "more", id="replay.summary", tooltip="Recall by class, loadings"),
        Binding("x", "sweep", "sweep", id="replay.sweep", tooltip="Compare eps and minPts values"),
        Binding("f", "flows", "flows", id="replay.flows", tooltip="Open this window's flows"),
    ]
    DEFAULT_CSS = """
    ReplayPanel {
        Static { height: auto; }
        #whole { height: 1; }
        #side { width: 34; }
        #scores { height: auto; }
        #matrix { height: 4; }
        #means { height: 5; }
        #timeline { height: 4; }
        &.-wide #side { width: 48; }
        &.-huge #side { width: 72; }
        &.-huge #scores { layout: horizontal; }
        &.-huge #means { width: 34; margin-left: 2; }
        &.-tall #timeline { height: 8; }
    }
    """
    frame: WindowFrame | None = None

    def compose(self) -> ComposeResult:
        yield SettingsBar(ReplaySettings, "eps", "min_pts", "window", "slide", "mode")
        yield Cautions(id="cautions")
        yield Drawing(id="whole")
        with Horizontal():
            yield Drawing(id="scatter")
            with Vertical(id="side", classes="beside"):
                with Container(id="scores"):
                    yield titled(HeatMap(id="matrix"), "This window")
                    yield titled(Static(id="means"), "Means so far")
                yield FrameTable(empty="No flow is noise.")
        yield Drawing(id="timeline")

    def on_mount(self) -> None:
        self.last_focus = self.query_one(FrameTable)

    def compute(self) -> None:
        settings = self.settings(ReplaySettings)
        dataset = self.dataset
        frame = self.frame
        row = frame.window.index * frame.window.run.layout.slide if frame else 0

        def work(progress: Progress) -> tuple[Playback, WindowFrame]:
            playback = Playback(dataset.result(replay, settings, progress), dataset.flows)
            layout = playback.run.layout
            return playback, playback.frame(min(row // layout.slide, layout.count - 1))

        self.run(work, lambda ready: self._begin(*ready))

    def view(self) -> View | None:
        return window_view(self.frame.window) if self.frame else None

    def command(self) -> list[str] | None:
        if not self.frame:
            return None
        window = self.frame.window
        return self.headless("replay", window.run.settings, f"--at={window.index + 1}")

    def repeatable(self) -> Repeatable | None:
        return self.repeating(REPLAY, self.frame and self.frame.window.run)

    def draw(self, frame: WindowFrame) -> None:
        self.frame = frame
        window = frame.window
        title = f"Window {window.index + 1:,} of {window.run.layout.count:,}"
        title += f" {look.DOT} {counted(cluster_count(frame), 'cluster')}"
        titled(self.query_one("#scatter", Drawing), title).show(partial(scatter, frame))
        if frame.counts and frame.so_far:
            matrix = confusion_matrix(frame.counts)
            shares = matrix.div(matrix.sum(axis=1), axis=0)
            self.query_one(HeatMap).show(matrix, text="{:,.0f}".format, shares=shares)
            self.query_one("#means", Static).update(running_means(frame.so_far))
        columns = [_column(str(name), frame) for name in frame.flagged]
        table = titled(self.query_one(FrameTable), counted(len(frame.flagged), "flagged flow"))
        table.show(frame.flagged, columns)
        self.query_one("#timeline", Drawing).show(partial(timeline, window.run, window.index))
        self.draw_state()

    def draw_state(self) -> None:
        if self.frame:
            rows = self.frame.window.rows
            where = f"flows {rows[0] + 1:,} to {rows[-1] + 1:,}"
            titled(self.query_one("#timeline"), f"{self.state_text} {look.DOT} {where}")

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        if self.playback and self.frame:
            self.push(WhyPanel(self.playback, self.frame.window, chosen.position))

    def on_heat_map_chosen(self, cell: HeatMap.Chosen) -> None:
        if not (self.playback and self.frame):
            return
        window = self.frame.window
        rows = self.frame.window.rows
        if window.run.settings.mode == "collective":
            rows = rows[-window.run.layout.batch :] if cell.value else rows[:0]
        else:
            same_class = self.frame.attack == (cell.row == ATTACK)
            rows = rows[same_class & (window.noise == (cell.column == FLAGGED))]
        self._open_flows(rows, f"{cell.row}, {cell.column}")

    def action_flows(self) -> None:
        if self.frame:
            self._open_flows(self.frame.window.rows, "noise marked")

    def action_summary(self) -> None:
        if self.playback:
            self.push(SummaryPanel(self.playback.run))

    def action_sweep(self) -> None:
        self.push(SweepPanel())

    def _begin(self, playback: Playback, frame: WindowFrame) -> None:
        self.query_one(Cautions).show(replay_cautions(playback.run))
        self.query_one("#scores").display = playback.run.scored
        self.query_one("#whole", Drawing).show(partial(whole_run, playback.run))
        self.load(playback, frame)

    def _open_flows(self, rows: Ints, what: str) -> None:
        assert self.playback
        assert self.frame
        window = self.frame.window
        in_dataset = self.playback.in_dataset
        noise = np.intersect1d(rows, window.rows[window.flagged])
        self.show_flows(in_dataset(rows), f"Window {window.index + 1:,}, {what}", in_dataset(noise))


def _column(name: str, frame: WindowFrame) -> Col:
    if name == "class":
        return Col(name, cell=lambda row, _: _class_cell(row[name], frame))
    if frame.flagged[name].dtype.kind in "iuf":
        return Col(name, cell=lambda r, _: exact_text(r[name]), right=True, optional=name != "row")
    return Col(name, optional=True)


def _class_cell(name: str, frame: WindowFrame) -> Text:
    return literal(name, look.ATTACK if frame.counts and name != NORMAL_NAME else "")
