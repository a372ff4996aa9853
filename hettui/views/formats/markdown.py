"""A view as GitHub-flavoured Markdown, in which text from data is only ever text."""

import re

from rich.cells import cell_len

from hettui.views.document import Table, View
from hettui.views.text import printable

_MARKUP = re.compile(
    r"""[\\`*\[\]<>|&~$#{}@]
    | (?<![^\W_])_ | _(?![^\W_])  # inside a word, an underscore is plain
    | :(?=//|[\w+-]*[a-z][\w+-]*:) | (?<=www)\.  # links and emoji
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_MARKER = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?=\s|$))")


def as_markdown(view: View) -> str:
    return "\n\n".join([f"# {escaped(view.title)}", *markdown_blocks(view, level=2)]) + "\n"


def markdown_blocks(view: View, level: int) -> list[str]:
    """All of a view but its title. Its tables' titles are headings of this level."""
    facts = [f"- **{escaped(name)}:** {escaped(value)}" for name, value in view.facts.items()]
    blocks = ["\n".join(facts)] if facts else []
    blocks += [f"> **Caution:** {escaped(caution)}" for caution in view.cautions]
    for table in view.tables:
        blocks += [f"{'#' * level} {escaped(table.title)}"] if table.title else []
        blocks += [_grid(table)] if table.headings else []
        blocks += [paragraph(table.note)] if table.note else []
    return blocks


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip())


def paragraph(text: str) -> str:
    return _LIST_MARKER.sub(r"\1\\\2", escaped(text))


def _grid(table: Table) -> str:
    """Padded, so that it also reads well as plain text."""
    rows = [[escaped(cell) for cell in row] for row in [table.headings, *table.rows]]
    widths = [max(3, *map(cell_len, column)) for column in zip(*rows, strict=True)]
    layout = list(zip(widths, table.numeric, strict=True))
    rows.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in layout])
    lines = ([_padded(cell, *how) for cell, how in zip(row, layout, strict=True)] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _padded(cell: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if right else cell + padding
