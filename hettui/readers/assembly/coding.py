"""What joins parts into a store: one code for each text, in order of first appearance."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Ints


def code_batches(
    parts: Sequence[pa.RecordBatch],
    coded: Sequence[str],
    order: Ints | None,
    caseless: set[str],
    first: int = 0,
) -> Iterator[tuple[str, pa.RecordBatch]]:
    """The `order`, `values` and `lookup` batches of a store.

    In `caseless` columns TCP and tcp share a code, and keep the spelling that comes first.
    `first` is the number of the first column, if the store has others.
    """
    positions = None
    if order is not None:
        yield "order", pa.record_batch([order], ["row"])
        positions = np.empty_like(order)
        positions[order] = np.arange(len(order), dtype=order.dtype)
    for number, name in enumerate(coded, first):
        columns = [part.column(name) for part in parts]
        texts = pa.concat_arrays([one.dictionary for one in columns])
        entries = (pc.utf8_lower(texts) if name in caseless else texts).dictionary_encode()
        codes = entries.indices.to_numpy()
        values = entries.dictionary
        if name in caseless:
            values = texts.take(np.unique(codes, return_index=True)[1])
        offsets = np.cumsum([0, *(len(one.dictionary) for one in columns)], dtype=np.int32)
        if positions is not None:
            lookups = np.split(codes, offsets[1:-1])
            ranking = np.argsort(_first_positions(columns, lookups, positions, len(values)))
            values = values.take(ranking)
            codes = np.argsort(ranking).astype(np.int32)[codes]
        yield f"values-{number}", pa.record_batch([values], ["text"])
        yield (
            f"lookup-{number}",
            pa.record_batch([pa.ListArray.from_arrays(offsets, codes)], ["code"]),
        )


def _first_positions(
    columns: Sequence[pa.Array], lookups: Sequence[Ints], positions: Ints, count: int
) -> Ints:
    first = np.full(count, len(positions), positions.dtype)
    start = 0
    for column, lookup in zip(columns, lookups, strict=True):
        here = positions[start : start + len(column)]
        np.minimum.at(first, lookup.take(column.indices.to_numpy()), here)
        start += len(column)
    return first
