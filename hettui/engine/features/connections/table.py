"""`connections_of`: any flows as a table that has one row for each connection."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Ints, Rows, slices
from hettui.core.progress import Progress, silent
from hettui.engine.features.connections.grouping import Coverage, first_rows
from hettui.engine.features.connections.outcomes import OUTCOMES, Bits, RowOutcomes
from hettui.engine.features.connections.records import RecordReader, RowKind
from hettui.engine.features.connections.summary import ConnectionSummary, summarise
from hettui.engine.features.fields import ADDRESSES, BYTES, PACKETS, PORTS, Fields, RoleColumns
from hettui.flows.columns import Column, Kind, Role, free_name
from hettui.flows.store import Location, Store
from hettui.flows.table import Flows

_PART_COLUMNS = 30  # the working arrays of a summary; it sets the size of a part
_KEPT_PARTS = 20  # a block of few columns spans up to nine
REPLY_NAMES = {Role.DESTINATION_PACKETS: "reply_packets", Role.DESTINATION_BYTES: "reply_bytes"}
"""The columns that one-way rows gain as connections."""


class Joined:
    """Every row of a store in its connection. Connections are numbered by their first rows.

    Only the grouping is held. Whatever else a connection has is computed from its rows when read.
    """

    def __init__(self, reader: RecordReader, kind: RowKind, firsts: Ints, coverage: Coverage):
        self.reader = reader
        self.kind = kind
        self.coverage = coverage
        is_first = np.zeros(len(firsts), bool)
        is_first[firsts] = True
        numbers = np.cumsum(is_first, dtype=firsts.dtype)
        numbers -= 1
        self.of_rows: Ints = numbers[firsts]
        self.count = int(is_first.sum())
        self.part_size = reader.flows.runner.rows_per_block(_PART_COLUMNS)
        self._part_rows = _rows_by_part(self.of_rows, self.part_size, self.count)

    def __getstate__(self) -> dict[str, Any]:
        return {name: one for name, one in vars(self).items() if name != "summary"}

    @cached_property
    def summary(self) -> Callable[[int], ConnectionSummary]:
        """One part's connections. The latest few are kept, as each serves many columns."""
        reader = self.reader
        kind = self.kind
        sees_replies = self.coverage.sees_replies
        of_rows = self.of_rows
        part_rows = self._part_rows

        @lru_cache(_KEPT_PARTS)
        def summary(part: int) -> ConnectionSummary:
            rows = part_rows[part]
            rows = rows[np.argsort(of_rows[rows], kind="stable")]
            starts = np.flatnonzero(np.diff(of_rows[rows], prepend=-1))
            return summarise(reader, kind, sees_replies, rows, starts)

        return summary

    @property
    def sizes(self) -> list[int]:
        """How many connections each part has."""
        return [part.stop - part.start for part in slices(self.count, self.part_size)]

    def only(self, numbers: Ints) -> "Joined":
        """With parts that hold only these connections, whose numbers ascend."""
        rows = np.flatnonzero(np.isin(self.of_rows, numbers))
        places = np.searchsorted(numbers, self.of_rows[rows])
        few = copy(self)
        few.count = len(numbers)
        few._part_rows = [rows[part] for part in _rows_by_part(places, self.part_size, few.count)]
        return few

    def table(self, flows: Flows) -> Flows:
        """Every connection, with the columns of `flows`, which are or derive from these rows."""
        is_one_way = self.coverage.paired > 0 or self.reader.flags is not None
        columns = _connection_columns(flows, self.kind, is_one_way)
        parts = _ConnectionParts(self, flows, columns)
        added = [c.name for c in columns[len(flows.columns) :]]
        return replace(
            flows,
            store=Store({}, self.sizes, (), parts),
            columns=columns,
            origin=replace(flows.origin, label=None),
            excluded=flows.excluded | (set(added) if _lacks_sizes(flows) else set()),
            selection=None,
        )


@dataclass(frozen=True, eq=False)
class PerConnection:
    """A derived column that gives each row its connection's value."""

    joined: Joined
    of_connections: Callable[[Location], NDArray[Any]]
    store: Store
    """The connections'."""

    def __call__(self, location: Location) -> NDArray[Any]:
        return self.of_connections(self.store.locate(self.joined.of_rows[location.positions]))


@dataclass(frozen=True, eq=False)
class Connections:
    """Some rows, and their connections."""

    rows: Flows
    flows: Flows
    """One for each connection that has any of the rows, in the order of their first rows."""
    of_rows: Ints | None = None
    """Each row's place in `flows`, or None if every row is a connection."""

    def for_rows(self, values: NDArray[Any], rows: Rows = slice(None)) -> NDArray[Any]:
        """For these rows, the values of their connections."""
        return values[rows] if self.of_rows is None else values[self.of_rows[rows]]


def connections_of(flows: Flows, progress: Progress = silent) -> Connections:
    """The connections of these rows. A filter chooses among them, and never splits one."""
    joined = joined_rows(flows, progress)
    if not joined:
        return Connections(flows, flows)
    table = joined.table(flows)
    if flows.selection is None:
        return Connections(flows, table, joined.of_rows)
    of_rows = joined.of_rows[flows.selection]
    is_chosen = np.zeros(joined.count, bool)
    is_chosen[of_rows] = True
    places = np.cumsum(is_chosen, dtype=of_rows.dtype) - 1
    chosen = np.flatnonzero(is_chosen).astype(of_rows.dtype)
    return Connections(flows, replace(table, selection=chosen), places[of_rows])


def gathered(connections: Flows) -> Flows:
    """The same selection of `Connections.flows`, to be read often.

    A part is computed whole, so a few scattered connections would cost as much as all.
    """
    parts = connections.store.parts
    chosen = connections.selection
    if not isinstance(parts, _ConnectionParts) or chosen is None or not len(chosen):
        return connections
    numbers, selection = np.unique(chosen, return_inverse=True)
    parts = copy(parts)
    parts.joined = parts.joined.only(numbers)
    return replace(connections, store=Store({}, parts.joined.sizes, (), parts), selection=selection)


def outcomes_of(connections: Flows) -> Callable[[Rows], Bits]:
    """A function that gives the bits of `outcomes` for any block of `Connections.flows`."""
    reader = RecordReader(connections)
    read = outcome_reader(reader)
    return lambda rows: read(reader.fields(connections.locate(rows)))


def outcome_reader(reader: RecordReader) -> Callable[[Fields], Bits]:
    """The same, from fields that are read for other uses too."""
    if is_joined(reader.flows):
        return lambda fields: fields.column(OUTCOMES).astype(np.uint16)
    return RowOutcomes(reader)


def joined_rows(flows: Flows, progress: Progress = silent) -> Joined | None:
    """All that was read, before any filter, in connections. None if each row is one already."""
    derived = flows.store.derived.values()
    if derived or is_joined(flows):
        return next((one.joined for one in derived if isinstance(one, PerConnection)), None)
    reader = RecordReader(flows)
    kind = reader.kind() if len(flows.store) else None
    if not kind:
        return None
    return Joined(reader, kind, *first_rows(reader, kind, flows.runner.here, progress))


def is_joined(flows: Flows) -> bool:
    """Whether these are connections that were made from rows, and so have `OUTCOMES`."""
    return isinstance(flows.store.parts, _ConnectionParts)


def _connection_columns(flows: Flows, kind: RowKind, is_one_way: bool) -> tuple[Column, ...]:
    """The rows' columns. A count of one direction becomes the initiator's, beside a reply's."""
    columns = list(flows.columns)
    if kind is not RowKind.ONE_WAY or flows.store.derived:
        return tuple(columns)
    taken = {column.name for column in columns}
    for total, sent, received in (PACKETS, BYTES):
        if counter := flows.with_role(total) or flows.with_role(sent):
            name = free_name(REPLY_NAMES[received], taken)
            # With no sign of either, the count may as well be a firewall's total of both.
            if is_one_way:
                columns[columns.index(counter)] = replace(counter, role=sent)
            columns.append(Column(name, Kind.NUMBER, received if is_one_way else None))
    return tuple(columns)


def _lacks_sizes(flows: Flows) -> bool:
    """Whether the user has left out a count, and so wants none of replies."""
    return any(c.name in flows.excluded for c in flows.columns if c.role in (*PACKETS, *BYTES))


def _rows_by_part(of_rows: Ints, size: int, count: int) -> list[Ints]:
    """A counting sort, a block at a time: an argsort of all would take three times the memory."""
    pieces: list[list[Ints]] = [[] for _ in range(0, count, size)]
    for start in range(0, len(of_rows), size):
        parts = of_rows[start : start + size] // size
        order = np.argsort(parts, kind="stable").astype(of_rows.dtype)
        found, cuts = np.unique(parts[order], return_index=True)
        for part, rows in zip(found, np.split(order + start, cuts[1:]), strict=True):
            pieces[part].append(rows)
    return [np.concatenate(one) for one in pieces]


class _ConnectionParts:
    """Parts that are computed from the rows. Most cells are those of the initiator's first."""

    in_memory = False

    def __init__(self, joined: Joined, flows: Flows, columns: Sequence[Column]) -> None:
        self.joined = joined
        self.rows = flows.store
        self.columns = {column.name: column for column in columns}
        own = RoleColumns.of(columns, self.rows.derived)
        self.roles = {column.name: role for role, column in own.items()}
        self.added = {column.name for column in columns[len(flows.columns) :]}
        self._shared: dict[Role, tuple[pa.Array, Ints, Ints]] = {}
        self._located: tuple[ConnectionSummary, Location] | None = None

    @property
    def is_reachable(self) -> bool:
        return self.rows.is_reachable

    def is_wide(self, name: str) -> bool:
        return False

    def cells(self, part: int, name: str) -> pa.Array:
        summary = self.joined.summary(part)
        role = self.roles.get(name)
        if name == OUTCOMES:
            return pa.array(summary.outcomes)
        if role in (*ADDRESSES, *PORTS):
            return self._end(summary, role)
        if (numbers := self._measure(summary, role, name)) is not None:
            return pa.array(numbers)
        if name in self.added:
            return pa.array(np.full(len(summary.start), np.nan))
        cells = self._of_row(summary, name)
        if self.columns[name].is_coded:
            return _coded(cells, self.rows.values(name))
        return pa.array(cells)

    def _measure(
        self, summary: ConnectionSummary, role: Role | None, name: str
    ) -> NDArray[Any] | None:
        if role is Role.TIME:
            return summary.start
        if role is Role.END_TIME:
            return summary.start + summary.seconds
        if role is Role.DURATION:
            return summary.seconds / self.columns[name].seconds
        sides = summary.initiator, summary.responder
        for roles, counts in (
            (PACKETS, [side.packets for side in sides]),
            (BYTES, [side.bytes for side in sides]),
        ):
            if role is roles[0]:
                return np.add(*counts)
            if role in roles:
                end = roles.index(role) - 1
                is_known = sides[end].is_seen | self.joined.coverage.sees_replies
                return np.where(is_known, counts[end], np.nan)
        return None

    def _end(self, summary: ConnectionSummary, role: Role) -> pa.Array:
        pair = ADDRESSES if role in ADDRESSES else PORTS
        columns = [self.joined.reader.roles[one] for one in pair]
        source, destination = (self._of_row(summary, column.name) for column in columns)
        from_source = summary.is_turned == (role is pair[1])
        if not columns[0].is_coded:
            return pa.array(np.where(from_source, source, destination))
        values, of_source, of_destination = self._shared_values(pair)
        codes = of_source[source.astype(np.intp)], of_destination[destination.astype(np.intp)]
        return _coded(np.where(from_source, *codes), values)

    def _shared_values(self, pair: tuple[Role, Role]) -> tuple[pa.Array, Ints, Ints]:
        """One dictionary for both ends, and each end's codes in it."""
        if pair[0] not in self._shared:
            each = [self.rows.values(self.joined.reader.roles[role].name) for role in pair]
            both = pa.concat_arrays([one.cast(pa.large_string()) for one in each])
            coded = both.dictionary_encode()
            source, destination = np.split(coded.indices.to_numpy(), [len(each[0])])
            self._shared[pair[0]] = coded.dictionary, source, destination
        return self._shared[pair[0]]

    def _of_row(self, summary: ConnectionSummary, name: str) -> NDArray[Any]:
        located = self._located
        if not located or located[0] is not summary:
            located = self._located = summary, self.rows.locate(summary.initiator.row)
        if self.columns[name].kind is Kind.TEXT and not self.columns[name].is_coded:
            texts: NDArray[Any] = self.rows.texts(located[1], name, pa.string()).to_numpy(False)
            return texts
        cells: NDArray[Any] = self.rows.read(located[1], [name], finite=False)[0]
        return cells


def _coded(codes: NDArray[Any], values: pa.Array) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), values, safe=False)
