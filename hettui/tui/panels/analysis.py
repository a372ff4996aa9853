"""A panel that shows an analysis's view as it is: its facts, cautions and tables."""

from collections.abc import Callable
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from hettui.api import declared
from hettui.api.analysis import imported
from hettui.core.progress import Progress
from hettui.tui import look
from hettui.tui.panels.base import Panel
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.layout import Cautions, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import Table, View
from hettui.views.text import literal


class AnalysisPanel(Panel):
    """A subclass sets `COMMAND`, and gets settings, help, export and the headless command."""

    COMMAND: ClassVar[str]
    DEFAULT_CSS = "AnalysisPanel Static { height: auto; }"
    _analyse: ClassVar[Callable[..., Any]]
    _lay_out: ClassVar[Callable[[Any], View]]
    _view: View | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        """Runs as the subclass's module is imported, which is off the interface's thread."""
        super().__init_subclass__(**options)
        analysis = declared(cls.COMMAND)
        cls.HELP = cls.HELP or analysis.help
        cls.SETTINGS = (analysis.settings,)
        cls._analyse = staticmethod(imported(analysis.function))
        cls._lay_out = staticmethod(imported(analysis.view))

    def compose(self) -> ComposeResult:
        yield Static(id="facts")
        yield Cautions()
        yield Vertical(id="tables")

    def compute(self) -> None:
        kind = type(self)
        dataset = self.dataset
        settings = self.settings(self.SETTINGS[0])

        def work(progress: Progress) -> View:
            return kind._lay_out(dataset.result(kind._analyse, settings, progress))

        self.run(work, self._draw)

    def view(self) -> View | None:
        return self._view

    def command(self) -> list[str] | None:
        return self.headless(self.COMMAND, self.settings(self.SETTINGS[0]))

    def _draw(self, view: View) -> None:
        self._view, summary, tables = view, self.query_one(Static), self.query_one("#tables")
        summary.update(facts(view.facts))
        summary.display = bool(view.facts)
        self.query_one(Cautions).show(view.cautions)
        tables.remove_children()
        tables.mount_all(_Shown(table, table.title or view.title) for table in view.tables)
        self.call_after_refresh(self.workbench.deck.settle_focus, self)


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
        self.query_one(FrameTable).show(frame, columns)
