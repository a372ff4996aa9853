"""A panel that shows an analysis's view as it is: its facts, cautions and tables."""

from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from hettui.api.analysis import Analysis, Steps
from hettui.core.progress import Progress
from hettui.tui import look
from hettui.tui.panels.base import Panel
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.layout import Cautions, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import Table, View
from hettui.views.text import literal


class AnalysisPanel(Panel):
    """A subclass sets `ANALYSIS`, and gets settings, help, export and the headless command."""

    ANALYSIS: ClassVar[Analysis[Any, Any]]
    DEFAULT_CSS = "AnalysisPanel Static { height: auto; }"
    _steps: ClassVar[Steps[Any, Any]]
    _view: View | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        """Runs as the subclass's module is imported, which is off the interface's thread."""
        super().__init_subclass__(**options)
        cls.HELP = cls.HELP or cls.ANALYSIS.help
        cls.SETTINGS = (cls.ANALYSIS.settings,)
        cls._steps = cls.ANALYSIS.steps()

    def compose(self) -> ComposeResult:
        yield Static(id="facts")
        yield Cautions()
        yield Vertical(id="tables")

    def compute(self) -> None:
        steps = self._steps
        dataset = self.dataset
        settings = self.settings(self.SETTINGS[0])

        def work(progress: Progress) -> View:
            return steps.view(dataset.result(steps.run, settings, progress))

        self.run(work, self._draw)

    def view(self) -> View | None:
        return self._view

    def command(self) -> list[str] | None:
        return self.headless(self.ANALYSIS.name, self.settings(self.SETTINGS[0]))

    def _draw(self, view: View) -> None:
        self._view = view
        summary = self.query_one(Static)
        tables = self.query_one("#tables")
        summary.update(facts(view.facts))
        summary.display = bool(view.facts)
        self.query_one(Cautions).show(view.cautions)
        tables.remove_children()
        tables.mount_all(_Shown(table, table.title or view.title) for table in view.tables)
        self.call_after_refresh(self.settle_focus)


class _Shown(Vertical):
    def __init__(self, table: Table, title: str) -> None:
        super().__init__()
        self._table = table
        self._title = title

    def compose(self) -> ComposeResult:
        yield titled(FrameTable(opens=False), self._title)
        if self._table.note and not self._table.note_is_hint:
            yield Static(literal(self._table.note, look.MUTED))

    def on_mount(self) -> None:
        frame = self._table.frame
        numeric = self._table.numeric
        columns = [Col(str(name), right=right) for name, right in zip(frame, numeric, strict=True)]
        for table in self.query(FrameTable):  # none, if the panel is already on its way out
            table.show(frame, columns)
