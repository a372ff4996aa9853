"""Where separators and line ends are, found 64 letters at a time."""

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Ints
from hettui.core.kernels import kernel
from hettui.core.kernels.primitives import bit_count, matching_bytes, trailing_zeros

SPARE = 64
"""How many places `find_either` may write beyond those that it counts."""
_USUAL_GAP = 64


def places_of(letters: NDArray[np.uint8], byte: int) -> Ints:
    room = len(letters) // _USUAL_GAP
    while True:
        places = np.empty(room + SPARE, np.int64)
        count = find_either(letters, 0, len(letters), byte, byte, places)
        if count >= 0:
            return places[:count]
        room = 4 * room + SPARE


@kernel
def find_either(
    letters: NDArray[np.uint8], start: int, stop: int, one: int, other: int, places: Ints
) -> int:
    """Write where either byte is, and count them, or give -1 if `places` is too short."""
    count = 0
    for at in range(start, stop - 63, 64):
        marks = matching_bytes(letters, at, one) | matching_bytes(letters, at, other)
        first = count
        count = count + int(np.int64(bit_count(marks)))
        if count > len(places) - SPARE:
            return -1
        # Writing a few too many is cheaper than guessing wrongly where they end.
        for eighth in range(first, count, 8):
            for place in range(8):
                places[np.uint64(eighth + place)] = at + int(np.int64(trailing_zeros(marks)))
                marks &= marks - np.uint64(1)
    for at in range(stop - (stop - start) % 64, stop):
        places[count] = at
        count += (letters[at] == one) | (letters[at] == other)
    return count
