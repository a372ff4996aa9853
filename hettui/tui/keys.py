"""Declaring a key, naming it, and listing those that work now."""

from functools import cache
from typing import NamedTuple

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import format_key
from textual.screen import Screen


def key(id: str, keys: str, action: str, label: str, tooltip: str, show: bool = False) -> Binding:
    """`id` is its name in the config. `label` is for the footer, and `tooltip` for the help."""
    return Binding(keys, action, label, show, id=id, tooltip=tooltip)


class ActiveKey(NamedTuple):
    """One action, with every key that leads to it."""

    node: DOMNode
    binding: Binding
    names: list[str]

    @property
    def keys(self) -> str:
        """The keys' names on one line."""
        return " ".join(self.names)


def explanation(binding: Binding) -> str:
    """What a key does, as a sentence for the help."""
    text = binding.tooltip or binding.description
    return text[:1].upper() + text[1:]


def active_keys(screen: Screen[object]) -> list[ActiveKey]:
    """The actions that a key would reach now, from the focused widget outwards."""
    found: dict[tuple[DOMNode, str], ActiveKey] = {}
    for node, binding, enabled, _ in screen.active_bindings.values():
        if enabled and binding.description and not binding.system:
            one = found.setdefault((node, binding.action), ActiveKey(node, binding, []))
            one.names.append(binding.key_display or key_name(binding.key))
    return list(found.values())


@cache
def key_name(key: str) -> str:
    """A key as it is printed on a keyboard. Arrows are words, which ASCII can spell."""
    printed = format_key(key)
    return printed if printed.isascii() else key
