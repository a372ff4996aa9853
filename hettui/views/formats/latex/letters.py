"""Text as LaTeX writes it, and how wide that comes out. Widths are in tenths of a point."""

import re
from functools import lru_cache

from hettui.views.fitting import lines_of
from hettui.views.text import printable

FONT = r"\fontsize{8}{10}\selectfont"
"""Of every table. It is not a named size, since those grow with the class's."""

_LEVELS = "▁▂▃▄▅▆▇█"
_SHADES = "░▒▓"
_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    # After the \\ that ends a row, [ and * would be read as its options.
    | {mark: "{" + mark + "}" for mark in "[]*"}
    | {mark: rf"\rule{{3pt}}{{{0.8 * n:.1f}pt}}" for n, mark in enumerate(_LEVELS, 1)}
    # Grey needs a package, so a denser shade is a thicker bar.
    | {mark: rf"\rule{{{0.75 * n}pt}}{{6.4pt}}\," for n, mark in enumerate(_SHADES, 1)}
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
_UNKNOWN = re.compile(f"[^ -~À-ÏÑ-Ýßà-ïñ-ýÿ°±µ·–—’“”…→{re.escape(''.join(map(chr, _ESCAPES)))}]")
# Computer Modern at 8 points, with the widest kerns, rounded up. Times is narrower.
_WIDTHS = {
    letter: width
    for width, letters in {
        24: "il,.'’[]!:;|·",
        27: "f",
        30: f" -{_LEVELS}",
        34: "jrstI()",
        39: f"cez{_SHADES}",
        43: '0123456789ag/$*?{}\\^~`"–†',
        45: "koqvxyJ",
        48: "dhnuS",
        50: "bp",
        58: "EFLPZ",
        64: "wABCHNRTUVXY",
        67: "DGKOQ_+=<>&@−×±≤≥≈",
        72: "m#%✓",
        88: "MW",
    }.items()
    for letter in letters
}
_WIDEST_LETTER = 115
_UNBROKEN = 1200
_EMPTY_STRETCH = r"\rule{3pt}{0pt}"
_TIMELINE = re.compile(f" *[{_LEVELS}][ {_LEVELS}]*")


def spelled(text: str) -> str:
    """`text` in the characters that pdfLaTeX has. This is what is measured and wrapped."""
    return _UNKNOWN.sub(lambda found: f"[U+{ord(found[0]):04X}]", printable(text))


@lru_cache(maxsize=4096)
def width_of(text: str) -> int:
    """The width of spelled text in `FONT`, or a little more."""
    return sum(_WIDTHS.get(letter, _WIDEST_LETTER) for letter in text)


def wrapped(text: str, width: int) -> list[str]:
    """Spelled text as lines. It breaks at a space where it can."""
    if width_of(text) <= width:
        return [text]
    return [line.strip() for line in lines_of(re.findall(r"\S+ *", text), width, width_of)]


def escaped(text: str) -> str:
    """Spelled text that holds no command."""
    plain = re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))
    return plain.replace(" ", _EMPTY_STRETCH) if _TIMELINE.fullmatch(text) else plain


def prose(text: str) -> str:
    """Any text, for a paragraph. A word that might not fit a line, such as a path, can break."""
    words = (map(escaped, wrapped(word, _UNBROKEN)) for word in spelled(text).split(" "))
    return " ".join(map(r"\allowbreak{}".join, words))
