"""What the global keys do when they need a dialog. Imported on first use, after the first frame."""

import glob
import os
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.screen import Screen

from hettui.core.errors import HettuiError
from hettui.readers.io.files import STDIN
from hettui.tui import look
from hettui.tui.dialogs.questions import AskPath, Choose
from hettui.tui.dialogs.reading import Help
from hettui.tui.keys import ActiveKey, active_keys, explanation
from hettui.tui.panels.base import Panel
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.shell.tabs import Tab
from hettui.tui.state.dataset import DataSource
from hettui.tui.state.themes import read_theme, theme_files
from hettui.views.text import printable


def open_file(panel: Panel) -> None:
    """Ask for a path and open it."""
    workbench = panel.workbench
    question = AskPath("Open", note="A file, a folder, or a pattern such as logs/*.gz")
    completed = workbench.preferences.completed
    question.ask(lambda path: workbench.open(completed(_source_at(path))), of_panel=False)


def _source_at(path: Path) -> DataSource:
    """A name that exists means itself; any other may be a pattern."""
    matches = [] if os.path.lexists(path) else sorted(glob.glob(str(path)))  # noqa: PTH207
    # A lone dash here is a file's name: standard input is the keyboard by now.
    return DataSource(tuple(map(Path, matches)) or (path.absolute() if path == STDIN else path,))


def edit_settings(panel: Panel) -> None:
    """Enter the panel's settings bar if it has one, or else open its form."""
    bars = [bar for bar in panel.query(SettingsBar) if bar.region.area]
    if bars:
        bars[0].edit()
    else:
        panel.edit_settings()


def rerun_without_shortcuts(panel: Panel) -> None:
    """Show the panel's result beside the same without its shortcuts."""
    from hettui.tui.panels.shortcuts import WithoutShortcutsPanel  # the result imported its needs

    if shown := panel.repeatable():
        panel.push(WithoutShortcutsPanel(shown))


def choose_theme(panel: Panel) -> None:
    """Ask for a theme, apply it and remember it."""
    workbench = panel.workbench
    names = list(theme_files())

    def chosen(place: int) -> None:
        try:
            workbench.apply_theme(read_theme(names[place]))
            workbench.preferences.choose_theme(names[place])
        except HettuiError as error:
            workbench.notify(str(error), severity="error")

    current = names.index(workbench.theme_file.name) if workbench.theme_file.name in names else 0
    Choose("Theme", names, current).ask(chosen, of_panel=False)


def show_help(panel: Panel, tab: Tab) -> None:
    """Show the panel's help and keys."""
    keys = _named_keys(panel)
    own = [key for key in keys if key.node is not panel.app]
    groups = {
        "Here": [key for key in own if not _moves_in_a_table(key)],
        "In a table": [key for key in own if _moves_in_a_table(key)],
        "Everywhere": [key for key in keys if key.node is panel.app],
    }
    panel.app.push_screen(Help(f"Help: {tab.title}", panel.HELP or f"{tab.purpose}.", groups))


def show_palette(panel: Panel) -> None:
    """List every command and recent file, to choose from by typing."""
    workbench = panel.workbench
    keys = [key for key in _named_keys(panel) if key.binding.id != "app.palette"]
    keys.sort(key=_moves_in_a_table)
    entries = [(explanation(k.binding), k.names[0], partial(_press, panel, k)) for k in keys]
    for source in workbench.preferences.recent():
        entries.append((f"Open recent: {source.name}", "", partial(workbench.open, source)))
    width = max(len(key) for _, key, _ in entries) + 2
    options = [
        Text.assemble((key.ljust(width), look.ACCENT), printable(what)) for what, key, _ in entries
    ]
    Choose("Commands", options).ask(lambda place: entries[place][2](), of_panel=False)


def _moves_in_a_table(key: ActiveKey) -> bool:
    return str(key.binding.id).startswith("table.")


def _press(panel: Panel, key: ActiveKey) -> None:
    panel.app.call_later(panel.app.run_action, key.binding.action, key.node)


def _named_keys(panel: Panel) -> list[ActiveKey]:
    """The keys that hettui defines, without those that Textual's own widgets bring."""
    keys = active_keys(panel.screen)
    return [k for k in keys if k.binding.id or (k.binding.show and not isinstance(k.node, Screen))]
