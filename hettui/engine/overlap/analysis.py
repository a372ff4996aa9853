"""Merge identical rows into records, and measure how their labels overlap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.duplicates import DuplicateGroups, group_rows
from hettui.engine.overlap.near import merged_near
from hettui.engine.overlap.records import Records
from hettui.engine.overlap.settings import OverlapSettings
from hettui.engine.scope import Scope
from hettui.flows.table import Flows

MOST_CLASSES = 2_000
TOLERANCES = (0.01, 0.05, 0.1, 0.2, 0.5)


@dataclass(frozen=True)
class OverlapFigures:
    """The counts that describe how labels overlap."""

    rows: int
    distinct_rows: int
    label_sets: int
    multi_label_rows: int
    """The distinct records that have more than one label."""
    cardinality: float
    """The mean number of labels of a distinct record."""
    largest_group: int
    accuracy_ceiling: float
    """The share of rows that carry their record's commonest label."""


@dataclass(frozen=True, eq=False)
class OverlapResult(OverlapFigures):
    """What `overlap` gives."""

    settings: OverlapSettings
    scope: Scope
    exact: OverlapFigures | None
    """With a tolerance, the figures without it."""
    sets: pd.DataFrame
    """Each label set's records and rows, most records first."""
    classes: pd.DataFrame
    """Each class's rows and records, and how many of each are shared with another class."""
    cooccurrence: pd.DataFrame
    """The records that have both labels. The diagonal is each class's records."""
    mixed: pd.DataFrame
    """The `top` largest multi-label records."""
    records: Records


def find_overlap(
    flows: Flows, settings: OverlapSettings, progress: Progress = silent
) -> OverlapResult:
    """Find the overlapping attacks of Xie et al. (2023), and the accuracy ceiling."""
    _check(flows)
    records = Records.of(flows, group_rows(flows, flows.features, progress))
    exact = None
    if settings.tolerance:
        exact = _figures(records)
        (near,) = merged_near(flows, records.groups, [settings.tolerance], progress)
        del records  # so that only one tally is ever held
        records = Records.of(flows, near)
    progress("Counting labels", 0, 0)
    return OverlapResult(
        **vars(_figures(records)),
        settings=settings,
        scope=Scope.of(flows),
        exact=exact,
        sets=_sets(records),
        classes=_classes(records),
        cooccurrence=_cooccurrence(records),
        mixed=records.largest(np.flatnonzero(records.mixed), settings.top),
        records=records,
    )


def loosened(result: OverlapResult, progress: Progress = silent) -> pd.DataFrame:
    """An exact result's figures at each tolerance, and the commonest set of several `labels`."""
    flows = result.records.flows
    exact = result.records.groups

    def line(tolerance: float, near: DuplicateGroups) -> dict[str, object]:
        records = Records.of(flows, near)
        shared = (labels for labels in _sets(records)["labels"] if len(labels) > 1)
        return {"tolerance": tolerance, **vars(_figures(records)), "labels": next(shared, ())}

    return pd.DataFrame(map(line, TOLERANCES, merged_near(flows, exact, TOLERANCES, progress)))


def _check(flows: Flows) -> None:
    flows.require_labels("overlap")
    if not len(flows):
        raise InputError("there are no rows to compare", "Widen the filter")
    if not flows.features:
        raise InputError("there are no features to compare", "Exclude fewer columns")
    if (classes := np.count_nonzero(flows.class_counts)) > MOST_CLASSES:
        cause = f"overlap takes at most {MOST_CLASSES:,} classes, and there are {classes:,}"
        raise InputError(cause, "Name another column with --label")


def _figures(records: Records) -> OverlapFigures:
    tally = records.tally
    rows = len(records.flows)
    return OverlapFigures(
        rows=rows,
        distinct_rows=len(records),
        label_sets=len(records.labels.sets),
        multi_label_rows=int(np.count_nonzero(records.mixed)),
        cardinality=len(tally.rows) / len(records),
        largest_group=int(records.groups.sizes.max()),
        accuracy_ceiling=int(np.maximum.reduceat(tally.rows, tally.starts).sum()) / rows,
    )


def _sets(records: Records) -> pd.DataFrame:
    of_record = records.labels.of_record
    count = len(records.labels.sets)
    rows = np.zeros(count, records.groups.sizes.dtype)
    np.add.at(rows, of_record, records.groups.sizes)
    columns = {
        "labels": records.set_names,
        "records": records.labels.records,
        "rows": rows.astype(np.int64),
    }
    table = pd.DataFrame(columns)
    return table.sort_values("records", ascending=False, kind="stable", ignore_index=True)


def _classes(records: Records) -> pd.DataFrame:
    tally = records.tally
    names = records.flows.classes.names
    shared = tally.only(records.mixed[tally.records])
    columns = {
        "label": names,
        "rows": records.flows.class_counts,
        "records": np.bincount(tally.labels, minlength=len(names)),
        "shared_rows": np.bincount(shared.labels, shared.rows, len(names)).astype(np.int64),
        "shared_records": np.bincount(shared.labels, minlength=len(names)),
    }
    return pd.DataFrame(columns)[records.flows.class_counts > 0].reset_index(drop=True)


def _cooccurrence(records: Records) -> pd.DataFrame:
    present = np.flatnonzero(records.flows.class_counts)
    both = np.zeros((len(present), len(present)), np.int64)
    for labels, count in zip(records.labels.sets, records.labels.records, strict=True):
        places = present.searchsorted(labels)
        both[np.ix_(places, places)] += count
    names = [records.flows.classes.names[label] for label in present]
    return pd.DataFrame(both, names, names)
