"""Arrow columns of any type, as the numbers, timestamps and strings that the readers work with."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hettui.readers.values.cells import CODED

_PIECE_CELLS = 3_000_000


def rows_per_piece(columns: int) -> int:
    return min(max(_PIECE_CELLS // max(columns, 1), 1_000), 250_000)


def plain_columns(names: Sequence[str], arrays: Sequence[pa.Array]) -> dict[str, pa.Array]:
    return {name: plain(array) for name, array in zip(names, arrays, strict=True)}


def plain(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    kind = cells.type
    types = pa.types
    if types.is_dictionary(kind):
        is_text = kind.value_type in (pa.string(), pa.large_string())
        if is_text and len(cells.dictionary) < len(cells):
            return cells.cast(CODED)
        return plain(cells.dictionary_decode())
    if types.is_date(kind):
        return cells.cast(pa.timestamp("ms"))
    if types.is_duration(kind):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    if types.is_floating(kind):
        return cells.cast(pa.float64())
    if types.is_integer(kind) or types.is_timestamp(kind):
        return cells
    try:
        if types.is_list(kind) or types.is_large_list(kind):
            return pc.binary_join(cells.cast(pa.list_(pa.string())), ",")
        return cells.cast(pa.string())
    except pa.ArrowException:
        return pa.array([None if one is None else str(one) for one in cells.to_pylist()], "string")
