"""Overlapping labels as tables, and the multi-label dataset as a file."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

import pandas as pd

from hettui.core.progress import Progress
from hettui.core.wording import counted
from hettui.engine.overlap.analysis import OverlapFigures, OverlapResult
from hettui.views.document import Numeral, Table, View
from hettui.views.formats.saving import save_table
from hettui.views.results.charts.categories import overlap_charts

_MOST_IN_MATRIX = 30


def overlap_view(result: OverlapResult) -> View:
    """The label sets, their co-occurrence and the largest multi-label records."""
    sets = result.sets.assign(labels=result.sets["labels"].map("+".join))
    tables = [Table("Label sets", sets)]
    if result.multi_label_rows:
        shared = "Shared rows and records are those that another class has too."
        mixed = result.mixed.assign(
            row=result.mixed["row"].astype(str).map(Numeral),
            labels=result.mixed["labels"].map(labels_text),
        )
        tables += [
            Table("Classes", result.classes, shared),
            _matrix(result),
            Table("Largest multi-label records", mixed, "Row is the record's first in the input."),
        ]
    return View(
        title="Overlapping labels",
        facts={"Data": str(result.scope), **overlap_facts(result)},
        tables=tuple(tables),
        data={
            "settings": result.settings,
            "scope": result.scope,
            **{field.name: getattr(result, field.name) for field in fields(OverlapFigures)},
            "exact": result.exact,
            "sets": result.sets,
            "classes": result.classes,
            "cooccurrence": result.cooccurrence.to_dict(),
            "mixed": result.mixed,
        },
        cautions=overlap_cautions(result),
        charts=lambda: overlap_charts(result.classes),
    )


def overlap_facts(result: OverlapResult) -> dict[str, str]:
    """The headline figures."""
    largest = f"the largest has {result.largest_group:,} rows"
    facts = {
        "Records": f"{result.distinct_rows:,} distinct in all features,"
        f" {result.multi_label_rows:,} multi-label;"
        f" {largest if result.largest_group > 1 else 'no row is repeated'}",
        "Labels": f"{counted(result.label_sets, 'set')}, "
        f"cardinality {result.cardinality:.3f} (labels a record)",
        "Ceiling": f"{ceiling_text(result.accuracy_ceiling)} accuracy"
        " for a single-label classifier",
    }
    if exact := result.exact:
        facts["Exactly equal"] = (
            f"{exact.distinct_rows:,} distinct, {exact.multi_label_rows:,} multi-label;"
            f" ceiling {ceiling_text(exact.accuracy_ceiling)}"
        )
    return facts


def overlap_cautions(result: OverlapResult) -> tuple[str, ...]:
    """What could be misread in the figures."""
    cautions = []
    if result.exact:
        step = f"{100 * result.settings.tolerance:g}% of their range"
        cautions.append(f"The ceiling holds only for numbers rounded to {step}.")
    if joined := [name for name in result.classes["label"] if "+" in name]:
        cautions.append(f"{joined[0]} is one class, though + also joins the labels of a set.")
    return tuple(cautions)


def labels_text(rows_by_label: Mapping[str, int]) -> str:
    """`DoS 12, Exploits 3`."""
    return ", ".join(f"{label} {rows:,}" for label, rows in rows_by_label.items())


def sharing_classes(result: OverlapResult) -> pd.DataFrame:
    """The co-occurrence of the classes that share most records, and of none that shares none."""
    sharing = result.classes[result.classes["shared_records"] > 0]
    names = list(sharing.nlargest(_MOST_IN_MATRIX, "shared_records").sort_index()["label"])
    return result.cooccurrence.loc[names, names]


def save_dataset(result: OverlapResult, path: Path, progress: Progress) -> None:
    """Write the multi-label dataset, a line a record."""
    records = result.records
    save_table(path, records.dataset, len(records), records.flows, progress)


def ceiling_text(ceiling: float) -> str:
    """A ceiling below 1 is never rounded up to it."""
    return f"{min(ceiling, 0.9999) if ceiling < 1 else 1:.2%}"


def _matrix(result: OverlapResult) -> Table:
    frame = sharing_classes(result)
    note = "Records with both labels; the diagonal is all of a class's records."
    if len(frame) < len(result.classes):
        note += f" JSON has all {len(result.classes):,} classes."
    return Table("Co-occurrence", frame.reset_index(names=" "), note)
