"""Text columns, in which a cell that repeats a recent one is not copied again."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Ints
from hettui.core.kernels import kernel
from hettui.readers.plain.letters import Spans, Text, Words, is_missing, last_bytes, longest

_SLOT_BITS = 12
_HASHED_LETTERS = 48
_TRIAL_ROWS = 2000
"""After so many, a column that has hardly repeated itself is no longer searched."""
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Texts(NamedTuple):
    """Each array has a line for each column."""

    codes: Ints
    entries: Ints
    """Where the text of each code starts and stops."""
    counts: Ints
    recent: Ints
    """By hash, the latest code plus 1. A clash only makes a second entry for the same text."""

    @classmethod
    def empty(cls, columns: int, rows: int) -> "Texts":
        slots = 1 << min((4 * rows).bit_length(), _SLOT_BITS)  # a very wide piece has few rows
        return cls(
            np.empty((columns, rows), np.int32),
            np.empty((columns, rows, 2), np.int32),
            np.zeros(columns, np.int64),
            np.zeros((columns, slots), np.int32),
        )

    def column(self, text: Text, missing: NDArray[np.uint8], place: int) -> pa.Array:
        codes = self.codes[place]
        entries = self.entries[place, : self.counts[place]]
        if 2 * len(entries) > len(codes):
            return _strings(text, missing, entries.take(codes, axis=0))
        return pa.DictionaryArray.from_arrays(codes, _strings(text, missing, entries), safe=False)


def _strings(text: Text, missing: NDArray[np.uint8], spans: Ints) -> pa.Array:
    offsets = np.zeros(len(spans) + 1, np.int32)
    letters = np.empty(int((spans[:, 1] - spans[:, 0]).sum()) + 8, np.uint8)
    _gather(text, missing, spans, offsets, Text.of(letters))
    present = np.packbits(offsets[1:] > offsets[:-1], bitorder="little")
    return pa.StringArray.from_buffers(len(spans), *map(pa.py_buffer, (offsets, letters, present)))


@kernel
def add_texts(
    text: Text, spans: Spans, texts: Texts, place: int, first: int, hashes: Words
) -> None:
    """Code the cells at `spans`, as the rows from `first` on of one column."""
    codes = texts.codes[place, first:]
    entries = texts.entries[place]
    recent = texts.recent[place]
    (starts, stops) = spans
    count = texts.counts[place]
    # Looking as far back in every cell costs less than guessing wrongly where each ends.
    reach = min(longest(spans), _HASHED_LETTERS)
    looks = starts[0] >= _HASHED_LETTERS + 8 and count < _TRIAL_ROWS + first * 3 // 4
    if looks:
        _hash(text, spans, reach, hashes)
    for row in range(len(starts)):
        start = starts[row]
        stop = stops[row]
        slot = hashes[row] >> np.uint64(64 - _SLOT_BITS) & np.uint64(len(recent) - 1)
        code = recent[slot] - 1 if looks else -1
        if code < 0 or not _same(text, start, stop, entries[np.uint64(code)], reach):
            code = count
            count = count + 1
            entries[code, 0] = start
            entries[code, 1] = stop
            if looks:
                recent[slot] = count
        codes[row] = code
    texts.counts[place] = count


@kernel
def _hash(text: Text, spans: Spans, reach: int, hashes: Words) -> None:
    """Of each cell's last letters. Words from before its start change nothing."""
    starts, stops = spans
    hashes[:] = 0
    for after in range((reach - 1) // 8 * 8, -1, -8):
        for row in range(len(starts)):
            word = text.words[np.uint64(stops[row] - after - 8)]
            mixed = hashes[row] ^ word & last_bytes(stops[row] - starts[row] - after)
            hashes[row] = (mixed ^ mixed >> np.uint64(32)) * _ODD


@kernel
def _same(text: Text, start: int, stop: int, other: Ints, reach: int) -> bool:
    if stop - start != other[1] - other[0]:
        return False
    for after in range(0, max(reach, stop - start), 8):
        own = text.words[np.uint64(stop - after - 8)]
        its = text.words[np.uint64(other[1] - after - 8)]
        if (own ^ its) & last_bytes(stop - start - after):
            return False
    return True


@kernel
def _gather(text: Text, missing: NDArray[np.uint8], spans: Ints, offsets: Ints, out: Text) -> None:
    """Copy the spans end to end, a word at a time. `out` has a word to spare."""
    filled = 0
    for row in range(len(spans)):
        start = spans[row, 0]
        stop = spans[row, 1]
        length = 0 if is_missing(text, start, stop, missing) else stop - start
        if stop <= len(text.words):
            for at in range(0, length, 8):
                out.words[np.uint64(filled + at)] = text.words[np.uint64(start + at)]
        else:
            for at in range(length):
                out.letters[filled + at] = text.letters[start + at]
        offsets[row + 1] = filled = filled + length
