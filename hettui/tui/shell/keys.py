"""The keys that work everywhere, and a list of those that work now."""

from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.keys import format_key
from textual.screen import Screen

from hettui.tui.panels import TABS

DIALOGS = {
    "settings": "actions:edit_settings",
    "open": "actions:open_file",
    "theme": "actions:choose_theme",
    "palette": "actions:show_palette",
    "help": "actions:show_help",
    "export": "sharing:export",
    "copy": "sharing:copy",
    "command": "sharing:show_command",
    "report": "reporting:write_report",
}
"""The actions that are a function of the panel on screen."""


def key(id: str, keys: str, action: str, label: str, tooltip: str, show: bool = False) -> Binding:
    """`id` is its name in the config. `label` is for the footer, and `tooltip` for the help."""
    return Binding(keys, action, label, show, id=id, tooltip=tooltip)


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
    key("app.report", "w", "do('report')", "report", "Write a report"),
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


class Key(NamedTuple):
    """One action, with every key that leads to it."""

    node: DOMNode
    binding: Binding
    names: list[str]

    @property
    def keys(self) -> str:
        return " ".join(self.names)


def explanation(binding: Binding) -> str:
    text = binding.tooltip or binding.description
    return text[:1].upper() + text[1:]


def active_keys(screen: Screen[object]) -> list[Key]:
    """The actions that a key would reach now, from the focused widget outwards."""
    found: dict[tuple[DOMNode, str], Key] = {}
    for node, binding, enabled, _ in screen.active_bindings.values():
        if enabled and binding.description and not binding.system:
            one = found.setdefault((node, binding.action), Key(node, binding, []))
            one.names.append(binding.key_display or key_name(binding.key))
    return list(found.values())


def key_name(key: str) -> str:
    """A key as it is printed on a keyboard. Arrows are words, which ASCII can spell."""
    printed = format_key(key)
    return printed if printed.isascii() else key
