"""Text columns, in which a cell that repeats a recent one is not copied again."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.flows.arrays import Ints
from hettui.flows.kernels import kernel
from hettui.readers.plain.letters import Text, is_missing, last_bytes

_SLOT_BITS = 12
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
        codes, entries = self.codes[place], self.entries[place, : self.counts[place]]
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
def add_texts(text: Text, spans: Ints, texts: Texts, place: int, first: int) -> None:
    """Code the cells at `spans`, as the rows from `first` on of one column."""
    codes, entries, recent = texts.codes[place, first:], texts.entries[place], texts.recent[place]
    for row in range(len(spans)):
        start, stop = spans[row, 0], spans[row, 1]
        has_words = start >= 8
        slot = _hash(text, start, stop) & np.uint64(len(recent) - 1) if has_words else np.uint64(0)
        code = recent[slot] - 1
        if code < 0 or not _same(text, start, stop, entries[code, 0], entries[code, 1]):
            code = texts.counts[place]
            entries[code, 0], entries[code, 1] = start, stop
            texts.counts[place], recent[slot] = code + 1, (code + 1) * has_words
        codes[row] = code


@kernel
def _hash(text: Text, start: int, stop: int) -> np.uint64:
    mixed = np.uint64(0)
    for end in range(stop, start, -8):
        mixed = (mixed ^ text.words[np.uint64(end - 8)] & last_bytes(end - start)) * _ODD
        mixed ^= mixed >> np.uint64(32)
    return mixed * _ODD >> np.uint64(64 - _SLOT_BITS)


@kernel
def _same(text: Text, start: int, stop: int, other_start: int, other_stop: int) -> bool:
    if stop - start != other_stop - other_start:
        return False
    differs = np.uint64(0)
    for end in range(stop, start, -8):
        own, other = (
            text.words[np.uint64(end - 8)],
            text.words[np.uint64(end - 8 - stop + other_stop)],
        )
        differs |= (own ^ other) & last_bytes(end - start)
    return not differs


@kernel
def _gather(text: Text, missing: NDArray[np.uint8], spans: Ints, offsets: Ints, out: Text) -> None:
    """Copy the spans end to end, a word at a time. `out` has a word to spare."""
    filled = 0
    for row in range(len(spans)):
        start, stop = spans[row, 0], spans[row, 1]
        length = 0 if is_missing(text, start, stop, missing) else stop - start
        if stop <= len(text.words):
            for at in range(0, length, 8):
                out.words[np.uint64(filled + at)] = text.words[np.uint64(start + at)]
        else:
            for at in range(length):
                out.letters[filled + at] = text.letters[start + at]
        offsets[row + 1] = filled = filled + length
