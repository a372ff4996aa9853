"""A report as one self-contained page."""

from collections.abc import Iterator
from dataclasses import replace

from hettui.engine.report.analysis import Report
from hettui.views.document import View
from hettui.views.formats.registry import FileType, Format
from hettui.views.formats.saving import encoded
from hettui.views.page import page_text
from hettui.views.report.sections import sections_of, summary_of


def report_text(report: Report, format: Format) -> str:
    """`format` is html, markdown or json."""
    return page_text(summary_of(report), sections_of(report), format)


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
