"""Packet captures (pcap and pcapng), metered into flows by nfstream."""

import importlib.util
import os
import select
import signal
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from hettui.core.errors import InputError, missing_extra
from hettui.flows.columns import Kind
from hettui.readers.formats import meter
from hettui.readers.formats.csv_parser import CsvParser
from hettui.readers.formats.reader import NO_CELLS, PIECE_BYTES, Cells, FileStart, Reader
from hettui.readers.io.text import Lines
from hettui.readers.repairs import RepairLog

_PCAP_MAGICS = (0xA1B2C3D4, 0xA1B23C4D)  # microseconds, nanoseconds
_SECTION = b"\x0a\x0d\x0d\x0a"
_INTERFACE = 1
_LARGEST_RECORD = 16 << 20
# The link types that nfstream decodes. It gives no flows for any other, and no error.
_LINK_TYPES = {0, 1, 9, 12, 50, 101, 104, 113, 127, 228, 229}


class Capture(Reader):
    """A capture, whose rows are the lines that `meter` prints."""

    def __init__(self, head: FileStart, order: str | None) -> None:
        super().__init__(head.source.name, "Capture", list(meter.FIELDS), head.profiles)
        self.source = head.source
        self.order = order
        self.kinds = dict.fromkeys(self.names, Kind.NUMBER)
        self.kinds |= dict.fromkeys(("start_time", "end_time"), Kind.TIME)

    def sample(self) -> Cells:
        return NO_CELLS

    def pieces(self) -> Iterator[Lines | None]:
        with self.source.on_disk(may_grow=True) as path:
            with path.open("rb") as file:
                yield from self._checked(file, path.stat().st_size)
            yield from self._metered(path)

    def parse(self, piece: Lines, log: RepairLog) -> Cells:
        return CsvParser(self.names, "\t", quote="").parse(piece, log)

    def _checked(self, file: IO[bytes], size: int) -> Iterator[None]:
        """Walk the records, since nfstream passes over damage in silence."""
        ends = self._packets(file, self.order) if self.order else self._blocks(file)
        for record, end in enumerate(ends, 1):
            if end > size:
                self.log.add("last packet cut short, left out", [record])
                return
            if not record % 50_000:
                yield None

    def _packets(self, file: IO[bytes], order: str) -> Iterator[int]:
        self._check_link(struct.unpack(f"{order}20xI", file.read(24))[0] & 0xFFFF)
        while header := file.read(16):
            length = struct.unpack(f"{order}8xI4x", header.ljust(16, b"\0"))[0]
            yield file.seek(self._sound(length, 0) + 16 - len(header), os.SEEK_CUR)

    def _blocks(self, file: IO[bytes]) -> Iterator[int]:
        order = "<"
        links = set()
        while header := file.read(12):
            if len(header) < 12:
                yield sys.maxsize
            if header.startswith(_SECTION):
                order = "<" if header[8] == 0x4D else ">"
            kind, length, link = struct.unpack(f"{order}IIH2x", header)
            if kind == _INTERFACE:
                self._check_link(link)
                links.add(link)
            if len(links) > 1:
                fix = "Save each interface's packets as a file of its own"
                raise InputError("mixes interfaces of different link types", fix, self.name)
            yield file.seek(self._sound(length, 12) - 12, os.SEEK_CUR)

    def _sound(self, length: int, least: int) -> int:
        if not least <= length <= _LARGEST_RECORD:
            cause = f"is damaged: a record claims {length:,} bytes"
            raise InputError(cause, "Mend it with pcapfix, or capture it again", self.name)
        return length

    def _check_link(self, link: int) -> None:
        if link not in _LINK_TYPES:
            fix = "Capture on one Ethernet interface, or run Zeek on it and open conn.log"
            raise InputError(f"has link type {link}, which cannot be read", fix, self.name)

    def _metered(self, path: Path) -> Iterator[Lines | None]:
        # nfstream forks and pins processes to cores, so it gets a process group of its own.
        command = [sys.executable, "-P", meter.__file__, str(path.resolve())]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, start_new_session=True
        ) as child:
            try:
                yield from _output(child)
                failed = child.wait()
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
        if failed:
            raise InputError("nfstream cannot read it", "Check it with tcpdump -r", self.name)


def recognise(head: FileStart) -> Capture | None:
    """A reader for a pcap or pcapng file."""
    if len(head.data) < 24:
        return None
    order = next(
        (o for o in "<>" if struct.unpack_from(f"{o}I", head.data)[0] in _PCAP_MAGICS), None
    )
    if not order and not (head.data.startswith(_SECTION) and head.data[8] in (0x1A, 0x4D)):
        return None
    if not importlib.util.find_spec("nfstream"):
        raise missing_extra(f"Reading the capture {head.source.name}", "pcap")
    return Capture(head, order)


def _output(child: "subprocess.Popen[bytes]") -> Iterator[Lines | None]:
    assert child.stdout
    waiting = bytearray()
    first = 1
    more = True
    while more:
        if select.select([child.stdout], [], [], 0.1)[0]:
            more = bool(read := os.read(child.stdout.fileno(), PIECE_BYTES))
            waiting += read
        if len(waiting) < PIECE_BYTES and more:
            yield None
            continue
        end = waiting.rfind(b"\n") + 1
        lines = Lines.of(bytes(waiting[:end]), first)
        waiting = waiting[end:]
        first += len(lines)
        yield lines
