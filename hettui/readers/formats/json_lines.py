"""JSON Lines: one object to a line. `json_array` makes that of an array."""

import re
from collections.abc import Sequence

from hettui.readers.formats.json_records import (
    Record,
    Types,
    head_records,
    parse_records,
    read_record,
    types_of,
)
from hettui.readers.formats.reader import Cells, FileStart, NotFlows, TextReader
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import keys
from hettui.readers.repairs import RepairLog


class JsonLines(TextReader):
    """A file of JSON objects, each a flow."""

    open_ended = True

    def __init__(self, head: FileStart, types: Types) -> None:
        super().__init__(head, "JSON Lines", list(dict.fromkeys(".".join(path) for path in types)))
        self.piece_bytes //= 2  # a piece of sparse records can spread over many columns
        self.types = types

    def starts_alike(self, lines: Sequence[str]) -> bool:
        record = read_record(lines[0]) or {}
        needed = keys(self.profile.match) <= keys(".".join(path) for path in record)
        return needed and record.keys() <= self.types.keys() and len(record) > 0.6 * len(self.types)

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        return parse_records(lines, self.types, log, only_these=not self.open_ended)


def recognise(head: FileStart) -> JsonLines | None:
    """A reader for JSON objects. JSON of another shape is refused."""
    records = head_records(head)
    if records and not _is_whole_table(records):
        return JsonLines(head, types_of(records))
    if re.match(r'\s*(\[\s*[{\[]|\{\s*")', "".join(head.lines[:5])):
        fix = "Write one object to a line or an array of them, as orient='records' does in pandas"
        raise NotFlows("is JSON, but not one object for each flow", fix, head.source.name)
    return None


def _is_whole_table(records: list[Record]) -> bool:
    """Whether one object wraps all the rows, in a list or numbered as pandas numbers them."""
    return len(records) == 1 and any(
        any(map(str.isdigit, path))
        or (isinstance(value, list) and any(isinstance(item, dict | list) for item in value))
        for path, value in records[0].items()
    )
