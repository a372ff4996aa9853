"""What a log's rows are, and the few facts of each that joining them needs."""

import re
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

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
from hettui.engine.features.fields import ADDRESSES, BYTES, PACKETS, PORTS, Fields, RoleColumns
from hettui.flows.addresses import has_address
from hettui.flows.columns import Column, Role
from hettui.flows.store import Location
from hettui.flows.table import Flows

TCP = 6
UDP = 17
LARGEST_SYN = 80  # bytes
ICMP = (1, 58)
EndHashes = NDArray[np.uint64]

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

    key: EndHashes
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
    """What a log's rows are, and what their `Fields` mean: protocols, flags and ends."""

    def __init__(self, flows: Flows) -> None:
        self.flows = flows
        self.store = flows.store
        self.roles = RoleColumns.of(flows.columns)
        self._hashes: dict[Role, EndHashes] = {}
        self._named: dict[Role, Bools] = {}

    def fields(self, location: Location) -> Fields:
        """The rows at this location."""
        return Fields(self.store, self.roles, location)

    @property
    def has_reply_columns(self) -> bool:
        """Whether packets or bytes are counted for each direction."""
        return self.roles.counts_replies(PACKETS) or self.roles.counts_replies(BYTES)

    @property
    def has_ends(self) -> bool:
        """Whether rows have a time, and addresses and ports that compare across the two ends."""
        if not self.roles.has(Role.TIME, *ADDRESSES, *PORTS) or self.roles[Role.TIME].is_coded:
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
            return None if self.roles.has(Role.SERVICE) else RowKind.STATUS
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

    def port(self, fields: Fields, role: Role) -> Floats:
        """A port's number. One that is written as a name, such as `https`, counts as 1."""
        column = self.roles[role]
        if not column.is_coded:
            return fields.number(role)
        numbers = pd.to_numeric(pd.Series(self.texts(column)), errors="coerce")
        return fields.looked_up(column, numbers.fillna(1).to_numpy(float))

    def protocol(self, fields: Fields) -> Floats:
        """The protocol's number. All is TCP in a format that does not say."""
        column = self.roles.get(Role.PROTOCOL)
        if not column:
            return np.full(fields.count, float(TCP))
        if not column.is_coded:
            return fields.number(Role.PROTOCOL)
        return fields.looked_up(column, self._protocol_numbers)

    def signs(self, fields: Fields) -> Signs:
        """Each row's flags or state, whatever its protocol."""
        if not self.flags:
            return np.zeros(fields.count, np.uint16)
        column = self.flows.column(self.flags.name)
        return fields.looked_up(column, self.flags.signs * self._has_flags)

    def arrow_has(self, fields: Fields, mark: str) -> Bools:
        """Which rows have this mark in their direction."""
        return self._matching(fields, self.direction, re.escape(mark))

    def is_blocked(self, fields: Fields) -> Bools:
        """Which rows a firewall stopped."""
        action = next(filter(None, map(self.named, _ACTIONS)), None)
        return self._matching(fields, action, _BLOCKED)

    def is_named(self, fields: Fields, role: Role) -> Bools:
        """Which rows have an address at this end."""
        column = self.roles[role]
        if not column.is_coded:
            return np.isfinite(fields.raw(role))
        if role not in self._named:
            self._named[role] = has_address(self.store.values(column.name))
        return fields.looked_up(column, self._named[role])

    def ends(self, fields: Fields, count: int = 2) -> list[EndHashes]:
        """Hashes of the source's address and port, then the destination's. 0 with no address."""
        is_echo = np.isin(self.protocol(fields), ICMP)
        if is_echo.any():
            for role in PORTS:
                is_echo &= np.isin(self.port(fields, role), _ECHOES)
        ends = []
        for address, port in zip(ADDRESSES[:count], PORTS, strict=False):
            end = self._hash(fields, address) + self._hash(fields, port) * ~is_echo
            ends.append(end * self.is_named(fields, address))
        return ends

    def keys(self, fields: Fields) -> tuple[EndHashes, Bools]:
        """`LogRecords.key` and `LogRecords.side`."""
        source, destination = self.ends(fields)
        low = np.minimum(source, destination)
        high = np.maximum(source, destination)
        key = _mixed(high * _ODD + self.protocol(fields).astype(np.uint64)) + low
        return (key << np.uint64(1) | np.uint64(1)) * (low != 0), source > destination

    def records(self, fields: Fields, kind: RowKind) -> LogRecords:
        """These rows, as grouping sees them."""
        key, side = self.keys(fields)
        start = fields.raw(Role.TIME)
        key *= np.isfinite(start)
        start = np.nan_to_num(start, posinf=0.0, neginf=0.0)
        end = start + fields.duration().clip(0)
        is_tcp = self.protocol(fields) == TCP
        sent, received = fields.sizes(PACKETS)
        is_two_way = (received > 0) | (kind is RowKind.STATUS)
        if kind is RowKind.EITHER_WAY and not self.roles.counts_replies(PACKETS):
            is_two_way = fields.sizes(BYTES)[1] > 0
        packets = sent + received
        if not self.roles.keys() & PACKETS:
            has_bytes = self.roles.keys() & BYTES
            packets += np.add(*fields.sizes(BYTES)) / LARGEST_SYN if has_bytes else np.inf
        signs = self.signs(fields) * is_tcp
        return LogRecords(key, side, start, end, is_tcp, signs, packets, is_two_way)

    def _matching(self, fields: Fields, column: Column | None, pattern: str) -> Bools:
        if not column:
            return np.zeros(fields.count, bool)
        matches = pc.match_substring_regex(self.store.values(column.name), pattern)
        return fields.looked_up(column, np.asarray(matches))

    def _has_other_states(self) -> bool:
        """Whether a sensor that follows whole connections, as Zeek does, has named their states."""
        state = self.roles.get(Role.STATE)
        if not state or not state.is_coded or (self.flags and self.flags.name == state.name):
            return False
        texts = set(self.texts(state)) - {""}
        return bool(texts & ZEEK_STATES if self.direction else texts)

    def _has_one_way_rows(self) -> bool:
        """Whether the first rows count no reply, and leave it blank or are each other's reverse."""
        fields = self.fields(self.store.locate(slice(_SAMPLE)))
        replies = np.array([fields.replies(sizes) for sizes in (PACKETS, BYTES)])
        if (replies > 0).any():
            return False
        if np.isnan(replies).all():
            return True
        key, side = self.keys(fields)
        return bool(np.intersect1d(key[side], key[~side]).any())

    @cached_property
    def _has_flags(self) -> bool:
        """Some exporters record none, which nfdump prints as all unset."""
        return bool(self.flags and (self.flags.signs > KNOWN).any())

    @cached_property
    def _protocol_numbers(self) -> Floats:
        names = [text.lower() for text in self.texts(self.roles[Role.PROTOCOL])]
        unnamed = _hashes_of(pa.array(names, pa.string())) >> np.uint64(12)
        known = map(_protocol_number, names)
        return np.array([one or other for one, other in zip(known, unnamed, strict=True)], float)

    def _hash(self, fields: Fields, role: Role) -> EndHashes:
        """The same for a value in either end's column, and in any read of a log."""
        column = self.roles[role]
        if not column.is_coded and role in PORTS:
            return fields.number(role).astype(np.int64).view(np.uint64)
        if not column.is_coded:
            return _mixed((fields.number(role) + 1.0).view(np.uint64))
        if role not in self._hashes:
            self._hashes[role] = _hashes_of(self.store.values(column.name))
        return fields.looked_up(column, self._hashes[role])


def _hashes_of(texts: pa.Array) -> EndHashes:
    strings = pc.utf8_trim_whitespace(texts).to_numpy(zero_copy_only=False)
    return pd.util.hash_array(strings, categorize=False)


def _mixed(words: EndHashes) -> EndHashes:
    return pd.util.hash_array(words)


def _protocol_number(name: str) -> int | None:
    """Of a name in lower case, which may be one word of several, as in `ipv4-tcp` or `tcp (6)`."""
    if name.isdecimal():
        return int(name)
    words = [name, *re.findall(r"[a-z0-9]{3,}", name)]
    return next(filter(None, map(_PROTOCOLS.get, words)), None)
