"""The names by which the config remaps keys."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from textual.binding import Binding

import hettui.tui
from hettui.tui.shell.deck import IMPORTING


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
