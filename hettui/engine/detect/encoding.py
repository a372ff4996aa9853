"""From a table's cells to a `Batch`."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.errors import InputError
from hettui.core.kernels import kernel
from hettui.engine.detect import hashing
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.hashing import Hashes, bits_of, joined
from hettui.engine.detect.recipe import (
    LOGIN_PORTS,
    SECONDS_A_FLOW,
    USUAL_CONNECTIONS,
    USUAL_DATAGRAMS,
    USUAL_LOGINS,
)
from hettui.engine.detect.tokens import Tokens, number_token, power_of_two, text_token
from hettui.flows.columns import Column, Role
from hettui.flows.table import Flows

BATCH_ROWS = 8000
LONG_BATCH_ROWS = 4 * BATCH_ROWS
_FIRST_UNASSIGNED_PORT = 1024
_TCP, _UDP = 6.0, 17.0
_ROLES = (
    Role.TIME,
    Role.SOURCE,
    Role.DESTINATION,
    Role.DESTINATION_PORT,
    Role.PROTOCOL,
    Role.SERVICE,
    Role.STATE,
)
_REPLY = (
    (Role.DESTINATION_PACKETS,),
    (Role.PACKETS, Role.SOURCE_PACKETS),
    (Role.DESTINATION_BYTES,),
    (Role.BYTES, Role.SOURCE_BYTES),
)
"""Ways to tell what came back, the best first: as it is, or a whole less what was sent."""


class _Layout(NamedTuple):
    """What each line of a block's cells is. The scored ones come first."""

    places: Ints
    """Each scored line's place among the tokens."""
    salts: Hashes
    texts: Hashes
    starts: Ints
    """Where each line's hashes start in `texts`, or -1 if it holds numbers."""
    roles: tuple[int, ...]
    """The line of each of `_ROLES`, then two of `_REPLY`, or -1."""
    protocols: Hashes
    """Three spellings of TCP, then three of UDP."""


class Encoder:
    """Encodes `columns` of these flows. A column that they lack is missing in every row."""

    def __init__(self, flows: Flows, columns: Sequence[str]) -> None:
        self.flows, self.columns = flows, list(columns)
        named, roles = {column.name: column for column in flows.columns}, roles_of(flows)
        self.hosts = has_hosts(roles)
        numeric = {role for role, column in roles.items() if not column.is_coded}
        reply = next((way for way in _REPLY if numeric.issuperset(way)), ())
        cast = [roles.get(role) for role in (*_ROLES, *reply)] + [None] * (2 - len(reply))
        scored = [name for name in columns if name in named]
        self.wanted = list(dict.fromkeys([*scored, *(column.name for column in cast if column)]))
        coded = [name for name in self.wanted if named[name].is_coded]
        texts = [hashing.of_texts(flows.values(name)) for name in coded]
        starts = dict(zip(coded, np.cumsum([0, *map(len, texts)]), strict=False))
        self.layout = _Layout(
            np.flatnonzero([name in named for name in columns]),
            hashing.of_words(*scored) | 1,
            np.concatenate([np.empty(0, np.int64), *texts]),
            np.array([starts.get(name, -1) for name in self.wanted], np.int64),
            tuple(self.wanted.index(column.name) if column else -1 for column in cast),
            _protocols(),
        )

    def batches(self, first: int = 0, most: int = BATCH_ROWS) -> Iterator[Batch]:
        """In order, as if after `first` other flows. Threads make them ahead of the caller."""
        runner = replace(self.flows.runner.here, workers=1)  # more would only wait in memory
        size = min(runner.rows_per_block(len(self.wanted)), most)
        jobs = [(slice(at, at + size), first) for at in range(0, len(self.flows), size)]
        return starmap(self._batch, jobs) if len(jobs) == 1 else runner.stream(self._batch, jobs)

    def _batch(self, rows: slice, first: int) -> Batch:
        cells = self.flows.read(rows, self.wanted, raw=True)
        batch = Batch.blank(cells.shape[1], len(self.columns), self.hosts, first + rows.start)
        lines = np.empty((len(self.layout.places), cells.shape[1]), np.uint16)
        _encode(cells, self.layout, lines, batch)
        return batch


def roles_of(flows: Flows) -> dict[Role, Column]:
    """The first column of each role, leaving out those that the user excluded."""
    kept = [c for c in reversed(flows.columns) if c.name not in flows.excluded]
    return {column.role: column for column in kept if column.role}


def has_hosts(roles: Container[Role]) -> bool:
    return Role.SOURCE in roles and Role.DESTINATION in roles


def scored_columns(flows: Flows) -> tuple[str, ...]:
    if not flows.behaviour:
        cause = "no column says what a flow did, so there is nothing to score"
        raise InputError(cause, "Keep some besides addresses, times and labels")
    return flows.behaviour


@cache
def _protocols() -> Hashes:
    return hashing.of_words("tcp", "TCP", "6", "udp", "UDP", "17")


@kernel
def _encode(cells: Floats, layout: _Layout, lines: Tokens, batch: Batch) -> None:
    for line in range(len(lines)):
        if layout.starts[line] < 0:
            for row in range(cells.shape[1]):
                lines[line, row] = number_token(cells[line, row])
        else:
            for row in range(cells.shape[1]):
                lines[line, row] = text_token(_identity(cells, layout, line, row))
        # A sum, so that neither the order of columns nor an empty one changes a shape.
        salt = layout.salts[line]
        for row in range(cells.shape[1]):
            batch.shape[row] += lines[line, row] * salt
    for row in range(cells.shape[1]):
        for line in range(len(lines)):
            batch.tokens[row, np.uint64(layout.places[line])] = lines[line, row]
        _describe(cells, layout, row, batch)


@kernel
def _describe(cells: Floats, layout: _Layout, row: int, batch: Batch) -> None:
    time, source, destination, port, protocol, service, state, whole, sent = layout.roles
    way, name = _identity(cells, layout, protocol, row), _identity(cells, layout, service, row)
    is_tcp, is_udp = way == bits_of(_TCP), way == bits_of(_UDP)
    for spelling in range(3):
        is_tcp |= way == layout.protocols[spelling]
        is_udp |= way == layout.protocols[3 + spelling]
    # One TCP packet in reply is a reset or half a handshake, and counts as none.
    answer = _number(cells, layout, whole, row) > _number(cells, layout, sent, row) + is_tcp
    unanswered = whole >= 0 and not answer
    batch.unanswered[row], batch.failed[row] = unanswered, unanswered & is_tcp
    ending = joined(joined(way, _identity(cells, layout, state, row)), int(unanswered))
    # High ports are mostly chosen at random, so a kind takes only their power of two.
    number = _number(cells, layout, port, row)
    band = number if number < _FIRST_UNASSIGNED_PORT else -1.0 - power_of_two(number)
    kind = joined(joined(ending, name), bits_of(band))
    batch.kind[row] = kind if max(port, service, protocol) >= 0 else batch.shape[row]
    batch.service[row] = joined(way, _identity(cells, layout, port, row) if port >= 0 else name)
    usual = USUAL_DATAGRAMS if is_udp else USUAL_CONNECTIONS
    for login in LOGIN_PORTS:
        usual = USUAL_LOGINS if number == login else usual
    batch.usual[row] = usual
    clock = (batch.first + row) * SECONDS_A_FLOW
    batch.time[row] = _number(cells, layout, time, row) if time >= 0 else clock
    # Without addresses, incidents tell flows apart by how they ended.
    batch.source[row] = _identity(cells, layout, source, row) if batch.hosts else ending
    batch.destination[row] = _identity(cells, layout, destination, row) * batch.hosts


@kernel
def _number(cells: Floats, layout: _Layout, line: int, row: int) -> float:
    """0 for text, and for what is missing."""
    if line < 0 or layout.starts[line] >= 0:
        return 0.0
    return cells[line, row] if math.isfinite(cells[line, row]) else 0.0


@kernel
def _identity(cells: Floats, layout: _Layout, line: int, row: int) -> int:
    if line < 0 or layout.starts[line] < 0:
        return bits_of(_number(cells, layout, line, row))
    return int(layout.texts[np.uint64(layout.starts[line] + int(cells[line, row]))])
