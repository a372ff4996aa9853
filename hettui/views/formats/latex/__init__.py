"""A view as a LaTeX fragment to `\\input`. It needs no package, and data holds no command.

With no package nothing can scale or break a table, so each is measured here and written to fit.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from hettui.core.progress import Progress
from hettui.views.document import Table, View
from hettui.views.formats.choice import named_tables, slug
from hettui.views.formats.latex.layout import COLUMN, GAP, ColumnBand, layout_of
from hettui.views.formats.latex.letters import FONT, escaped, prose, spelled, wrapped

_PAGE_LINES = 50  # an `article` page is 550 points tall, and a caption needs some
_ROWS_HELD = 1000
_WAITING_FLOATS = 16  # LaTeX stops when too many wait for a page
_STACK = r"\def\stack#1#2#3{\begin{tabular}[#1]{@{}#2@{}}#3\end{tabular}}"


class _Piece(NamedTuple):
    """Source, and the lines that it takes on the page."""

    text: str
    lines: int


def as_latex(view: View, progress: Progress) -> Iterator[str]:
    """The title and facts, floats for each table, and the cautions.

    A table that was chosen comes alone, and the rest is left as comments for the author.
    """
    facts = [f"{prose(name)}: {prose(value)}" for name, value in view.facts.items()]
    if view.label:
        cautions = (f"Caution: {prose(caution)}" for caution in view.cautions)
        yield "".join(f"% {line}\n" for line in (*facts, *cautions))
    else:
        yield _paragraph(" \\\\\n".join([rf"\textbf{{{prose(view.title)}}}", *facts]))
    tables = {view.label: view.tables[0]} if view.label else named_tables(view)
    floats = (_floats(one, view.title, name, progress) for name, one in tables.items())
    for number, text in enumerate(chain.from_iterable(floats), 1):
        yield text if number % _WAITING_FLOATS else f"{text}\\clearpage\n"
    for caution in () if view.label else view.cautions:
        yield "\n" + _paragraph(rf"\textbf{{Caution:}} {prose(caution)}")


def _paragraph(source: str) -> str:
    return f"{{\\raggedright {source}\\par}}\n"


def _floats(table: Table, untitled: str, name: str, progress: Progress) -> Iterator[str]:
    """One float, or as many as the table needs pages. A wide one spans both of two columns."""
    if not table.headings:
        return
    width, bands = layout_of(table, progress)
    kind = "table" if width == COLUMN else "table*"
    title = table.title or untitled
    note = _Piece(f"{prose(table.note)}\n", len(wrapped(spelled(table.note), width)) + 1)
    room = _PAGE_LINES - 2 * len(wrapped(spelled(title), width))
    below = [note] if table.note else []
    tabulars = _tabulars(table, bands, room - sum(one.lines for one in below), progress)
    caption = f"\\caption{{{prose(title)}}}\n\\label{{tab:{slug(name)}}}\n"
    for pieces in _packed(chain(tabulars, below), room):
        body = "\\par\\medskip\n".join(piece.text for piece in pieces)
        setup = rf"{FONT}\setlength{{\tabcolsep}}{{{GAP / 20:g}pt}}"
        setup += f"\n{_STACK}" if r"\stack" in body else ""
        opening = f"\\begin{{{kind}}}[!htbp]\n\\centering\n{caption}\\smallskip"
        yield f"\n{opening}\n{setup}\n{body}\\end{{{kind}}}\n"
        caption = "Table~\\thetable, continued\\par\n"


def _tabulars(
    table: Table, bands: list[ColumnBand], room: int, progress: Progress
) -> Iterator[_Piece]:
    """Each band in turn, and then the same for a long table's next rows."""
    rows = chain.from_iterable(table.pages(progress))
    further = iter(lambda: list(islice(rows, _ROWS_HELD)), [])
    for held in chain([next(further, [])], further):
        for band in bands:
            yield from _band(table.headings, held, band, room)


def _band(
    headings: list[str], rows: list[list[str]], band: ColumnBand, room: int
) -> Iterator[_Piece]:
    """In parts that are at most `room` lines tall."""
    head = _row(_cells(headings, band), band, "b")
    most = max(room - head.lines - 1, 1)
    lines = (_row(part, band, "t") for row in rows for part in _parts(_cells(row, band), most))
    for run in _packed(lines, most):
        text = (
            f"\\begin{{tabular}}{{@{{}}{band.alignment}@{{}}}}\n\\hline\n{head.text}\\hline\n"
            f"{''.join(one.text for one in run)}\\hline\n\\end{{tabular}}\n"
        )
        yield _Piece(text, head.lines + sum(one.lines for one in run) + 1)


def _cells(row: list[str], band: ColumnBand) -> list[list[str]]:
    return list(map(wrapped, (spelled(row[place]) for place in band.places), band.widths))


def _parts(cells: list[list[str]], most: int) -> Iterator[list[list[str]]]:
    """A row, or its parts if it is taller than a page."""
    for start in range(0, max(map(len, cells)), most):
        yield [lines[start : start + most] for lines in cells]


def _row(cells: list[list[str]], band: ColumnBand, anchor: str) -> _Piece:
    def written(lines: list[str], side: str) -> str:
        text = r" \\ ".join(map(escaped, lines))
        return rf"\stack{{{anchor}}}{{{side}}}{{{text}}}" if len(lines) > 1 else text

    source = " & ".join(map(written, cells, band.alignment))
    return _Piece(f"{source} \\\\\n", max(map(len, cells)))


def _packed(pieces: Iterable[_Piece], most: int) -> Iterator[list[_Piece]]:
    """In runs of at most so many lines. There is always one run."""
    run: list[_Piece] = []
    lines = 0
    for piece in pieces:
        if run and lines + piece.lines > most:
            yield run
            run, lines = [], 0
        run.append(piece)
        lines += piece.lines
    yield run
