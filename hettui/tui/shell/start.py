"""What the workbench shows until a dataset is open."""

import sys
from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import OptionList, Static

from hettui.api.options import LoadOptions
from hettui.core.paths import sample_file
from hettui.core.progress import Progress
from hettui.core.settings import Settings
from hettui.readers.io.files import STDIN
from hettui.tui import look
from hettui.tui.panels.base import Panel
from hettui.tui.state.dataset import Dataset, DataSource
from hettui.tui.widgets.layout import Menu, titled
from hettui.tui.widgets.status import hint
from hettui.views.text import literal


class Welcome(Panel):
    """The first tab while there is no dataset: what can be opened."""

    HELP = """Open one file, a folder, or a pattern such as logs/*.gz. The format is found from \
the content. A recent file opens with the options that it last had."""

    def compose(self) -> ComposeResult:
        self._recent = self.workbench.preferences.recent()
        with Vertical():
            yield Static(Text("hettui", f"bold {look.ACCENT}"))
            yield Static(Text("A workbench for network-intrusion flow data\n", look.MUTED))
            choices = [Text("A file or folder" + look.ELLIPSIS), Text("The synthetic sample")]
            yield titled(Menu(*choices, *map(_described, self._recent)), "Open")

    def on_option_list_option_selected(self, chosen: OptionList.OptionSelected) -> None:
        sources = [None, DataSource((sample_file(),)), *self._recent]
        if source := sources[chosen.option_index]:
            self.workbench.open(source)
        else:
            from hettui.tui.shell.actions import open_file

            open_file(self)


def _described(source: DataSource) -> Text:
    details = [str(source.paths[0].parent), *source.options.arguments()]
    return Text.assemble(literal(source.name), "  ", literal(" ".join(details), look.MUTED))


class Unopened(Panel):
    """Any tab but the first, while there is no dataset."""

    def __init__(self, purpose: str, opening: Callable[[], Panel | None]) -> None:
        super().__init__()
        self._purpose = purpose
        self._opening = opening

    def entered(self) -> None:
        self.stale = True

    def compute(self) -> None:
        opening = self._opening()
        if opening is not None and opening.jobs:
            self.show_empty(f"{self._purpose}.\n\n{opening.title}{look.ELLIPSIS}")
        else:
            key = self.workbench.key_of("app.open")
            self.show_empty(f"{self._purpose}.\n\nNo dataset is open. Press {key} to open one.")


class Opening(Panel):
    """Reads a source. The dataset that was open stays open until this one has been read."""

    HELP = "The file is read once and cached. Its options can be changed while it is read."

    def __init__(self, source: DataSource) -> None:
        super().__init__(f"Opening {source.name}")
        self.stale = False  # it is started by name, whichever tab is in front by then
        self.source = source

    def compute(self) -> None:
        self.run(self._read, self.workbench.adopt)

    def _read(self, progress: Progress) -> Dataset:
        progress("Starting", 0, 0)
        from hettui.api.loading import open_flows
        from hettui.engine.report.inputs import with_short_names

        if self.source.is_study:
            from hettui.tui.shell.studying import open_study

            return open_study(self.source.paths[0], progress)
        if STDIN in self.source.paths:
            sys.stdin.seek(0)
        flows = open_flows(self.source.paths, self.source.options, progress)
        return Dataset(self.source, with_short_names(flows))

    def show_error(self, message: str) -> None:
        super().show_error(message)
        self.workbench.navigator.go_home()

    def label_advice(self) -> Text:
        return hint(self.workbench.key_of("app.settings"), "change the loading options")

    def edit_settings(self) -> None:
        from hettui.tui.dialogs.settings import SettingsForm

        workbench = self.workbench

        def apply(changed: list[Settings]) -> None:
            if isinstance(changed[0], LoadOptions):
                workbench.open(DataSource(self.source.paths, changed[0]))

        form = SettingsForm(workbench.preferences, self.source.options, title="Loading options")
        form.ask(apply, of_panel=False)
