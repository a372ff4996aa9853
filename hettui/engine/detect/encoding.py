"""Flows as the detector sees them: a token for each cell, and hashes of who talked to whom."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hettui.engine.detect import hashing
from hettui.engine.detect.hashing import Hashes, joined
from hettui.engine.detect.recipe import (
    LOGIN_PORTS,
    SECONDS_A_FLOW,
    USUAL_CONNECTIONS,
    USUAL_DATAGRAMS,
    USUAL_LOGINS,
)
from hettui.engine.detect.tokens import Tokens, number_tokens, shapes, text_tokens, transpose
from hettui.flows.arrays import Bools, Floats
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.errors import InputError
from hettui.flows.kernels import kernel
from hettui.flows.passes import LOCAL, Runner
from hettui.flows.table import Flows

_FIRST_UNASSIGNED_PORT = 1024
_BLOCK_ROWS = 8000  # fewer than the ledger's RECENT_ALERTS, so no change goes unreported
_REPLY = (
    (Role.DESTINATION_PACKETS, None),
    (Role.PACKETS, Role.SOURCE_PACKETS),
    (Role.DESTINATION_BYTES, None),
    (Role.BYTES, Role.SOURCE_BYTES),
)
_USED = set(Role) - {Role.END_TIME, Role.DURATION, Role.SOURCE_PORT, Role.TESTBED}
_USED -= {Role.LABEL, Role.IDENTIFIER}


class Batch(NamedTuple):
    """Consecutive flows. `tokens` has a line for each, and the rest an entry."""

    tokens: Tokens
    shape: Hashes
    """All of a flow's tokens together."""
    kind: Hashes
    """Its service, how it ended and whether it was answered."""
    source: Hashes
    destination: Hashes
    service: Hashes
    time: Floats
    unanswered: Bools
    failed: Bools
    """An unanswered TCP flow. Other protocols often expect no answer."""
    usual: Floats
    """How many such flows a minute between two hosts are no surprise on any network."""
    hosts: bool

    def part(self, rows: slice | Bools) -> "Batch":
        arrays: list[Any] = [field[rows] for field in self[:-1]]
        return Batch._make([*arrays, self.hosts])


class Encoder:
    """Encodes `columns` of these flows. A column that they lack is missing in every row."""

    def __init__(self, flows: Flows, columns: Sequence[str], first: int = 0) -> None:
        self.flows, self.columns, self.first = flows, list(columns), first
        named = {column.name: column for column in flows.columns}
        self.roles = {role: column for role, column in roles_of(flows).items() if role in _USED}
        self.present = np.flatnonzero([name in named for name in columns])
        scored = [columns[place] for place in self.present.tolist()]
        self.wanted = list(dict.fromkeys([*scored, *(one.name for one in self.roles.values())]))
        coded = [name for name in self.wanted if named[name].is_coded]
        self.texts = {name: hashing.of_texts(flows.values(name)) for name in coded}
        self.salts = hashing.of_words(*columns) | 1

    def batches(self, runner: Runner) -> Iterator[Batch]:
        """In order, made on this machine's threads while the caller scores the last."""
        size = min(runner.rows_per_block(len(self.wanted)), _BLOCK_ROWS)
        blocks = [(slice(at, at + size),) for at in range(0, len(self.flows), size)]
        return (
            iter([self.batch(*blocks[0])]) if len(blocks) == 1 else LOCAL.stream(self.batch, blocks)
        )

    def batch(self, rows: slice) -> Batch:
        matrix = self.flows.read(rows, self.wanted, raw=True)
        tokens, roles = self._tokens(matrix), self.roles.keys()
        cells, shape = _Cells(self, matrix), np.empty(len(tokens), np.int64)
        shapes(tokens, self.salts, shape)
        port, protocol = cells.numbers(Role.DESTINATION_PORT), cells.ids(Role.PROTOCOL)
        name, is_tcp = cells.ids(Role.SERVICE), _among(protocol, _spellings("tcp", 6))
        has_port = Role.DESTINATION_PORT in roles
        service = _joined(protocol, cells.ids(Role.DESTINATION_PORT) if has_port else name)
        unanswered = cells.unanswered(is_tcp)
        ending = _joined(_joined(protocol, cells.ids(Role.STATE)), unanswered.astype(np.int64))
        # High ports are mostly chosen at random, so a kind takes only their power of two.
        band = np.where(port < _FIRST_UNASSIGNED_PORT, port, -np.frexp(port)[1])
        kind = _joined(_joined(ending, name), hashing.of_numbers(band))
        if not roles & {Role.DESTINATION_PORT, Role.SERVICE, Role.PROTOCOL}:
            kind = shape
        is_udp = _among(protocol, _spellings("udp", 17))
        usual = np.where(is_udp, USUAL_DATAGRAMS, USUAL_CONNECTIONS)
        usual[_among(port, LOGIN_PORTS)] = USUAL_LOGINS
        if Role.TIME in roles:
            time = cells.numbers(Role.TIME)
        else:
            time = (self.first + rows.start + np.arange(len(shape))) * SECONDS_A_FLOW
        hosts = roles >= {Role.SOURCE, Role.DESTINATION}
        # Without addresses, incidents tell flows apart by how they ended.
        who = cells.ids(Role.SOURCE) if hosts else ending, cells.ids(Role.DESTINATION) * hosts
        failed = unanswered & is_tcp
        return Batch(tokens, shape, kind, *who, service, time, unanswered, failed, usual, hosts)

    def _tokens(self, matrix: Floats) -> Tokens:
        lines = np.empty((len(self.present), matrix.shape[1]), np.uint16)
        number_tokens(matrix[: len(lines)].view(np.int64), lines)
        for line, codes, name in zip(lines, matrix, self.wanted, strict=False):
            if name in self.texts:
                text_tokens(codes, self.texts[name], line)
        tokens = np.zeros((lines.shape[1], len(self.columns)), np.uint16)
        transpose(lines, self.present, tokens)
        return tokens


class _Cells:
    """One block's cells by role. A role that no column has is 0."""

    def __init__(self, encoder: Encoder, matrix: Floats) -> None:
        self.roles, self.texts, self.count = encoder.roles, encoder.texts, matrix.shape[1]
        self.lines = dict(zip(encoder.wanted, matrix, strict=True))

    def numbers(self, role: Role | None) -> Floats:
        column = self.roles.get(role) if role else None
        if column is None or column.kind is Kind.TEXT:
            return np.zeros(self.count)
        line = self.lines[column.name]
        return np.where(np.isfinite(line), line, 0.0)

    def ids(self, role: Role) -> Hashes:
        column = self.roles.get(role)
        if column and column.is_coded:
            codes = self.lines[column.name].astype(np.intp)
            return np.asarray(self.texts[column.name][codes])
        return hashing.of_numbers(self.numbers(role))

    def unanswered(self, is_tcp: Bools) -> Bools:
        """One TCP packet in reply is a reset or half a handshake, and counts as none."""
        numeric = {None, *(role for role, one in self.roles.items() if not one.is_coded)}
        for whole, sent in _REPLY:
            if {whole, sent} <= numeric:
                return self.numbers(whole) <= self.numbers(sent) + is_tcp
        return np.zeros(self.count, bool)


def roles_of(flows: Flows) -> dict[Role, Column]:
    """The first column of each role, leaving out those that the user excluded."""
    kept = [c for c in reversed(flows.columns) if c.name not in flows.excluded]
    return {column.role: column for column in kept if column.role}


def scored_columns(flows: Flows) -> tuple[str, ...]:
    if not flows.behaviour:
        cause = "no column says what a flow did, so there is nothing to score"
        raise InputError(cause, "Keep some besides addresses, times and labels")
    return flows.behaviour


@cache
def _spellings(name: str, number: int) -> Hashes:
    as_text = hashing.of_words(name, name.upper(), str(number))
    return np.append(as_text, hashing.of_numbers(np.array([number], float)))


def _among(values: Hashes | Floats, few: Hashes | Sequence[int]) -> Bools:
    found: Bools = np.logical_or.reduce([values == one for one in few])
    return found


def _joined(first: Hashes, second: Hashes) -> Hashes:
    both = np.empty_like(first)
    _join(first, second, both)
    return both


@kernel
def _join(first: Hashes, second: Hashes, both: Hashes) -> None:
    for row in range(len(both)):
        both[row] = joined(first[row], second[row])
