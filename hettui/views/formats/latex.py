"""A view as a LaTeX fragment to `\\input`. It needs no package, and data holds no command."""

import re
from collections.abc import Iterator

from hettui.core.progress import Progress
from hettui.views.document import Table, View
from hettui.views.formats.choice import named_tables, slug
from hettui.views.text import printable

_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    # After the \\ that ends a row, [ and * would be read as its options.
    | {mark: "{" + mark + "}" for mark in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "σ": r"$\sigma$",
        "ε": r"$\varepsilon$",
        "−": "$-$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "≈": r"$\approx$",
        "×": r"$\times$",
        "†": r"\dag{}",
        "✓": r"$\surd$",
    }
)
# pdfLaTeX stops at a character that it has no glyph for, so those are spelled out.
_UNKNOWN = re.compile("[^ -~À-ÏÑ-Ýßà-ïñ-ýÿ°±µ·–—’“”…→]")
_LONGEST_LINE = 48  # a column of longer text is wrapped


def as_latex(view: View, progress: Progress) -> Iterator[str]:
    """The title and facts, a `table` float for each table, and the cautions.

    A table that was chosen comes alone, and the rest is left as comments for the author.
    """
    facts = [f"{_escaped(name)}: {_escaped(value)}" for name, value in view.facts.items()]
    if view.label:
        cautions = (f"Caution: {_escaped(caution)}" for caution in view.cautions)
        yield "".join(f"% {line}\n" for line in (*facts, *cautions))
        yield from _float(view.tables[0], view.title, view.label, progress)
        return
    title = rf"\noindent\textbf{{{_escaped(view.title)}}}"
    yield " \\\\\n".join([title, *facts]) + "\n"
    for name, table in named_tables(view).items():
        yield from _float(table, view.title, name, progress)
    for caution in view.cautions:
        yield f"\n\\noindent\\textbf{{Caution:}} {_escaped(caution)}\n"


def _escaped(text: str) -> str:
    plain = re.sub("-(?=-)", "-{}", printable(text).translate(_ESCAPES))
    return _UNKNOWN.sub(lambda found: f"{{[}}U+{ord(found[0]):04X}{{]}}", plain)


def _float(table: Table, untitled: str, label: str, progress: Progress) -> Iterator[str]:
    if not table.headings:
        return
    alignment = "".join(
        map(_alignment, table.numeric, zip(table.headings, *table.rows, strict=True))
    )
    yield "\n\\begin{table}[htbp]\n\\centering\n"
    yield f"\\caption{{{_escaped(table.title or untitled)}}}\n\\label{{tab:{slug(label)}}}\n"
    yield f"\\begin{{tabular}}{{{alignment}}}\n"
    yield f"\\hline\n{_line(table.headings)}\\hline\n"
    for rows in table.pages(progress):
        yield "".join(map(_line, rows))
    yield "\\hline\n\\end{tabular}\n"
    if table.note:
        yield f"\\par\\smallskip{{\\footnotesize {_escaped(table.note)}}}\n"
    yield "\\end{table}\n"


def _alignment(is_numeric: bool, column: tuple[str, ...]) -> str:
    cells = set(column[1:])
    if not is_numeric and max(map(len, column)) > _LONGEST_LINE:
        return r"p{0.5\linewidth}"
    return "r" if is_numeric else "c" if cells and cells <= {"✓", "×"} else "l"


def _line(cells: list[str]) -> str:
    return " & ".join(map(_escaped, cells)) + " \\\\\n"
