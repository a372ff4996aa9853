"""Rewrite the tables in docs/keys.md from the bindings: `python -m tests.tui.key_tables`."""

from pathlib import Path

from hettui.tui.keys import explanation, key_name
from hettui.tui.shell.keys import declared_bindings
from hettui.tui.shell.tabs import TABS
from hettui.tui.widgets.table import FrameTable, TableView

PAGE = Path(__file__).parents[2] / "docs" / "keys.md"
_FIRST_TABLE = "## Everywhere"
_HEADINGS = {"app": "Everywhere", "tab": "Panels", "table": "Tables"}
_TABLES = {TableView: 0, FrameTable: 1}


def page():
    """The page's own introduction, then a table for each family of ids."""
    families = {name: {} for name in [*_HEADINGS, *(tab.title.lower() for tab in TABS)]}
    # Where several widgets share an id, the plain table's words are used.
    for _, binding in sorted(declared_bindings(), key=lambda pair: _TABLES.get(pair[0], 2)):
        families.setdefault(binding.id.partition(".")[0], {}).setdefault(binding.id, binding)
    tables = [_table(name, bindings.values()) for name, bindings in families.items() if bindings]
    return PAGE.read_text().partition(_FIRST_TABLE)[0] + "\n".join(tables)


def _table(family, bindings):
    lines = [
        f"## {_HEADINGS.get(family, family.title())}",
        "",
        "| Key | Does | Name |",
        "|---|---|---|",
    ]
    for binding in bindings:
        keys = " ".join(f"`{key_name(key.strip())}`" for key in binding.key.split(","))
        cells = (keys.replace("|", r"\|"), explanation(binding), f"`{binding.id}`")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
