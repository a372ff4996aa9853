"""Distinct records, with their labels and the rows behind them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from hettui.core.arrays import Bools, Ints, Rows, opens_run, run_bounds
from hettui.engine.duplicates import DuplicateGroups
from hettui.flows.columns import free_name
from hettui.flows.table import ALL, Flows


@dataclass(frozen=True, eq=False)
class LabelCounts:
    """How many rows of a record carry a label: an entry for each such pair, record by record.

    `labels` and `rows` have the narrowest type that holds them, so widen before any arithmetic.
    """

    records: Ints
    labels: Ints
    rows: Ints

    @property
    def starts(self) -> Ints:
        """Each record's first entry."""
        return np.flatnonzero(opens_run(self.records))

    @property
    def commonest(self) -> Ints:
        """Each record's commonest label. A tie goes to the first class."""
        leads: Bools = self.rows == np.maximum.reduceat(self.rows, self.starts)[self.records]
        return self.labels[leads][opens_run(self.records[leads])]

    def only(self, entries: slice | Bools) -> "LabelCounts":
        """Some of the entries."""
        return LabelCounts(self.records[entries], self.labels[entries], self.rows[entries])

    def of(self, record: int) -> dict[int, int]:
        """A record's rows by label, commonest first."""
        # Any other type would have every record converted.
        ends = np.array([record, record + 1], self.records.dtype)
        entries = slice(*self.records.searchsorted(ends))
        pairs = zip(self.labels[entries].tolist(), self.rows[entries].tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))


@dataclass(frozen=True, eq=False)
class LabelSets:
    """The sets of labels that occur, and each record's."""

    sets: tuple[tuple[int, ...], ...]
    """In order of first appearance."""
    of_record: Ints

    @cached_property
    def records(self) -> Ints:
        """How many have each set."""
        return np.bincount(self.of_record)


def _count_labels(groups: DuplicateGroups, labels: Ints) -> LabelCounts:
    shift = int(labels.max(initial=0)).bit_length()
    narrow = len(groups) << shift < 2**31
    keys: Ints = groups.of_row.astype(np.int32 if narrow else np.int64)
    keys <<= shift
    keys |= labels
    keys.sort()
    kind = groups.of_row.dtype
    opens = np.append(opens_run(keys), True)
    rows = np.diff(np.arange(len(opens), dtype=kind)[opens])
    keys = keys[opens[:-1]]
    records = (keys >> shift).astype(kind, copy=False)
    return LabelCounts(records, _narrow(keys & (1 << shift) - 1), _narrow(rows))


def _label_sets(tally: LabelCounts) -> LabelSets:
    # Seen as bytes, each record's run of labels is a string that Arrow can look up.
    offsets = run_bounds(tally.records)
    offsets *= tally.labels.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(tally.labels)]
    coded = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers).dictionary_encode()
    runs = (np.frombuffer(run, tally.labels.dtype) for run in coded.dictionary.to_pylist())
    return LabelSets(tuple(tuple(run.tolist()) for run in runs), coded.indices.to_numpy())


@dataclass(frozen=True, eq=False, repr=False)
class Records:
    """The distinct records, numbered from 0 in order of first appearance."""

    flows: Flows
    groups: DuplicateGroups
    tally: LabelCounts
    classes: tuple[str, ...]
    class_of: Ints
    """The place in `classes` of each of the flows' own classes."""

    @classmethod
    def of(
        cls, flows: Flows, groups: DuplicateGroups, rename: Callable[[str], str] | None = None
    ) -> "Records":
        """A record a group. With `rename`, classes of one new name merge, in sorted order."""
        classes = flows.classes.names
        class_of = np.arange(len(classes), dtype=np.int32)
        if rename:
            names = [rename(name) for name in classes]
            classes = (names[0], *sorted(set(names[1:])))
            place_of = {name: place for place, name in enumerate(classes)}
            class_of = np.array([place_of[name] for name in names], np.int32)
        labels = class_of[flows.labels()] if rename else flows.labels()
        return cls(flows, groups, _count_labels(groups, labels), classes, class_of)

    def __len__(self) -> int:
        return len(self.groups)

    @cached_property
    def labels(self) -> LabelSets:
        """Each record's set of labels."""
        return _label_sets(self.tally)

    @cached_property
    def set_names(self) -> list[tuple[str, ...]]:
        """Each set in `labels`, by its classes' names."""
        return [tuple(self.classes[label] for label in labels) for labels in self.labels.sets]

    @cached_property
    def mixed(self) -> Bools:
        """Which records have more than one label."""
        return np.array([len(labels) > 1 for labels in self.labels.sets])[self.labels.of_record]

    def row_labels(self, rows: Rows = ALL) -> Ints:
        """Each row's own label, as a place in `classes`."""
        return self.class_of[self.flows.labels(rows)]

    def carrying(self, labels: Sequence[str], *, exactly: bool = False) -> Ints:
        """The records that have all these labels, or `exactly` these."""
        wanted = set(labels)
        fits = [wanted == set(own) if exactly else wanted <= set(own) for own in self.set_names]
        return np.flatnonzero(np.array(fits)[self.labels.of_record])

    def largest(self, records: Ints, most: int) -> pd.DataFrame:
        """The `most` of these records that have most rows, as `described` gives them."""
        by_size = np.argsort(-self.groups.sizes[records], kind="stable")
        return self.described(records[by_size[:most]])

    def described(self, records: Ints) -> pd.DataFrame:
        """Each record's first input row, its number of rows, and those by label."""
        names = self.classes
        tallies = [*map(self.tally.of, records.tolist())]
        columns = {
            "row": self.flows.input_rows(self.groups.first_rows[records]),
            "rows": np.array([sum(own.values()) for own in tallies], np.int64),
            "labels": [{names[label]: rows for label, rows in own.items()} for own in tallies],
        }
        return pd.DataFrame(columns, index=pd.Index(records, name="record"))

    def rows_together(self, records: Ints) -> Ints:
        """These records' rows, record by record, multi-label and then large records first."""
        rows = self.groups.rows_of(records)
        own = self.groups.of_row[rows]
        return rows[np.lexsort([own, -self.groups.sizes[own], ~self.mixed[own]])]

    def outvoted(self, rows: Ints) -> Bools:
        """Which rows lack their record's commonest label. A tie goes to the first class."""
        commonest = self.tally.commonest
        outvoted: Bools = self.row_labels(rows) != commonest[self.groups.of_row[rows]]
        return outvoted

    def rows_behind(self, record: int) -> pd.DataFrame:
        """A record's rows as they were written, each with its own label."""
        return self.flows.frame(self.groups.rows_of([record]))

    def dataset(self, records: Rows = ALL) -> pd.DataFrame:
        """The multi-label dataset: each record's features, then its labels joined by `+`."""
        frame = self.flows.frame(self.groups.first_rows[records], self.flows.features)
        joined = np.array(["+".join(names) for names in self.set_names], object)
        name = free_name("labels", frame)
        return frame.assign(**{name: joined[self.labels.of_record[records]]})


def _narrow(counts: Ints) -> Ints:
    return counts.astype(np.min_scalar_type(-1 - int(counts.max(initial=0))))
