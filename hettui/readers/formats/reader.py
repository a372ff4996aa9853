"""What a format provides: the names of a file's columns, and its cells a piece at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from hettui.core.arrays import Bools, Ints
from hettui.core.errors import InputError
from hettui.flows.columns import Kind
from hettui.readers import limits
from hettui.readers.io import text
from hettui.readers.io.sources import Source
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import Profile, Profiles
from hettui.readers.repairs import RepairLog
from hettui.readers.values.typed import flat_columns

HEAD_BYTES = 256 << 10
PIECE_BYTES = 16 << 20
_PIECE_BYTES_PER_COLUMN = 4 << 10


class NotFlows(InputError):
    """A file holds something else. Among other files it is left out, and counted."""


@dataclass(frozen=True)
class FileStart:
    """The start of a file, by which a format knows its own."""

    source: Source
    profiles: Profiles
    data: bytes
    encoding: str = "utf_8"
    lines: Sequence[str] = ()


Head = FileStart


@dataclass(frozen=True)
class Cells:
    """Some rows, as strings or in whatever types the file gave them."""

    columns: Mapping[str, pa.Array]
    lines: Ints

    def only(self, keep: Bools) -> "Cells":
        if keep.all():
            return self
        mask = pa.array(keep)
        return Cells({n: cells.filter(mask) for n, cells in self.columns.items()}, self.lines[keep])


NO_CELLS = Cells({}, np.zeros(0, np.int64))


class Reader(ABC):
    """One file of one format. `parse` runs on many threads at once, so it changes only hints."""

    delimiter = ""
    """What parts the cells, or "" in a format whose numbers have one spelling."""
    open_ended = False
    """Whether a column may first appear in any row."""

    def __init__(self, name: str, format: str, names: Sequence[str], profiles: Profiles) -> None:
        limits.check_columns(len(names), name)
        self.name = name
        self.names = distinct_names(names)
        self.profile: Profile = profiles.matching(self.names)
        self.format = self.profile.name or format
        self.kinds: dict[str, Kind] = {}
        """The kinds that the file itself declares."""
        self.numbers: dict[str, pa.DataType] = {}
        """A hint: the type that Arrow is likely to be able to convert each column to."""
        self.log = RepairLog(name)

    @abstractmethod
    def pieces(self) -> Iterator[Any]:
        """The file in order, in pieces that `parse` takes. None says that work goes on."""

    @abstractmethod
    def parse(self, piece: Any, log: RepairLog) -> Cells: ...

    def sample(self) -> Cells:
        """The first rows, from which kinds and the label are guessed."""
        return self._first_rows(self.pieces())

    def size(self) -> int:
        """About how many pieces there are, or 0 if that is unknown."""
        return 0

    def _first_rows(self, pieces: Iterable[Any]) -> Cells:
        parsed = (self.parse(piece, RepairLog(self.name)) for piece in pieces)
        return next((cells for cells in parsed if len(cells.lines)), NO_CELLS)


class TableReader(Reader):
    """A format with typed columns. A piece is an Arrow table and the count of rows before it."""

    def parse(self, piece: tuple[int, pa.Table], log: RepairLog) -> Cells:
        start, table = piece
        return Cells(flat_columns(table, self.names), start + 1 + np.arange(table.num_rows))


class TextReader(Reader):
    start = 1
    """The number of the first line that can hold a row."""

    def __init__(self, head: FileStart, format: str, names: Sequence[str]) -> None:
        super().__init__(head.source.name, format, names, head.profiles)
        self.source = head.source
        self.encoding = head.encoding
        self.piece_bytes = max(PIECE_BYTES, min(len(names) * _PIECE_BYTES_PER_COLUMN, 32 << 20))

    def pieces(self, size: int = 0) -> Iterator[Lines]:
        with self.source.open() as stream:
            size = size or self.piece_bytes
            yield from text.pieces(stream, self.encoding, size, self.name)

    def parse(self, piece: Lines, log: RepairLog) -> Cells:
        return self.parse_lines(self.body(piece, log).valid(log), log)

    def body(self, lines: Lines, log: RepairLog) -> Lines:
        """The lines that lie between the file's header and its footer."""
        return lines.edited(lines.numbers >= self.start)

    @abstractmethod
    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells: ...

    def sample(self) -> Cells:
        return self._first_rows(self.pieces(HEAD_BYTES))

    def size(self) -> int:
        return 0 if self.source.is_packed() else -(-self.source.size // self.piece_bytes)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Trimmed names, with blanks and repeats named as pandas names them."""
    seen: dict[str, int] = {}
    result = []
    for place, spelled in enumerate(names):
        stem = name = spelled.replace("\0", "").strip() or f"Unnamed: {place}"
        while name.casefold() in seen:
            seen[stem.casefold()] += 1
            name = f"{stem}.{seen[stem.casefold()]}"
        seen[name.casefold()] = 0
        result.append(name)
    return result
