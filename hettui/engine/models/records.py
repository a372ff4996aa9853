"""Rows that a model cannot tell apart, merged into records with sets of labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Ints
from hettui.core.progress import Progress, silent
from hettui.engine.duplicates import group_rows
from hettui.engine.models.families import family_of
from hettui.engine.models.targets import Targets
from hettui.engine.overlap.labelling import label_sets, tally_labels
from hettui.flows.table import Flows


@dataclass(frozen=True, eq=False)
class Records:
    rows: Ints
    """Each record's first row."""
    targets: Targets
    """An entry a record."""
    record_of: Ints
    """Each row's record."""
    labels: Ints
    """Each row's own label."""

    def by_row(self) -> Targets:
        """An entry a row: its record's set of labels, and its own."""
        merged = self.targets
        return Targets(merged.classes, merged.sets, merged.set_of[self.record_of], self.labels)


def distinct_records(
    flows: Flows,
    columns: Sequence[str],
    families: bool = False,
    progress: Progress = silent,
) -> Records:
    """Merge the rows that are equal in `columns`."""
    names = [family_of(name) if families else name for name in flows.classes.names]
    classes = (names[0], *sorted(set(names[1:])))
    number = {name: place for place, name in enumerate(classes)}
    labels = np.array([number[name] for name in names], np.int32)[flows.labels()]
    groups = group_rows(flows, columns, progress)
    tally = tally_labels(groups, labels)
    found = label_sets(tally)
    sets = np.zeros((len(found.sets), len(classes)), bool)
    for line, members in zip(sets, found.sets, strict=True):
        line[list(members)] = True
    targets = Targets(classes, sets, found.of_record, tally.commonest)
    return Records(groups.first_rows, targets, groups.of_row, labels)
