"""Flows as a table, cell for cell as they were read."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Rows
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.listing.analysis import Listing
from hettui.engine.scope import Scope
from hettui.flows.columns import Kind
from hettui.flows.filters.fields import Field, Numbers
from hettui.views.document import Figure, Table, View
from hettui.views.formats.csv import csv_chunks
from hettui.views.formats.registry import render
from hettui.views.text import counted, exact_text, printable, time_text

MOST_CELLS = 1_000_000
"""Every format but CSV is built in memory."""


def listing_view(listing: Listing) -> View:
    if len(listing) * len(listing.fields) > MOST_CELLS:
        cause = f"{len(listing):,} flows are too many for any format but CSV"
        most = MOST_CELLS // len(listing.fields)
        raise InputError(cause, f"Choose CSV, or filter or --limit them to {most:,}")
    scope = Scope.of(listing.flows)
    settings = listing.settings
    facts = {"Data": str(scope)}
    if settings.sort is not None:
        facts["Sorted"] = (
            f"by {settings.sort}, {'greatest' if settings.descending else 'least'} first"
        )
    if len(listing) < scope.rows:
        facts["Listed"] = f"the first {counted(len(listing), 'flow')}; --limit 0 lists all"
    records = listing.frame()
    data = {"settings": settings, "scope": scope, "flows": _typed(records)}
    return View("Flows", facts, (Table("", _written(listing)),), data, records=records)


def listing_chunks(listing: Listing, format: str, progress: Progress = silent) -> Iterator[str]:
    """The listing in a format, piece by piece. CSV comes in blocks, so it can be any size."""
    if format == "csv":
        return csv_chunks(listing.frame, len(listing), len(listing.fields), progress)
    return iter([render(listing_view(listing), format)])


def cell_texts(field: Field, rows: Rows) -> list[str]:
    """Unrounded, and safe to show."""
    if isinstance(field, Numbers):
        write = _moment_text if field.column.kind is Kind.TIME else exact_text
        return [write(number) for number in field.read(rows).tolist()]
    return [printable(text) for text in field.read(rows).to_pylist()]


def _moment_text(seconds: float) -> str:
    if not 0 <= seconds < 1e11:
        return exact_text(seconds)
    whole, micros = divmod(round(seconds * 1e6), 1_000_000)
    return time_text(whole) + (f".{micros:06}".removesuffix("000") if micros else "")


def _written(listing: Listing) -> pd.DataFrame:
    rows = listing.positions(slice(None))
    columns = {}
    for name, field in listing.fields.items():
        texts = cell_texts(field, rows)
        columns[name] = list(map(Figure, texts)) if field.column.kind is Kind.NUMBER else texts
    return pd.DataFrame(columns)


def _typed(records: pd.DataFrame) -> pd.DataFrame:
    """For JSON: a port is 80 and not 80.0, and missing text is null."""
    whole = {
        name: "Int64"
        for name, cells in records.select_dtypes(float).items()
        if _all_whole(cells.dropna().to_numpy())
    }
    return records.astype(whole).replace("", None)


def _all_whole(numbers: Floats) -> bool:
    return bool(((numbers == np.rint(numbers)) & (np.abs(numbers) < 2.0**53)).all())
