"""Flows as a table, cell for cell as they were read."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from hettui.core.arrays import Rows
from hettui.core.wording import counted, duration_text, size_text
from hettui.engine.listing.analysis import Listing, list_flows
from hettui.engine.listing.settings import ListSettings
from hettui.engine.scope import Scope
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.filters.fields import Field, Numbers
from hettui.flows.table import Flows
from hettui.views.document import Blocks, Numeral, Table, View
from hettui.views.text import (
    exact_text,
    number_text,
    printable,
    share_text,
    short_time_text,
    time_text,
)

_LATEST_TIME = 1e11
_SIZES = (Role.BYTES, Role.SOURCE_BYTES, Role.DESTINATION_BYTES)


def listing_view(listing: Listing) -> View:
    """The listed flows. There may be any number, as only their start is read here."""
    scope = Scope.of(listing.flows)
    settings = listing.settings
    facts = {"Data": str(scope)}
    if settings.sort is not None:
        first = "greatest" if settings.descending else "least"
        facts["Sorted"] = f"by {settings.sort}, {first} first"
    if len(listing) < scope.rows:
        facts["Listed"] = f"the first {counted(len(listing), 'flow')}; --limit 0 lists all"
    records = Blocks(listing.frame, len(listing), len(listing.fields), listing.batches)
    data = {"settings": settings, "scope": scope, "flows": records}
    return View("Flows", facts, (listing_table(listing, cell_texts),), data, records=records)


def listing_table(listing: Listing, write: Callable[[Field, Rows], list[str]]) -> Table:
    """The listing with its cells as `write` gives them, and briefer for a terminal."""
    blocks = Blocks(partial(_written, listing, write), len(listing), len(listing.fields))
    table = Table.of_blocks(blocks)
    return replace(table, brief=partial(_written, listing, brief_texts, slice(len(table.frame))))


def flows_view(flows: Flows) -> View:
    """All the flows, in their own order."""
    return listing_view(list_flows(flows, ListSettings()))


def cell_texts(field: Field, rows: Rows) -> list[str]:
    """Unrounded, and safe to show."""
    if not isinstance(field, Numbers):
        return [printable(text) for text in field.read(rows).to_pylist()]
    if field.column.kind is Kind.TIME:
        return list(map(_moment_text, field.read(rows).tolist()))
    return list(map(exact_text, field.cells(rows).tolist()))


def brief_texts(field: Field, rows: Rows) -> list[str]:
    """As `cell_texts`, but rounded for a screen, with sizes and durations in their units."""
    if not isinstance(field, Numbers):
        return cell_texts(field, rows)
    return [brief_text(cell, field.column) for cell in field.cells(rows).tolist()]


def brief_text(number: object, column: Column) -> str:
    """One of a column's numbers, as a person would say it."""
    if not isinstance(number, int | float):
        return ""
    if column.kind is Kind.TIME:
        return short_time_text(number) if 0 <= number < _LATEST_TIME else exact_text(number)
    if column.role is Role.DURATION:
        return duration_text(number * column.seconds)
    if column.name.endswith("_share") and 0 <= number <= 1:
        return share_text(number)
    if column.role in _SIZES or column.name.endswith("_bytes"):
        return size_text(number)
    return exact_text(number) if number % 1 == 0 or column.is_category else number_text(number)


def _moment_text(seconds: float) -> str:
    if not 0 <= seconds < _LATEST_TIME:
        return exact_text(seconds)
    whole, micros = divmod(round(seconds * 1e6), 1_000_000)
    return time_text(whole) + (f".{micros:06}".removesuffix("000") if micros else "")


def _written(
    listing: Listing, write: Callable[[Field, Rows], list[str]], lines: slice
) -> pd.DataFrame:
    rows = listing.positions(lines)
    columns = {}
    for name, field in listing.fields.items():
        texts = write(field, rows)
        columns[name] = list(map(Numeral, texts)) if field.column.kind is Kind.NUMBER else texts
    return pd.DataFrame(columns)
