"""What every figure shares: its style, its width, and text that is measured to fit."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from hettui.views.fitting import lines_of, words_of
from hettui.views.text import printable

INK = "#000000"
FAINT = "#555555"
TRACK = "#eeeeee"
COLOURS = ("#0b5394", "#d55e00", "#000000", "#009e73", "#cc79a7", "#b8860b")
"""They differ to colour-blind readers too, and nothing is told by colour alone."""
SIZE = 7
SMALL = 6
LINE = 1.25 * SIZE / 72
"""The height of a line of text. Like every length here, it is in inches."""
MARGIN = 0.06
_FONT = "DejaVu Sans"  # it comes with matplotlib, so it is the same everywhere
_INDENT = "\N{NO-BREAK SPACE}" * 4

STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "font.family": [_FONT, "sans-serif"],
    "font.sans-serif": [_FONT],
    "font.size": SIZE,
    "figure.titlesize": SIZE + 1,
    "figure.labelsize": SIZE,
    "axes.titlesize": SIZE,
    "axes.titlepad": 3,
    "axes.labelpad": 3,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": SMALL,
    "xtick.major.size": 2,
    "xtick.major.pad": 2,
    "xtick.major.width": 0.5,
    "ytick.labelsize": SMALL,
    "ytick.major.size": 2,
    "ytick.major.pad": 2,
    "ytick.major.width": 0.5,
    "lines.linewidth": 1,
    "patch.linewidth": 0.6,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "legend.borderaxespad": 0.2,
    "savefig.dpi": 600,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "hettui",
}


@dataclass
class Sheet:
    """A figure that grows by what is put on it."""

    figure: Figure
    embeds_font: bool
    """If so, a character that the font lacks is spelled out. Otherwise the viewer finds one."""
    footnotes: list[str] = field(default_factory=list)
    """Paragraphs to go below the chart."""
    key_height: float = 0.0

    @property
    def width(self) -> float:
        """The room across."""
        return self.figure.get_figwidth() - 2 * MARGIN

    def grow(self, height: float) -> None:
        """Make the figure taller."""
        self.figure.set_figheight(self.figure.get_figheight() + height)

    def text(self, text: str) -> str:
        """Text from the data, safe to draw."""

        def drawn(letter: str) -> str:
            is_lacking = self.embeds_font and ord(letter) not in _glyphs()
            return f"[U+{ord(letter):04X}]" if is_lacking or letter in "\ufffe\uffff" else letter

        return "".join(map(drawn, printable(text)))

    def wrapped(self, text: str, width: float, size: float = SIZE, most: int = 100) -> str:
        """`text` in `most` lines of this width. One too long loses its middle, not its end."""
        lines = list(_lines(words_of(self.text(text)), width, size))
        if len(lines) > most:
            rest = "".join(lines[most - 1 :]).rstrip()
            start = next(_lines(rest, width / 2, size)) if most == 1 else ""
            end = rest[-200:]
            while len(end) > 1 and width_of(f"{start}…{end}", size) > width:
                end = end[1:]
            lines[most - 1 :] = [f"{start}…{end}"]
        return "\n".join(line.rstrip() for line in lines)

    def list_below(self, heading: str, items: Sequence[str]) -> None:
        """Add a paragraph below the chart, whose lines break between items where they can."""
        words = [f"{heading}: ", *(f"{item}, " for item in items[:-1]), items[-1]]
        lines = _lines(map(self.text, words), self.width - width_of(_INDENT, SMALL), SMALL)
        self.footnotes.append(f"\n{_INDENT}".join(map(str.rstrip, lines)))

    def legend(self, entries: Mapping[str, Artist], handle: float = 1.5) -> None:
        """A key above the chart, in as many columns as fit. `handle` is in ems."""
        if not entries:
            return
        beside = (handle + 1.7) * SMALL / 72
        names = [self.wrapped(name, self.width - beside, SMALL, 3) for name in entries]
        widths = [width_of(name, SMALL) + beside for name in names]
        columns = len(names) if sum(widths) <= self.width else int(self.width / max(widths)) or 1
        self.figure.legend(
            entries.values(), names, loc="upper center", ncols=columns, handlelength=handle
        )
        lines = math.ceil(len(names) / columns) + sum(name.count("\n") for name in names)
        self.key_height = 1.05 * LINE * lines + MARGIN


def width_of(text: str, size: float = SIZE) -> float:
    """The width of the longest line."""
    return max(sum(map(_advance, line)) for line in text.split("\n")) * size / 72


def height_of(text: str) -> float:
    """The height of these lines."""
    return LINE * (text.count("\n") + 1) if text else 0


def _lines(words: Iterable[str], width: float, size: float) -> Iterator[str]:
    return lines_of(words, width, lambda text: width_of(text, size))


@cache
def _advance(letter: str) -> float:
    """In ems. A letter from another font is taken to be as wide as a Chinese one."""
    if ord(letter) not in _glyphs():
        return 1.2
    font = FontProperties(family=[_FONT], size=100)
    both, bars = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{letter}|", "||")
    )
    return (both - bars) / 100


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(get_font(findfont(FontProperties(family=[_FONT]))).get_charmap())
