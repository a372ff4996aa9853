"""64-bit hashes of content, the same in every file and every process. What is missing is 0."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.kernels import kernel

Hashes = NDArray[np.int64]

_ODD = 0x2545F4914F6CDD1D


@kernel
def joined(first: int, second: int) -> int:
    """One hash for an ordered pair."""
    mixed = (first * _ODD + second) * _ODD
    mixed = (mixed ^ (mixed >> 32 & 0xFFFFFFFF)) * _ODD
    return mixed ^ (mixed >> 29 & 0x7FFFFFFFF)


def of_texts(texts: pa.Array) -> Hashes:
    texts = texts.cast(pa.large_string())
    _, offsets, letters = texts.buffers()
    ends = np.frombuffer(offsets, np.int64, len(texts) + 1, texts.offset * 8)
    hashes = np.zeros(len(texts), np.int64)
    utf8 = np.frombuffer(letters or b"", np.uint8)
    ends.flags.writeable = utf8.flags.writeable = False  # as a cached file's are: one signature
    _of_runs(utf8, ends, hashes)
    return hashes


def of_words(*words: str) -> Hashes:
    return of_texts(pa.array(words, pa.string()))


@kernel
def bits_of(number: float) -> int:
    """A number's own bits serve as its hash, since every key is `joined` before use."""
    return np.float64(number + 0.0).view(np.int64)  # type: ignore[return-value]


@kernel
def _of_runs(letters: NDArray[np.uint8], ends: Hashes, hashes: Hashes) -> None:
    for text in range(len(hashes)):
        for at in range(ends[text], ends[text + 1]):
            hashes[text] = joined(hashes[text], letters[at] + 1)
