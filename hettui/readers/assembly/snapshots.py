"""Zeek's `open_conn` and `conn_long`, which repeat a connection for as long as it is open."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools
from hettui.flows.origin import Repair
from hettui.flows.store import FILE, LINE
from hettui.readers.cache.writers import CacheWriter
from hettui.readers.formats.reader import Reader
from hettui.readers.formats.zeek import SNAPSHOT_LOGS, holds_snapshots
from hettui.readers.schema.summary import Summary

_SUPERSEDED = "earlier record of an open connection, left out"


def drop_superseded(readers: Sequence[Reader], summary: Summary, writer: CacheWriter) -> None:
    """Keep a snapshot only if it is the latest of a connection that no other log has."""
    parts = writer.numbered("part", len(summary.sizes))
    if readers[0].profile.name != "Zeek" or not {"uid", "duration"} <= set(parts[0].column_names):
        return
    of_files = np.array([holds_snapshots(reader) for reader in readers])
    marks = [_snapshots(*pair, of_files) for pair in zip(parts, summary.files, strict=True)]
    if not any(marked.any() for marked in marks):
        return
    for number, is_dropped in enumerate(_superseded(parts, marks)):
        if is_dropped.any():
            part = parts[number]
            first = is_dropped.argmax()
            file = part[FILE][first].as_py() if FILE in part.column_names else summary.files[number]
            place = readers[file].name, part[LINE][first].as_py()
            summary.repairs.append(Repair(_SUPERSEDED, "", int(is_dropped.sum()), *place))
            summary.sizes[number] -= int(is_dropped.sum())
            writer.put(f"part-{number}", part.filter(pa.array(~is_dropped)))


def _snapshots(part: pa.RecordBatch, file: int, of_files: Bools) -> Bools:
    """Which rows are snapshots: by their file, or by `_path` where logs share one stream."""
    files = part[FILE].to_numpy() if FILE in part.column_names else np.full(len(part), file)
    marked: Bools = of_files[files]
    if "_path" in part.column_names:
        marked |= np.asarray(pc.is_in(part["_path"], pa.array(SNAPSHOT_LOGS)))
    return marked


def _superseded(parts: Sequence[pa.RecordBatch], marks: Sequence[Bools]) -> Iterator[Bools]:
    pairs = list(zip(parts, marks, strict=True))
    uids = pa.concat_arrays([part["uid"].filter(marked) for part, marked in pairs])
    seconds = [part["duration"].filter(marked).to_numpy(False) for part, marked in pairs]
    coded = uids.dictionary_encode()
    codes = coded.indices.to_numpy()
    longest_last = np.argsort(np.nan_to_num(np.concatenate(seconds)), kind="stable")
    latest = np.zeros(len(coded.dictionary), np.intp)
    np.maximum.at(latest, codes[longest_last], np.arange(len(codes)))
    is_kept = np.zeros(len(codes), bool)
    is_kept[longest_last[latest]] = True
    for part, marked in pairs:
        ended = pc.index_in(part["uid"].filter(~marked), coded.dictionary).drop_null()
        is_kept[longest_last[latest[ended.to_numpy()]]] = False
    cuts = np.cumsum([marked.sum() for marked in marks])
    for marked, kept in zip(marks, np.split(is_kept, cuts[:-1]), strict=True):
        is_dropped = marked.copy()
        is_dropped[marked] = ~kept
        yield is_dropped
