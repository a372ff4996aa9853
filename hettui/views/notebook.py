"""Results as a notebook shows them, by IPython's rich display protocol."""

import dataclasses
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from hettui.core.errors import SettingError
from hettui.views.document import START_ROWS, Table, View
from hettui.views.formats.html import as_fragment
from hettui.views.text import printable

R = TypeVar("R")

_MOST_COLUMNS = 50
_FACTS_IN_REPR = 2
_REPR_WIDTH = 160
_VIEWS: dict[type, Callable[[Any], View]] = {}


def displayed(result: R, view: Callable[[R], View]) -> R:
    """`result`, whose class now shows as `view` in a notebook, and in one line at a prompt.

    The engine lies below the views, so its dataclasses cannot define these methods themselves.
    Any other type, such as a DataFrame, is left as it is.
    """
    kind: Any = type(result)
    if dataclasses.is_dataclass(result):
        _VIEWS[kind] = view
        kind._repr_html_ = lambda self: as_fragment(_shortened(view(self)))
        kind.__repr__ = lambda self: f"<{kind.__name__} | {_one_line(view(self))}>"
    return result


def has_view(result: object) -> bool:
    """Whether `displayed` gave it one."""
    return type(result) in _VIEWS


def view_of(result: object) -> View:
    """The view that `displayed` gave a result."""
    if not has_view(result):
        kind = type(result).__name__
        raise SettingError(f"Give the result of a call such as hettui.map, not a {kind}.")
    return _VIEWS[type(result)](result)


def _one_line(view: View) -> str:
    facts = [f"{name}: {value}" for name, value in view.facts.items()]
    line = printable(". ".join(facts[:_FACTS_IN_REPR]) or view.title)
    return line if len(line) <= _REPR_WIDTH else line[: _REPR_WIDTH - 1] + "…"


def _shortened(view: View) -> View:
    return replace(view, tables=tuple(map(_cut, view.without_hints().tables)))


def _cut(table: Table) -> Table:
    rows = table.long.rows if table.long else len(table.frame)
    columns = len(table.frame.columns)
    notes = [table.note] if table.note else []
    if rows > START_ROWS:
        notes.append(f"The first {START_ROWS} of {rows:,} rows.")
    if columns > _MOST_COLUMNS:
        notes.append(f"The first {_MOST_COLUMNS} of {columns:,} columns.")
    return Table(table.title, table.frame.iloc[:START_ROWS, :_MOST_COLUMNS], " ".join(notes))
