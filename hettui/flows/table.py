"""`Flows`: the one table that readers make and analyses read, a block at a time."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints, Rows, positions_of
from hettui.core.errors import InputError, SettingError
from hettui.core.runners import LOCAL, Broadcast, Runner
from hettui.flows.arrow import TIMESTAMP, as_column, blanks_as_nulls, timestamps
from hettui.flows.columns import Column, Kind, Role, free_name
from hettui.flows.labels import NORMAL, Classes
from hettui.flows.origin import Origin
from hettui.flows.store import FILE, LINE, RAW_LABEL, Location, Store

ALL = slice(None)


@dataclass(frozen=True, eq=False, repr=False)
class Flows(Broadcast):
    """A table of flows in analysis order, which `hettui.load` gives and every analysis takes.

    It is an Arrow stream, so `pa.table(flows)`, DuckDB and Polars read it. It never changes:
    `select`, `exclude` and `with_columns` give new flows. Every `rows` argument is a slice or an
    array of positions in analysis order, from 0.
    """

    store: Store
    columns: tuple[Column, ...]
    classes: Classes
    origin: Origin
    part_files: tuple[int, ...]
    """For each part of the store, its place in `origin.files`."""
    excluded: frozenset[str] = frozenset()
    context: frozenset[str] = frozenset()
    """The input's own columns beside portable features. They can be filtered and shown."""
    selection: Ints | None = None
    narrowed: tuple[str, ...] = ()
    """How `selection` came about, in order, as in "filtered by proto=tcp"."""
    notes: tuple[str, ...] = ()
    """What a user should know about derived columns, or about a filter's values."""
    local: tuple[str, ...] = ()
    """The networks that are inside, besides the private ranges."""
    runner: Runner = LOCAL
    """Where the passes that can leave this process run: those of mapping and replay."""

    def __len__(self) -> int:
        return len(self.store if self.selection is None else self.selection)

    def __repr__(self) -> str:
        return f"<Flows: {self.origin.format}, {len(self):,} rows, {len(self.features)} features>"

    @property
    def is_reachable(self) -> bool:
        """Whether this process can read the cells."""
        return self.store.is_reachable

    @cached_property
    def features(self) -> tuple[str, ...]:
        """Every column but labels, identifiers and those excluded."""
        left_out = self.excluded | self.context
        return tuple(c.name for c in self.columns if c.is_feature and c.name not in left_out)

    @cached_property
    def behaviour(self) -> tuple[str, ...]:
        """The features that detectors and models may use: none that identifies a testbed."""
        return tuple(name for name in self.features if self.column(name).is_behaviour)

    def column(self, name: str) -> Column:
        """The column of this name, in any letter case."""
        if name not in self._by_name:
            name = find_column(name, list(self._by_name))
        return self._by_name[name]

    def with_role(self, role: Role) -> Column | None:
        """The first column that has this role."""
        return next((column for column in self.columns if column.role is role), None)

    @property
    def labelled(self) -> bool:
        """Whether a column gives the classes."""
        return self.origin.label is not None

    @cached_property
    def class_counts(self) -> Ints:
        """The rows of each of `classes.names`. A filter can leave a class with none."""
        jobs = [(self, block) for block in self.runner.blocks(len(self), 1)]
        # A block function may ask for these, and must not wait for the pool that it runs on.
        each = starmap if type(self.runner) is Runner else self.runner.stream
        return sum(each(_count_classes, jobs), np.zeros(len(self.classes.names), np.int64))

    def require_labels(self, purpose: str, *, normal: bool = False) -> None:
        """Refuse, in the user's terms, data that lacks labels or a normal class."""
        file = self.origin.files[0] if len(self.origin.files) == 1 else ""
        if not self.labelled:
            cause = f"{purpose} needs labels, and no column looks like one"
            raise InputError(cause, "Name the label column with --label", file)
        if normal and not self.class_counts[NORMAL]:
            cause = f"{purpose} needs normal rows, and there are none"
            if self.classes.has_normal:
                raise InputError(cause, "Widen the filter so that it keeps some", file)
            fix = f"Name the normal class with --normal (one of: {self.classes.listed()})"
            raise InputError(cause, fix, file)

    def require_features(self) -> None:
        """Refuse flows whose every feature is excluded."""
        if not self.features:
            raise InputError("no feature columns are left", "Exclude fewer columns")

    def read(self, rows: Rows, columns: Sequence[str], *, raw: bool = False) -> Floats:
        """A new matrix of one line per column, with text as its codes.

        Missing and infinite numbers are 0, unless `raw` keeps them as NaN and inf.
        """
        return self.store.read(self.locate(rows), columns, finite=not raw)

    def is_wide(self, column: str) -> bool:
        """Whether a column has an integer beyond 2**53, which `read` may round."""
        return self.store.is_wide(column)

    def exact(self, rows: Rows, column: str) -> NDArray[Any]:
        """A wide column as int64, uint64 or Python's numbers. Missing and infinite ones are 0."""
        return self.store.exact(self.locate(rows), column)

    def codes(self, rows: Rows, column: str) -> Ints:
        """A text column as places in `values(column)`."""
        return self._integers(self.locate(rows), column, np.int32)

    def values(self, column: str) -> pa.Array:
        """A text column's distinct values, in order of first appearance. Missing text is ""."""
        return self.store.values(column)

    def labels(self, rows: Rows = ALL) -> Ints:
        """Each row's place in `classes.names`, where `NORMAL` is 0. Unlabelled rows are 0."""
        if not self.labelled:
            return np.zeros(self._count(rows), np.int32)
        return self.classes.of_raw.take(self.codes(rows, RAW_LABEL))

    def input_rows(self, rows: Rows = ALL) -> Ints:
        """Each row's place in the input, from 1, whatever sorting and filtering came after."""
        return positions_of(self.store.input_rows(self._stored(rows)), len(self.store)) + 1

    def places(self, rows: Rows) -> pd.DataFrame:
        """Each row's `file` and `line`."""

        def files_of(part: int, chosen: Rows) -> Ints | int:
            try:
                return self.store.numbers(part, FILE)[chosen]
            except KeyError:
                return self.part_files[part]

        location = self.locate(rows)
        numbers = location.gather(np.empty(location.count, np.intp), files_of)
        files = np.array(self.origin.files, object)[numbers]
        return pd.DataFrame({"file": files, "line": self._integers(location, LINE, np.int64)})

    def frame(self, rows: Rows = ALL, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Rows as they were written, indexed by input row. Missing cells stay missing.

        Numbers and times are floats, except in a wide column, which is Int64 or UInt64.
        """
        names = [column.name for column in self.columns] if columns is None else columns
        location = self.locate(rows)
        cells = {name: self._frame_cells(location, self.column(name)) for name in names}
        return pd.DataFrame(cells, index=pd.Index(self.input_rows(rows), name="row"))

    def numbers(self, rows: Rows, column: str) -> Any:
        """One column of numbers as `frame` holds it."""
        return self._frame_cells(self.locate(rows), self.column(column))

    def arrow_type(self, column: str) -> pa.DataType:
        """A column's type in the Arrow stream."""
        kind = self.column(column).kind
        if kind is Kind.NUMBER:
            return self.store.number_type(column)
        return TIMESTAMP if kind is Kind.TIME else pa.string()

    @cached_property
    def schema(self) -> pa.Schema:
        """The Arrow stream's fields: every column, and then `class` if there are labels."""
        fields = [(column.name, self.arrow_type(column.name)) for column in self.columns]
        if self.labelled:
            taken = {column.name.casefold() for column in self.columns}  # SQL ignores case
            fields.append((free_name("class", taken), pa.string()))
        return pa.schema(fields)

    def batch(self, rows: Rows, schema: pa.Schema) -> pa.RecordBatch:
        """These rows in Arrow, for some of `schema`'s fields. A time may be typed as seconds."""
        location = self.locate(rows)
        arrays = [
            self._array(location, field)
            if field.name in self._by_name
            else pa.array(self.classes.names).take(self.labels(rows))
            for field in schema
        ]
        return pa.record_batch(arrays, schema=schema)

    def batches(self) -> pa.RecordBatchReader:
        """A new stream of all rows, which reads a block whenever it is asked for one."""
        blocks = LOCAL.blocks(len(self), len(self.schema))
        batches = (self.batch(block, self.schema) for block in blocks)
        return pa.RecordBatchReader.from_batches(self.schema, batches)

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.batches().__arrow_c_stream__(requested_schema)

    def with_columns(self, columns: Mapping[str, Any] | None = None, /, **named: Any) -> Self:
        """These flows with more features: numbers, booleans, times or text, one for each row.

        A Series that is indexed by `row`, as `frame` is, is matched by that index. Any other
        values are taken in analysis order. An earlier added column of the same name is replaced.
        """
        positions = np.zeros(len(self.store), np.intp)  # rows that are filtered out stay unseen
        positions[self.input_rows() - 1] = np.arange(len(self))
        known = dict(self._by_name)
        added = {}
        for name, values in {**(columns or {}), **named}.items():
            if not isinstance(name, str) or not name.strip() or not name.isprintable():
                raise SettingError(f"{name!r} cannot name a column. Give it a printable name.")
            taken = {other.casefold() for other in known}  # SQL and the readers ignore case
            if name.casefold() in taken and name not in self.store.added:
                raise SettingError(f"There is already a column {name!r}. Choose another name.")
            if isinstance(values, pd.Series) and values.index.name == "row":
                values = values.convert_dtypes().reindex(self.input_rows())
            known[name], cells = as_column(name, values, len(self))
            added[name] = cells.take(positions) if len(self) else cells
        return replace(self, store=self.store.extended(added, {}), columns=tuple(known.values()))

    def locate(self, rows: Rows) -> Location:
        """Where `rows` lie in the store."""
        return self.store.locate(self._stored(rows))

    def select(self, rows: Ints, how: str) -> Self:
        """Only these rows. Text keeps its codes and classes their numbers."""
        selection = rows if self.selection is None else self.selection[rows]
        return replace(self, selection=selection, narrowed=(*self.narrowed, how))

    def exclude(self, names: Iterable[str]) -> Self:
        """The same rows, with these columns no longer features."""
        return replace(self, excluded=self.excluded | {self.column(name).name for name in names})

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def _stored(self, rows: Rows) -> Rows:
        return rows if self.selection is None else self.selection[rows]

    def _count(self, rows: Rows) -> int:
        return len(range(*rows.indices(len(self))) if isinstance(rows, slice) else rows)

    def _integers(self, location: Location, column: str, dtype: type[np.integer[Any]]) -> Ints:
        out = np.empty(location.count, dtype)
        self.store.fill(out, location, column)
        return out

    def _frame_cells(self, location: Location, column: Column) -> Any:
        if column.kind is Kind.TEXT:
            texts = self.store.texts(location, column.name, pa.large_string())
            return blanks_as_nulls(texts).to_numpy(zero_copy_only=False)
        floats = self.store.read(location, [column.name], finite=False)[0]
        if not self.is_wide(column.name):
            return floats
        exact = self.store.exact(location, column.name)
        if exact.dtype != object:
            return pd.arrays.IntegerArray(exact, np.isnan(floats))
        exact[np.isinf(floats)] = floats[np.isinf(floats)]
        exact[np.isnan(floats)] = None
        return exact

    def _array(self, location: Location, field: pa.Field) -> pa.Array:
        column = self._by_name[field.name]
        if column.is_coded:
            codes = self._integers(location, column.name, np.int32)
            return blanks_as_nulls(self.values(column.name).take(codes))
        if column.kind is Kind.TEXT:
            return blanks_as_nulls(self.store.texts(location, column.name, pa.string()))
        floats = self.store.read(location, [column.name], finite=False)[0]
        if field.type == TIMESTAMP:
            return timestamps(floats)
        if field.type != pa.float64() and self.is_wide(column.name):
            exact = self.store.exact(location, column.name)
            return pa.array(exact, field.type, mask=np.isnan(floats))
        return pa.array(floats, from_pandas=True).cast(field.type)


def _count_classes(flows: Flows, block: slice) -> Ints:
    return np.bincount(flows.labels(block), minlength=len(flows.classes.names))


def find_column(wanted: str, names: Sequence[str]) -> str:
    """The one of `names` that a user meant, or an error that offers the nearest."""
    if wanted in names:
        return wanted
    folded = {name.strip().casefold(): name for name in reversed(names)}
    key = wanted.strip().casefold()
    if key in folded:
        return folded[key]
    near = [folded[name] for name in difflib.get_close_matches(key, folded)]
    fix = f"Did you mean {' or '.join(near)}? Run" if near else "Run"
    raise InputError(f"there is no column {wanted!r}", f"{fix} `hettui info` to list the columns")
