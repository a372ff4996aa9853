"""Lines to columns, a tile of lines at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.flows.arrays import Floats, Ints
from hettui.flows.kernels import kernel
from hettui.readers.plain.digits import read_number, short_whole
from hettui.readers.plain.letters import Text, is_missing
from hettui.readers.plain.texts import Texts, add_texts
from hettui.readers.text import Lines

TEXT, WHOLE, NUMBER, _UNREAD = range(4)
"""What a column is read as. One that turns out not to hold such numbers becomes unread."""
_RETURN = ord("\r")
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
    spans: Ints


def split_plain(
    lines: Lines, dialect: Dialect, kinds: Sequence[int], quotes: int
) -> list[pa.Array | None] | None:
    """A column for each of `kinds`, or None for one that does not hold such numbers.

    Gives None if a line has another width, or if not all the `quotes` enclose whole cells.
    """
    is_text, rows = np.equal(kinds, TEXT), len(lines)
    found = _Found(
        np.array(kinds),
        np.where(is_text, is_text.cumsum(), (~is_text).cumsum()) - 1,
        np.empty((np.count_nonzero(~is_text), rows)),
        Texts.empty(int(is_text.sum()), rows),
        np.zeros(len(kinds), np.int64),
    )
    text = Text.of(lines.data)
    cuts = np.empty(_TILE_ROWS * (len(kinds) + 1) + lines.longest, np.int32)
    tile = _Tile(cuts, np.empty((_TILE_ROWS, 2), np.int32))
    if _split(text, lines.ends, dialect, tile, found) != quotes:
        return None
    return [_column(text, dialect, found, at) for at in range(len(kinds))]


def _column(text: Text, dialect: Dialect, found: _Found, at: int) -> pa.Array | None:
    if found.kinds[at] == TEXT:
        return found.texts.column(text, dialect.missing, found.places[at])
    if found.kinds[at] == _UNREAD:
        return None
    numbers, bits = found.numbers[found.places[at]], found.bits[at]
    if 0 <= bits < 2**32:
        return pa.array(numbers.astype(np.min_scalar_type(bits)))
    return pa.array(numbers, from_pandas=True)


@kernel
def _split(text: Text, ends: Ints, dialect: Dialect, tile: _Tile, found: _Found) -> int:
    """Fill `found`. Gives the number of enclosing quotes, or -1 at a line of another width."""
    width, start, quotes = len(found.kinds), 0, 0
    for first in range(0, len(ends), _TILE_ROWS):
        rows = slice(first, first + _TILE_ROWS)
        for row, end in enumerate(ends[rows]):
            if _cut(text.letters, start, end, dialect, tile.cuts[row * (width + 1) :]) != width:
                return -1
            start = end + 1
        spans = tile.spans[: len(ends[rows])]
        for column in range(width):
            kind, place = found.kinds[column], found.places[column]
            quotes += _locate(text.letters, tile.cuts[column:], width + 1, dialect.quote, spans)
            if kind == TEXT:
                add_texts(text, spans, found.texts, place, first)
            elif kind != _UNREAD:
                _read_numbers(text, dialect, spans, found, column, found.numbers[place, rows])
    return quotes


@kernel
def _locate(letters: NDArray[np.uint8], cuts: Ints, step: int, quote: int, spans: Ints) -> int:
    """Write where each cell of a column lies, within its quotes, and count those."""
    quotes = 0
    for row in range(len(spans)):
        spans[row, 0] = cuts[np.uint64(row * step)] + 1
        spans[row, 1] = cuts[np.uint64(row * step + 1)]
    for row in range(len(spans) if quote >= 0 else 0):
        start, stop = spans[row, 0], spans[row, 1]
        if stop - start > 1 and letters[start] == quote and letters[stop - 1] == quote:
            spans[row, 0], spans[row, 1], quotes = start + 1, stop - 1, quotes + 2
    return quotes


@kernel
def _read_numbers(
    text: Text, dialect: Dialect, spans: Ints, found: _Found, column: int, numbers: Floats
) -> None:
    bits = 0
    for row in range(len(spans)):
        whole = short_whole(text, spans[row, 0], spans[row, 1])
        numbers[row], bits = whole, bits | whole
        if whole < 0:
            break
    if bits < 0:
        bits = 0
        for row in range(len(spans)):
            start, stop = spans[row, 0], spans[row, 1]
            number, whole = read_number(text, start, stop)
            if np.isnan(number) or (found.kinds[column] == WHOLE and whole < 0):
                number = np.nan
                if not is_missing(text, start, stop, dialect.missing):
                    found.kinds[column] = _UNREAD
            numbers[row], bits = number, bits | whole
    found.bits[column] |= bits


@kernel
def _cut(letters: NDArray[np.uint8], start: int, end: int, dialect: Dialect, cuts: Ints) -> int:
    """Count a line's cells, and note the places just before and just after each."""
    last, cells = end - (end > start and letters[end - 1] == _RETURN), np.uint64(1)
    for at in range(np.uint64(start), np.uint64(last)):  # no branch, so none is mispredicted
        cuts[cells] = at
        cells += np.uint64(letters[at] == dialect.separator)
    cuts[0], cuts[cells] = start - 1, last
    return int(np.int64(cells))
