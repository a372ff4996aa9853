"""What a model learns to give: each row's set of labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Ints, Rows
from hettui.core.progress import Progress, silent
from hettui.engine.duplicates import group_rows
from hettui.engine.families import family_of
from hettui.engine.overlap.records import Records
from hettui.flows.table import Flows


@dataclass(frozen=True, eq=False)
class Targets:
    """Each row's true labels."""

    classes: tuple[str, ...]
    sets: Bools
    """Label sets by classes. Few sets occur, so rows point at them."""
    set_of: Ints
    """Each row's place in `sets`."""
    main: Ints
    """Each row's commonest label, which is all that a single-label model learns."""

    @classmethod
    def single(cls, labels: Ints, classes: Sequence[str]) -> "Targets":
        """One label a row, as a place in `classes`."""
        labels = np.asarray(labels, np.int32)
        return cls(tuple(classes), np.eye(len(classes), dtype=bool), labels, labels)

    @classmethod
    def of_records(cls, records: Records) -> "Targets":
        """An entry a record."""
        sets = np.zeros((len(records.labels.sets), len(records.classes)), bool)
        for line, members in zip(sets, records.labels.sets, strict=True):
            line[list(members)] = True
        commonest = records.tally.commonest.astype(np.int32)
        return cls(records.classes, sets, records.labels.of_record, commonest)

    @classmethod
    def of_rows(cls, records: Records) -> "Targets":
        """An entry a row: its record's set of labels, and its own label."""
        merged = cls.of_records(records)
        set_of = merged.set_of[records.groups.of_row]
        return cls(merged.classes, merged.sets, set_of, records.row_labels())

    def __len__(self) -> int:
        return len(self.set_of)

    @property
    def matrix(self) -> Bools:
        """Rows by classes."""
        return self.sets[self.set_of]

    @property
    def overlaps(self) -> bool:
        """Whether any row has several labels."""
        return bool((self.sets.sum(axis=1) > 1)[self.set_of].any())

    def take(self, rows: Rows | Bools) -> "Targets":
        """Those of some rows, with the same classes and sets."""
        return Targets(self.classes, self.sets, self.set_of[rows], self.main[rows])

    def compact(self) -> "Targets":
        """Without the sets and classes that no row has."""
        used, set_of = np.unique(self.set_of, return_inverse=True)
        present = self.sets[used].any(axis=0)
        classes = tuple(self.classes[place] for place in np.flatnonzero(present))
        main = (np.cumsum(present) - 1)[self.main]
        return Targets(classes, self.sets[used][:, present], set_of, main)


def distinct_records(
    flows: Flows, columns: Sequence[str], families: bool = False, progress: Progress = silent
) -> Records:
    """Merge the rows that are equal in `columns`, which a model cannot tell apart."""
    groups = group_rows(flows, columns, progress)
    return Records.of(flows, groups, family_of if families else str)
