"""Arrow columns of any type, as the few types that the readers work with.

Those are integers, float64, timestamps, durations, strings, `CODED` strings and `LISTS`.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from hettui.core.arrays import EXACT_FLOATS
from hettui.readers.values.cells import CODED, LISTS

_PIECE_CELLS = 3_000_000
_BYTES = (types.is_binary, types.is_large_binary, types.is_binary_view, types.is_fixed_size_binary)
_ADDRESS_NAME = re.compile(r"ip|addr|src|dst|source|dest|host|orig|resp|client|server|hop|^[sd]a$")
_ADDRESS_BYTES = {4, 16}


def rows_per_piece(columns: int) -> int:
    """How many rows of a typed table to read at once."""
    return min(max(_PIECE_CELLS // max(columns, 1), 1_000), 250_000)


def flat_names(fields: Sequence[pa.Field]) -> list[str]:
    """The names of the columns, with a struct's fields as `struct.field`."""
    names: list[str] = []
    for field in fields:
        names += flat_names(field.flatten()) if types.is_struct(field.type) else [field.name]
    return names


def flat_columns(table: pa.Table, names: Sequence[str] = ()) -> dict[str, pa.Array]:
    """Each column as a simple type, by these `names` or by the table's `flat_names`."""
    while any(map(types.is_struct, table.schema.types)):
        table = table.flatten()
    named = zip(names or table.column_names, table.columns, strict=True)
    return {name: _simplified(_combined(cells), name) for name, cells in named}


def as_text(value: Any) -> str | None:
    """A value of JSON's kinds as a cell: a flat list parted by commas, anything nested as JSON."""
    if isinstance(value, list) and not any(isinstance(item, list | dict | tuple) for item in value):
        return ",".join(as_text(item) or "" for item in value)
    if isinstance(value, float) and value.is_integer() and abs(value) < EXACT_FLOATS:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value).encode(errors="replace").decode()


def _combined(cells: pa.ChunkedArray) -> pa.Array:
    if cells.num_chunks == 1:
        return cells.chunk(0)
    if types.is_dictionary(cells.type) and types.is_string_view(cells.type.value_type):
        return pa.concat_arrays([_simplified(chunk, "").cast("string") for chunk in cells.chunks])
    return cells.combine_chunks()


def _simplified(cells: pa.Array, name: str) -> pa.Array:
    type_ = cells.type
    if isinstance(type_, pa.BaseExtensionType):
        if type_.extension_name == "arrow.uuid":
            return pa.array(map(as_text, cells.to_pylist()), pa.string())
        return _simplified(cells.storage, name)
    if types.is_dictionary(type_):
        entries = _simplified(cells.dictionary, name)
        if entries.type == pa.string() and 0 < len(entries) < len(cells):
            return pa.DictionaryArray.from_arrays(cells.indices.cast(CODED.index_type), entries)
        return entries.take(cells.indices)
    if types.is_run_end_encoded(type_):
        return _simplified(pc.run_end_decode(cells), name)
    if types.is_date(type_):
        return cells.cast(pa.timestamp("ms"))
    if types.is_floating(type_):
        return cells.cast(pa.float64())
    if types.is_integer(type_) or types.is_timestamp(type_) or types.is_duration(type_):
        return cells
    if any(is_bytes(type_) for is_bytes in _BYTES):
        return _bytes_as_text(cells, name)
    if types.is_nested(type_):
        return _nested_as_text(cells)
    with suppress(pa.ArrowException):
        return cells.cast(pa.string())
    return pa.array(map(as_text, cells.to_pylist()), pa.string())


def _nested_as_text(cells: pa.Array) -> pa.Array:
    if types.is_list(cells.type) or types.is_large_list(cells.type):
        with suppress(pa.ArrowException):
            lists = cells.cast(pa.list_(pa.string()))
            if not lists.values.null_count:  # Arrow would make the whole list null
                return pc.binary_join(lists, ",").cast(LISTS)
    return pa.array(map(as_text, cells.to_pylist()), LISTS)


def _bytes_as_text(cells: pa.Array, name: str) -> pa.Array:
    """Packed IP addresses as addresses, UTF-8 as it is, and other bytes in hex."""
    fixed = types.is_fixed_size_binary(cells.type)
    cells = cells.cast(pa.binary())
    packed = set(pc.binary_length(cells).drop_null().unique().to_pylist()) <= _ADDRESS_BYTES
    packed = packed and bool(_ADDRESS_NAME.search(name.lower()))
    binary = pc.match_substring_regex(cells, r"[\x00-\x08\x0e-\x1f]").true_count
    if not (packed and fixed) and not binary:
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.string())
    coded = cells.dictionary_encode()
    spell = _address if packed else _hex if fixed else _text_or_hex
    return pa.array(map(spell, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)


def _address(packed: bytes) -> str:
    address = ip_address(packed)
    return str(getattr(address, "ipv4_mapped", None) or address)


def _hex(data: bytes) -> str:
    return data.hex(":") if len(data) == 6 else f"0x{data.hex()}"  # six bytes are a MAC address


def _text_or_hex(data: bytes) -> str:
    text = data.decode(errors="replace")
    return text if text.isprintable() and "\ufffd" not in text else _hex(data)
