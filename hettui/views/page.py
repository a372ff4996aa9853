"""Any views as the sections of one self-contained page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hettui.version import VERSION
from hettui.views.chart import Bars, Strips
from hettui.views.document import View
from hettui.views.formats import html, markdown
from hettui.views.formats.json import as_json
from hettui.views.formats.registry import Format
from hettui.views.formats.text_charts import chart_lines


@dataclass(frozen=True, eq=False)
class Section:
    """One part of a report. `key` names it in links and in JSON, and `lead` opens it."""

    key: str
    lead: str
    view: View

    @classmethod
    def of(cls, key: str, view: View, title: str = "", lead: str = "") -> "Section":
        """A command's view as a section, under its own title unless another is given."""
        return cls(key, lead, replace(view.without_hints(), title=title or view.title))


def page_text(summary: View, sections: Sequence[Section], format: Format) -> str:
    """A page that opens with the title and facts of `summary`, in html, markdown or json."""
    if format == "html":
        return "".join(html.page(summary.title, _html_blocks(summary, sections)))
    if format == "markdown":
        return "".join(_markdown_blocks(summary, sections))
    data = {section.key: section.view.data for section in sections}
    cautions = dict.fromkeys(caution for one in sections for caution in one.view.cautions)
    return "".join(as_json(View(summary.title, {}, (), data, tuple(cautions))))


def _html_blocks(summary: View, sections: Sequence[Section]) -> Iterator[str]:
    yield from html.html_summary(summary)
    keys = [html.escaped(section.key) for section in sections]
    titles = [html.escaped(section.view.title) for section in sections]
    links = (f'<a href="#{key}">{title}</a>' for key, title in zip(keys, titles, strict=True))
    yield f"<nav>{''.join(links)}</nav>"
    for key, section in zip(keys, sections, strict=True):
        yield f'<section id="{key}">'
        yield html.tag("h2", section.view.title)
        if section.lead:
            yield html.tag("p", section.lead)
        yield from html.html_summary(section.view)
        yield from html.html_charts(section.view)
        yield from html.html_tables(section.view, level=3)
        yield "</section>"


def _markdown_blocks(summary: View, sections: Sequence[Section]) -> Iterator[str]:
    yield from markdown.as_markdown(summary)
    for section in sections:
        yield markdown.heading(section.view.title, level=2)
        if section.lead:
            yield markdown.paragraph(section.lead)
        yield from markdown.markdown_body(section.view, level=3)
        for chart in section.view.charts():
            if isinstance(chart, Bars | Strips):
                yield from _markdown_chart(chart)
    yield f"\nMade with hettui {VERSION}\n"


def _markdown_chart(chart: Bars | Strips) -> Iterator[str]:
    """No label can end an indented block."""
    yield markdown.heading(chart.title, level=3) + "\n"
    yield from (f"    {line}".rstrip() + "\n" for line in chart_lines(chart))
    if chart.note:
        yield markdown.paragraph(chart.note)
