"""A view as one HTML page that runs no script and fetches nothing."""

import html
from collections.abc import Iterable
from importlib import resources

from hettui.version import VERSION
from hettui.views.document import Table, View
from hettui.views.text import printable

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def as_html(view: View) -> str:
    return page(view.title, [*html_summary(view), *html_tables(view, level=2)])


def page(title: str, blocks: Iterable[str]) -> str:
    style = resources.files("hettui.views.formats").joinpath("page.css").read_text("utf-8")
    lines = [
        "<!doctype html>",
        '<html lang="en">',
        '<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        tag("title", title),
        f"<style>\n{style}</style>",
        "<main>",
        tag("h1", title),
        *blocks,
        tag("footer", f"Made with hettui {VERSION}"),
        "</main>",
        "</html>",
    ]
    return "\n".join(lines) + "\n"


def html_summary(view: View) -> list[str]:
    """A view's facts and cautions."""
    facts = "".join(tag("dt", name) + tag("dd", value) for name, value in view.facts.items())
    cautions = [tag("p", caution, "caution") for caution in view.cautions]
    return [f"<dl>{facts}</dl>", *cautions] if facts else cautions


def html_tables(view: View, level: int) -> list[str]:
    """A view's tables, with their titles as headings of this level."""
    blocks = []
    for table in view.tables:
        title = tag(f"h{level}", table.title) if table.title else ""
        note = tag("p", table.note, "note") if table.note else ""
        blocks.append(f"<div>{title}{_grid(table)}{note}</div>")
    return ['<div class="tables">', *blocks, "</div>"] if blocks else []


def tag(name: str, text: str, style: str = "") -> str:
    """An element that holds only text."""
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{escaped(text)}</{name}>"


def escaped(text: str) -> str:
    return html.escape(printable(text))


def _grid(table: Table) -> str:
    styles = ["number" if numeric else "" for numeric in table.numeric]

    def line(name: str, cells: list[str]) -> str:
        tags = (tag(name, cell, style) for cell, style in zip(cells, styles, strict=True))
        return f"<tr>{''.join(tags)}</tr>\n"

    body = "".join(line("td", row) for row in table.rows)
    grid = f"<table>\n<thead>{line('th', table.headings)}</thead><tbody>\n{body}</tbody></table>"
    return f'<div class="scroll" tabindex="0">{grid}</div>'
