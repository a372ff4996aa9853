"""Distinct records, with their labels and the rows behind them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints, Rows
from hettui.engine.duplicates import Groups
from hettui.engine.overlap.labelling import LabelSets, Tally, label_sets, tally_labels
from hettui.flows.table import ALL, Flows


@dataclass(frozen=True, eq=False, repr=False)
class Records:
    """The distinct records, numbered from 0 in order of first appearance."""

    flows: Flows
    groups: Groups
    tally: Tally

    @classmethod
    def of(cls, flows: Flows, groups: Groups) -> "Records":
        tally = tally_labels(groups, flows.labels())
        return cls(flows, groups, Tally(tally.records, _narrow(tally.labels), _narrow(tally.rows)))

    def __len__(self) -> int:
        return len(self.groups)

    @cached_property
    def labels(self) -> LabelSets:
        return label_sets(self.tally)

    @cached_property
    def set_names(self) -> list[tuple[str, ...]]:
        names = self.flows.classes.names
        return [tuple(names[label] for label in labels) for labels in self.labels.sets]

    @cached_property
    def mixed(self) -> Bools:
        """Which records have more than one label."""
        return np.array([len(labels) > 1 for labels in self.labels.sets])[self.labels.of_record]

    def carrying(self, labels: Sequence[str], *, exactly: bool = False) -> Ints:
        """The records that have all these labels, or `exactly` these."""
        wanted = set(labels)
        fits = [wanted == set(own) if exactly else wanted <= set(own) for own in self.set_names]
        return np.flatnonzero(np.array(fits)[self.labels.of_record])

    def largest(self, records: Ints, most: int) -> pd.DataFrame:
        return self.described(
            records[np.argsort(-self.groups.sizes[records], kind="stable")[:most]]
        )

    def described(self, records: Ints) -> pd.DataFrame:
        """Each record's first input row, its number of rows, and those by label."""
        names = self.flows.classes.names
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
        outvoted: Bools = self.flows.labels(rows) != commonest[self.groups.of_row[rows]]
        return outvoted

    def rows_behind(self, record: int) -> pd.DataFrame:
        """A record's rows as they were written, each with its own label."""
        return self.flows.frame(self.groups.rows_of([record]))

    def dataset(self, records: Rows = ALL) -> pd.DataFrame:
        """The multi-label dataset: each record's features, then its labels joined by `+`."""
        frame = self.flows.frame(self.groups.first_rows[records], self.flows.features)
        joined = np.array(["+".join(names) for names in self.set_names], object)
        name = "labels"
        while name in frame:
            name += "_"
        return frame.assign(**{name: joined[self.labels.of_record[records]]})


def _narrow(counts: Ints) -> Ints:
    return counts.astype(np.min_scalar_type(-1 - int(counts.max(initial=0))))
