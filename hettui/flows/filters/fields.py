"""What a name in a filter stands for: a role that every format has, or a column."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from hettui.core.arrays import Floats, Ints, Rows
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.filters.syntax import FilterError, Word
from hettui.flows.store import RAW_LABEL
from hettui.flows.table import Flows


@dataclass(frozen=True)
class Numbers:
    """A field of numbers or times, which `read` gives as floats."""

    column: Column
    read: Callable[[Rows], Floats]
    in_seconds: bool = False
    """Whether a plain number beside it means seconds, whatever the column's own unit."""
    flows: Flows | None = None
    """The flows that have it as a column. None for a row's number, or a sum of columns."""
    is_wide: bool = False
    """Whether it has an integer that `read` may round."""

    def cells(self, rows: Rows) -> Any:
        """The numbers unrounded, as an array for pandas: floats, unless the field is wide."""
        return self.read(rows) if self.flows is None else self.flows.numbers(rows, self.column.name)


@dataclass(frozen=True)
class Coded:
    """Text with a dictionary, so that a condition is judged once for each distinct value."""

    column: Column
    values: pa.Array
    flows: Flows
    stored_as: str
    of_stored: Ints | None = None
    """The place in `values` of each stored code, where the two differ."""

    def codes(self, rows: Rows) -> Ints:
        """Each row's place in `values`."""
        stored = self.flows.codes(rows, self.stored_as)
        return stored if self.of_stored is None else self.of_stored.take(stored)

    def read(self, rows: Rows) -> pa.Array:
        """Each row's text."""
        return self.values.take(self.codes(rows))


@dataclass(frozen=True)
class Texts:
    """Text with no dictionary, as an identifier is stored."""

    column: Column
    read: Callable[[Rows], pa.Array]


Field = Numbers | Coded | Texts

ROLES = {
    "time": [Role.TIME],
    "end": [Role.END_TIME],
    "duration": [Role.DURATION],
    "src": [Role.SOURCE],
    "dst": [Role.DESTINATION],
    "host": [Role.SOURCE, Role.DESTINATION],
    "sport": [Role.SOURCE_PORT],
    "dport": [Role.DESTINATION_PORT],
    "port": [Role.SOURCE_PORT, Role.DESTINATION_PORT],
    "proto": [Role.PROTOCOL],
    "service": [Role.SERVICE],
    "state": [Role.STATE],
    "domain": [Role.DOMAIN],
    "bytes": [Role.BYTES],
    "sbytes": [Role.SOURCE_BYTES],
    "dbytes": [Role.DESTINATION_BYTES],
    "packets": [Role.PACKETS],
    "spackets": [Role.SOURCE_PACKETS],
    "dpackets": [Role.DESTINATION_PACKETS],
}
ALIASES = (*ROLES, "label", "row")
ROW = Column("row", Kind.NUMBER)
CLASS = Column("label", Kind.TEXT, Role.LABEL)
_HALVES = {
    "bytes": [Role.SOURCE_BYTES, Role.DESTINATION_BYTES],
    "packets": [Role.SOURCE_PACKETS, Role.DESTINATION_PACKETS],
}


def fields_named(name: Word, flows: Flows) -> list[Field]:
    """The fields behind a name. A condition holds where it holds for any of them."""
    fields = [] if name.quoted else aliased(name.text, flows)
    if not fields and (column := _column_named(name.text, flows)):
        # The label column also answers to the classes' names, so `Label!=normal` finds BENIGN.
        is_label = column.name == flows.origin.label and column.kind is Kind.TEXT
        fields = [field_of(column, flows), *(aliased("label", flows) if is_label else [])]
    if fields := fields or aliased(name.text.casefold(), flows):
        return fields
    raise FilterError(_unknown(name.text, flows), name.position)


def field_of(column: Column, flows: Flows, in_seconds: bool = False) -> Field:
    """A column as a field."""
    name = column.name
    if column.is_coded:
        return Coded(column, flows.values(name), flows, name)
    if column.kind is Kind.TEXT:
        return Texts(column, lambda rows: flows.store.texts(flows.locate(rows), name, pa.string()))

    def read(rows: Rows) -> Floats:
        line: Floats = flows.read(rows, [name], raw=True)[0]
        return line

    return Numbers(column, read, in_seconds, flows, flows.is_wide(name))


def aliases_in(flows: Flows) -> list[str]:
    """The names of roles that a filter on these flows can use."""
    return [alias for alias in ALIASES if aliased(alias, flows)]


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """` Did you mean X?`, or nothing."""
    by_key = {_key(name): name for name in known}
    near = difflib.get_close_matches(_key(wrong), by_key)
    near.sort(key=lambda key: sorted(key) != sorted(_key(wrong)))  # swapped letters come first
    return f" Did you mean {by_key[near[0]]}?" if near else ""


def aliased(alias: str, flows: Flows) -> list[Field]:
    """The fields behind one of `ALIASES`, or none if these flows lack it."""
    if alias == "row":
        return [Numbers(ROW, lambda rows: flows.input_rows(rows).astype(np.float64))]
    if alias == "label" and flows.labelled:
        return [
            Coded(CLASS, pa.array(flows.classes.names), flows, RAW_LABEL, flows.classes.of_raw),
            Coded(CLASS, flows.values(RAW_LABEL), flows, RAW_LABEL),
        ]
    if alias == "domain":
        return [field_of(column, flows) for column in filter(None, [domain_column(flows)])]
    if columns := _with_roles(flows, ROLES.get(alias, [])):
        return [field_of(column, flows, in_seconds=True) for column in columns]
    if halves := [column.name for column in _with_roles(flows, _HALVES.get(alias, []))]:
        return [Numbers(Column(alias, Kind.NUMBER), lambda rows: _total(flows, rows, halves))]
    return []


def domain_column(flows: Flows) -> Column | None:
    """The flows' domain: what a sensor's other logs gave, or else a text column of that name."""
    column = flows.with_role(Role.DOMAIN) or _column_named("domain", flows)
    return replace(column, role=Role.DOMAIN) if column and column.is_coded else None


def _with_roles(flows: Flows, roles: list[Role]) -> list[Column]:
    return [column for column in map(flows.with_role, roles) if column]


def _total(flows: Flows, rows: Rows, names: list[str]) -> Floats:
    """The sum of the halves that are there, and missing where none is."""
    halves = flows.read(rows, names, raw=True)
    total: Floats = halves.sum(axis=0)
    gaps = np.flatnonzero(np.isnan(total))
    total[gaps] = np.fmax.reduce(halves[:, gaps])
    return total


def _column_named(name: str, flows: Flows) -> Column | None:
    exact = (column for column in flows.columns if column.name == name)
    loose = (column for column in flows.columns if _key(column.name) == _key(name))
    return next(exact, None) or next(loose, None)


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip().casefold())


def _unknown(name: str, flows: Flows) -> str:
    aliases = aliases_in(flows)
    known = [*(column.name for column in flows.columns), *aliases]
    if name == "label":
        return "these flows have no labels. Name the label column with --label."
    if name in ALIASES:
        return f"these flows have no {name}. They have {', '.join(aliases)} and their columns."
    if " " in name and _key(name.split()[-1]) in map(_key, known):
        advice = suggestion(name, known[: len(flows.columns)])
        return f"there is no column {name!r}.{advice} A value that has spaces needs quotes."
    return f"there is no column {name!r}.{suggestion(name, known) or ' `hettui info` lists them.'}"
