"""Bytes as kernels see them: one at a time, or eight."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Ints
from hettui.core.kernels import kernel

Words = NDArray[np.uint64]

_FULL = ~np.uint64(0)
_LINE_FEED, _SPACE = b"\n "


class Text(NamedTuple):
    letters: NDArray[np.uint8]
    words: Words
    """The eight letters from each place on, the first in the lowest byte."""

    @classmethod
    def of(cls, data: bytes | NDArray[np.uint8]) -> "Text":
        letters = np.frombuffer(data, np.uint8)
        return cls(letters, np.ndarray(max(len(letters) - 7, 0), "<u8", letters, strides=(1,)))


class Spans(NamedTuple):
    """Where some cells lie, in ascending order."""

    starts: Ints
    stops: Ints


@kernel
def longest(spans: Spans) -> int:
    most = 0
    for row in range(len(spans.starts)):
        most = max(most, spans.stops[row] - spans.starts[row])
    return most


@kernel
def last_bytes(count: int) -> np.uint64:
    """A mask for so many of a word's last letters."""
    half = np.uint64(4 * min(max(count, 0), 8))  # one shift cannot clear a whole word
    return ~(_FULL >> half >> half)


@kernel
def is_missing(text: Text, start: int, stop: int, words: NDArray[np.uint8]) -> bool:
    """Whether a cell is empty or, but for spaces, one of `words`. Each ends with a line feed."""
    while len(words) and start < stop and text.letters[np.uint64(stop - 1)] == _SPACE:
        stop -= 1
    while len(words) and start < stop and text.letters[np.uint64(start)] == _SPACE:
        start += 1
    at = start
    for letter in words:
        if letter == _LINE_FEED:
            if at == stop:
                return True
            at = start
        elif at < stop and text.letters[np.uint64(at)] == letter:
            at += 1
        else:
            at = stop + 1
    return start == stop
