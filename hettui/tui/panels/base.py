"""`Panel`: the base of every tab and of every view that one drills down to.

A panel lives for one dataset. It is made on first visit and thrown away when another dataset is
opened, so `self.flows` is always there and never changes. Its module is imported off the
interface's thread, so it may import pandas and the engine at the top. To show an analysis's view
as it is, derive from `AnalysisPanel`. To draw it your own way:

    class MappingPanel(Panel):
        HELP = "What the screen shows, in a few sentences."
        SETTINGS = (MapSettings,)
        BINDINGS = [Binding("f", "firmness", "firmness", id="mapping.firmness")]
        result: MapResult | None = None

        def compose(self) -> ComposeResult:
            yield titled(FrameTable(), "Attacks")

        def compute(self) -> None:
            self.analyse(map_attacks, self.settings(MapSettings), self.draw)

        def draw(self, result: MapResult) -> None:
            self.result = result
            self.query_one(FrameTable).show(result.attacks)

        def view(self) -> View | None:
            return mapping_view(self.result) if self.result else None

        def command(self) -> list[str] | None:
            return self.headless("map", self.settings(MapSettings))

A panel's keys also work before its first result and after an error, so actions check for one.
In CSS, a panel has the class `-wide` from 110 columns, `-huge` from 160 and `-tall` from 34 rows.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, TypeVar, cast

from rich.text import Text
from textual.signal import Signal
from textual.widget import Widget

from hettui.core.errors import HettuiError
from hettui.core.progress import Progress, silent
from hettui.core.settings import Settings
from hettui.tui.state.jobs import Job, Work
from hettui.tui.widgets.status import Notice, NoticeState, hint

if TYPE_CHECKING:
    from hettui.api.analysis import Analysis
    from hettui.api.loading import Data
    from hettui.api.shortcuts import Experiment
    from hettui.core.arrays import Ints
    from hettui.flows.table import Flows
    from hettui.tui.state.dataset import Dataset, DataSource
    from hettui.tui.state.link import TerminalLink
    from hettui.tui.state.preferences import Preferences
    from hettui.tui.state.themes import ThemeFile
    from hettui.views.document import View

S = TypeVar("S", bound=Settings)
R = TypeVar("R")

MAIN = "main"
VIEWING = "view"
_MARKING = "shortcuts"
WRITING = "write "
"""Begins the name of a slot that writes a file. Escape stops that before it goes back."""


class Repeatable(NamedTuple):
    """What a panel shows, in the form that can be run again without its shortcuts."""

    experiment: Experiment[Any]
    result: Any
    """None if it is not finished."""
    command: list[str] | None


class Navigation(Protocol):
    """What panels may ask of `shell.navigator.Navigator`, which describes each method."""

    @property
    def tab_title(self) -> str: ...
    def go_home(self) -> None: ...
    def push(self, panel: Panel) -> None: ...
    def push_flows(
        self, title: str, rows: Ints | None = None, marked: Ints | None = None, where: str = ""
    ) -> None: ...
    def replace(self, old: Panel, new: Panel | None = None) -> None: ...
    def outdate(self, kind: type[Settings]) -> None: ...
    def settle_focus(self, panel: Panel) -> None: ...


class Host(Protocol):
    """What panels may ask of `shell.app.Workbench`, which describes each method."""

    dataset: Dataset | None
    preferences: Preferences
    settings_changed: Signal[None]
    link: TerminalLink
    theme_file: ThemeFile

    @property
    def navigator(self) -> Navigation: ...
    def open(self, source: DataSource) -> None: ...
    def adopt(self, dataset: Dataset) -> None: ...
    def start(self, job: Job) -> None: ...
    def explain(self, error: Exception) -> str: ...
    def notify(self, message: str, *, severity: str = "information") -> None: ...
    def key_of(self, id: str) -> str: ...
    def redraw_frame(self) -> None: ...
    def ask_terminal(self) -> None: ...
    def apply_theme(self, theme_file: ThemeFile) -> None: ...


class Panel(Widget):
    """A tab's content, or a view that is drilled down to."""

    HELP: ClassVar[str] = ""
    """Plain paragraphs for `?`. The keys are listed for you, from each binding's tooltip."""
    SETTINGS: ClassVar[tuple[type[Settings], ...]] = ()
    """What the settings key edits."""

    def __init__(self, title: str = "") -> None:
        """`title` names a pushed view in the trail at the top of the screen."""
        super().__init__()
        self.title = title
        self.jobs: dict[str, Job] = {}
        self.notice = Notice(lambda: self.jobs.get(MAIN), lambda id: self.workbench.key_of(id))
        self.covered = True
        """Whether a notice stands in place of the content."""
        self.stale = True
        self.discarded = False
        self._dataset = self.workbench.dataset
        self.settings_read: set[type[Settings]] = set()
        self.last_focus: Widget | None = None
        self.shortcuts: tuple[str, ...] = ()
        """The columns behind the result on screen that hold a shortcut."""
        self._searched: list[Flows] = []

    def compute(self) -> None:
        """Start the panel's work. Called on first visit, and when settings that it read change.

        A hidden panel is not called until it is visited again.
        """

    def view(self) -> View | None:
        """What is on screen, for export and copy. Called off the interface's thread."""
        return None

    def command(self) -> list[str] | None:
        """The words after `hettui` that give `view()`. Build them with `headless`."""
        return None

    def repeatable(self) -> Repeatable | None:
        """Given if the result can lean on a shortcut. The shell says so, and offers a rerun."""
        return None

    def repeating(self, analysis: Analysis[Any, Any], result: Any) -> Repeatable | None:
        """`repeatable` for a result, or none yet, of an analysis of the open dataset."""
        if result is None:
            return None
        command = self.headless(analysis.name, result.settings)
        return Repeatable(analysis.experiment(self.flows, result.settings), result, command)

    def full_view(self, progress: Progress = silent) -> View | None:
        """`view` as its command gives it, with any caution about shortcuts."""
        shown = self.repeatable()
        if shown and shown.result and shown.command == self.command():
            return shown.experiment.shown(shown.result, progress)
        return self.view()

    def addresses(self) -> list[str]:
        """The hosts under the cursor. By default, the addresses in the focused table's row."""
        from hettui.flows.addresses import address_of
        from hettui.tui.widgets.table import FrameTable

        table = self.screen.focused
        row = table.row if isinstance(table, FrameTable) else None
        cells = [cell for cell in (row or {}).values() if isinstance(cell, str)]
        words = (word for cell in cells for word in re.findall(r"[\w.:]*\w", cell))
        return list(filter(address_of, words))

    def entered(self) -> None:
        """Called each time the panel comes on screen."""

    def left(self) -> None:
        """Called each time another panel takes the screen."""

    @property
    def workbench(self) -> Host:
        """The app around the panel."""
        return cast(Host, self.app)

    @property
    def dataset(self) -> Dataset:
        """The dataset that the panel was made for."""
        assert self._dataset, "panels are made only once a dataset is open"
        return self._dataset

    @property
    def flows(self) -> Flows:
        """The open dataset's flows."""
        return self.dataset.flows

    @property
    def inputs(self) -> Sequence[str | Path]:
        """The files behind the screen, which nothing written from it may replace."""
        return tuple(self.dataset.inputs)

    def open_other(self, data: Data, progress: Progress) -> Flows:
        """On a thread, read more data with the open dataset's options. It joins `inputs`."""
        from hettui.api.loading import open_flows
        from hettui.engine.report.inputs import with_short_names

        flows = open_flows(data, self.dataset.source.options, progress)
        self.dataset.inputs += flows.origin.paths
        if isinstance(data, Path):  # a folder also stands for the files in it that were not read
            self.dataset.inputs.append(data)
        return with_short_names(flows)

    def headless(self, name: str, *parts: Settings | str) -> list[str]:
        """A command on the open files, with these settings and words and the loading options."""
        return self.dataset.source.command(name, *parts)

    def settings(self, kind: type[S]) -> S:
        """The settings in force: those last used, or else the config's, or else the defaults."""
        self.settings_read.add(kind)
        return self.workbench.preferences.settings(kind)

    def change_settings(self, settings: Settings) -> None:
        """Remember them, and have every panel that read their class compute again."""
        self.workbench.preferences.change(settings)
        self.outdate(type(settings))

    def outdate(self, kind: type[Settings]) -> None:
        """Have every panel that read these settings compute again."""
        self.workbench.navigator.outdate(kind)

    def edit_settings(self) -> None:
        """Open the form of `SETTINGS`."""
        from hettui.tui.dialogs.settings import SettingsForm

        def apply(changed: list[Settings]) -> None:
            for settings in changed:
                self.change_settings(settings)

        if self.SETTINGS:
            SettingsForm(self.workbench.preferences, *map(self.settings, self.SETTINGS)).ask(apply)

    def run(self, work: Work[R], then: Callable[[R], object], *, slot: str = MAIN) -> None:
        """Call `work(progress)` on a thread, and `then(result)` back on the interface's.

        Newer work in a slot cancels the older, whose result is never delivered. The main slot
        drives the working and error states; what is already drawn stays up while it runs. Other
        slots are for side work, and their errors go to the footer.
        """
        if self.discarded:
            return
        self.cancel(slot)
        job = Job(work, partial(self.call_later, self._deliver, slot, then))
        self.jobs[slot] = job
        if slot == MAIN and self.covered:
            self._show_notice(NoticeState.WORKING)
        self.workbench.start(job)

    def analyse(
        self, analysis: Callable[[Flows, S, Progress], R], settings: S, then: Callable[[R], object]
    ) -> None:
        """`run` an analysis, sharing its result with every panel that asks for the same."""
        self.run(partial(self.dataset.result, analysis, settings), then)

    def cancel(self, slot: str | None = None) -> None:
        """Drop the work in a slot, or in all of them."""
        for name in list(self.jobs) if slot is None else [slot]:
            if job := self.jobs.pop(name, None):
                job.cancelled = True

    def show_empty(self, message: str) -> None:
        """Cover the panel with a message, until the next result in the main slot.

        A `SettingsBar`, and any widget of class `always`, stays visible in the top three rows.
        """
        self._show_notice(NoticeState.EMPTY, message)

    def show_error(self, message: str) -> None:
        """Cover the panel with an error, until the next result in the main slot."""
        self._show_notice(NoticeState.ERROR, message)
        if "--label" in message or "--normal" in message:
            self.notice.advice = self.label_advice()

    def label_advice(self) -> Text:
        """Errors speak of the command line's label options. This says where those are here."""
        return hint(self.workbench.key_of("tab.data"), "Data sets the label and the normal class")

    def show_content(self) -> None:
        """Take the cover off. A result in the main slot does this for you."""
        self._set_covered(False)

    def push(self, panel: Panel, dataset: Dataset | None = None) -> None:
        """Drill down to another panel, on this one's dataset or on another. Escape comes back."""
        if not self.discarded:
            panel._dataset = dataset or self._dataset
            self.workbench.navigator.push(panel)

    def close(self) -> None:
        """Go back from a view that was pushed."""
        self.workbench.navigator.replace(self)

    def discard(self) -> None:
        """Stop for good. Messages that are still on their way can then start nothing."""
        self.discarded = True
        self.cancel()

    def settle_focus(self) -> None:
        """Put the focus back inside the panel, after widgets were hidden or shown."""
        self.workbench.navigator.settle_focus(self)

    def show_flows(self, rows: Ints, title: str, marked: Ints | None = None) -> None:
        """Drill down to these positions in `self.flows`, with those in `marked` picked out."""
        if not self.discarded:
            self.workbench.navigator.push_flows(title, rows=rows, marked=marked)

    def show_filter(self, where: str, title: str = "") -> None:
        """Drill down to the flows that match a filter, such as `label=Exploits`."""
        if not self.discarded:
            self.workbench.navigator.push_flows(title or where, where=where)

    def recompute(self) -> None:
        """Cancel the main work and `compute` again."""
        if self.discarded:
            return
        self.stale = False
        self.cancel(MAIN)
        if self.covered:
            self._show_notice(NoticeState.WORKING)
        try:
            self.compute()
        except HettuiError as error:
            self.show_error(str(error))
        if MAIN in self.jobs:
            self.jobs[MAIN].wait_a_moment()
        elif self.notice.state is NoticeState.WORKING:
            self.show_content()

    def stop(self) -> None:
        """Cancel all work at the user's wish."""
        if MAIN in self.jobs:
            self._show_notice(NoticeState.CANCELLED)
        self.cancel()

    def _deliver(self, slot: str, then: Callable[[Any], object], job: Job) -> None:
        if job.cancelled:
            return
        del self.jobs[slot]
        if job.error is None:
            if slot == MAIN:
                self.show_content()
            then(job.result)
            self._seek_shortcuts()
        elif slot == MAIN:
            self.show_error(self.workbench.explain(job.error))
        else:
            self.notify(self.workbench.explain(job.error), severity="error")
        self.workbench.redraw_frame()

    def _seek_shortcuts(self) -> None:
        """After the result is drawn, so that it waits for nothing."""
        shown = self.repeatable()
        datasets = list(shown.experiment.datasets.values()) if shown else []
        if datasets != self._searched:
            self._searched = datasets
            self.shortcuts = ()
            self.cancel(_MARKING)
            if shown:
                self.run(
                    shown.experiment.marked, partial(setattr, self, "shortcuts"), slot=_MARKING
                )

    def _show_notice(self, state: NoticeState, message: str = "") -> None:
        self.notice.show(state, message)
        self._set_covered(True)

    def _set_covered(self, covered: bool) -> None:
        if covered != self.covered:
            self.covered = covered
            self._hide_behind_notice(self.children)
            self.settle_focus()

    def _hide_behind_notice(self, widgets: Sequence[Widget]) -> None:
        """With a class on the panel, Textual would match every rule to every widget again."""
        self.notice.display = self.covered
        for widget in widgets:
            widget.visible = not self.covered or widget.has_class("always")

    async def mount_composed_widgets(self, widgets: list[Widget]) -> None:
        """Add the notice to whatever a subclass composes."""
        self._hide_behind_notice(widgets)
        await super().mount_composed_widgets([*widgets, self.notice])

    def _on_unmount(self) -> None:
        self.discard()
