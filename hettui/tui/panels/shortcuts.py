"""Another panel's result beside the same without the columns that hold a shortcut."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from hettui.api.options import ShortcutOptions
from hettui.core.progress import Progress
from hettui.tui import look
from hettui.tui.panels.base import Panel, Repeatable
from hettui.tui.widgets.layout import facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.text import literal


class WithoutShortcutsPanel(Panel):
    """The figures that change, one of the result's tables at a time."""

    HELP = """A shortcut is a rule on one column that nearly picks out a class. The Data panel lists
    them. Here the same analysis is run again without those columns, and each figure that changes
    is shown with and without them.

    A score that falls far leaned on the shortcuts. Whether that is a fault depends on whether they
    would hold on another network."""
    BINDINGS = [  # noqa: RUF012
        Binding("tab", "turn(1)", "next table", id="shortcuts.next"),
        Binding("shift+tab", "turn(-1)", "previous table", show=False, id="shortcuts.previous"),
    ]
    DEFAULT_CSS = "WithoutShortcutsPanel Static { height: auto; }"
    _view: View | None = None
    _place = 0

    def __init__(self, shown: Repeatable) -> None:
        super().__init__("Without shortcuts")
        self._shown = shown

    def compose(self) -> ComposeResult:
        yield Static(id="facts")
        yield FrameTable(opens=False, empty="No figure changes.")
        yield Static(id="whole")

    def compute(self) -> None:
        experiment, result, _ = self._shown

        def work(progress: Progress) -> View:
            first = experiment.start(progress) if result is None else result
            return experiment.shown(first, progress, rerun=True)

        self.run(work, self._draw)

    def view(self) -> View | None:
        return self._view

    def command(self) -> list[str] | None:
        words = self._shown.command
        return words and [*words, *ShortcutOptions(without_shortcuts=True).arguments()]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "turn" or bool(self._view and len(self._view.tables) > 1)

    def action_turn(self, step: int) -> None:
        if self._view:
            self._place = (self._place + step) % len(self._view.tables)
            self._draw(self._view)

    def on_frame_table_highlighted(self, moved: FrameTable.Highlighted) -> None:
        """The line under the cursor in full, since a narrow table cuts long cells."""
        lines = (literal(f"{name}: {moved.row[name]}", look.MUTED) for name in ("with", "without"))
        self.query_one("#whole", Static).update(Text("\n").join(lines))

    def _draw(self, view: View) -> None:
        self._view = view
        self.query_one("#facts", Static).update(facts(view.facts))
        if view.tables:
            table = view.tables[self._place]
            title = f"{table.title or 'Result'} ({self._place + 1} of {len(view.tables)})"
            titled(self.query_one(FrameTable), title).show(table.frame)
        self.refresh_bindings()
