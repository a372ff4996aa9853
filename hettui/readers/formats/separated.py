"""Lines of separated cells to columns, with every line accounted for."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.csv

from hettui.core.arrays import Bools
from hettui.readers import limits
from hettui.readers.formats.reader import NO_CELLS, Cells
from hettui.readers.io.text import Lines
from hettui.readers.plain.marks import places_of
from hettui.readers.plain.splitting import NUMBER, TEXT, WHOLE, Dialect, split_plain
from hettui.readers.repairs import CUT_SHORT, EMPTY_ROW, WRONG_WIDTH, RepairLog

Numbers = dict[str, pa.DataType]

_KINDS = {None: TEXT, pa.uint32(): WHOLE, pa.float64(): NUMBER}
_BLOCK_BYTES = 1 << 20  # what stays in the processor's cache
csv.field_size_limit(2 * limits.LINE_BYTES)


@dataclass(frozen=True)
class Separated:
    names: Sequence[str]
    separator: str
    quote: str = '"'
    escape: str = ""
    comment: str = ""
    missing: tuple[str, ...] = ("",)
    numbers: Numbers = field(default_factory=dict)
    """Columns that may be converted as they are split. That saves time and changes no result."""

    def parse(self, lines: Lines, log: RepairLog) -> Cells:
        if self.comment:
            lines = lines.edited(lines.view[lines.starts] != ord(self.comment))
        quotes = len(self._quotes(lines))
        columns = self._columns(lines, quotes) if self._looks_whole(lines, quotes) else None
        if columns is None:
            lines = self._of_right_width(self._with_quotes_closed(lines, log), log)
            quotes = len(self._quotes(lines))
            columns = self._columns(lines, quotes) or self._columns_one_by_one(lines)
        return Cells(columns, lines.numbers) if len(lines) else NO_CELLS

    def split(self, line: str) -> list[str]:
        """One line's cells."""
        if not self.quote or self.quote not in line:
            return line.split(self.separator)
        dialect = {"quotechar": self.quote, "escapechar": self.escape or None}
        return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True, **dialect))  # type: ignore[arg-type]

    def _looks_whole(self, lines: Lines, quotes: int) -> bool:
        # Arrow makes a full row of an empty line, so many of those would fill the memory.
        return len(lines) * len(self.names) <= len(lines.data) and not quotes % 2

    def _quotes(self, lines: Lines) -> np.ndarray:
        if not self.quote or self.quote.encode() not in lines.data:
            return np.zeros(0, np.int64)
        found = places_of(lines.view, ord(self.quote))
        return found[lines.view[found - 1] != ord(self.escape)] if self.escape else found

    def _columns(self, lines: Lines, quotes: int) -> dict[str, pa.Array] | None:
        """None if a line has another width, or if its quotes need a closer look."""
        if not len(lines):
            return None
        numbers = {} if lines.unfinished else dict(self.numbers)
        escaped = bool(self.escape) and self.escape.encode() in lines.data
        columns = None if escaped else self._plain(lines, numbers, quotes)
        if columns is None and (quotes or escaped):
            columns = self._by_arrow(lines, numbers)
        return dict(zip(self.names, columns, strict=True)) if columns else None

    def _plain(self, lines: Lines, numbers: Numbers, quotes: int) -> list[pa.Array] | None:
        kinds = [_KINDS[numbers.get(name)] for name in self.names]
        dialect = Dialect.of(self.separator, self.quote if quotes else "", self.missing)
        columns = split_plain(lines, dialect, kinds, quotes)
        failed = {name for name, one in zip(self.names, columns or (), strict=False) if one is None}
        if not failed:
            return columns
        for name in failed:
            self.numbers.pop(name, None)  # later pieces would fail there too
        rest = {name: type_ for name, type_ in numbers.items() if name not in failed}
        return self._plain(lines, rest, quotes)

    def _by_arrow(self, lines: Lines, numbers: Numbers) -> list[pa.Array] | None:
        if f"{self.separator} {self.quote}".encode() in lines.data:
            return None  # Arrow sees a quote only at the very start of a cell
        block = max(_BLOCK_BYTES, len(self.names) << 12, 2 * lines.longest)
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(lines.data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=block, column_names=self.names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char=self.quote,
                    escape_char=self.escape or False,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(self.names, pa.string()) | numbers,
                    null_values=self.missing,
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid as error:
            failed = re.match(r"In CSV column #(\d+)", str(error))
            if not failed or not numbers:
                return None
            self.numbers.pop(self.names[int(failed[1])], None)
            return self._by_arrow(lines, {})
        whole = table.num_rows == len(lines)  # an unclosed quote runs lines together
        return table.combine_chunks().to_batches()[0].columns if whole else None

    def _columns_one_by_one(self, lines: Lines) -> dict[str, pa.Array]:
        rows = [self.split(lines[at].decode()) for at in range(len(lines))]
        return {
            name: pa.array([None if row[at] in self.missing else row[at] for row in rows], "string")
            for at, name in enumerate(self.names)
        }

    def _with_quotes_closed(self, lines: Lines, log: RepairLog) -> Lines:
        """Join the lines of a cell that spans several, and drop a quote that nothing closes."""
        odd = np.flatnonzero(lines.count(self._quotes(lines)) % 2).tolist()
        keep = np.ones(len(lines), bool)
        changes = {}
        strays = []
        for at, closing in zip(odd, [*odd[1:], None], strict=False):
            if not keep[at]:
                continue
            if closing and (joined := self._joined(lines, at, closing)):
                changes[at] = joined
                keep[at + 1 : closing + 1] = False
            else:
                changes[at] = self._without_stray_quote(lines[at])
                strays += [at] if changes[at] != lines[at] else []
        log.add("unclosed quote, ignored", lines.numbers[strays])
        return lines.edited(keep, changes)

    def _joined(self, lines: Lines, first: int, last: int) -> bytes | None:
        separator = self.separator.encode()
        width = len(self.names)
        full = (lines[at].count(separator) >= width - 1 for at in range(first, last + 1))
        if sum(full) > 1:  # these are rows of their own
            return None
        joined = b" ".join(lines[at] for at in range(first, last + 1))
        return joined if len(self.split(joined.decode())) == width else None

    def _without_stray_quote(self, line: bytes) -> bytes:
        quote = self.quote.encode()
        cells = line.split(self.separator.encode())
        opens = [cell.lstrip().startswith(quote) and cell.count(quote) % 2 for cell in cells]
        for at in reversed(np.flatnonzero(opens)[-20:].tolist()):
            mended = [*cells[:at], cells[at].replace(quote, b"", 1), *cells[at + 1 :]]
            if self._fits(candidate := self.separator.encode().join(mended)):
                return candidate
        return line

    def _fits(self, line: bytes) -> bool:
        return len(self.split(line.decode())) == len(self.names)

    def _of_right_width(self, lines: Lines, log: RepairLog) -> Lines:
        width = len(self.names)
        counts = lines.count(places_of(lines.view, ord(self.separator))) + 1
        keep = counts == width
        changes = {}
        doubtful = (counts > width) | (keep & (lines.count(self._quotes(lines)) > 0))
        for at in np.flatnonzero(doubtful).tolist():
            cells = self.split(lines[at].decode())
            keep[at] = len(cells) >= width and not "".join(cells[width:]).strip()
            if keep[at] and len(cells) > width:
                changes[at] = lines[at].rsplit(self.separator.encode(), len(cells) - width)[0]
                keep[at] = self._fits(changes[at])
        self._log_left_out(lines, ~keep, log)
        return lines.edited(keep, changes)

    def _log_left_out(self, lines: Lines, left_out: Bools, log: RepairLog) -> None:
        if not left_out.any():
            return
        content = (lines.view > ord(" ")) & (lines.view != ord(self.separator))
        empty = ~np.logical_or.reduceat(content, lines.starts)
        wrong = left_out & ~empty
        log.add(EMPTY_ROW, lines.numbers[left_out & empty])
        if lines.unfinished and wrong[-1]:
            log.add(CUT_SHORT, lines.numbers[-1:])
            wrong[-1] = False
        log.add(WRONG_WIDTH, lines.numbers[wrong])
