"""From a table's cells to a `Batch`."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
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
_TIME, _SOURCE, _DESTINATION, _PORT, _PROTOCOL, _SERVICE, _STATE, _WHOLE, _SENT = range(9)
"""Places in `_Layout.roles`."""


class _Layout(NamedTuple):
    """What each line of a block's cells is. The scored ones come first."""

    places: Ints
    """Each scored line's place among the tokens."""
    salts: Hashes
    texts: Hashes
    starts: Ints
    """Where each line's hashes start in `texts`, or -1 if it holds numbers."""
    roles: Ints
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
            np.array([self.wanted.index(column.name) if column else -1 for column in cast]),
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
        places, salts, texts, starts, roles, protocols = self.layout
        lines = np.empty((len(places), cells.shape[1]), np.uint16)
        _tokenize(cells, salts, texts, starts, lines, batch.shape)
        batch.tokens[:, places] = lines.T
        numbers = np.zeros((len(roles), cells.shape[1]))
        keys = np.zeros(numbers.shape, np.int64)
        _read_roles(cells, texts, starts, roles, numbers, keys)
        _describe(numbers, keys, roles, protocols, *batch[1:])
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
def _tokenize(
    cells: Floats, salts: Hashes, texts: Hashes, starts: Ints, lines: Tokens, shapes: Hashes
) -> None:
    for line in range(len(lines)):
        start = starts[line]
        if start < 0:
            for row in range(len(shapes)):
                lines[line, row] = number_token(cells[line, row])
        else:
            for row in range(len(shapes)):
                lines[line, row] = text_token(texts[np.uint64(start + np.int64(cells[line, row]))])
        # A sum, so that neither the order of columns nor an empty one changes a shape.
        salt = salts[line]
        for row in range(len(shapes)):
            shapes[row] += lines[line, row] * salt


@kernel
def _read_roles(
    cells: Floats, texts: Hashes, starts: Ints, roles: Ints, numbers: Floats, keys: Hashes
) -> None:
    """Each role's numbers, with 0 for text and for what is missing, and its values' hashes."""
    for role in range(len(roles)):
        line = roles[role]
        if line < 0:
            continue
        for row in range(cells.shape[1]):
            cell = cells[line, row]
            if starts[line] >= 0:
                keys[role, row] = texts[starts[line] + np.int64(cell)]
            elif math.isfinite(cell):
                numbers[role, row] = cell
                keys[role, row] = bits_of(cell)


@kernel
def _describe(
    numbers: Floats,
    keys: Hashes,
    roles: Ints,
    protocols: Hashes,
    shape: Hashes,
    kind: Hashes,
    source: Hashes,
    destination: Hashes,
    service: Hashes,
    time: Floats,
    usual: Floats,
    unanswered: Bools,
    failed: Bools,
    hosts: bool,
    first: int,
) -> None:
    """Fill a batch's fields from `kind` on."""
    has_port = roles[_PORT] >= 0
    has_kind = has_port | (roles[_SERVICE] >= 0) | (roles[_PROTOCOL] >= 0)
    for row in range(len(shape)):
        protocol = keys[_PROTOCOL, row]
        name = keys[_SERVICE, row]
        is_tcp = protocol == bits_of(_TCP)
        is_udp = protocol == bits_of(_UDP)
        for spelling in range(3):
            is_tcp |= protocol == protocols[spelling]
            is_udp |= protocol == protocols[3 + spelling]
        # One TCP packet in reply is a reset or half a handshake, and counts as none.
        silent = (roles[_WHOLE] >= 0) & (numbers[_WHOLE, row] <= numbers[_SENT, row] + is_tcp)
        unanswered[row] = silent
        failed[row] = silent & is_tcp
        ending = joined(joined(protocol, keys[_STATE, row]), 1 if silent else 0)
        # High ports are mostly chosen at random, so a kind takes only their power of two.
        port = numbers[_PORT, row]
        band = port if port < _FIRST_UNASSIGNED_PORT else -1.0 - power_of_two(port)
        kind[row] = joined(joined(ending, name), bits_of(band)) if has_kind else shape[row]
        service[row] = joined(protocol, keys[_PORT, row] if has_port else name)
        allowed = USUAL_DATAGRAMS if is_udp else USUAL_CONNECTIONS
        for login in LOGIN_PORTS:
            allowed = USUAL_LOGINS if port == login else allowed
        usual[row] = allowed
        time[row] = numbers[_TIME, row] if roles[_TIME] >= 0 else (first + row) * SECONDS_A_FLOW
        # Without addresses, incidents tell flows apart by how they ended.
        source[row] = keys[_SOURCE, row] if hosts else ending
        destination[row] = keys[_DESTINATION, row] * hosts
