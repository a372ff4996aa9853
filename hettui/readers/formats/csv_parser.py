"""Lines of delimited cells to columns, with every line accounted for.

Arrow parses. Only a piece that it rejects, or whose rows do not match its lines, is repaired first.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.csv

from hettui.core.arrays import Bools, Ints
from hettui.readers import limits
from hettui.readers.formats.reader import NO_CELLS, Cells
from hettui.readers.io.text import Lines, places_of
from hettui.readers.repairs import CUT_SHORT, EMPTY_ROW, WRONG_WIDTH, RepairLog
from hettui.readers.values.numbers import may_be_rounded

_BLOCK_BYTES = 1 << 20  # what stays in the processor's cache
csv.field_size_limit(2 * limits.LINE_BYTES)


@dataclass(frozen=True)
class CsvParser:
    """The columns and the dialect of a delimited table."""

    names: Sequence[str]
    delimiter: str
    quote: str = '"'
    escape: str = ""
    comment: str = ""
    missing: tuple[str, ...] = ("",)
    type_hints: dict[str, pa.DataType] = field(default_factory=dict)
    """Columns that may be converted as they are split. That saves time and changes no result."""

    def parse(self, lines: Lines, log: RepairLog) -> Cells:
        """The cells of lines that each hold one record."""
        if self.comment:
            lines = lines.edited(lines.view[lines.starts] != ord(self.comment))
        columns = self._columns(lines) if self._looks_whole(lines) else None
        if columns is None:
            lines = self._of_right_width(self._with_quotes_closed(lines, log), log)
            columns = self._columns(lines) or self._columns_one_by_one(lines)
        return Cells(columns, lines.numbers) if len(lines) else NO_CELLS

    def split(self, line: str) -> list[str]:
        """One line's cells."""
        if not self.quote or self.quote not in line:
            return line.split(self.delimiter)
        dialect = {"quotechar": self.quote, "escapechar": self.escape or None}
        return next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True, **dialect))  # type: ignore[arg-type]

    def is_well_formed(self, line: str) -> bool:
        """Whether each quoted cell of a line ends where a delimiter follows."""
        return self.quote not in line or bool(self._grammar[0].match(f"{line}\n".encode()))

    def whole_records(self, pieces: Iterable[Lines]) -> Iterator[Lines]:
        """The same lines, in pieces that never end inside a quoted cell."""
        held = None
        for piece in pieces:
            lines = Lines.joined([held, piece]) if held else piece
            _, cut = self._multiline_records(lines)
            held = lines.run(cut, len(lines)) if cut < len(lines) else None
            if cut:
                yield lines.run(0, cut) if held else lines
        if held:
            yield held

    def unfolded(self, lines: Lines, log: RepairLog) -> Lines:
        """With each record on one line: a line break inside a quoted cell becomes a space."""
        keep = np.ones(len(lines), bool)
        changes = {}
        doubtful = []
        delimiter = self.delimiter.encode()
        for first, last in self._multiline_records(lines)[0]:
            spanned = [lines[at] for at in range(first, last + 1)]
            changes[first] = b" ".join(spanned)
            keep[first + 1 : last + 1] = False
            if all(line.count(delimiter) + 1 == len(self.names) for line in spanned):
                doubtful.append(first)
        log.add("quoted cell whose lines look like rows, kept as one", lines.numbers[doubtful])
        return lines.edited(keep, changes)

    @cached_property
    def _grammar(self) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
        """A record of RFC 4180, with padding allowed, and the start of one whose cell is open."""
        delimiter = re.escape(self.delimiter)
        padding = "" if self.delimiter == " " else " *+"
        opened = rf'{padding}"(?:[^"]++|"")*+'
        cell = rf'(?:{opened}"{padding}|(?!{padding}")[^{delimiter}\n]*+)'
        leading = rf"(?:\xef\xbb\xbf)?+(?:{cell}{delimiter})*+"
        record = rf"{leading}{cell}\r?\n"
        return re.compile(record.encode()), re.compile(rf"{leading}{opened}\Z".encode())

    def _multiline_records(self, lines: Lines) -> tuple[list[tuple[int, int]], int]:
        """The first and last line of each, and the line from which one may run past the end."""
        spans = []
        cut = len(lines)
        last = -1
        record, open_record = self._grammar
        for first in self._unbalanced(lines).tolist():
            if first <= last:
                continue
            start = int(lines.starts[first])
            stop = start + limits.LINE_BYTES
            if found := record.match(lines.data, start, stop):
                cells = self.split(" ".join(found[0].decode(errors="replace").splitlines()))
                if not self.names or self._has_width(cells):
                    last = int(np.searchsorted(lines.ends, found.end() - 1))
                    if last > first:
                        spans.append((first, last))
            elif stop > len(lines.data) and open_record.match(lines.data, start):
                cut = min(cut, first)
        return spans, cut

    def _has_width(self, cells: Sequence[str]) -> bool:
        width = len(self.names)
        return len(cells) >= width and not "".join(cells[width:]).strip()

    def _looks_whole(self, lines: Lines) -> bool:
        # Arrow makes a full row of an empty line, so many of those would fill the memory.
        return (
            len(lines) * len(self.names) <= len(lines.data) and not len(self._unbalanced(lines)) % 2
        )

    def _unbalanced(self, lines: Lines) -> Ints:
        """The places of the lines with an odd number of quotes."""
        if self.quote and not self.escape:
            return lines.with_odd(self.quote.encode())
        return np.flatnonzero(lines.count(self._quotes(lines)) % 2)

    def _quotes(self, lines: Lines) -> Ints:
        if not self.quote or self.quote.encode() not in lines.data:
            return np.zeros(0, np.int64)
        found = places_of(lines.view, ord(self.quote))
        return found[lines.view[found - 1] != ord(self.escape)] if self.escape else found

    def _columns(self, lines: Lines) -> dict[str, pa.Array] | None:
        """None if a line has another width, or if its quotes need a closer look."""
        if not len(lines):
            return None
        quoted = self.quote and self.quote.encode() in lines.data
        if quoted and f"{self.delimiter} {self.quote}".encode() in lines.data:
            return None  # Arrow sees a quote only at the very start of a cell
        types = dict(self.type_hints)
        if lines.unfinished:
            types.pop(self.names[-1], None)  # its spelling tells whether it was cut short
        columns = self._read_csv(lines, types) if types else None
        if columns is None or any(map(may_be_rounded, columns.values())):
            return self._read_csv(lines, {})
        return columns

    def _read_csv(self, lines: Lines, types: dict[str, pa.DataType]) -> dict[str, pa.Array] | None:
        block = max(_BLOCK_BYTES, len(self.names) << 12, 2 * lines.longest)
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(lines.data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=block, column_names=self.names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char=self.quote or False,
                    escape_char=self.escape or False,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(self.names, pa.string()) | types,
                    null_values=[*self.missing, *(f" {word}" for word in self.missing)],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if table.num_rows != len(lines):  # an unclosed quote runs lines together
            return None
        return dict(zip(self.names, table.combine_chunks().to_batches()[0].columns, strict=True))

    def _columns_one_by_one(self, lines: Lines) -> dict[str, pa.Array]:
        rows = [self.split(lines[at].decode()) for at in range(len(lines))]
        return {
            name: pa.array([None if row[at] in self.missing else row[at] for row in rows], "string")
            for at, name in enumerate(self.names)
        }

    def _with_quotes_closed(self, lines: Lines, log: RepairLog) -> Lines:
        """Drop each quote that nothing closes."""
        odd = self._unbalanced(lines).tolist()
        mended = {at: self._without_stray_quote(lines[at]) for at in odd}
        changes = {at: line for at, line in mended.items() if line != lines[at]}
        log.add("unclosed quote, ignored", lines.numbers[list(changes)])
        return lines.edited(np.ones(len(lines), bool), changes)

    def _without_stray_quote(self, line: bytes) -> bytes:
        quote = self.quote.encode()
        cells = line.split(self.delimiter.encode())
        opens = [cell.lstrip().startswith(quote) and cell.count(quote) % 2 for cell in cells]
        for at in reversed(np.flatnonzero(opens)[-20:].tolist()):
            mended = [*cells[:at], cells[at].replace(quote, b"", 1), *cells[at + 1 :]]
            if self._fits(candidate := self.delimiter.encode().join(mended)):
                return candidate
        return line

    def _fits(self, line: bytes) -> bool:
        return len(self.split(line.decode())) == len(self.names)

    def _of_right_width(self, lines: Lines, log: RepairLog) -> Lines:
        width = len(self.names)
        counts = lines.count(places_of(lines.view, ord(self.delimiter))) + 1
        keep = counts == width
        changes = {}
        doubtful = (counts > width) | (keep & (lines.count(self._quotes(lines)) > 0))
        for at in np.flatnonzero(doubtful).tolist():
            cells = self.split(lines[at].decode())
            keep[at] = self._has_width(cells)
            if keep[at] and len(cells) > width:
                changes[at] = lines[at].rsplit(self.delimiter.encode(), len(cells) - width)[0]
                keep[at] = self._fits(changes[at])
        self._log_left_out(lines, ~keep, log)
        return lines.edited(keep, changes)

    def _log_left_out(self, lines: Lines, left_out: Bools, log: RepairLog) -> None:
        if not left_out.any():
            return
        content = (lines.view > ord(" ")) & (lines.view != ord(self.delimiter))
        empty = ~np.logical_or.reduceat(content, lines.starts)
        wrong = left_out & ~empty
        log.add(EMPTY_ROW, lines.numbers[left_out & empty])
        if lines.unfinished and wrong[-1]:
            log.add(CUT_SHORT, lines.numbers[-1:])
            wrong[-1] = False
        log.add(WRONG_WIDTH, lines.numbers[wrong])
