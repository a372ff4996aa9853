"""Lines to columns, a tile of lines at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel
from hettui.readers.io.text import Lines
from hettui.readers.plain.digits import Reading, read_number, read_plain
from hettui.readers.plain.letters import Spans, Text, Words, is_missing
from hettui.readers.plain.marks import SPARE, find_either
from hettui.readers.plain.texts import Texts, add_texts

TEXT, WHOLE, NUMBER, _UNREAD = range(4)
"""What a column is read as. One that turns out not to hold such numbers becomes unread."""
_RETURN, _LINE_FEED = b"\r\n"
_TILE_ROWS = 64


class Dialect(NamedTuple):
    separator: int
    quote: int
    missing: NDArray[np.uint8]
    """The words that stand for a missing cell, each ended by a line feed."""

    @classmethod
    def of(cls, separator: str, quote: str, missing: Sequence[str]) -> "Dialect":
        words = "".join(f"{word}\n" for word in missing if word).encode()
        return cls(ord(separator), ord(quote) if quote else -1, np.frombuffer(words, np.uint8))


class _Found(NamedTuple):
    kinds: Ints
    places: Ints
    """Each column's line in `numbers`, or in `texts`."""
    numbers: Floats
    texts: Texts
    bits: Ints
    """By column, its numbers ORed together; negative unless all are just digits."""


class _Tile(NamedTuple):
    """Working space for a few lines, which stay in the processor's cache."""

    cuts: Ints
    """The place before the first cell, and the place after each."""
    spans: Spans
    reading: Reading
    hashes: Words


def split_plain(
    lines: Lines, dialect: Dialect, kinds: Sequence[int], quotes: int
) -> list[pa.Array | None] | None:
    """A column for each of `kinds`, or None for one that does not hold such numbers.

    Gives None if a line has another width, or if not all the `quotes` enclose whole cells.
    """
    is_text = np.equal(kinds, TEXT)
    rows = len(lines)
    found = _Found(
        np.array(kinds),
        np.where(is_text, is_text.cumsum(), (~is_text).cumsum()) - 1,
        np.empty((np.count_nonzero(~is_text), rows)),
        Texts.empty(int(is_text.sum()), rows),
        np.zeros(len(kinds), np.int64),
    )
    text = Text.of(lines.data)
    cuts = np.empty(1 + _TILE_ROWS * len(kinds) + SPARE, np.int32)
    spans = Spans(*np.empty((2, _TILE_ROWS), np.int64))
    tile = _Tile(cuts, spans, Reading.empty(_TILE_ROWS), np.empty(_TILE_ROWS, np.uint64))
    if _split(text, lines.ends, dialect, tile, found) != quotes:
        return None
    return [_column(text, dialect, found, at) for at in range(len(kinds))]


def _column(text: Text, dialect: Dialect, found: _Found, at: int) -> pa.Array | None:
    if found.kinds[at] == TEXT:
        return found.texts.column(text, dialect.missing, found.places[at])
    if found.kinds[at] == _UNREAD:
        return None
    numbers = found.numbers[found.places[at]]
    bits = found.bits[at]
    if 0 <= bits < 2**32:
        return pa.array(numbers.astype(np.min_scalar_type(bits)))
    return pa.array(numbers, from_pandas=True)


@kernel
def _split(text: Text, ends: Ints, dialect: Dialect, tile: _Tile, found: _Found) -> int:
    """Fill `found`. Gives the number of enclosing quotes, or -1 at a line of another width."""
    width = len(found.kinds)
    quotes = 0
    for first in range(0, len(ends), _TILE_ROWS):
        rows = slice(first, first + _TILE_ROWS)
        tile.cuts[0] = ends[first - 1] if first else -1
        count = len(ends[rows])
        if not _cut(text.letters, ends[rows], dialect.separator, width, tile.cuts):
            return -1
        spans = Spans(tile.spans.starts[:count], tile.spans.stops[:count])
        for column in range(width):
            kind = found.kinds[column]
            place = found.places[column]
            _locate(text.letters, tile.cuts, column, width, spans)
            quotes += _unquote(text.letters, dialect.quote, spans)
            if kind == TEXT:
                add_texts(text, spans, found.texts, place, first, tile.hashes)
            elif kind != _UNREAD:
                numbers = found.numbers[place, rows]
                found.bits[column] |= read_plain(text, spans, kind != WHOLE, tile.reading, numbers)
                _read_the_rest(text, dialect, spans, found, column, numbers)
    return quotes


@kernel
def _cut(letters: NDArray[np.uint8], ends: Ints, separator: int, width: int, cuts: Ints) -> bool:
    """Fill `cuts` from its second place on, and tell whether each line has `width` cells."""
    cells = find_either(letters, cuts[0] + 1, ends[-1] + 1, separator, _LINE_FEED, cuts[1:])
    fits = cells == width * len(ends)
    for row in range(len(ends)):
        fits &= cuts[(row + 1) * width] == ends[row]
    return fits


@kernel
def _locate(letters: NDArray[np.uint8], cuts: Ints, column: int, width: int, spans: Spans) -> None:
    starts, stops = spans
    for row in range(len(starts)):
        starts[row] = cuts[np.uint64(row * width + column)] + 1
        stops[row] = cuts[np.uint64(row * width + column + 1)]
    for row in range(len(starts) if column == width - 1 else 0):
        stops[row] -= stops[row] > starts[row] and letters[stops[row] - 1] == _RETURN


@kernel
def _unquote(letters: NDArray[np.uint8], quote: int, spans: Spans) -> int:
    """Narrow each span to what its quotes enclose, and count those."""
    quotes = 0
    for row in range(len(spans.starts) if quote >= 0 else 0):
        start = spans.starts[row]
        stop = spans.stops[row]
        if stop - start > 1 and letters[start] == quote and letters[stop - 1] == quote:
            spans.starts[row] = start + 1
            spans.stops[row] = stop - 1
            quotes = quotes + 2
    return quotes


@kernel
def _read_the_rest(
    text: Text, dialect: Dialect, spans: Spans, found: _Found, column: int, numbers: Floats
) -> None:
    """The cells that are still NaN: signs, exponents, missing cells and words."""
    left = 0
    for row in range(len(numbers)):
        left += np.isnan(numbers[row])
    for row in range(len(numbers) if left else 0):
        if np.isnan(numbers[row]):
            start = spans.starts[row]
            stop = spans.stops[row]
            number, whole = read_number(text.letters, start, stop)
            if np.isnan(number) or (found.kinds[column] == WHOLE and whole < 0):
                number = np.nan
                if not is_missing(text, start, stop, dialect.missing):
                    found.kinds[column] = _UNREAD
            numbers[row] = number
            found.bits[column] |= whole
