"""64-bit hashes of content, the same in every file and every process. What is missing is 0.

Saved baselines and mutes hold these hashes, so they must never change.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Floats
from hettui.core.kernels import kernel

Hashes = NDArray[np.int64]

_ODD = 0x2545F4914F6CDD1D


def joined(first: Any, second: Any) -> Any:
    """One hash for each ordered pair, from arrays of hashes."""
    mixed = (first * _ODD + second) * _ODD
    mixed = (mixed ^ (mixed >> 32 & 0xFFFFFFFF)) * _ODD
    return mixed ^ (mixed >> 29 & 0x7FFFFFFFF)


joined_one = kernel(joined)
"""`joined` for two integers, inside a kernel."""


def of_texts(texts: pa.Array) -> Hashes:
    """Each text's hash."""
    texts = texts.cast(pa.large_string())
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int64, len(texts) + 1, texts.offset * 8)
    hashes = np.zeros(len(texts), np.int64)
    utf8 = np.frombuffer(data or b"", np.uint8)
    ends.flags.writeable = False  # as a cached file's are, so that one variant is compiled
    utf8.flags.writeable = False
    _hash_runs(utf8, ends, hashes)
    return hashes


def of_words(*words: str) -> Hashes:
    """Each word's hash."""
    return of_texts(pa.array(words, pa.string()))


def of_numbers(numbers: Floats) -> Hashes:
    """A finite number's own bits serve as its hash, since every key is `joined` before use."""
    return (numbers + 0.0).view(np.int64)


@kernel
def _hash_runs(utf8: NDArray[np.uint8], ends: Hashes, hashes: Hashes) -> None:
    for text in range(len(hashes)):
        for at in range(ends[text], ends[text + 1]):
            hashes[text] = joined_one(hashes[text], utf8[at] + 1)
