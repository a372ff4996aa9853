"""The keys that work everywhere, and the names by which the config remaps any key."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from textual.binding import Binding, BindingType

import hettui.tui
from hettui.tui.keys import key
from hettui.tui.shell.navigator import IMPORTING
from hettui.tui.shell.tabs import TABS

GLOBAL_KEYS: list[BindingType] = [
    key("app.back", "escape", "back", "back", "Go back, or cancel the work", True),
    key("app.settings", "s", "do('settings')", "settings", "Change the settings", True),
    key("app.all-settings", "S", "all_settings", "all settings", "Change the settings in a form"),
    key("app.open", "o", "do('open')", "file", "Open a file or folder", True),
    key("app.export", "e", "do('export')", "export", "Export a table to a file", True),
    key("app.copy", "y", "do('copy')", "copy", "Copy a table to the clipboard"),
    key(
        "app.command",
        "c",
        "do('command')",
        "command",
        "Show the headless command for this screen",
        True,
    ),
    key("app.host", "at", "do('host')", "host", "Open the page of the address under the cursor"),
    key("app.report", "w", "do('report')", "report", "Write a report"),
    key("app.study", "A", "do('study')", "add to study", "Add this screen to a study as a step"),
    key(
        "app.shortcuts",
        "X",
        "do('shortcuts')",
        "without shortcuts",
        "Run this again without the columns that hold a shortcut",
    ),
    key("app.again", "R", "again", "run again", "Run this panel's work again"),
    key("app.theme", "T", "do('theme')", "theme", "Choose a theme"),
    key("app.palette", "colon", "do('palette')", "commands", "List every command", True),
    key("app.help", "question_mark", "do('help')", "help", "Show help", True),
    key("app.quit", "q", "quit", "quit", "Quit", True),
    Binding("ctrl+c", "quit", show=False, priority=True, system=True),
    *(
        key(tab.id, tab.key, f"visit({place})", tab.title, tab.tooltip)
        for place, tab in enumerate(TABS)
    ),
]


def declared_bindings() -> Iterator[tuple[type, Binding]]:
    """Every binding with an id, and the class that declares it. This imports every panel."""
    modules = pkgutil.walk_packages(hettui.tui.__path__, "hettui.tui.")
    while True:
        with IMPORTING:  # the walk imports too
            if (found := next(modules, None)) is None:
                return
            module = importlib.import_module(found.name)
        for _, kind in inspect.getmembers(module, inspect.isclass):
            if kind.__module__ == found.name:
                bindings = vars(kind).get("BINDINGS", [])
                yield from ((kind, one) for one in bindings if getattr(one, "id", None))


def misspelt(names: Iterable[str]) -> list[str]:
    """Those that no key has, each with the nearest that one does have."""
    unknown = dict.fromkeys(names)
    known = []
    for _, binding in declared_bindings():
        known.append(str(binding.id))
        unknown.pop(known[-1], None)
        if not unknown:
            break
    return [
        name + "".join(f" (try {near})" for near in get_close_matches(name, known, 1))
        for name in unknown
    ]
