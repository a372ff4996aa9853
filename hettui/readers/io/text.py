"""Bytes to pieces of whole UTF-8 lines."""

import codecs
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Ints
from hettui.core.errors import InputError
from hettui.readers import limits
from hettui.readers.io.json_array import ObjectLines, starts_array
from hettui.readers.repairs import RepairLog

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SCAN_BYTES = 1 << 20  # what stays in the processor's cache
PIECE_LINES = 250_000


@dataclass(frozen=True)
class Lines:
    """Whole lines, each ended by a line feed."""

    data: bytes
    ends: Ints
    """Where each line feed is."""
    numbers: Ints
    """Each line's number in its file."""
    unfinished: bool = False
    """Whether the file ended within the last line."""

    @classmethod
    def of(cls, data: bytes, first: int) -> "Lines":
        """The lines of `data`, with any line ends, numbered from `first`."""
        unfinished = bool(data) and not data.endswith((b"\n", b"\r"))
        data = data + b"\n" if data and not data.endswith(b"\n") else data
        view = np.frombuffer(data, np.uint8)
        ends = places_of(view, 10)
        if b"\r" in data and np.count_nonzero(view == 13) > np.count_nonzero(view[ends - 1] == 13):
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            ends = places_of(np.frombuffer(data, np.uint8), 10)
        return cls(data, ends, np.arange(first, first + len(ends)), unfinished)

    @classmethod
    def joined(cls, runs: Sequence["Lines"]) -> "Lines":
        """These runs of lines, one after another."""
        offsets = np.cumsum([0, *(len(run.data) for run in runs[:-1])])
        ends = np.concatenate([run.ends + at for run, at in zip(runs, offsets, strict=True)])
        numbers = np.concatenate([run.numbers for run in runs])
        return cls(b"".join(run.data for run in runs), ends, numbers, runs[-1].unfinished)

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, place: int) -> bytes:
        return self.data[self.starts[place] : self.ends[place]].rstrip(b"\r")

    @property
    def view(self) -> NDArray[np.uint8]:
        """The bytes as an array."""
        return np.frombuffer(self.data, np.uint8)

    @cached_property
    def starts(self) -> Ints:
        """Where each line starts."""
        return np.append(0, self.ends + 1)[:-1]

    @property
    def longest(self) -> int:
        """The bytes of the longest line."""
        return int(np.max(self.ends - self.starts, initial=0))

    def texts(self) -> list[str]:
        """The lines as strings, without their ends."""
        text = self.data.decode(errors="replace").replace("\ufeff", "").replace("\r", "")
        return text.split("\n")[:-1]

    def count(self, positions: Ints) -> Ints:
        """How many of these ascending positions lie in each line."""
        return np.diff(np.searchsorted(positions, self.ends), prepend=0)

    def with_odd(self, byte: bytes) -> Ints:
        """The places of the lines that hold an odd number of this byte."""
        if byte not in self._odd:
            found = places_of(self.view, byte[0]) if byte in self.data else self.ends[:0]
            self._odd[byte] = np.flatnonzero(self.count(found) % 2) if len(found) else found
        return self._odd[byte]

    @cached_property
    def _odd(self) -> dict[bytes, Ints]:
        return {}

    def split(self, most: int) -> Iterator["Lines"]:
        """Runs of at most so many lines."""
        return (self.run(first, first + most) for first in range(0, len(self), most))

    def rewritten(self, data: bytes) -> "Lines":
        """The same lines with other content."""
        return Lines(data, Lines.of(data, 0).ends, self.numbers, self.unfinished)

    def edited(self, keep: NDArray[np.bool_], changes: dict[int, bytes] | None = None) -> "Lines":
        """Only the lines to keep, some of them replaced."""
        if keep.all() and not changes:
            return self
        kept = np.flatnonzero(keep)
        if changes:
            lines = (changes[at] if at in changes else self[at] for at in kept.tolist())
            data = b"".join(line + b"\n" for line in lines)
        elif len(kept) and kept[-1] - kept[0] < len(kept):  # only a header or a footer goes
            return self.run(kept[0], kept[-1] + 1)
        else:
            data = self.view[np.repeat(keep, self.ends + 1 - self.starts)].tobytes()
        unfinished = self.unfinished and bool(keep[-1])
        return Lines(data, Lines.of(data, 0).ends, self.numbers[keep], unfinished)

    def valid(self, log: RepairLog) -> "Lines":
        """Without byte-order marks, and with what is not UTF-8 replaced and counted."""
        if self.data.isascii() or (not self._has_bom() and self._is_utf8()):
            return self
        data = self.data.replace(codecs.BOM_UTF8, b"").decode(errors="replace").encode()
        lines = self.rewritten(data)
        if data.count("\ufffd".encode()) > self.data.count("\ufffd".encode()):
            after = lines.count(places_of(lines.view, 0xEF))
            before = self.count(places_of(self.view, 0xEF))
            log.add("line with a stray byte, replaced", lines.numbers[after > before])
        return lines

    def strings(self) -> pa.Array:
        """The lines as an Arrow array, without a copy."""
        offsets = pa.py_buffer(np.append(0, self.ends + 1).astype(np.int32))
        return pa.StringArray.from_buffers(len(self), offsets, pa.py_buffer(self.data))

    def run(self, first: int, stop: int) -> "Lines":
        """The lines from place `first` up to `stop`, of which there must be one."""
        ends = self.ends[first:stop]
        start = self.starts[first]
        unfinished = self.unfinished and bool(stop >= len(self))
        data = self.data[start : ends[-1] + 1]
        return Lines(data, ends - start, self.numbers[first:stop], unfinished)

    def _has_bom(self) -> bool:
        return b"\xbb" in self.data and codecs.BOM_UTF8 in self.data  # one byte is quick to find

    def _is_utf8(self) -> bool:
        try:
            self.strings().validate(full=True)
        except pa.ArrowInvalid:
            return False
        return True


def places_of(data: NDArray[np.uint8], byte: int) -> Ints:
    """Where a byte is found, in ascending order."""
    starts = range(0, max(len(data), 1), _SCAN_BYTES)
    return np.concatenate(
        [np.flatnonzero(data[at : at + _SCAN_BYTES] == byte) + at for at in starts]
    )


def is_utf8(head: bytes) -> bool:
    """Whether the start of a file is UTF-8 text. Its last character may be cut in two."""
    with suppress(UnicodeDecodeError):
        return b"\0" not in head[:1000] and bool(codecs.utf_8_decode(head))
    return False


def encoding_of(head: bytes) -> str | None:
    """The encoding of a file that starts like this, or None if it is not text."""
    if is_utf8(head):
        return "utf_8"
    import charset_normalizer

    found = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1.0).best()
    return found.encoding if found else None if b"\0" in head[:1000] else "utf_8"


def pieces(stream: IO[bytes], encoding: str, size: int, file: str) -> Iterator[Lines]:
    """The stream in pieces of about `size` bytes."""
    if encoding != "utf_8" or _ends_lines_with_cr(stream):
        stream = io.BufferedReader(_Recoded(stream, encoding))
    if isinstance(stream, io.BufferedReader) and starts_array(stream.peek()):
        stream = io.BufferedReader(ObjectLines(stream))
    first = 1
    while data := stream.read(size + _to_line_end(stream, size)):
        data += b"" if data.endswith(b"\n") else stream.readline(limits.LINE_BYTES + 1)
        lines = Lines.of(data, first)
        too_long = lines.numbers[lines.ends - lines.starts > limits.LINE_BYTES]
        if len(too_long):
            cause = f"is longer than {limits.LINE_BYTES >> 20} MB, the limit for a line"
            raise InputError(cause, "Write one flow on each line", file, int(too_long[0]))
        first += len(lines)
        yield from lines.split(PIECE_LINES)


def _to_line_end(stream: IO[bytes], ahead: int) -> int:
    """How far a line goes on from there, if that is cheap to see. Adding it later copies it all."""
    if not (isinstance(getattr(stream, "raw", None), io.FileIO) and stream.seekable()):
        return 0
    start = stream.tell()
    stream.seek(start + ahead)
    rest = len(stream.readline(limits.LINE_BYTES + 1))
    stream.seek(start)
    return rest


def _ends_lines_with_cr(stream: IO[bytes]) -> bool:
    return isinstance(stream, io.BufferedReader) and b"\n" not in stream.peek()


class _Recoded(io.RawIOBase):
    """Text in any encoding and with any line ends, as UTF-8 with line feeds."""

    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        # Stray bytes pass through, to be counted by `Lines.valid`.
        errors = "surrogateescape" if encoding in ("utf_8", "cp1252") else "replace"
        self.text = io.TextIOWrapper(stream, encoding, errors)
        self.left = b""

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self.text.close()
        super().close()

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.left or self.text.read(len(buffer)).encode(errors="surrogateescape")
        count = min(len(data), len(buffer))
        buffer[:count] = data[:count]
        self.left = data[count:]
        return count
