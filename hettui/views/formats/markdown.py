"""A view as GitHub-flavoured Markdown, in which text from data is only ever text."""

import re
from collections.abc import Iterator

from rich.cells import cell_len

from hettui.core.progress import Progress, silent
from hettui.views.document import Table, View
from hettui.views.text import padded, printable

_MARKUP = re.compile(
    r"""[\\`*\[\]<>|&~$#{}@]
    | (?<![^\W_])_ | _(?![^\W_])  # inside a word, an underscore is plain
    | :(?=//|[\w+-]*[a-z][\w+-]*:) | (?<=www)\.  # links and emoji
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_MARKER = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?=\s|$))")


def as_markdown(view: View, progress: Progress = silent) -> Iterator[str]:
    """A view as a document of its own."""
    yield f"# {_escaped(view.title)}\n"
    yield from markdown_body(view, 2, progress)


def markdown_body(view: View, level: int, progress: Progress = silent) -> Iterator[str]:
    """All of a view but its title. Its tables' titles are headings of this level."""
    if view.facts:
        yield "\n"
    for name, value in view.facts.items():
        yield f"- **{_escaped(name)}:** {_escaped(value)}\n"
    for caution in view.cautions:
        yield f"\n> **Caution:** {_escaped(caution)}\n"
    for table in view.tables:
        if table.title:
            yield heading(table.title, level)
        if table.headings:
            yield from _grid(table, progress)
        if table.note:
            yield paragraph(table.note)


def heading(text: str, level: int) -> str:
    """A heading, after a blank line."""
    return f"\n{'#' * level} {_escaped(text)}\n"


def paragraph(text: str) -> str:
    """A paragraph that cannot be taken for a list, after a blank line."""
    plain = _LIST_MARKER.sub(r"\1\\\2", _escaped(text))
    return f"\n{plain}\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip())


def _grid(table: Table, progress: Progress) -> Iterator[str]:
    """Padded to the widths of its first rows, so that it also reads well as plain text."""
    numeric = table.numeric
    columns = zip(table.headings, *table.rows, strict=True)
    widths = [max(3, *(cell_len(_escaped(cell)) for cell in column)) for column in columns]

    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(padded, map(_escaped, cells), widths, numeric))} |\n"

    rules = [
        "-" * (width - 1) + (":" if right else "-")
        for width, right in zip(widths, numeric, strict=True)
    ]
    yield f"\n{line(table.headings)}{line(rules)}"
    for rows in table.pages(progress):
        yield "".join(map(line, rows))
