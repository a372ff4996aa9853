"""Cells between Arrow's types and the store's, where a time is seconds and missing text is ""."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Floats
from hettui.core.errors import SettingError
from hettui.flows.columns import Column, Kind
from hettui.flows.store import ANY_INTEGER

TIMESTAMP = pa.timestamp("us")
"""In UTC, but with no zone stated, so that a reader does not shift it into its own."""

_MOST_SECONDS = 2**63 // 10**6 - 1
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def timestamps(seconds: Floats) -> pa.Array:
    """Seconds since 1970 to the nearest microsecond, and null where there is no such time."""
    known = np.abs(seconds) <= _MOST_SECONDS
    fraction, whole = np.modf(np.where(known, seconds, 0.0))
    microseconds = whole.astype(np.int64) * 10**6 + np.rint(fraction * 1e6).astype(np.int64)
    return pa.array(microseconds, TIMESTAMP, mask=~known)


def in_seconds(stamps: pa.Array) -> Floats:
    """Arrow's timestamps or durations as seconds, with NaN for a missing one."""
    per_second = _PER_SECOND[stamps.type.unit]
    whole, part = np.divmod(stamps.cast(pa.int64()).fill_null(0).to_numpy(), per_second)
    return np.where(np.asarray(stamps.is_null()), np.nan, whole + part / per_second)


def blanks_as_nulls(texts: pa.Array) -> pa.Array:
    """The same texts, with null for ""."""
    blank = pc.equal(texts, "")
    return pc.if_else(blank, None, texts) if blank.true_count else texts


def as_column(name: str, values: Any, rows: int) -> tuple[Column, pa.Array]:
    """A caller's values as a column, and its cells as a store holds them."""
    cells = _as_array(name, values)
    if len(cells) != rows:
        raise SettingError(f"{name!r} has {len(cells):,} values for {rows:,} flows. Give one each.")
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary.take(cells.indices)
    if pa.types.is_date(cells.type):
        cells = cells.cast(TIMESTAMP)
    kind = cells.type
    if pa.types.is_integer(kind) or kind == ANY_INTEGER:
        return Column(name, Kind.NUMBER), cells
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        return Column(name, Kind.NUMBER), cells.cast(pa.float64())
    if pa.types.is_boolean(kind):
        return Column(name, Kind.NUMBER, categorical=True), cells.cast(pa.uint8())
    if pa.types.is_timestamp(kind):
        return Column(name, Kind.TIME), pa.array(in_seconds(cells), from_pandas=True)
    if pa.types.is_duration(kind):
        return Column(name, Kind.NUMBER), pa.array(in_seconds(cells), from_pandas=True)
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return Column(name, Kind.TEXT), cells.cast(pa.string()).fill_null("").dictionary_encode()
    raise SettingError(f"{name!r} holds {kind}. Give numbers, booleans, times or text.")


def _as_array(name: str, values: Any) -> pa.Array:
    if isinstance(values, str | bytes):
        raise SettingError(f"{name!r} is one text. Give a value for each flow.")
    try:
        try:
            cells = pa.array(values, from_pandas=True)
        except OverflowError:  # Arrow takes Python's integers for int64
            cells = pa.array(values, ANY_INTEGER, from_pandas=True)
            with suppress(pa.ArrowInvalid):
                cells = cells.cast(pa.uint64())
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise SettingError(f"{name!r} is no column of one type ({error}).") from error
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
