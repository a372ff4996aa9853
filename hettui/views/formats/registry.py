"""The output formats by name. Light to import, so that `--help` can list them."""

from __future__ import annotations

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hettui.views.document import View


class OutputFormat(NamedTuple):
    suffix: str
    renderer: str


FORMATS = {
    "table": OutputFormat(".txt", "hettui.views.formats.terminal:as_plain_text"),
    "json": OutputFormat(".json", "hettui.views.formats.json:as_json"),
    "csv": OutputFormat(".csv", "hettui.views.formats.csv:as_csv"),
    "markdown": OutputFormat(".md", "hettui.views.formats.markdown:as_markdown"),
    "latex": OutputFormat(".tex", "hettui.views.formats.latex:as_latex"),
    "html": OutputFormat(".html", "hettui.views.formats.html:as_html"),
}


def render(view: View, format: str) -> str:
    text: str = pkgutil.resolve_name(FORMATS[format].renderer)(view)
    return text


def format_of(path: Path) -> str | None:
    """The format that a file's name asks for."""
    suffix = path.suffix.lower()
    return next((name for name, format in FORMATS.items() if format.suffix == suffix), None)
