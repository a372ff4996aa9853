"""Text to numbers, however they are spelled."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools, Floats

MISSING = (
    *("", "-", "--", "?", "na", "n/a", "<na>", "nan", "nat", "null", "none", "(empty)", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
)
EXACT_FLOATS = 2**53
"""A float64 holds every integer below this."""
WITH_UNIT = r"(?i)^-?\d[\d.,]*\s?(%|[mµun]?s|secs?|min|[kmg]i?b|[kmg]?b(ps|/s)|bytes|pkts|packets)$"
_PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_SPAN = r"^(\d{1,9}) days? (\d\d):(\d\d):(\d\d(?:\.\d+)?)$"  # a duration, as pandas writes it
_NUMBERLIKE = r"^[(+-]?[\d,][\d.,'’ e+-]*[)kmgt]?$|^0x|^\d+ day"
_OWED = r"^\(([\d.,]+)\)$|^([\d.,]+)-$"  # negatives as accounts show them
_COMMA = r"^[+-]?\d*,\d+(e[+-]?\d+)?$"
_HEX = r"^0x[0-9a-f]{1,32}$"
_SPACED = r"^[+-]?\d{1,3}([ '’]\d{3})+([.,]\d+)?$"
_SCALED = r"^\d+(\.\d+)? [kmgt]$"  # as nfdump prints large counts
_GROUPED = {
    ".": r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$",
    ",": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$",
}
ADDRESS = r"^((25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(25[0-5]|2[0-4]\d|1?\d?\d)$"
TWO_WAY_NUMBER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_SHOWS = {
    ".": re.compile(rf"{_GROUPED['.']}|^[+-]?\d*\.\d+(e[+-]?\d+)?$"),
    ",": re.compile(f"{_GROUPED[',']}|{_COMMA}"),
}
_SHOWS_NOTHING = re.compile(f"{TWO_WAY_NUMBER}|{ADDRESS}")


def may_be_rounded(cells: pa.Array) -> bool:
    """Whether these are floats, some so large that the integer written may have been another."""
    if not pa.types.is_floating(cells.type):
        return False
    sizes = np.abs(cells.to_numpy(zero_copy_only=False))
    return bool(np.isfinite(sizes[sizes >= EXACT_FLOATS]).any())


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Arrow compiles the pattern at each call, which takes longer than most searches."""
    return np.asarray(pc.match_substring_regex(texts, pattern)) if len(texts) else np.zeros(0, bool)


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that most of these cells show, or "" if none settles it, as 1,234 does not."""
    marked = {cell.strip().lower() for cell in cells if "," in cell or "." in cell}
    telling = [cell for cell in marked if not _SHOWS_NOTHING.match(cell)]
    points, commas = (sum(bool(_SHOWS[mark].match(cell)) for cell in telling) for mark in ".,")
    return "," if commas > points else "." if points else ""


def read_numbers(texts: pa.Array, decimal: str) -> tuple[Floats, Bools]:
    """Trimmed, lower-case texts as numbers or NaN, and which of them could be read two ways."""
    texts = pc.replace_substring(texts, "−", "-")
    ambiguous = np.zeros(len(texts), bool)
    values = _plain(texts)
    if decimal != "," and not np.isnan(values).any():
        return values, ambiguous
    odd = np.flatnonzero(np.isnan(values) | (decimal == ","))
    odd = odd[matches(texts.take(odd), _NUMBERLIKE)]
    odd = odd[~matches(texts.take(odd), ADDRESS)]
    if len(odd):
        rest = texts.take(odd)
        if (owed := matches(rest, _OWED)).any():
            rest = pc.if_else(owed, pc.replace_substring_regex(rest, _OWED, r"-\1\2"), rest)
        decimal = decimal or decimal_mark(rest[:1000].to_pylist())
        values[odd] = _spelled(rest, decimal or ".")
        ambiguous[odd] = False if decimal else matches(rest, TWO_WAY_NUMBER)
    return values, ambiguous


def _plain(texts: pa.Array) -> Floats:
    values = np.full(len(texts), np.nan)
    plain = matches(texts, _PLAIN)
    values[plain] = texts.filter(plain).cast(pa.float64()).to_numpy()
    return values


def _spelled(texts: pa.Array, decimal: str) -> Floats:
    group = "," if decimal == "." else "."
    for pattern, marks in ((_GROUPED[decimal], f"[{group}]"), (_SPACED, r"[^\d.,+-]")):
        if (grouped := matches(texts, pattern)).any():
            texts = pc.if_else(grouped, pc.replace_substring_regex(texts, marks, ""), texts)
    values = _plain(pc.replace_substring(texts, ",", "."))
    left = np.flatnonzero(np.isnan(values))
    left = left[matches(texts.take(left), f"{_HEX}|{_SCALED}|{_SPAN}")]
    values[left] = [_rare_spelling(text) for text in texts.take(left).to_pylist()]
    return values


def _rare_spelling(text: str) -> float:
    if text.startswith("0x"):
        return float(int(text, 16))
    if span := re.match(_SPAN, text):
        days, hours, minutes, seconds = map(float, span.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    return float(f"{text[:-2]}e{3 * ' kmgt'.index(text[-1])}")


def narrowest(values: np.ndarray) -> np.ndarray:
    """The same numbers in the smallest type that holds them exactly."""
    if not len(values):
        return values
    if values.dtype.kind == "f" and not (values[:64] == np.trunc(values[:64])).all():
        return values
    low = values.min()
    high = values.max()
    if not -(2**31) <= low <= high < 2**32:
        return values.astype(np.float64, copy=False)
    small = values.astype(np.result_type(*map(np.min_scalar_type, (int(low), int(high)))))
    return small if values.dtype.kind != "f" or (small == values).all() else values
