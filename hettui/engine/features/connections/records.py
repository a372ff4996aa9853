"""What a log's rows are, and the few facts of each that joining them needs."""

import re
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Rows
from hettui.engine.features.connections.flags import (
    BOTH,
    KNOWN,
    SUMMARY,
    ZEEK_STATES,
    FlagColumn,
    Signs,
    flag_column,
)
from hettui.flows.addresses import has_address
from hettui.flows.columns import Column, Role
from hettui.flows.store import Location
from hettui.flows.table import Flows

TCP = 6
UDP = 17
LARGEST_SYN = 80  # bytes
ICMP = (1, 58)
ADDRESSES = (Role.SOURCE, Role.DESTINATION)
PORTS = (Role.SOURCE_PORT, Role.DESTINATION_PORT)
PACKETS = (Role.PACKETS, Role.SOURCE_PACKETS, Role.DESTINATION_PACKETS)
BYTES = (Role.BYTES, Role.SOURCE_BYTES, Role.DESTINATION_BYTES)
Hashes = NDArray[np.uint64]
Sizes = tuple[Role, Role, Role]
"""The roles of a total, of what the source sent, and of what came back."""

# NetFlow puts ICMP's type and code in a port, as `type.code` or as 256 × type + code.
ECHO_REQUESTS = (8, 8 << 8, 128, 128 << 8)
_ECHOES = (0, *ECHO_REQUESTS, 129, 129 << 8)
_PROTOCOLS = {"tcp": TCP, "udp": UDP, "icmp": 1, "icmp6": 58, "icmpv6": 58, "ipv6-icmp": 58}
_PROTOCOLS |= {"t": TCP, "u": UDP}  # Azure's
_ARROW = re.compile(r"<?[-?|o]>?")
_ACTIONS = ("action", "act", "verdict", "disposition", "flowstatus")
_BLOCKED = r"(?i)^\s*(den[yi]|drop|block|reject|discard|d$)"
_SAMPLE = 50_000
_ODD = np.uint64(0x9E3779B97F4A7C15)


class RowKind(StrEnum):
    """What one row of a log stands for, where that is not a whole connection."""

    ONE_WAY = "one direction"
    """One direction of a connection, or a stretch of that: NetFlow."""
    EITHER_WAY = "one direction or both"
    """The same, or both directions with either end first: nfdump, whose -b and -B merge them."""
    STATUS = "status report"
    """Both directions since the last report, with the initiator first: Argus."""


class LogRecords(NamedTuple):
    """Some rows, as grouping sees them."""

    key: Hashes
    """A hash of the protocol and the ends, in either order. 0 if an end or the time is missing."""
    side: Bools
    """Which of the two ends is the row's source."""
    start: Floats
    end: Floats
    is_tcp: Bools
    signs: Signs
    packets: Floats
    """In both directions. Where only bytes are counted, as many SYNs as those would make."""
    is_two_way: Bools
    """Whether it counts a reply, or would have."""

    def take(self, rows: Rows) -> "LogRecords":
        """Only these."""
        return LogRecords._make(field[rows] for field in self)


class RecordReader:
    """Reads any rows of a store in the same terms, whatever their format."""

    def __init__(self, flows: Flows) -> None:
        self.flows = flows
        self.store = flows.store
        self.roles: dict[Role, Column] = {c.role: c for c in reversed(flows.columns) if c.role}
        self._hashes: dict[Role, Hashes] = {}
        self._named: dict[Role, Bools] = {}

    def has(self, *roles: Role) -> bool:
        """Whether there is a column for each of these roles."""
        return all(role in self.roles for role in roles)

    def counts_replies(self, sizes: Sizes) -> bool:
        """Whether what came back has a column, or can be had from the total."""
        total, sent, received = sizes
        return self.has(received) or self.has(total, sent)

    @property
    def has_reply_columns(self) -> bool:
        """Whether packets or bytes are counted for each direction."""
        return self.counts_replies(PACKETS) or self.counts_replies(BYTES)

    @property
    def has_ends(self) -> bool:
        """Whether rows have a time, and addresses and ports that compare across the two ends."""
        if not self.has(Role.TIME, *ADDRESSES, *PORTS) or self.roles[Role.TIME].is_coded:
            return False
        return all(self.roles[a].kind is self.roles[b].kind for a, b in (ADDRESSES, PORTS))

    @cached_property
    def flags(self) -> FlagColumn | None:
        """The column of TCP flags or of Argus's states, if there is one."""
        return flag_column(self.flows)

    @cached_property
    def direction(self) -> Column | None:
        """Argus's column of arrows."""
        for column in self.flows.columns:
            if column.is_coded and not column.role and len(self.store.values(column.name)) < 50:
                arrows = [text for text in self.texts(column) if "<" in text or ">" in text]
                if arrows and all(map(_ARROW.fullmatch, arrows)):
                    return column
        return None

    def kind(self) -> RowKind | None:
        """What the rows are, or None if each is a connection or they cannot be joined."""
        if not self.has_ends:
            return None
        state = self.roles.get(Role.STATE)
        flags = self.flags
        # UNSW-NB15 has Argus's states, but its authors made connections and named their services.
        if flags and flags.is_argus and not self.direction:
            return None if self.has(Role.SERVICE) else RowKind.STATUS
        if self.direction and state and (not flags or flags.name == state.name):
            return None if self._has_other_states() else RowKind.STATUS
        if self._has_other_states():
            return None
        if self.direction and not flags and "<->" in self.texts(self.direction):
            return RowKind.STATUS
        if not self.has_reply_columns:
            return RowKind.ONE_WAY
        if (flags and flags.is_letters) or self._has_one_way_rows():
            return RowKind.EITHER_WAY
        return None

    @property
    def tells_flags(self) -> bool:
        """Whether rows have their TCP flags, and not only a state."""
        if not (self.flags and self._has_flags):
            return False
        # Argus's names for ICMP's types, such as URP, would pass for one side's flags.
        return not self.flags.is_argus or bool((self.flags.signs & (BOTH | SUMMARY) == BOTH).any())

    def named(self, name: str) -> Column | None:
        """The text column of this name, however it is nested or capitalised."""
        columns = (column for column in self.flows.columns if column.is_coded)
        return next((c for c in columns if c.name.rpartition(".")[2].casefold() == name), None)

    def texts(self, column: Column) -> list[str]:
        """A text column's distinct values, by code."""
        return [text.strip() for text in self.store.values(column.name).to_pylist()]

    def looked_up(self, location: Location, name: str, table: NDArray[Any]) -> NDArray[Any]:
        """The entries of `table` for a column's codes, or for its numbers."""
        cells = self.store.read(location, [name], finite=True)[0]
        entries: NDArray[Any] = table.take(cells.astype(np.intp), mode="wrap")
        return entries

    def number(self, location: Location, role: Role) -> Floats:
        """The column with this role, with 0 where it is missing."""
        if role not in self.roles:
            return np.zeros(location.count)
        line: Floats = self.store.read(location, [self.roles[role].name], finite=True)[0]
        return line

    def port(self, location: Location, role: Role) -> Floats:
        """A port's number. One that is written as a name, such as `https`, counts as 1."""
        cells = self.number(location, role)
        if not self.roles[role].is_coded:
            return cells
        numbers = pd.to_numeric(pd.Series(self.texts(self.roles[role])), errors="coerce")
        ports: Floats = numbers.fillna(1).to_numpy(float).take(cells.astype(np.intp))
        return ports

    def protocol(self, location: Location) -> Floats:
        """The protocol's number. All is TCP in a format that does not say."""
        if not self.has(Role.PROTOCOL):
            return np.full(location.count, float(TCP))
        return self.protocol_numbers(self.number(location, Role.PROTOCOL))

    def protocol_numbers(self, cells: Floats) -> Floats:
        """The numbers of the protocol column's cells."""
        numbers = self._protocol_numbers
        return cells if numbers is None else numbers.take(cells.astype(np.intp))

    def signs(self, location: Location) -> Signs:
        """Each row's flags or state, whatever its protocol."""
        if not self.flags:
            return np.zeros(location.count, np.uint16)
        return self.looked_up(location, self.flags.name, self.flags.signs * self._has_flags)

    def arrow_has(self, location: Location, mark: str) -> Bools:
        """Which rows have this mark in their direction."""
        return self._matching(location, self.direction, re.escape(mark))

    def is_blocked(self, location: Location) -> Bools:
        """Which rows a firewall stopped."""
        action = next(filter(None, map(self.named, _ACTIONS)), None)
        return self._matching(location, action, _BLOCKED)

    def sizes(self, location: Location, sizes: Sizes) -> tuple[Floats, Floats]:
        """What each row's source sent, and what came back. A bare total counts as sent."""
        total, sent, received = (self.number(location, role) for role in sizes)
        if not self.has(sizes[1]):
            sent = total - received if self.has(sizes[0]) else sent
        elif self.has(sizes[0]) and not self.has(sizes[2]):
            received = total - sent
        return sent, received

    def replies(self, location: Location, sizes: Sizes) -> Floats:
        """What came back, or NaN where the row does not say."""
        if not self.counts_replies(sizes):
            return np.full(location.count, np.nan)
        roles = sizes[2:] if self.has(sizes[2]) else sizes[:2]
        lines = self.store.read(location, [self.roles[role].name for role in roles], finite=False)
        replies: Floats = lines[0] if len(roles) == 1 else lines[0] - lines[1]
        return replies

    def times(self, location: Location) -> tuple[Floats, Floats]:
        """When each row starts, or NaN, and how many seconds it lasts."""
        start = self.store.read(location, [self.roles[Role.TIME].name], finite=False)[0]
        if self.has(Role.DURATION):
            seconds = self.number(location, Role.DURATION) * self.roles[Role.DURATION].seconds
        else:
            seconds = self.number(location, Role.END_TIME) - start
        return start, np.fmax(seconds, 0.0)

    def is_named(self, role: Role, cells: Floats) -> Bools:
        """Which of an address column's raw cells name a host."""
        if not self.roles[role].is_coded:
            return np.isfinite(cells)
        if role not in self._named:
            self._named[role] = has_address(self.store.values(self.roles[role].name))
        return self._named[role].take(cells.astype(np.intp))

    def ends(self, location: Location, count: int = 2) -> list[Hashes]:
        """Hashes of the source's address and port, then the destination's. 0 with no address."""
        is_echo = np.isin(self.protocol(location), ICMP)
        if is_echo.any():
            for role in PORTS:
                is_echo &= np.isin(self.port(location, role), _ECHOES)
        ends = []
        for address, port in zip(ADDRESSES[:count], PORTS, strict=False):
            cells = self.store.read(location, [self.roles[address].name], finite=False)[0]
            ports = self._hash(port, self.number(location, port)) * ~is_echo
            ends.append((self._hash(address, cells) + ports) * self.is_named(address, cells))
        return ends

    def keys(self, location: Location) -> tuple[Hashes, Bools]:
        """`LogRecords.key` and `LogRecords.side`."""
        source, destination = self.ends(location)
        low = np.minimum(source, destination)
        high = np.maximum(source, destination)
        key = _mixed(high * _ODD + self.protocol(location).astype(np.uint64)) + low
        return (key << np.uint64(1) | np.uint64(1)) * (low != 0), source > destination

    def records(self, location: Location, kind: RowKind) -> LogRecords:
        """These rows, as grouping sees them."""
        key, side = self.keys(location)
        start, seconds = self.times(location)
        key *= np.isfinite(start)
        start = np.nan_to_num(start, posinf=0.0, neginf=0.0)
        is_tcp = self.protocol(location) == TCP
        sent, received = self.sizes(location, PACKETS)
        is_two_way = (received > 0) | (kind is RowKind.STATUS)
        if kind is RowKind.EITHER_WAY and not self.counts_replies(PACKETS):
            is_two_way = self.sizes(location, BYTES)[1] > 0
        packets = sent + received
        if not self.roles.keys() & PACKETS:
            has_bytes = self.roles.keys() & BYTES
            packets += np.add(*self.sizes(location, BYTES)) / LARGEST_SYN if has_bytes else np.inf
        signs = self.signs(location) * is_tcp
        return LogRecords(key, side, start, start + seconds, is_tcp, signs, packets, is_two_way)

    def _matching(self, location: Location, column: Column | None, pattern: str) -> Bools:
        if not column:
            return np.zeros(location.count, bool)
        matches = pc.match_substring_regex(self.store.values(column.name), pattern)
        return self.looked_up(location, column.name, np.asarray(matches))

    def _has_other_states(self) -> bool:
        """Whether a sensor that follows whole connections, as Zeek does, has named their states."""
        state = self.roles.get(Role.STATE)
        if not state or not state.is_coded or (self.flags and self.flags.name == state.name):
            return False
        texts = set(self.texts(state)) - {""}
        return bool(texts & ZEEK_STATES if self.direction else texts)

    def _has_one_way_rows(self) -> bool:
        """Whether the first rows count no reply, and leave it blank or are each other's reverse."""
        location = self.store.locate(slice(_SAMPLE))
        replies = np.array([self.replies(location, sizes) for sizes in (PACKETS, BYTES)])
        if (replies > 0).any():
            return False
        if np.isnan(replies).all():
            return True
        key, side = self.keys(location)
        return bool(np.intersect1d(key[side], key[~side]).any())

    @cached_property
    def _has_flags(self) -> bool:
        """Some exporters record none, which nfdump prints as all unset."""
        return bool(self.flags and (self.flags.signs > KNOWN).any())

    @cached_property
    def _protocol_numbers(self) -> Floats | None:
        column = self.roles[Role.PROTOCOL]
        if not column.is_coded:
            return None
        names = [text.lower() for text in self.texts(column)]
        unnamed = _hashes_of(pa.array(names, pa.string())) >> np.uint64(12)
        known = map(_protocol_number, names)
        return np.array([one or other for one, other in zip(known, unnamed, strict=True)], float)

    def _hash(self, role: Role, cells: Floats) -> Hashes:
        """The same for a value in either end's column, and in any read of a log."""
        column = self.roles[role]
        if not column.is_coded and role in PORTS:
            return cells.astype(np.int64).view(np.uint64)
        if not column.is_coded:
            return _mixed((cells + 1.0).view(np.uint64))
        if role not in self._hashes:
            self._hashes[role] = _hashes_of(self.store.values(column.name))
        return self._hashes[role].take(cells.astype(np.intp))


def _hashes_of(texts: pa.Array) -> Hashes:
    strings = pc.utf8_trim_whitespace(texts).to_numpy(zero_copy_only=False)
    return pd.util.hash_array(strings, categorize=False)


def _mixed(words: Hashes) -> Hashes:
    return pd.util.hash_array(words)


def _protocol_number(name: str) -> int | None:
    """Of a name in lower case, which may be one word of several, as in `ipv4-tcp` or `tcp (6)`."""
    if name.isdecimal():
        return int(name)
    words = [name, *re.findall(r"[a-z0-9]{3,}", name)]
    return next(filter(None, map(_PROTOCOLS.get, words)), None)
