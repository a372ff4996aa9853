"""A view as a LaTeX fragment to `\\input`. It needs no package, and data holds no command."""

import re

from hettui.views.document import Table, View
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
        "✓": r"$\surd$",
    }
)
# pdfLaTeX stops at a character that it has no glyph for, so those are spelled out.
_UNKNOWN = re.compile("[^ -~À-ÏÑ-Ýßà-ïñ-ýÿ°±µ·–—’“”…→]")


def as_latex(view: View) -> str:
    facts = [f"{escaped(name)}: {escaped(value)}" for name, value in view.facts.items()]
    blocks = [" \\\\\n".join([rf"\noindent\textbf{{{escaped(view.title)}}}", *facts])]
    blocks += [_float(table) for table in view.tables if table.headings]
    blocks += [rf"\noindent\textbf{{Caution:}} {escaped(caution)}" for caution in view.cautions]
    return "\n\n".join(blocks) + "\n"


def escaped(text: str) -> str:
    plain = re.sub("-(?=-)", "-{}", printable(text).translate(_ESCAPES))
    return _UNKNOWN.sub(lambda found: f"{{[}}U+{ord(found[0]):04X}{{]}}", plain)


def _float(table: Table) -> str:
    heading, *rows = (" & ".join(map(escaped, r)) + r" \\" for r in [table.headings, *table.rows])
    alignment = "".join("r" if numeric else "l" for numeric in table.numeric)
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        *([rf"\caption{{{escaped(table.title)}}}"] if table.title else []),
        rf"\begin{{tabular}}{{{alignment}}}",
        *[r"\hline", heading, r"\hline", *rows, r"\hline"],
        r"\end{tabular}",
        *([rf"\par\smallskip{{\footnotesize {escaped(table.note)}}}"] if table.note else []),
        r"\end{table}",
    ]
    return "\n".join(lines)
