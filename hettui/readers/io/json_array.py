"""A JSON array of objects, as a stream with one object to a line."""

import io
import re

import numpy as np

_START = re.compile(rb"(\xef\xbb\xbf)?\s*\[\s*\{\s*\"")


def starts_array(head: bytes) -> bool:
    """Whether a file that starts like this is an array of objects."""
    return bool(_START.match(head))


class ObjectLines(io.RawIOBase):
    """Drops the brackets and the layout, so a line's number is its object's place in the array."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self.stream = stream
        self.depth = 0
        self.in_text = False
        self.in_escape = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while data := self.stream.read(len(buffer)):
            if lines := self._as_lines(data):
                buffer[: len(lines)] = lines
                return len(lines)
        return 0

    def _as_lines(self, data: bytes) -> bytes:
        unescaped = b"_" + data[1:] if self.in_escape else data
        unescaped = unescaped.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        view = np.frombuffer(unescaped, np.uint8)
        in_text = np.logical_xor.accumulate(view == ord('"')) ^ self.in_text
        bare = np.where(in_text, ord("_"), view)
        opens, closes = (bare | 0x20 == ord(brace) for brace in "{}")  # brackets too
        depth = self.depth + np.cumsum(opens.astype(np.int8) - closes, dtype=np.int32)
        self.depth = int(depth[-1])
        self.in_text = bool(in_text[-1])
        self.in_escape = unescaped.endswith(b"\\")
        ends = ((bare == ord(",")) & (depth == 1)) | (closes & (depth == 0))
        kept = (bare > ord(" ")) & ~(opens & (depth == 1))
        return bytes(np.where(ends, ord("\n"), np.frombuffer(data, np.uint8))[kept])
