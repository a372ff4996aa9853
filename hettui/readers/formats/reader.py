"""What a format provides: the names of a file's columns, and its cells a piece at a time."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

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
_SMALL_FILE_BYTES = 4 << 20
_TELLING_LINES = 10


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


@dataclass(frozen=True)
class Cells:
    """Some rows, as strings or in whatever types the file gave them."""

    columns: Mapping[str, pa.Array]
    lines: Ints

    def only(self, keep: Bools) -> "Cells":
        """Only the rows to keep."""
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
    is_side_log = False
    """Whether it is a sensor's log of something else, which is read only where no flows are."""

    def __init__(self, name: str, format: str, names: Sequence[str], profiles: Profiles) -> None:
        limits.check_columns(len(names), name)
        self.name = name
        self.names = distinct_names(names)
        self.profile: Profile = profiles.matching(self.names)
        self.format = self.profile.name or format
        self.kinds: dict[str, Kind] = {}
        """The kinds that the file itself declares."""
        self.type_hints: dict[str, pa.DataType] = {}
        """A hint: the type that Arrow is likely to be able to convert each column to."""
        self.log = RepairLog(name)
        self.folder_values: dict[str, str | None] = {}
        """The columns that Hive's `name=value` folders add to each row."""
        self.original: Reader = self
        """The reader that this one is a copy of, and shares its columns and hints with."""

    def set_sensor_defaults(self) -> None:
        """Unless a profile says otherwise, sort by time and take a blank cell as no fault."""
        if not self.profile.name:
            self.profile = replace(self.profile, order="time", sparse=True)

    @abstractmethod
    def pieces(self) -> Iterator[Any]:
        """The file in order, in pieces that `parse` takes. None says that work goes on."""

    @abstractmethod
    def parse(self, piece: Any, log: RepairLog) -> Cells:
        """The cells of one piece."""

    def with_folder_values(self, cells: Cells) -> Cells:
        """These cells, and the columns of the file's folders."""
        rows = len(cells.lines)
        added = {
            n: pa.repeat(pa.scalar(v, pa.string()), rows) for n, v in self.folder_values.items()
        }
        return Cells({**cells.columns, **added}, cells.lines)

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
    """A format with a record on each line. A piece is `Lines`."""

    start = 1
    """The number of the first line that can hold a row."""

    def __init__(self, head: FileStart, format: str, names: Sequence[str]) -> None:
        super().__init__(head.source.name, format, names, head.profiles)
        self.source = head.source
        self.encoding = head.encoding
        self.piece_bytes = max(PIECE_BYTES, min(len(names) * _PIECE_BYTES_PER_COLUMN, 32 << 20))

    def copy_for(self, source: Source, head: bytes) -> Self | None:
        """This reader for a small file that starts as its own does, which saves recognising it."""
        if source.size > _SMALL_FILE_BYTES or self.encoding != "utf_8" or not text.is_utf8(head):
            return None
        first = head.removeprefix(codecs.BOM_UTF8).split(b"\n", _TELLING_LINES)[:-1]
        lines = [line.decode().removesuffix("\r") for line in first]
        if not lines or not self.starts_alike(lines):
            return None
        other = copy(self)
        other.name = source.name
        other.source = source
        repairs = [replace(repair, file=source.name) for repair in self.log.repairs]
        other.log = RepairLog(source.name, repairs=repairs)
        return other

    def starts_alike(self, lines: Sequence[str]) -> bool:
        """Whether a file with these first lines surely has this format, header and columns."""
        return False

    def pieces(self, size: int = 0) -> Iterator[Lines]:
        with self.source.open() as stream:
            size = size or self.piece_bytes
            yield from text.pieces(stream, self.encoding, size, self.name)

    def parse(self, piece: Lines, log: RepairLog) -> Cells:
        return self.parse_lines(self.body(piece, log), log)

    def body(self, lines: Lines, log: RepairLog) -> Lines:
        """The lines that lie between the file's header and its footer, as valid UTF-8."""
        return lines.edited(lines.numbers >= self.start).valid(log)

    @abstractmethod
    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        """The cells on some lines of the `body`, of one file or of several that start alike."""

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
