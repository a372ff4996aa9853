"""Views that are only tables: drift, the evaluation, recent flows, and stretches to mark."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from hettui.engine.detect.analysis import DetectResult
from hettui.engine.detect.drift import Drift
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.tui import look
from hettui.tui.panels.base import Panel
from hettui.tui.widgets.bars import bar, sparkline
from hettui.tui.widgets.columns import Col, Row
from hettui.tui.widgets.layout import titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import Table, View
from hettui.views.results.detect import drift_table, stretch_table
from hettui.views.text import literal


class TablesPanel(Panel):
    """Some tables, one above the other."""

    DEFAULT_CSS = "TablesPanel FrameTable { height: 1fr; }"

    def __init__(self, title: str, tables: Sequence[Table]) -> None:
        super().__init__(title)
        self.tables = tuple(tables)

    def compose(self) -> ComposeResult:
        """Lay out the widgets."""
        for table in self.tables:
            yield titled(FrameTable(opens=False), table.title)
            yield Static(literal(table.note, look.MUTED))

    def compute(self) -> None:
        """Start the work that fills the panel."""
        for widget, table in zip(self.query(FrameTable), self.tables, strict=True):
            widget.show(table.frame, [Col(str(name), optional=True) for name in table.frame])

    def view(self) -> View | None:
        """What is on screen, for export."""
        return View(self.title, {}, self.tables, {t.title: t.frame for t in self.tables})


class DriftPanel(TablesPanel):
    """The columns that have drifted, under a line of the largest shift."""

    HELP = (
        "The line shows the largest shift of any column in each stretch of flows, oldest first."
        " The table lists the columns that have drifted. A slow attack moves columns too, so read"
        " the incidents before you relearn."
    )

    def __init__(self, drift: Drift, table: IncidentTable) -> None:
        super().__init__("Drift", [drift_table(drift, table)])
        self.shifts = drift.timeline

    def compose(self) -> ComposeResult:
        """Lay out the widgets."""
        line = sparkline((shift for shift in self.shifts for _ in range(2)), look.WARNING)
        yield Static(Text.assemble(("Largest shift over time  ", look.MUTED), line))
        yield from super().compose()


class StretchPanel(Panel):
    """Lets the user mark a run of stretches as known-good traffic."""

    HELP = (
        "The file in stretches, with the alerts in each. Space fixes one end of the traffic that"
        " you know to be good, and Enter learns from there to the cursor."
    )
    BINDINGS = [  # noqa: RUF012
        Binding("space", "anchor", "mark", id="incidents.mark", tooltip="Fix one end here")
    ]
    DEFAULT_CSS = "StretchPanel FrameTable { height: 1fr; }"

    def __init__(self, result: DetectResult, then: Callable[[slice], object]) -> None:
        super().__init__("Mark a baseline")
        self.result = result
        self.then = then
        self.fixed: int | None = None
        self.stretches = pd.DataFrame()
        self.marked = range(0)

    def compose(self) -> ComposeResult:
        """Lay out the widgets."""
        yield titled(FrameTable(), "Space marks one end, Enter the other")

    def compute(self) -> None:
        """Start the work that fills the panel."""
        self.run(lambda _: stretch_table(self.result), self._fill)

    def action_anchor(self) -> None:
        """Fix one end of the run at the cursor."""
        self.fixed = self.query_one(FrameTable).position
        self.on_frame_table_highlighted()

    def on_frame_table_highlighted(self) -> None:
        """Extend the run to the cursor."""
        if self.fixed is not None and self._span() != self.marked:
            self.marked = self._span()
            self._fill(self.stretches)

    def on_frame_table_chosen(self) -> None:
        """Hand the marked rows to `then`."""
        chosen = self.stretches.iloc[list(self._span())]
        self.close()
        self.then(slice(int(chosen["start"].min()), int((chosen["start"] + chosen["flows"]).max())))

    def _span(self) -> range:
        here = self.query_one(FrameTable).position or 0
        ends = here, here if self.fixed is None else self.fixed
        return range(min(ends), max(ends) + 1)

    def _fill(self, stretches: pd.DataFrame) -> None:
        def share(row: Row, width: int) -> Text:
            return bar(row["alerts"] / row["flows"], width, look.ATTACK)

        self.stretches = stretches
        good = np.where(np.isin(stretches.index, self.marked), look.TICK, "")
        columns = ["good", "from", "flows", "alerts", Col("start", "", share, 10, grow=30)]
        self.query_one(FrameTable).show(stretches.assign(good=good), columns)  # type: ignore[arg-type]
