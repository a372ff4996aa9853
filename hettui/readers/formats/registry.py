"""Which format a file has. A format is a module with a function `recognise(head)`."""

import io
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import IO, TypeVar

from hettui.readers.formats import (
    arff,
    capture,
    columnar,
    delimited,
    json_lines,
    key_value,
    nfdump,
    packet_lists,
    ra,
    suricata,
    w3c,
    workbook,
    zeek,
)
from hettui.readers.formats.reader import HEAD_BYTES, FileStart, NotFlows, Reader, TextReader
from hettui.readers.io import text
from hettui.readers.io.sources import Source, is_tar
from hettui.readers.profiles.profile import Profiles

R = TypeVar("R", bound=Reader)

# Asked in this order. Text that none of them knows is tried as a delimited table.
BINARY: list[Callable[[FileStart], Reader | None]] = [
    capture.recognise,
    columnar.recognise,
    workbook.recognise,
]
TEXT: list[Callable[[FileStart], TextReader | None]] = [
    w3c.recognise,
    zeek.recognise,
    suricata.recognise,
    nfdump.recognise,
    json_lines.recognise,
    arff.recognise,
    ra.recognise,
    key_value.recognise,
]
_OTHER_FILES = {
    b"PK\x03\x04": "an archive inside an archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!": "a RAR archive",
    b"\x04\x22\x4d\x18": "compressed with lz4",
}
_HEAD_LINES = 20
_STRAY_NULS = 8


def open_reader(source: Source, profiles: Profiles, earlier: Iterable[Reader] = ()) -> Reader:
    """A reader for the file. A small one that starts as an `earlier` one did is read like it."""
    data = source.head(HEAD_BYTES)
    for reader in earlier:
        if isinstance(reader, TextReader) and (copy := reader.copy_for(source, data)):
            return copy
    reader = reader_for(FileStart(source, profiles, data))
    # A firewall logs a packet for each attempt to connect, and attempts repeat.
    if not profiles.chosen and not isinstance(reader, key_value.KeyValue | w3c.W3c):
        packet_lists.refuse_table(reader)
    return reader


def reader_for(head: FileStart) -> Reader:
    """A reader for the file that starts with these bytes."""
    source = head.source
    if reader := _recognised(head, BINARY):
        return reader
    for magic, what in _OTHER_FILES.items():
        if head.data.startswith(magic):
            raise NotFlows(f"is {what}", "Unpack it first", source.name)
    if is_tar(head.data):
        raise NotFlows("is an archive inside an archive", "Unpack it first", source.name)
    encoding = text.encoding_of(head.data)
    lines = []
    if encoding:
        whole = len(head.data) < HEAD_BYTES
        with io.BufferedReader(io.BytesIO(head.data)) if whole else source.open() as stream:
            lines = _first_lines(stream, encoding, source.name)
    if not encoding or "".join(lines[:_HEAD_LINES]).count("\0") > _STRAY_NULS:
        fix = "docs/formats.md lists the formats that hettui reads"
        raise NotFlows("is neither text nor a binary format of flows", fix, source.name)
    return text_reader(replace(head, encoding=encoding, lines=lines))


def text_reader(head: FileStart) -> TextReader:
    """A reader for the text that starts with these lines."""
    if not any(line.strip() for line in head.lines):
        raise NotFlows("is empty", "Check how it was exported", head.source.name)
    packet_lists.refuse_text(head)
    return _recognised(head, TEXT) or delimited.recognise(head)


def _recognised(head: FileStart, formats: Iterable[Callable[[FileStart], R | None]]) -> R | None:
    return next(filter(None, (recognise(head) for recognise in formats)), None)


def _first_lines(stream: IO[bytes], encoding: str, file: str) -> list[str]:
    lines: list[str] = []
    for piece in text.pieces(stream, encoding, HEAD_BYTES, file):
        lines += piece.texts()
        if len(lines) >= _HEAD_LINES:
            break
    return lines
