"""Text to numbers, however they are spelled."""

import re
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import EXACT_FLOATS, Bools, Floats
from hettui.flows.store import ANY_INTEGER, wide_type
from hettui.readers.values.notation import Notation, Separator, Spelling

MISSING = (
    *("", "-", "--", "?", "na", "n/a", "<na>", "nan", "nat", "null", "none", "(empty)", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
)
WITH_UNIT = r"(?i)^-?\d[\d.,]*\s?(%|[mµun]?s|secs?|min|[kmg]i?b|[kmg]?b(ps|/s)|bytes|pkts|packets)$"
_PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_SPAN = r"^(\d{1,9}) days? (\d\d):(\d\d):(\d\d(?:\.\d+)?)$"  # a duration, as pandas writes it
_NUMBERLIKE = r"^[(+-]?[\d,][\d.,'’ e+-]*[)kmgt]?$|^0x|^\d+ day"
_OWED = r"^\(([\d.,]+)\)$|^([\d.,]+)-$"  # negatives as accounts show them
_HEX = r"^0x[0-9a-f]{1,64}$"
_SPACED = r"^[+-]?\d{1,3}([ '’]\d{3})+([.,]\d+)?$"
_SCALED = r"^\d+(\.\d+)? [kmgt]$"  # as nfdump prints large counts
_GROUPED = {
    ",": r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$",
    ".": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$",
}
ADDRESS = r"^((25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(25[0-5]|2[0-4]\d|1?\d?\d)$"
_AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
# A cell that is not ambiguous shows the first of these that it matches.
_SPELLINGS = {
    Spelling.DECIMAL_POINT: r"^[+-]?[\d '’]*\.\d+(e[+-]?\d+)?$",
    Spelling.GROUPING_POINT: _GROUPED["."],
    Spelling.GROUPING_COMMA: _GROUPED[","],
    Spelling.DECIMAL_COMMA: (
        r"^([+-]\d*,\d+|0?,\d+|\d+,(0\d*|\d{6,})|[+-]?\d*,\d+e[+-]?\d+|\d+([ '’]\d{3})+,\d+)$"
    ),
    Spelling.LONE_COMMA: r"^\d+,\d+$",
    Spelling.LIST_COMMAS: r"^\d+(, ?\d+)+$",
    Spelling.TIME_SPAN: _SPAN,
}
_INTEGER = r"^[+-]?(\d+([.,]0*)?|\d{1,3}([., '’\x{a0}\x{202f}]\d{3})+)$|^0[xX]"


def may_be_rounded(cells: pa.Array) -> bool:
    """Whether these are floats, some so large that the integer written may have been another."""
    if not pa.types.is_floating(cells.type):
        return False
    sizes = np.abs(cells.to_numpy(zero_copy_only=False))
    return bool(np.isfinite(sizes[sizes >= EXACT_FLOATS]).any())


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Which texts hold a match of an RE2 pattern."""
    # Arrow compiles the pattern at each call, which takes longer than most searches.
    return np.asarray(pc.match_substring_regex(texts, pattern)) if len(texts) else np.zeros(0, bool)


def read_numbers(texts: pa.Array, notation: Notation) -> tuple[Floats, Bools, Spelling]:
    """Trimmed, lower-case texts as numbers or NaN; which can be read two ways; their spellings."""
    texts = pc.replace_substring(texts, "−", "-")
    ambiguous = np.zeros(len(texts), bool)
    values = _plain(texts)
    unsure = notation.point is not Separator.DECIMAL or _has(texts, ",").any()
    odd = np.flatnonzero(np.isnan(values) | (unsure and _has(texts, ".")))
    odd = odd[matches(texts.take(odd), _NUMBERLIKE)]
    odd = odd[~matches(texts.take(odd), ADDRESS)]
    if not len(odd):
        return values, ambiguous, Spelling.NONE
    rest = texts.take(odd)
    if (owed := matches(rest, _OWED)).any():
        rest = pc.if_else(owed, pc.replace_substring_regex(rest, _OWED, r"-\1\2"), rest)
    two_way = matches(rest, _AMBIGUOUS)
    values[odd] = _spelled(rest, two_way, notation)
    unknown = (notation.comma is Separator.UNKNOWN, notation.point is Separator.UNKNOWN)
    ambiguous[odd] = two_way & np.where(_has(rest, ","), *unknown)
    return values, ambiguous, _spellings(rest, two_way, texts)


def written_as_integers(cells: pa.Array) -> Bools:
    """Which cells are integers by their type or their spelling, and not just by their value."""
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return np.full(len(cells), pa.types.is_integer(cells.type))
    return matches(pc.utf8_trim_whitespace(cells.cast(pa.string())), _INTEGER)


def exact_integers(cells: pa.Array, values: np.ndarray) -> pa.Array | None:
    """The 64-bit integers that `values` were rounded from, or None if not all are such.

    They are int64 or uint64, or decimals where a column needs the range of both.
    """
    if pa.types.is_integer(cells.type):
        exact = cells
    else:
        missing = np.isnan(values)
        values = np.where(missing, 0, values)
        if ((values != np.trunc(values)) | (np.abs(values) > 2.0**64)).any():
            return None
        large = np.abs(values) >= EXACT_FLOATS
        small = pa.array(np.where(large, 0, values).astype(np.int64), mask=missing)
        texts = pc.utf8_trim_whitespace(cells.filter(large).cast(pa.string()))
        try:
            written = texts.cast(ANY_INTEGER)
        except pa.ArrowInvalid:
            integers = map(_integer, texts.to_pylist(), written_as_integers(texts), values[large])
            written = pa.array(map(Decimal, integers), ANY_INTEGER)
        exact = pc.replace_with_mask(small.cast(ANY_INTEGER), large, written)
    type_ = wide_type(*(int(one.as_py()) for one in pc.min_max(exact).values()))
    return exact.cast(type_) if type_ else None


def _integer(text: str, in_digits: bool, value: float) -> int:
    if not in_digits:
        return int(value)
    if text[:2].lower() == "0x":
        return int(text, 16)
    return int(re.sub(r"(?<=\d{4})[.,]0*$|[^\d-]", "", text))


def _has(texts: pa.Array, character: str) -> Bools:
    return np.asarray(pc.match_substring(texts, character))


def _spellings(texts: pa.Array, two_way: Bools, column: pa.Array) -> Spelling:
    seen = Spelling.NONE
    ambiguous = texts.filter(two_way)
    if _has(ambiguous, ",").any():
        seen |= Spelling.AMBIGUOUS_COMMA
    if matches(ambiguous, "0$").any() and matches(column, r"^[1-9]\d{1,2}$").any():
        seen |= Spelling.PADDED
    texts = texts.filter(~two_way)
    for spelling, pattern in _SPELLINGS.items():
        if (found := matches(texts, pattern)).any():
            seen |= spelling
            texts = texts.filter(~found)
    return seen


def _plain(texts: pa.Array) -> Floats:
    values = np.full(len(texts), np.nan)
    plain = matches(texts, _PLAIN)
    values[plain] = texts.filter(plain).cast(pa.float64()).to_numpy()
    return values


def _spelled(texts: pa.Array, two_way: Bools, notation: Notation) -> Floats:
    if matches(texts, _SPACED).any():
        bare = pc.replace_substring_regex(texts, r"[ '’]", "")
        texts = pc.if_else(matches(texts, _SPACED), bare, texts)
    meanings = {",": notation.comma, ".": notation.point}
    grouped = {
        separator: matches(texts, _GROUPED[separator])
        & (~two_way | (meaning is Separator.THOUSANDS))
        for separator, meaning in meanings.items()
        if meaning is not Separator.LIST
    }
    for separator, rows in grouped.items():
        texts = pc.if_else(rows, pc.replace_substring(texts, separator, ""), texts)
    if notation.comma in (Separator.DECIMAL, Separator.UNKNOWN):
        texts = pc.replace_substring(texts, ",", ".")
    values = _plain(texts)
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
    type_ = np.result_type(*map(np.min_scalar_type, (int(low), int(high))))
    small = values.astype(type_ if type_.itemsize < 8 else np.float64)  # int64 means past 2**53
    return small if values.dtype.kind != "f" or (small == values).all() else values
