"""Cells as text that is safe to show. All text from data goes through `printable`."""

import math
import numbers
import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

# Controls start escape sequences, direction marks reorder a line, and surrogates cannot be written.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """`text` with whatever a terminal would act on spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def literal(value: object, style: str = "") -> Text:
    """A value for Rich or Textual to draw as it is: no markup, emoji codes or escapes."""
    return Text(printable(cell_text(value)), style)


def padded(text: str, width: int, right: bool) -> str:
    """`text` aligned in at least `width` terminal cells."""
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding


def cell_text(value: object, decimals: int | None = None) -> str:
    """A cell as a person would write it. Missing is blank."""
    if isinstance(value, str):
        return value
    kind = type(value).__name__  # by name, so that the first frame needs no NumPy or pandas
    if kind in ("NoneType", "NAType", "NaTType"):
        return ""
    if kind == "bool":
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    if isinstance(value, numbers.Real):
        return number_text(float(value), decimals)
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    return str(value)


def steady(number: float) -> float:
    """Without its last bits, which differ between processors and would decide a rounding tie."""
    return float(f"{number:.12g}")


def number_text(number: float, decimals: int | None = None) -> str:
    """A computed number, rounded and grouped. Very large and small ones get an exponent."""
    if math.isnan(number):
        return ""
    number = steady(number)
    size = abs(number)
    if size >= 1e12 or 0 < size < 1e-3:
        return f"{number:.2e}"
    decimals = decimals or (3 if 0 < size < 1 else 2)
    return f"{number:,.{0 if size >= 1e5 else decimals}f}"


def column_decimals(cells: "pd.Series[Any]") -> int | None:
    """One count for a column, so that its points line up: three if a number under 1 needs it."""
    if cells.dtype.kind != "f":
        return None
    small = cells[cells.abs() < 1]
    return 3 if (small.round(3) != small.round(2)).any() else 2


def share_text(share: float) -> str:
    """Whole percent, but never 0% or 100% for what is only close."""
    if math.isnan(share):
        return ""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def exact_text(number: object) -> str:
    """A number from the data, with no rounding or grouping: a port is 8080, not 8,080.00."""
    if isinstance(number, numbers.Integral):
        return str(number)
    if not isinstance(number, numbers.Real) or math.isnan(number):
        return ""
    value = float(number)
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def time_text(seconds: float) -> str:
    """Seconds since 1970 as a UTC date and time, or as a number if no calendar reaches it."""
    return _dated(seconds, "%Y-%m-%d %H:%M:%S")


def short_time_text(seconds: float) -> str:
    """`time_text` for a crowded table, without the year: `Dec 21 15:50:14`."""
    return _dated(seconds, "%b %d %H:%M:%S")


def _dated(seconds: float, form: str) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).strftime(form)
    except (ValueError, OverflowError, OSError):
        return number_text(seconds)
