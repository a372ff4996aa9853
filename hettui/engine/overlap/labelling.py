"""The labels of each distinct record."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from hettui.core.arrays import Bools, Ints
from hettui.engine.duplicates import Groups


@dataclass(frozen=True, eq=False)
class Tally:
    """How many rows of a record carry a label: an entry for each such pair, record by record."""

    records: Ints
    labels: Ints
    rows: Ints

    @property
    def starts(self) -> Ints:
        """Each record's first entry."""
        return np.flatnonzero(_opens_run(self.records))

    @property
    def commonest(self) -> Ints:
        """Each record's commonest label. A tie goes to the first class."""
        leads: Bools = self.rows == np.maximum.reduceat(self.rows, self.starts)[self.records]
        return self.labels[leads][_opens_run(self.records[leads])]

    def only(self, entries: slice | Bools) -> "Tally":
        return Tally(self.records[entries], self.labels[entries], self.rows[entries])

    def of(self, record: int) -> dict[int, int]:
        """A record's rows by label, commonest first."""
        entries = slice(
            *self.records.searchsorted(np.array([record, record + 1], self.records.dtype))
        )
        pairs = zip(self.labels[entries].tolist(), self.rows[entries].tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))


@dataclass(frozen=True, eq=False)
class LabelSets:
    sets: tuple[tuple[int, ...], ...]
    """In order of first appearance."""
    of_record: Ints

    @cached_property
    def records(self) -> Ints:
        """How many have each set."""
        return np.bincount(self.of_record)


def tally_labels(groups: Groups, labels: Ints) -> Tally:
    shift = int(labels.max(initial=0)).bit_length()
    narrow = len(groups) << shift < 2**31
    keys: Ints = groups.of_row.astype(np.int32 if narrow else np.int64)
    keys <<= shift
    keys |= labels
    keys.sort()
    kind = groups.of_row.dtype
    opens = np.append(_opens_run(keys), True)
    rows = np.diff(np.arange(len(opens), dtype=kind)[opens])
    keys = keys[opens[:-1]]
    records = (keys >> shift).astype(kind, copy=False)
    labels = (keys & (1 << shift) - 1).astype(np.int32, copy=False)
    return Tally(records, labels, rows)


def label_sets(tally: Tally) -> LabelSets:
    # Seen as bytes, each record's run of labels is a string that Arrow can look up.
    offsets = np.flatnonzero(np.append(_opens_run(tally.records), True))
    offsets *= tally.labels.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(tally.labels)]
    coded = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers).dictionary_encode()
    runs = (np.frombuffer(run, tally.labels.dtype) for run in coded.dictionary.to_pylist())
    return LabelSets(tuple(tuple(run.tolist()) for run in runs), coded.indices.to_numpy())


def _opens_run(ordered: Ints) -> Bools:
    opens = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=opens[1:])
    return opens
