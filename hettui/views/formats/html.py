"""A view as one HTML page that runs no script and fetches nothing."""

import html
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import resources
from itertools import chain

from hettui.core.progress import Progress, silent
from hettui.version import VERSION
from hettui.views.document import Table, View
from hettui.views.formats.choice import named_charts
from hettui.views.text import printable

_CHART_WIDTH = 6.4  # inches, which the page enlarges until the smallest letters are about 12 pixels
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
# A notebook has its own fonts and colours, and may drop styles altogether.
_FRAGMENT_STYLE = """<style>
.hettui dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1.5em; }
.hettui dl > dt, .hettui dl > dd { float: none; width: auto; margin: 0; padding: 0; }
.hettui .scroll { overflow-x: auto; }
.hettui .scroll table { width: max-content; max-width: none; margin-left: 0; table-layout: auto; }
.hettui .scroll th, .hettui .scroll td { max-width: 40em; text-align: left; }
.hettui .scroll .number { text-align: right; white-space: nowrap; }
.hettui .note { opacity: .7; }
.hettui .caution::before { content: "Caution: "; font-weight: bold; }
</style>"""
# Without these classes MathJax would read text between two dollar signs as TeX.
_FRAGMENT_CLASSES = "hettui tex2jax_ignore mathjax_ignore"


def as_html(view: View, progress: Progress) -> Iterator[str]:
    """A view as a page of its own."""
    return page(
        view.title, chain(html_summary(view), html_charts(view), html_tables(view, 2, progress))
    )


def as_fragment(view: View) -> str:
    """A view as one element, for a notebook to put in its own page."""
    blocks = [tag("h4", view.title), *html_summary(view), *html_tables(view, level=5)]
    return "\n".join([f'<div class="{_FRAGMENT_CLASSES}">', _FRAGMENT_STYLE, *blocks, "</div>"])


def page(title: str, blocks: Iterable[str]) -> Iterator[str]:
    """A whole page around blocks of markup."""
    style = resources.files("hettui.views.formats").joinpath("page.css").read_text("utf-8")
    head = [
        "<!doctype html>",
        '<html lang="en">',
        '<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        tag("title", title),
        f"<style>\n{style}</style>",
        "<main>",
        tag("h1", title),
    ]
    foot = [tag("footer", f"Made with hettui {VERSION}"), "</main>", "</html>"]
    return (f"{block}\n" for block in chain(head, blocks, foot))


def html_summary(view: View) -> list[str]:
    """A view's facts and cautions."""
    facts = "".join(tag("dt", name) + tag("dd", value) for name, value in view.facts.items())
    cautions = [tag("p", caution, "caution") for caution in view.cautions]
    return [f"<dl>{facts}</dl>", *cautions] if facts else cautions


def html_charts(view: View) -> Iterator[str]:
    """A view's charts as inline SVG, with their titles and notes as text."""
    for chart in named_charts(view).values():
        from hettui.views.figures import inline_svg

        box, drawing = inline_svg(replace(chart, note=""), _CHART_WIDTH)
        svg = f'<svg viewBox="{box}" role="img" aria-label="{escaped(chart.title)}">{drawing}</svg>'
        note = tag("p", chart.note, "note") if chart.note else ""
        caption = tag("figcaption", chart.title)
        yield f'<figure>{caption}<div class="scroll">{svg}</div>{note}</figure>'


def html_tables(view: View, level: int, progress: Progress = silent) -> Iterator[str]:
    """A view's tables, with their titles as headings of this level."""
    if not view.tables:
        return
    yield '<div class="tables">'
    for table in view.tables:
        yield "<div>"
        if table.title:
            yield tag(f"h{level}", table.title)
        yield from _grid(table, progress)
        if table.note:
            yield tag("p", table.note, "note")
        yield "</div>"
    yield "</div>"


def tag(name: str, text: str, style: str = "") -> str:
    """An element that holds only text."""
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{escaped(text)}</{name}>"


def escaped(text: str) -> str:
    """Text that stays text in an element or an attribute."""
    return html.escape(printable(text))


def _grid(table: Table, progress: Progress) -> Iterator[str]:
    styles = ["number" if numeric else "" for numeric in table.numeric]

    def line(name: str, cells: list[str]) -> str:
        tags = (tag(name, cell, style) for cell, style in zip(cells, styles, strict=True))
        return f"<tr>{''.join(tags)}</tr>"

    yield '<div class="scroll" tabindex="0"><table>'
    yield f"<thead>{line('th', table.headings)}</thead><tbody>"
    for rows in table.pages(progress):
        yield "\n".join(line("td", row) for row in rows)
    yield "</tbody></table></div>"
