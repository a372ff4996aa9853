"""JSON Lines: one object to a line. A nested key is named by its path, as in `flow.start`."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from hettui.core.arrays import EXACT_FLOATS
from hettui.core.errors import InputError
from hettui.readers import limits
from hettui.readers.formats.non_data_rows import log_unread
from hettui.readers.formats.reader import NO_CELLS, Cells, FileStart, NotFlows, TextReader
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import keys
from hettui.readers.repairs import EMPTY_ROW, RepairLog
from hettui.readers.values.cells import LISTS
from hettui.readers.values.numbers import may_be_rounded
from hettui.readers.values.typed import as_text, flat_columns

KeyPath = tuple[str, ...]
Record = dict[KeyPath, Any]
"""One object's values, by their paths."""
KeyTypes = dict[KeyPath, pa.DataType]
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"?')
_ARROW_TYPES = {bool: pa.bool_(), int: pa.float64(), float: pa.float64(), str: pa.string()}
_HEAD_RECORDS = 1_000


class JsonLines(TextReader):
    """A file of JSON objects, each a flow."""

    open_ended = True

    def __init__(self, head: FileStart, types: KeyTypes, names: Iterable[str] = ()) -> None:
        """`names` are those of the columns, if `parse_lines` gives others than the keys."""
        names = names or (".".join(path) for path in types)
        super().__init__(head, "JSON Lines", list(dict.fromkeys(names)))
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


def head_records(head: FileStart) -> list[Record]:
    """The objects at the start of a file, or none if that is not what it holds."""
    lines = [line.strip() for line in head.lines[:_HEAD_RECORDS] if line.strip()]
    objects = [line for line in lines if line[0] == "{" and line[1:].lstrip().startswith('"')]
    if len(objects) < len(lines) / 2:
        return []
    check_depth(Lines.of("\n".join(head.lines).encode(), 1), RepairLog(head.source.name))
    return [record for line in objects if (record := read_record(line))]


def types_of(records: Iterable[Record]) -> KeyTypes:
    """Each key with the type of its first value, or of its largest integer if that is wide."""
    types: KeyTypes = {}
    for record in records:
        for path, value in record.items():
            wide = type(value) is int and abs(value) >= EXACT_FLOATS
            if wide and types.get(path) != pa.uint64():
                types[path] = pa.int64() if value < 2**63 else pa.uint64()
            elif path not in types or types[path] == pa.null():
                types[path] = _type_of(value)
    return {path: pa.string() if one == pa.null() else one for path, one in types.items()}


def parse_records(lines: Lines, types: KeyTypes, log: RepairLog, *, only_these: bool) -> Cells:
    """Arrow reads the lines if it can read every one; otherwise each is read by itself."""
    check_depth(lines, log)
    empty = lines.ends - lines.starts <= (lines.view[lines.starts] == ord("\r"))
    log.add(EMPTY_ROW, lines.numbers[empty])
    lines = lines.edited(~empty)
    if not len(lines):
        return NO_CELLS
    limits.check_cells(len(lines), len(types), log.file)
    if columns := _all_at_once(lines, types, only_these):
        return Cells(columns, lines.numbers)
    return _one_by_one(lines, types if only_these else None, log)


def check_depth(lines: Lines, log: RepairLog) -> None:
    """Refuse a record that nests deeper than the limit."""
    openers = lines.count(np.flatnonzero(lines.view | 0x20 == ord("{")))  # "[" too
    for at in np.flatnonzero(openers > limits.JSON_DEPTH).tolist():
        brackets = np.frombuffer(_STRING.sub(b" ", lines[at]), np.uint8) | 0x20
        depth = np.cumsum((brackets == ord("{")).astype(np.int32) - (brackets == ord("}")))
        if depth.max() > limits.JSON_DEPTH:
            cause = f"nests deeper than {limits.JSON_DEPTH} levels, the limit for JSON"
            raise InputError(cause, "Flatten the records", *log.place(lines.numbers[at]))


def _type_of(value: Any) -> pa.DataType:
    if isinstance(value, list):
        first = next(iter(value), "")
        return pa.list_(pa.int64() if type(first) is int else pa.string())
    return _ARROW_TYPES.get(type(value), pa.null())


def _fields(types: KeyTypes) -> list[tuple[str, pa.DataType]]:
    nested: dict[str, KeyTypes] = {}
    for path, type_ in types.items():
        nested.setdefault(path[0], {})[path[1:]] = type_
    return [
        (k, inner[()] if () in inner else pa.struct(_fields(inner))) for k, inner in nested.items()
    ]


def _all_at_once(lines: Lines, types: KeyTypes, only_these: bool) -> dict[str, pa.Array] | None:
    if (lines.view[lines.starts] != ord("{")).any():
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(lines.data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines.data) + 1),
            pyarrow.json.ParseOptions(
                explicit_schema=pa.schema(_fields(types)),
                unexpected_field_behavior="ignore" if only_these else "error",
            ),
        )
        table.validate(full=b"\\u" in lines.data)  # an escape can spell half a character
    except pa.ArrowException:
        return None
    columns = flat_columns(table)
    exact = not any(map(may_be_rounded, columns.values()))
    return columns if exact and table.num_rows == len(lines) else None


def _one_by_one(lines: Lines, wanted: KeyTypes | None, log: RepairLog) -> Cells:
    records = [read_record(text) for text in lines.texts()]
    good = np.array([record is not None for record in records])
    log_unread(lines, ~good, log)
    rows = [{".".join(p): v for p, v in one.items()} for one in records if one is not None]
    names = [".".join(p) for p in wanted] if wanted else dict.fromkeys(n for r in rows for n in r)
    limits.check_columns(len(names), log.file)
    limits.check_cells(len(rows), len(names), log.file)
    columns = {name: _column([row.get(name) for row in rows]) for name in names}
    return Cells(columns, lines.numbers[good])


def _column(values: list[Any]) -> pa.Array:
    has_lists = list in set(map(type, values))
    return pa.array(map(as_text, values), LISTS if has_lists else pa.string())


def read_record(line: str) -> Record | None:
    """The values of one object by their paths, or None if the line is not an object."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(line.strip().removesuffix(",")), dict):
            return dict(_flattened(value, ()))
    return None


def _flattened(value: dict[str, Any], path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    for name, inner in value.items():
        here = (*path, name if name.isascii() else name.encode(errors="replace").decode())
        if isinstance(inner, dict):
            yield from _flattened(inner, here)
        else:
            yield here, inner
