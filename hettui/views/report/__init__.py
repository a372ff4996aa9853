"""A report as one self-contained page."""

from collections.abc import Iterator
from dataclasses import replace

from hettui.engine.report.analysis import Report
from hettui.version import VERSION
from hettui.views.document import View
from hettui.views.formats import html, markdown
from hettui.views.formats.json import as_json
from hettui.views.formats.registry import FileType, Format
from hettui.views.formats.saving import encoded
from hettui.views.report.charts import Chart, chart_lines
from hettui.views.report.sections import Section, sections_of, summary_of
from hettui.views.report.svg import html_chart


def report_text(report: Report, format: Format) -> str:
    """`format` is html, markdown or json."""
    summary = summary_of(report)
    sections = sections_of(report)
    if format == "html":
        return "".join(html.page(summary.title, _html_blocks(summary, sections)))
    if format == "markdown":
        return "".join(_markdown_blocks(summary, sections))
    data = {section.key: section.view.data for section in sections}
    cautions = dict.fromkeys(caution for one in sections for caution in one.view.cautions)
    return "".join(as_json(View(summary.title, {}, (), data, tuple(cautions))))


def report_view(report: Report) -> View:
    """The summary, and each section's first table and cautions, for a notebook."""
    summary = summary_of(report)
    sections = [section for section in sections_of(report) if section.key != "settings"]
    views = [section.view for section in sections]
    left_out = {one.view.title: one.lead for one in sections if "left_out" in one.view.data}
    tables = tuple(replace(view.tables[0], title=view.title) for view in views if view.tables)
    cautions = dict.fromkeys(caution for view in views for caution in view.cautions)
    return View(summary.title, {**summary.facts, **left_out}, tables, {}, tuple(cautions))


def report_pieces(report: Report, kind: FileType) -> Iterator[bytes]:
    """The bytes of a file that holds a report."""
    return encoded([report_text(report, kind.format)], kind.gzip)


def _html_blocks(summary: View, sections: list[Section]) -> Iterator[str]:
    yield from html.html_summary(summary)
    links = (f'<a href="#{one.key}">{html.escaped(one.view.title)}</a>' for one in sections)
    yield f"<nav>{''.join(links)}</nav>"
    for section in sections:
        yield f'<section id="{section.key}">'
        yield html.tag("h2", section.view.title)
        yield html.tag("p", section.lead)
        yield from html.html_summary(section.view)
        yield from map(html_chart, section.charts)
        yield from html.html_tables(section.view, level=3)
        yield "</section>"


def _markdown_blocks(summary: View, sections: list[Section]) -> Iterator[str]:
    yield from markdown.as_markdown(summary)
    for section in sections:
        yield markdown.heading(section.view.title, level=2)
        yield markdown.paragraph(section.lead)
        yield from markdown.markdown_body(section.view, level=3)
        for chart in section.charts:
            yield from _markdown_chart(chart)
    yield f"\nMade with hettui {VERSION}\n"


def _markdown_chart(chart: Chart) -> Iterator[str]:
    """Drawn in text, since many Markdown viewers drop SVG. No label can end an indented block."""
    yield markdown.heading(chart.title, level=3) + "\n"
    yield from (f"    {line}".rstrip() + "\n" for line in chart_lines(chart))
    if chart.note:
        yield markdown.paragraph(chart.note)
