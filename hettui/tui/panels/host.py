"""A host's page, which any address on any screen leads to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.engine.detect.analysis import DetectResult, detect
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.features.connections.table import Connections, connections_of
from hettui.engine.host.activity import INBOUND, OUTBOUND, Activity, activity_of
from hettui.engine.host.analysis import HostIncidents, HostResult, incidents_of
from hettui.engine.host.settings import HostSettings
from hettui.flows.table import Flows
from hettui.tui import look
from hettui.tui.keys import key
from hettui.tui.panels.base import Panel
from hettui.tui.widgets.bars import sparkline
from hettui.tui.widgets.columns import Col, Row
from hettui.tui.widgets.layout import Drawing, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.host import WRITTEN, filled_columns, host_facts, host_view
from hettui.views.text import literal

_COLUMNS = {  # the later ones give way in a narrow terminal
    "peers": "direction peer connections sent received bytes port domain failed first last",
    "services": "role protocol port service connections peers sent received bytes failed last",
    "names": "direction domain connections peers sent received bytes first last",
    "incidents": "rank severity behaviour source destination service host_flows",
}
_OF_THE_LIST = ("budget", "show", "find", "verdicts")  # a host's page lists all its incidents
_KEPT_COLUMNS = 3
_LABEL_WIDTH = 10


class HostPanel(Panel):
    """One host's peers, services, names and incidents."""

    HELP = """All that one address did, counted in connections. Inbound ones came to it, and it
    opened the outbound ones. Sent and received are its own bytes. The two lines of bars are its
    connections from its first to its last, each on its own scale.

    It serves or uses a port if any connection to it did not fail, and otherwise refuses or tries
    it. A peer's port and domain are its commonest. The incidents are all those that hold any of its
    flows. Tab goes from table to table."""
    DEFAULT_CSS = """
    HostPanel > Static { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }
    HostPanel > Drawing { height: 2; }
    HostPanel > FrameTable { height: 2fr; }
    HostPanel > FrameTable:focus { height: 3fr; }
    HostPanel > #names { display: none; }
    """
    BINDINGS = [  # noqa: RUF012
        key("host.flows", "f", "flows", "flows", "Open the flows of this line", True),
        key("host.all", "a", "all_flows", "all flows", "Open all the host's flows", True),
        key("host.names", "n", "names", "names", "Show its names in place of its services", True),
    ]

    def __init__(self, address: str, detected: DetectResult | None = None) -> None:
        """`detected` is what the panel that led here has already found."""
        super().__init__(address)
        self._address = address
        self._detected = detected
        self._activity: Activity | None = None
        self._found: HostIncidents | None = None
        self._is_default = True
        self._tables = {name: FrameTable(id=name) for name in _COLUMNS}

    def compose(self) -> ComposeResult:
        yield Static()
        yield Drawing()
        yield from (titled(table, name.capitalize()) for name, table in self._tables.items())

    def compute(self) -> None:
        dataset = self.dataset
        active = dataset.active_baseline
        settings = active.usable(self.settings(DetectSettings))
        baseline = active.baseline
        plain = DetectSettings()
        scoring = replace(settings, **{name: getattr(plain, name) for name in _OF_THE_LIST})
        self._is_default = baseline.is_empty and scoring == plain
        known = self._detected
        self._found = None

        def describe(progress: Progress) -> Activity:
            connections = dataset.result(_connections, None, progress)
            return activity_of(connections, self._address, progress)

        def find(activity: Activity, progress: Progress) -> tuple[DetectResult, HostIncidents]:
            detected = known
            if not (detected and detected.baseline is baseline and detected.settings == settings):
                detected = dataset.result(_detected, (settings, baseline), progress)
            return detected, incidents_of(activity, detected)

        def draw(activity: Activity) -> None:
            self._draw(activity)
            self.run(partial(find, activity), self._draw_incidents, slot="incidents")

        self.run(describe, draw)

    def view(self) -> View | None:
        if self._activity is None or self._found is None:
            return None
        return host_view(HostResult(self._activity, self._found))

    def command(self) -> list[str] | None:
        """`host` takes no baseline, so it would find other incidents."""
        return self.headless("host", HostSettings(self._address)) if self._is_default else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._activity is None or self.covered:
            return False
        return action != "names" or len(self._activity.names.frame) > 0

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        if chosen.table.id == "peers" and (peer := WRITTEN["peer"](chosen.row["peer"])):
            self.push(HostPanel(peer, self._detected))
        else:
            self._open_line(chosen.table)

    def action_flows(self) -> None:
        if isinstance(table := self.screen.focused, FrameTable):
            self._open_line(table)

    def action_all_flows(self) -> None:
        if self._activity:
            self._open("flows", self._activity.rows)

    def action_names(self) -> None:
        hidden, shown = sorted(map(self._tables.__getitem__, ("services", "names")), key=_is_hidden)
        hidden.display = False
        shown.display = True
        shown.focus()

    def _open_line(self, table: FrameTable) -> None:
        activity = self._activity
        row = table.row
        if activity is None or row is None or table.position is None:
            return
        if table.id != "incidents":
            lines = getattr(activity, str(table.id))
            keys = _COLUMNS[str(table.id)].split()[: 3 if table.id == "services" else 2]
            title = " ".join(WRITTEN.get(name, str)(row[name]) for name in keys if name in row)
            self._open(title, partial(activity.rows_of, lines, table.position))
        elif detected := self._detected:
            self._open(row["behaviour"], partial(detected.rows_of, row["id"]))

    def _open(self, title: str, rows: Callable[[], Ints]) -> None:
        self.run(lambda _: rows(), lambda found: self.show_flows(found, title), slot="open")

    def _draw(self, activity: Activity) -> None:
        self._activity = activity
        self.query_one(Static).update(facts(host_facts(activity)))
        chart = self.query_one(Drawing)
        chart.display = len(activity.traffic) > 1
        chart.show(partial(_chart, activity.traffic))
        for name in ("peers", "services", "names"):
            frame = getattr(activity, name).table
            self._fill(name, frame, f"{name.capitalize()} ({len(frame):,})")
        self._tables["incidents"].empty = f"Looking{look.ELLIPSIS}"
        self._fill("incidents", pd.DataFrame(), "Incidents")
        self.refresh_bindings()

    def _draw_incidents(self, done: tuple[DetectResult, HostIncidents]) -> None:
        self._detected, self._found = done
        table = self._found.table
        first = f"the first {len(table):,} of " if len(table) < self._found.count else ""
        self._tables["incidents"].empty = "None."
        self._fill("incidents", table, f"Incidents ({first}{self._found.count:,})")

    def _fill(self, name: str, frame: pd.DataFrame, title: str) -> None:
        filled = filled_columns(frame)
        names = [column for column in _COLUMNS[name].split() if column in filled]
        columns = [_column(column, place >= _KEPT_COLUMNS) for place, column in enumerate(names)]
        titled(self._tables[name], title).show(frame, columns)


def _connections(flows: Flows, _: None, progress: Progress) -> Connections:
    return connections_of(flows, progress)


def _detected(
    flows: Flows, how: tuple[DetectSettings, Baseline], progress: Progress
) -> DetectResult:
    return detect(flows, how[0], progress, how[1])


def _is_hidden(table: FrameTable) -> bool:
    return not table.display


def _column(name: str, optional: bool) -> Col:
    def cell(row: Row, _: int) -> str:
        return WRITTEN[name](row[name])

    if name not in WRITTEN:
        return Col(name, "its flows" if name == "host_flows" else None, optional=optional)
    is_figure = name in ("port", "bytes", "sent", "received")
    return Col(name, cell=cell, right=is_figure, optional=optional)


def _chart(traffic: pd.DataFrame, width: int, _: int) -> Text:
    """Each cell shows the busiest of the buckets that it covers."""
    cells = max(width - _LABEL_WIDTH, 1)
    starts = np.arange(cells) * len(traffic) // cells
    lines = []
    for direction, colour in ((INBOUND, look.CONTEXTUAL), (OUTBOUND, look.POINT)):
        counts = np.maximum.reduceat(traffic[direction].to_numpy(float), starts)
        label = literal(
            direction.removesuffix("bound").capitalize().ljust(_LABEL_WIDTH), look.MUTED
        )
        lines.append(Text.assemble(label, sparkline(counts / max(counts.max(), 1), colour)))
    return Text("\n").join(lines)
