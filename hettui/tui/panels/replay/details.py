"""Behind the replay: why a flow is noise, and the whole run's results by class and feature."""

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from hettui.api.analyses import REPLAY
from hettui.engine.replay.result import ReplayResult
from hettui.engine.replay.window import Window, why_noise
from hettui.flows.filters import quoted
from hettui.flows.labels import NORMAL_NAME
from hettui.tui import look
from hettui.tui.panels.base import Panel, Repeatable
from hettui.tui.panels.replay.charts import running_means
from hettui.tui.panels.replay.playback import Playback
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, Row
from hettui.tui.widgets.layout import facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.replay import replay_view, shares_text, why_text, why_view
from hettui.views.text import literal


class WhyPanel(Panel):
    """Why DBSCAN left one flow as noise."""

    HELP = (
        "A flow is noise when fewer than minPts flows lie within eps of it, and none of those is"
        " core. A feature's share is its part of the squared distance to the minPts - 1 nearest"
        " flows, which are those that would have made it core. Enter opens the flow beside its"
        " neighbours."
    )
    DEFAULT_CSS = """
    WhyPanel {
        Static { height: auto; }
        #features { width: 3fr; }
        #neighbours { width: 2fr; }
    }
    """

    def __init__(self, playback: Playback, window: Window, flagged: int) -> None:
        self._playback = playback
        self._window = window
        self._place = int(window.flagged[flagged])
        self._why = why_noise(window, self._place)
        super().__init__(f"Why row {self._why.row:,} is noise")

    def compose(self) -> ComposeResult:
        yield Static(literal(why_text(self._why, self._window.run.settings)))
        with Horizontal():
            yield titled(FrameTable(id="features"), "What sets it apart")
            yield titled(FrameTable(id="neighbours", classes="beside"), "Nearest flows")

    def compute(self) -> None:
        share = Col("share", cell=lambda row, width: bar(row["share"], width), width=6, grow=40)
        columns = [Col("feature"), share, Col("z", "its z"), Col("neighbours_z", "theirs")]
        self.query_one("#features", FrameTable).show(self._why.features, columns)
        neighbours = self._why.neighbours.drop(columns="position")
        self.query_one("#neighbours", FrameTable).show(neighbours)

    def view(self) -> View:
        return why_view(self._window, self._why)

    def command(self) -> list[str]:
        at = f"--at={self._window.index + 1}"
        row = f"--why={self._why.row}"
        return self.headless("replay", self._window.run.settings, at, row)

    def on_frame_table_chosen(self) -> None:
        own = self._window.rows[[self._place]]
        rows = self._playback.in_dataset(np.concatenate([own, self._why.neighbours["position"]]))
        self.show_flows(rows, "With its neighbours", rows[:1])


class SummaryPanel(Panel):
    """A whole replay's means, share flagged by class, and loadings."""

    HELP = (
        "The means over all windows. An attack's share flagged is its recall, and the normal"
        " class's is the false-alarm rate. A feature is kept when the size of its loading on the"
        " first principal component reaches min-loading. Enter on a class opens its flows."
    )
    DEFAULT_CSS = """
    SummaryPanel {
        #top { height: auto; }
        #top Static { width: 1fr; height: auto; }
    }
    """

    def __init__(self, run: ReplayResult) -> None:
        super().__init__("Whole run")
        self._result = run

    def compose(self) -> ComposeResult:
        run = self._result
        about = {
            "Windows": run.layout.count,
            "DBSCAN": f"eps {run.settings.eps:g}, minPts {run.settings.min_pts}",
            "Flagged": shares_text(run),
        }
        with Horizontal(id="top"):
            yield titled(Static(facts(about)), "Replay")
            if run.scored:
                means = running_means(run.confusion(0, run.layout.count))
                yield titled(Static(means, classes="beside"), "Means")
        kept = f"Loadings: {len(run.features)} of {len(run.loadings)} features kept"
        with Horizontal():
            yield titled(FrameTable(id="classes", empty="There are no labels."), "Share flagged")
            yield titled(FrameTable(id="loadings", opens=False, classes="beside"), kept)

    def compute(self) -> None:
        run = self._result
        share = Col(
            "flagged_share", "share", lambda row, _: f"{row['flagged_share']:.1%}", right=True
        )
        drawn = Col("flagged_share", "", _class_bar, width=4, grow=40)
        self.query_one("#classes", FrameTable).show(
            run.classes, [Col("class"), Col("rows", optional=True), share, drawn]
        )
        sizes = run.loadings["loading"].abs()
        limit = run.settings.min_loading / sizes.max()
        loadings = run.loadings.assign(size=sizes / sizes.max())
        size = Col("size", "", lambda r, w: bar(r["size"], w, threshold=limit), width=6, grow=40)
        self.query_one("#loadings", FrameTable).show(
            loadings.sort_values("size", ascending=False, kind="stable"),
            [Col("feature"), Col("loading", cell=_loading_text, right=True), size],
        )

    def view(self) -> View:
        return replay_view(self._result)

    def command(self) -> list[str]:
        return self.headless("replay", self._result.settings)

    def repeatable(self) -> Repeatable | None:
        return self.repeating(REPLAY, self._result)

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        self.show_filter(f"label={quoted(chosen.row['class'])}")


def _class_bar(row: Row, width: int) -> Text:
    return bar(
        row["flagged_share"], width, look.NORMAL if row["class"] == NORMAL_NAME else look.ATTACK
    )


def _loading_text(row: Row, _: int) -> Text:
    if np.isnan(row["loading"]):
        return Text("constant", look.MUTED)
    return Text(f"{row['loading']:+.3f}", "" if row["kept"] else look.MUTED)
