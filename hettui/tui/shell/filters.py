"""The last step before the terminal, so that it holds whoever drew the line."""

import unicodedata
from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

_STAND_INS = {
    "✓✔": "v",
    "×✗✘": "x",
    "·░▁▂": ".",
    "•●": "*",
    "○": "o",
    "◆▒▃▄±": "+",
    "▲↑": "^",
    "▼↓": "v",
    "◀←‹≤": "<",
    "▶→›≥": ">",
    "■█▇": "#",
    "▓▅▆": "%",
    "━": "=",
    "╸–—−▔": "-",
    "‖▏▕▎▊": "|",
    "…≈": "~",
    "σ": "s",
    "ε": "e",
    "µμ": "u",
    "’": "'",
    "“”": '"',
}
_BRAILLE = range(0x2800, 0x2900)


class _Ascii(dict[int, str]):
    """A table for `str.translate` that gives every character a stand-in of the same width."""

    def __missing__(self, code: int) -> str:
        self[code] = _stand_in(chr(code))
        return self[code]


def _stand_in(character: str) -> str:
    name = unicodedata.name(character, "")
    if ord(character) in _BRAILLE:
        return " .::****#"[(ord(character) - _BRAILLE.start).bit_count()]
    if name.startswith("BOX DRAWINGS"):
        return "+" if " AND " in name else "|" if "VERTICAL" in name else "-"
    if name.endswith("BLOCK") or name.startswith("QUADRANT"):
        return "#"
    base = unicodedata.normalize("NFKD", character)[0]
    return (base if base.isascii() else "?") * cell_len(character)


_TABLE = _Ascii({ord(glyph): plain for glyphs, plain in _STAND_INS.items() for glyph in glyphs})
_TABLE.update({code: chr(code) for code in range(128)})


class AsciiOnly(LineFilter):
    """Replaces every other character with an ASCII stand-in of the same width."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text.translate(_TABLE), style, code) for text, style, code in segments]


class Colourless(LineFilter):
    """Keeps bold, dim, underline and reverse video."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style and _plain(style), code) for text, style, code in segments]


@lru_cache(1024)
def _plain(style: Style) -> Style:
    return style.without_color
