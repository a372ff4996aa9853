"""A list of flows in some order, whose cells are read only when they are wanted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hettui.core.arrays import Ints, Rows, position_type
from hettui.core.errors import SettingError
from hettui.core.progress import Progress, silent
from hettui.core.runners import LOCAL
from hettui.engine.listing.settings import ListSettings
from hettui.engine.listing.sorting import first_in_order, sort_order
from hettui.flows.arrow import blanks_as_nulls
from hettui.flows.columns import Role, free_name
from hettui.flows.filters import passing
from hettui.flows.filters.conditions import any_field
from hettui.flows.filters.fields import CLASS, ROW, Field, Numbers, aliased, field_of, fields_named
from hettui.flows.filters.numbers import number_of
from hettui.flows.filters.syntax import FilterError, Predicate, Word
from hettui.flows.table import Flows

_FIRST = (
    Role.TIME,
    Role.SOURCE,
    Role.SOURCE_PORT,
    Role.DESTINATION,
    Role.DESTINATION_PORT,
    Role.PROTOCOL,
    Role.SERVICE,
    Role.STATE,
)


@dataclass(frozen=True, eq=False)
class Listing:
    """The chosen fields of some flows, as lines in the chosen order."""

    flows: Flows
    fields: Mapping[str, Field]
    order: Ints | None
    """The position in `flows` of each line, if the lines are sorted."""
    settings: ListSettings
    known: Mapping[str, Field]
    """Every field that could be listed."""
    naming: tuple[str, ...]
    """Those that say what a line is: a flow's row and class, or a group's keys."""

    def __len__(self) -> int:
        return min(self.settings.limit or len(self.flows), len(self.flows))

    def positions(self, lines: slice) -> Rows:
        """Where these lines are in `flows`."""
        lines = slice(*lines.indices(len(self))[:2])
        return lines if self.order is None else self.order[lines]

    def frame(self, lines: slice = slice(None)) -> pd.DataFrame:
        """The cells of these lines."""
        rows = self.positions(lines)
        cells = {name: _cells(field, rows) for name, field in self.fields.items()}
        return pd.DataFrame(cells, copy=False)

    def batches(self) -> pa.RecordBatchReader:
        """Every line as an Arrow stream, with the types of the flows' own stream."""

        def batch(lines: slice) -> pa.RecordBatch:
            rows = self.positions(lines)
            return pa.record_batch({name: field_array(f, rows) for name, f in self.fields.items()})

        blocks = LOCAL.blocks(len(self), len(self.fields))
        return pa.RecordBatchReader.from_batches(batch(slice(0)).schema, map(batch, blocks))

    @property
    def leading(self) -> list[str]:
        """The listed columns that say which flow a line is, and those that are pinned."""
        return [name for name in self.fields if name in (*self.naming, *self.settings.pin)]

    def with_columns(self, hide: tuple[str, ...], pin: tuple[str, ...]) -> "Listing":
        """The same lines, with other columns hidden and pinned."""
        settings = replace(self.settings, hide=hide, pin=pin)
        fields = _listed_fields(self.flows, settings, self.known, self.naming)
        return replace(self, fields=fields, settings=settings)


def list_flows(
    flows: Flows,
    settings: ListSettings,
    progress: Progress = silent,
    known: Mapping[str, Field] | None = None,
    naming: tuple[str, ...] = (),
) -> Listing:
    """Choose the fields and sort the rows. No other cell is read yet."""
    known = known or all_fields(flows)
    naming = naming or tuple(added_fields(flows))
    fields = _listed_fields(flows, settings, known, naming)
    order = None
    if settings.sort is not None:
        key, *_ = named_fields(flows, [settings.sort], known).values()
        limit = settings.limit or len(flows)
        if isinstance(key, Numbers) and not key.is_wide and 100 * limit < len(flows):
            order = first_in_order(flows, key, settings.descending, limit, progress)
        else:
            order = sort_order(flows, key, settings.descending, progress)
        order = order.astype(position_type(len(flows)))
    elif settings.descending:
        raise SettingError("descending needs a column. Name one with --sort.")
    return Listing(flows, fields, order, settings, known, naming)


def all_fields(flows: Flows) -> dict[str, Field]:
    """The input row and the class, then who talked to whom, then the rest as in the file."""
    columns = [*filter(None, map(flows.with_role, _FIRST)), *flows.columns]
    return added_fields(flows) | {column.name: field_of(column, flows) for column in columns}


def lines_holding(listing: Listing, text: str, progress: Progress = silent) -> Ints:
    """The lines with a listed cell that contains this text, or equals this number."""
    word = Word(text, 0, quoted=True)
    predicates: list[tuple[Field, Predicate]] = []
    for field in listing.fields.values():
        if not isinstance(field, Numbers):
            predicates.append((field, Predicate(word, "~", (word,))))
        elif number_of(text, field) is not None:
            predicates.append((field, Predicate(word, "=", (word,))))
    if not predicates:
        return np.empty(0, np.intp)
    found = np.zeros(len(listing.flows), bool)
    found[passing(listing.flows, any_field(predicates), "Searching", progress)] = True
    return np.flatnonzero(found[listing.positions(slice(None))])


def added_fields(flows: Flows) -> dict[str, Field]:
    """`row` and `class`, under names that no column has."""
    taken = {column.name for column in flows.columns}
    added = {}
    for name, alias in [("row", "row"), ("class", "label")]:
        if fields := aliased(alias, flows):
            added[free_name(name, taken)] = fields[0]
    return added


def _listed_fields(
    flows: Flows, settings: ListSettings, known: Mapping[str, Field], naming: tuple[str, ...]
) -> dict[str, Field]:
    first = named_fields(flows, settings.pin, known)
    if settings.column:
        fields = first | named_fields(flows, settings.column, known)
    else:
        fields = {name: known[name] for name in naming} | first | dict(known)
    hidden = named_fields(flows, settings.hide, known)
    if fields.keys() <= hidden.keys():
        raise SettingError("Every column is hidden. Leave at least one.")
    return {name: field for name, field in fields.items() if name not in hidden}


def named_fields(
    flows: Flows, names: Sequence[str], known: Mapping[str, Field]
) -> dict[str, Field]:
    """A role such as `host` gives each of its columns, under the column's own name."""
    named = {}
    for name in names:
        try:
            fields = [known[name]] if name in known else fields_named(Word(name, 0), flows)
        except FilterError as error:
            raise SettingError(error.cause) from None
        if name in known or fields[0].column is CLASS:
            named[name] = fields[0]
        else:
            named |= {field.column.name: field for field in fields if field.column is not CLASS}
    return named


def _cells(field: Field, rows: Rows) -> Any:
    if isinstance(field, Numbers):
        return field.cells(rows)
    return pd.arrays.ArrowExtensionArray(field.read(rows))


def field_array(field: Field, rows: Rows) -> pa.Array:
    """A field's cells, typed as in the flows' Arrow stream."""
    if not isinstance(field, Numbers):
        return blanks_as_nulls(field.read(rows))
    if field.flows is None:
        floats = pa.array(field.read(rows), from_pandas=True)
        return floats.cast(pa.int64()) if field.column is ROW else floats
    name = field.column.name
    return field.flows.batch(rows, pa.schema({name: field.flows.arrow_type(name)})).column(0)
