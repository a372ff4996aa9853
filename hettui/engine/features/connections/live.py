"""Connections from a log that is still growing, in bounded memory.

A row waits for the rest of its connection, and then the connection is released. Its first and last
rows in each direction are remembered, so that a later row continues it and does not start another.
"""

import json
from dataclasses import astuple, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.features.connections.grouping import (
    SHORTEST_EXPIRY,
    TCP_TIMEOUT,
    Coverage,
    coverage_of,
    first_records,
)
from hettui.engine.features.connections.records import LogRecords, RecordReader, RowKind
from hettui.engine.features.connections.table import Joined
from hettui.engine.features.fields import BYTES, PACKETS
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.labels import Classes
from hettui.flows.origin import Origin
from hettui.flows.store import Store
from hettui.flows.table import ALL, Flows

WAIT = 60.0
"""The seconds, by the log's own times, for which a row waits."""
MOST_ROWS = 50_000
"""So many rows may wait, and as many be remembered."""
_LONGEST_EXPIRY = 3600.0  # routers export a live flow at least this often
_UNUSED = (Role.IDENTIFIER, Role.CONNECTION_ID, Role.LABEL, Role.TESTBED)

_NUMBER = "\0number"
_KEY = "\0key"
_END = "\0end"
_SINCE = "\0since"  # the log's time when the row came
_MEMORY = "\0memory"  # the seconds for which it is remembered, or 0 while it waits


class Released(NamedTuple):
    """Some connections of a growing log."""

    flows: Flows
    """One row for each, with its totals so far."""
    is_new: Bools
    """False for a connection that was released before, and has more rows now."""
    rows: Ints
    """The numbers of the rows that have been waiting. Each row is released once."""
    of_rows: Ints
    """Their places in `flows`."""


class Joiner:
    """Takes a log's rows a read at a time, and gives its connections."""

    def __init__(self) -> None:
        self._kind: RowKind | None = None
        self._columns: tuple[Column, ...] = ()
        self._excluded: frozenset[str] = frozenset()
        self._coverage = Coverage()
        self._held = pa.table({})

    def push(self, flows: Flows, rows_before: int = 0) -> list[Released]:
        """The connections that are due. Rows are numbered on from `rows_before`.

        Rows that are connections already come back at once, as they are.
        """
        reader = RecordReader(flows)
        numbers = flows.input_rows().astype(np.int64) + rows_before
        columns = tuple(column for column in flows.columns if column.role not in _UNUSED)
        released = []
        if columns != self._columns:  # the log has a new header, or a column a new kind
            released = self.flush()
            self._kind = None
            self._columns = columns
            self._held = pa.table({})
        self._excluded = flows.excluded
        # A few rows may not show what the log's rows are, so what more have shown holds.
        self._kind = self._kind or reader.kind()
        if not self._kind:
            each = np.arange(len(flows))
            return [*released, Released(flows, np.ones(len(flows), bool), numbers, each)]
        records = reader.records(reader.fields(flows.locate(ALL)), self._kind)
        since = np.maximum.accumulate(records.end)
        hidden = {_NUMBER: numbers, _KEY: records.key, _END: records.end, _SINCE: since}
        rows = pa.table({**_cells(flows, columns), **hidden, _MEMORY: np.zeros(len(flows))})
        self._held = pa.concat_tables([self._held, rows]) if len(self._held) else rows
        if not len(flows):
            return released
        is_waiting = self._is_waiting()
        is_due = (self._age(since[-1]) >= WAIT) | (self._hidden(_KEY) == 0)
        is_due[np.flatnonzero(is_waiting)[:-MOST_ROWS]] = True
        released += self._release(is_waiting & is_due)
        self._forget(since[-1])
        return released

    def flush(self) -> list[Released]:
        """Every connection that has a row waiting: for when the log is quiet, or has ended."""
        return self._release(self._is_waiting()) if len(self._held) else []

    def saved(self) -> NDArray[np.uint8]:
        """The whole state, as the bytes of an Arrow stream."""
        columns = [astuple(column) for column in self._columns]
        layout = [self._kind, columns, sorted(self._excluded), self._coverage]
        held = self._held.replace_schema_metadata({"layout": json.dumps(layout)})
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, held.schema) as writer:
            writer.write_table(held)
        return np.frombuffer(sink.getvalue(), np.uint8)

    @classmethod
    def restored(cls, saved: NDArray[np.uint8]) -> Self:
        """The joiner that gave `saved`. ValueError if none did."""
        joiner = cls()
        joiner._held = pa.ipc.open_stream(saved.tobytes()).read_all()
        joiner._held.validate(full=True)
        kind, columns, excluded, coverage = json.loads(joiner._held.schema.metadata[b"layout"])
        joiner._kind = kind and RowKind(kind)
        joiner._excluded = frozenset(excluded)
        joiner._coverage = Coverage(*coverage)
        joiner._columns = tuple(map(Column.from_json, columns))
        return joiner

    def _release(self, is_due: Bools) -> list[Released]:
        if not (self._kind and is_due.any()):
            return []
        touched = np.flatnonzero(self._shares_ends(is_due))
        touched = touched[np.argsort(self._hidden(_NUMBER)[touched], kind="stable")]
        rows = self._held.take(touched)
        reader = RecordReader(replace(_as_flows(rows, self._columns), excluded=self._excluded))
        records = reader.records(reader.fields(reader.store.locate(ALL)), self._kind)
        records = records._replace(end=rows[_END].to_numpy())
        firsts = first_records(records)
        is_chosen = np.isin(firsts, firsts[is_due[touched]])
        is_waiting = rows[_MEMORY].to_numpy() == 0
        is_new = ~np.isin(firsts, firsts[~is_waiting])
        self._coverage = self._coverage.plus(coverage_of(records, firsts, is_chosen & is_new))
        joined = Joined(reader, self._kind, firsts, self._coverage)
        chosen, leaders = np.unique(joined.of_rows[is_chosen], return_index=True)
        given = is_chosen & is_waiting
        released = Released(
            replace(joined.table(reader.flows), selection=chosen),
            is_new[is_chosen][leaders],
            rows[_NUMBER].to_numpy()[given],
            np.searchsorted(chosen, joined.of_rows[given]),
        )
        kept = np.flatnonzero(is_chosen & (records.key != 0))
        sizes = [c.name for c in self._columns if c.role in (*PACKETS, *BYTES) and not c.is_coded]
        remembered = _shortened(rows.take(kept), records.take(kept), firsts[kept], sizes)
        is_left = np.ones(len(self._held), bool)
        is_left[touched[is_chosen]] = False
        self._held = pa.concat_tables([self._held.filter(is_left), remembered])
        return [released]

    def _forget(self, now: float) -> None:
        is_waiting = self._is_waiting()
        is_old = self._age(now) > self._hidden(_MEMORY)
        is_old[self._shares_ends(is_waiting)] = False
        is_old[np.flatnonzero(~is_waiting & ~is_old)[:-MOST_ROWS]] = True
        self._held = self._held.filter(~is_old).combine_chunks()

    def _hidden(self, name: str) -> NDArray[np.float64]:
        cells: Floats = self._held[name].to_numpy()
        return cells

    def _is_waiting(self) -> Bools:
        return np.equal(self._hidden(_MEMORY), 0)

    def _age(self, now: float) -> Floats:
        """A clock that was set back ages rows too."""
        return np.abs(now - self._hidden(_SINCE))

    def _shares_ends(self, is_marked: Bools) -> Bools:
        keys = self._hidden(_KEY)
        shares: Bools = pd.Index(keys).isin(keys[is_marked])
        return shares


def _cells(flows: Flows, columns: tuple[Column, ...]) -> dict[str, pa.Array]:
    location = flows.locate(ALL)
    return {
        column.name: flows.store.texts(location, column.name, pa.string())
        if column.kind is Kind.TEXT
        else pa.array(flows.store.read(location, [column.name], finite=False)[0])
        for column in columns
    }


def _as_flows(rows: pa.Table, columns: tuple[Column, ...]) -> Flows:
    cells = {column.name: rows[column.name].combine_chunks() for column in columns}
    cells |= {c.name: cells[c.name].dictionary_encode() for c in columns if c.is_coded}
    store = Store({}, [len(rows)], (), added=cells)
    return Flows(store, columns, Classes.from_names([]), Origin("connections", ("",)), (0,))


def _shortened(rows: pa.Table, records: LogRecords, firsts: Ints, sizes: list[str]) -> pa.Table:
    """Each direction's first and last rows. The first takes the counts of those between."""
    order = np.lexsort([records.start, records.side, firsts])
    directions = (2 * firsts + records.side)[order]
    is_first = np.diff(directions, prepend=-1) != 0
    is_kept = is_first | (np.diff(directions, append=-1) != 0)
    starts = np.flatnonzero(is_kept)
    frame = pd.DataFrame({name: rows[name].to_numpy()[order] for name in [*sizes, _END, _SINCE]})
    changed = frame[sizes].groupby(np.cumsum(is_kept)).sum(min_count=1).reset_index(drop=True)
    changed[_END] = np.maximum.reduceat(frame[_END].to_numpy(), starts)
    frame[_MEMORY] = np.where(
        (records.end - records.start)[order] < SHORTEST_EXPIRY, TCP_TIMEOUT, _LONGEST_EXPIRY
    )
    together = frame[[_SINCE, _MEMORY]].groupby(firsts[order]).transform("max")
    changed[[_SINCE, _MEMORY]] = together.to_numpy()[starts]
    kept = rows.take(order[starts])
    cells = {n: changed[n].to_numpy() if n in changed else kept[n] for n in rows.column_names}
    return pa.table(cells, schema=rows.schema)
