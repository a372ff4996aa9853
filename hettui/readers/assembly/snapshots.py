"""Records of connections that were still open: snapshots, running totals and a `start`."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools, Floats, Ints
from hettui.flows.columns import Kind, Role
from hettui.flows.origin import Repair
from hettui.flows.store import FILE, LINE
from hettui.readers.cache.writers import CacheWriter
from hettui.readers.formats.reader import Reader
from hettui.readers.formats.zeek import SNAPSHOT_LOGS, holds_snapshots
from hettui.readers.profiles.profile import key
from hettui.readers.schema.plan import Plan
from hettui.readers.schema.roles import BYTES
from hettui.readers.schema.summary import Summary
from hettui.readers.values.cells import among
from hettui.readers.values.numbers import MISSING, matches

_SUPERSEDED = "earlier record of an open connection, left out"
_KIND_OF_RECORD = re.compile(r".*(type|action|event)")
_OPENING = r"(?i)^((session|flow|connection)[ _-]?)?(start(ed)?|created?|open(ed)?|begin|built)$"
_SESSION = (Role.CONNECTION_ID, Role.SOURCE, Role.SOURCE_PORT)  # a firewall reuses its ids
_FAR_END = (Role.DESTINATION, Role.DESTINATION_PORT)
_SLACK = 2  # seconds, since a time and a duration may each be rounded
_TRIAL_ROWS = 20_000
_FEWEST_RISES = 3
_RISES_PER_FALL = 20  # an id that is reused looks like a fall


def drop_superseded(
    readers: Sequence[Reader], plan: Plan, summary: Summary, writer: CacheWriter
) -> None:
    """Leave out the record of an open connection if the data has a later one of it."""

    def current() -> list[pa.RecordBatch]:
        return writer.numbered("part", len(summary.sizes))

    def drop(parts: Sequence[pa.RecordBatch], dropped: Iterable[Bools]) -> None:
        for number, is_dropped in enumerate(dropped):
            if is_dropped.any():
                part = parts[number]
                first = is_dropped.argmax()
                has_files = FILE in part.column_names
                file = part[FILE][first].as_py() if has_files else summary.files[number]
                place = readers[file].name, part[LINE][first].as_py()
                summary.repairs.append(Repair(_SUPERSEDED, "", int(is_dropped.sum()), *place))
                summary.sizes[number] -= int(is_dropped.sum())
                writer.put(f"part-{number}", part.filter(pa.array(~is_dropped)))

    parts = current()
    session = [column.name for column in plan.columns if column.role in (*_SESSION, *_FAR_END)]
    if readers[0].profile.name == "Zeek" and {"uid", "duration"} <= set(parts[0].column_names):
        of_files = np.array([holds_snapshots(reader) for reader in readers])
        marks = [_snapshots(*pair, of_files) for pair in zip(parts, summary.files, strict=True)]
        drop(parts, _superseded(parts, marks))
    elif {column.role for column in plan.columns} >= {*_SESSION} and not plan.labelling.label:
        drop(parts, _closed_later(parts, plan, session))
        parts = current()
        drop(parts, _interim(parts, plan, session))


def _snapshots(part: pa.RecordBatch, file: int, of_files: Bools) -> Bools:
    """Which rows are snapshots: by their file, or by `_path` where logs share one stream."""
    files = part[FILE].to_numpy() if FILE in part.column_names else np.full(len(part), file)
    marked: Bools = of_files[files]
    if "_path" in part.column_names:
        marked |= np.asarray(pc.is_in(part["_path"], pa.array(SNAPSHOT_LOGS)))
    return marked


def _superseded(parts: Sequence[pa.RecordBatch], marks: Sequence[Bools]) -> Iterator[Bools]:
    """In each part, the snapshots but the latest of a connection that no other log has."""
    if not any(marked.any() for marked in marks):
        return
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


def _interim(parts: Sequence[pa.RecordBatch], plan: Plan, session: Sequence[str]) -> list[Bools]:
    """In each part, the records that a longer one includes, if the counts are running totals."""
    numeric = {column.role: column for column in plan.columns if column.kind is not Kind.TEXT}
    counts = [numeric[role].name for role in BYTES.values() if role in numeric]
    if not (counts and {Role.TIME, Role.DURATION} <= numeric.keys()):
        return []
    time, duration = numeric[Role.TIME], numeric[Role.DURATION]

    def steps(some: Sequence[pa.RecordBatch]) -> tuple[Ints, Floats]:
        """The rows that have a next in their session, and by how many bytes that has grown."""
        hashes = np.concatenate([_hashes(part, session) for part in some])
        sizes = np.nansum([_numbers(some, name) for name in counts], axis=0)
        times = _numbers(some, time.name)
        lengths = _numbers(some, duration.name) * duration.seconds
        has_id = np.concatenate([_has_id(part, plan) for part in some])
        order = np.lexsort((sizes, lengths, hashes))
        order = order[(has_id & np.isfinite(times) & np.isfinite(lengths))[order]]
        has_next = hashes[order[:-1]] == hashes[order[1:]]
        earlier, later = order[:-1][has_next], order[1:][has_next]
        growth, longer, gap = (one[later] - one[earlier] for one in (sizes, lengths, times))
        # A report bears the session's start or its own end. One that starts anew is a fall.
        growth[np.minimum(abs(gap), abs(gap - longer)) > _SLACK] = -1
        # Two records of one length are in no order, unless they are the same.
        return earlier, np.where((longer > 0) | (growth == 0), growth, np.nan)

    trial = next(filter(len, parts), parts[0])[:_TRIAL_ROWS]
    if len(_ids(trial, plan).unique()) == len(trial):
        return []
    growth = steps([trial])[1]
    if (growth > 0).sum() < _FEWEST_RISES + _RISES_PER_FALL * (growth < 0).sum():
        return []
    earlier, growth = steps(parts)
    cuts = np.cumsum([len(part) for part in parts])
    is_dropped = np.zeros(cuts[-1], bool)
    is_dropped[earlier[growth >= 0]] = True
    return np.split(is_dropped, cuts[:-1])


def _closed_later(
    parts: Sequence[pa.RecordBatch], plan: Plan, session: Sequence[str]
) -> Iterator[Bools]:
    """In each part, the records that open a session which another record tells of in full."""
    kinds = [one.name for one in plan.columns if one.is_coded and not one.role]
    kinds = [name for name in kinds if _KIND_OF_RECORD.fullmatch(key(name))]
    if not kinds:
        return
    marks = [np.any([_says_opening(part[name]) for name in kinds], axis=0) for part in parts]
    if not any(marked.any() for marked in marks):
        return
    pairs = [(_hashes(part, session), marked) for part, marked in zip(parts, marks, strict=True)]
    closed = pd.Index(np.concatenate([hashes[~marked] for hashes, marked in pairs])).unique()
    for part, (hashes, marked) in zip(parts, pairs, strict=True):
        yield marked & _has_id(part, plan) & (closed.get_indexer(pd.Index(hashes)) >= 0)


def _says_opening(cells: pa.DictionaryArray) -> Bools:
    says: Bools = matches(cells.dictionary, _OPENING)[cells.indices.to_numpy()]
    return says


def _ids(part: pa.RecordBatch, plan: Plan) -> pa.Array:
    return part[next(name for name, role in plan.roles.items() if role is Role.CONNECTION_ID)]


def _has_id(part: pa.RecordBatch, plan: Plan) -> Bools:
    return ~among(_ids(part, plan).cast(pa.string()).fill_null(""), (*MISSING, "0", "-1"))


def _numbers(parts: Sequence[pa.RecordBatch], name: str) -> Floats:
    return np.concatenate([part[name].to_numpy(False).astype(float) for part in parts])


def _hashes(part: pa.RecordBatch, names: Sequence[str]) -> np.ndarray:
    """Of the cells as text, since parts store one column in different types."""
    texts = pa.table({name: part[name].cast(pa.string()) for name in names}).to_pandas()
    return pd.util.hash_pandas_object(texts, index=False).to_numpy()
