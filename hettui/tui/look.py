"""The colours and glyphs that every panel draws with.

A colour is a Rich style that names one of the terminal's sixteen slots, and a theme fills the
slots. A glyph is replaced on its way to an ASCII terminal. So what is drawn with these follows
the theme without being drawn again. Colour may be absent: let a glyph or a word say it too.
"""

from rich.color import ANSI_COLOR_NAMES


def _slot(name: str) -> str:
    # Either library may parse a style, and Textual's "red" is not a slot. Teach Rich its spelling.
    ANSI_COLOR_NAMES[f"ansi_{name}"] = ANSI_COLOR_NAMES[name]
    return f"ansi_{name}"


NORMAL = _slot("blue")
ATTACK = _slot("red")
POINT = _slot("yellow")
COLLECTIVE = _slot("magenta")
CONTEXTUAL = _slot("cyan")
GOOD = _slot("green")
WARNING = _slot("bright_yellow")
ERROR = _slot("bright_red")
ACCENT = _slot("bright_blue")
MUTED = _slot("bright_black")
"""For labels and notes."""
FAINT = "dim"
"""For rules, axes and the empty part of a bar."""
SERIES = (
    CONTEXTUAL,
    POINT,
    COLLECTIVE,
    GOOD,
    NORMAL,
    _slot("bright_magenta"),
    _slot("bright_cyan"),
)
"""For clusters and lines. None of them is the colour of an attack."""

TICK = "✓"
CROSS = "×"
DOT = "·"
BULLET = "•"
CAUTION = "!"
UP, DOWN, RIGHT = "▲▼▶"
PAUSE = "‖"
CRUMB = "›"
ELLIPSIS = "…"
BAR, HALF_BAR, TRACK, MARK = "━╸─┃"
MARKERS = "●○◆▲■"
"""Points in a plot. They stay distinct from each other, `DOT` and `CROSS` in ASCII."""
SHADES = " ░▒▓█"
LEVELS = " ▁▂▃▄▅▆▇█"
