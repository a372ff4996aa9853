"""The order of a dataset's rows by time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from hettui.core.arrays import Floats, Ints, position_type
from hettui.readers.assembly.database import spilling_database

IN_MEMORY_ROWS = 8_000_000
_QUERY = "SELECT place FROM times ORDER BY time, place"


def time_order(parts: Sequence[pa.RecordBatch], column: str) -> Ints | None:
    """The input rows in a stable order of time, with missing times last. None if they are so."""
    times = [part.column(column).to_numpy() for part in parts if len(part)]
    within = all((some[1:] >= some[:-1]).all() for some in times)
    if within and all(later[0] >= earlier[-1] for earlier, later in pairwise(times)):
        return None
    rows = sum(map(len, times))
    order: Ints = np.empty(rows, position_type(rows))
    if rows <= IN_MEMORY_ROWS:
        order[:] = np.argsort(np.concatenate(times, dtype=np.float64), kind="stable")
    else:
        _sort_on_disk(times, order)
    return order


def _sort_on_disk(times: Sequence[Floats], order: Ints) -> None:
    schema = pa.schema({"time": pa.float64(), "place": pa.int64()})

    def numbered() -> Iterator[pa.RecordBatch]:
        start = 0
        for some in times:
            yield pa.record_batch([some.astype(float), start + np.arange(len(some))], schema)
            start += len(some)

    with spilling_database() as db:
        db.register("times", pa.RecordBatchReader.from_batches(schema, numbered()))
        done = 0
        for batch in pa.RecordBatchReader.from_stream(db.sql(_QUERY)):
            order[done : done + len(batch)] = batch.column(0).to_numpy()
            done += len(batch)
