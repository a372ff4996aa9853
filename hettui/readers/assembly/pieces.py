"""A dataset's files as the pieces that are parsed at once. Small files share a piece."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from hettui.readers.formats.reader import Cells, Reader, TextReader
from hettui.readers.io.text import PIECE_LINES, Lines
from hettui.readers.repairs import LINES_PER_FILE, RepairLog


@dataclass(frozen=True)
class SmallFiles:
    """Whole files that start alike, in order. Parsing each alone would cost more than its rows."""

    files: Sequence[tuple[TextReader, Lines]]

    def parse(self, log: RepairLog) -> Cells:
        """The cells of them all, on lines that are numbered as `LINES_PER_FILE` says."""
        log.later_files = [reader.name for reader, _ in self.files[1:]]
        bodies = []
        for place, (reader, lines) in enumerate(self.files):
            own = RepairLog(reader.name, repairs=log.repairs)
            body = reader.body(lines, own)
            bodies.append(replace(body, numbers=body.numbers + place * LINES_PER_FILE))
        return self.files[0][0].parse_lines(Lines.joined(bodies), log)


def pieces_of(readers: Sequence[Reader]) -> Generator[tuple[int, Any]]:
    """Each piece, with the place of the file in which it starts. None says that work goes on."""
    waiting: list[tuple[TextReader, Lines]] = []
    size = 0
    rows = 0
    for place, reader in enumerate(readers):
        pieces: Iterator[Any] = reader.pieces()
        first = list(islice(pieces, 2 if isinstance(reader, TextReader) else 0))
        whole = len(first) == 1
        if waiting and not (whole and _continues(waiting, size, rows, reader)):
            yield place - len(waiting), SmallFiles(waiting)
            waiting = []
            size = 0
            rows = 0
        if whole and isinstance(reader, TextReader):
            waiting.append((reader, first[0]))
            size += len(first[0].data)
            rows += len(first[0])
            yield place, None
        else:
            yield from ((place, piece) for piece in chain(first, pieces))
    if waiting:
        yield len(readers) - len(waiting), SmallFiles(waiting)


def _continues(
    files: Sequence[tuple[TextReader, Lines]], size: int, rows: int, reader: Reader
) -> bool:
    last, lines = files[-1]
    alike = reader.original is last.original and reader.folder_values == last.folder_values
    # Only at the end of a piece can a last line be told to be cut short.
    return (
        alike
        and not _may_be_cut(lines, last.delimiter or ",")
        and size < last.piece_bytes / 2
        and rows < PIECE_LINES
    )


def _may_be_cut(lines: Lines, delimiter: str) -> bool:
    """False if the last line has a line end, or is as wide as the one above and ends as usual."""
    if not lines.unfinished or len(lines) < 2:
        return lines.unfinished
    mark = delimiter.encode()
    last = lines[-1]
    ending = last[last.rfind(mark) :]
    usual = ending[-1:] in b"0123456789}" or lines.data.count(ending + b"\n") > 1
    return not usual or last.count(mark) != lines[-2].count(mark)
