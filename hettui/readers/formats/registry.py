"""Which format a file has. A format is a module with a function `recognise(head)`."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from hettui.readers.formats.reader import HEAD_BYTES, FileStart, NotFlows, Reader, TextReader
from hettui.readers.io import text
from hettui.readers.io.sources import Source
from hettui.readers.profiles.profile import Profiles

# Asked in this order. Text that none of them knows is tried as a delimited table.
BINARY = [
    "capture",
    "columnar",
    "workbook",
]
TEXT = [
    "zeek",
    "suricata",
    "json_lines",
    "arff",
]
_OTHER_FILES = {
    b"PK\x03\x04": "an archive inside an archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!": "a RAR archive",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
}
_HEAD_LINES = 20
_STRAY_NULS = 8


def open_reader(source: Source, profiles: Profiles) -> Reader:
    head = FileStart(source, profiles, source.head(HEAD_BYTES))
    reader: Reader | None = _recognised(head, BINARY)
    if reader:
        return reader
    for magic, what in _OTHER_FILES.items():
        if head.data.startswith(magic):
            raise NotFlows(f"is {what}", "Unpack it first", source.name)
    if head.data[257:262] == b"ustar":
        raise NotFlows("is a tar archive", "Unpack it and open the folder", source.name)
    encoding = text.encoding_of(head.data)
    lines = _first_lines(source, encoding) if encoding else []
    if not encoding or "".join(lines[:_HEAD_LINES]).count("\0") > _STRAY_NULS:
        fix = "docs/formats.md lists the formats that hettui reads"
        raise NotFlows("is neither text nor a binary format of flows", fix, source.name)
    return text_reader(replace(head, encoding=encoding, lines=lines))


def text_reader(head: FileStart) -> TextReader:
    if not any(line.strip() for line in head.lines):
        raise NotFlows("is empty", "Check how it was exported", head.source.name)
    reader: TextReader = _recognised(head, [*TEXT, "delimited"])
    return reader


def _recognised(head: FileStart, formats: list[str]) -> Any:
    modules = (import_module(f"{__package__}.{name}") for name in formats)
    return next(filter(None, (module.recognise(head) for module in modules)), None)


def _first_lines(source: Source, encoding: str) -> list[str]:
    lines: list[str] = []
    with source.open() as stream:
        for piece in text.pieces(stream, encoding, HEAD_BYTES, source.name):
            lines += piece.texts()
            if len(lines) >= _HEAD_LINES:
                break
    return lines
