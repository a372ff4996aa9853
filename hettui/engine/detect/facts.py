"""What the detector needs to know of a connection, in the same terms whatever its format."""

import ipaddress
import re
from collections.abc import Callable, Container, Sequence
from enum import IntFlag, auto
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints, Rows, positions_of
from hettui.engine.detect import hashing, services
from hettui.engine.detect.hashing import Hashes, joined
from hettui.engine.detect.names import Names
from hettui.engine.features.connections import outcomes
from hettui.engine.features.connections.records import ECHO_REQUESTS, ICMP, TCP, UDP, RecordReader
from hettui.engine.features.connections.table import outcome_reader
from hettui.engine.features.fields import PACKETS, Fields, RoleColumns
from hettui.flows.addresses import has_address, is_inside, within
from hettui.flows.columns import Kind, Role
from hettui.flows.inside import flagged_local
from hettui.flows.table import Flows

Table = NDArray[Any]
"""A structured array."""

SECONDS_A_FLOW = 0.5
"""The clock of a table that has no times."""


class Mark(IntFlag):
    """Something that is true of a connection. A conversation has the marks of all of its own."""

    TCP = auto()
    UDP = auto()
    ICMP = auto()
    PING = auto()
    LOGIN = auto()
    ROUTINE = auto()  # names, time, discovery, traceroute, or sent to a group
    FROM_INSIDE = auto()
    TO_INSIDE = auto()
    NO_HOST = auto()  # an address is missing
    FAILED = auto()  # unanswered or refused
    KNOCK = auto()  # failed, and not just a stray packet from the middle of a TCP connection
    WHOLE = auto()  # its start or its end was seen, so it is no keep-alive of an older one
    LOGIN_FAILED = auto()
    LOGGED_IN = auto()
    CONTINUED = auto()  # counted before in a live log, and now with its totals so far
    MOVED = auto()  # of a conversation: its domain had several addresses
    REPLY = auto()  # a server's, left unpaired. A conversation has it only if all its own do
    NO_SENDER = auto()  # its source is a group, or unspecified


FACT = np.dtype(
    [
        ("source", np.int64),
        ("destination", np.int64),
        ("domain", np.int64),
        ("protocol", np.int64),
        ("service", np.int64),  # the port, or the service's name where there are no ports
        ("row", np.int64),  # its place in the order of counting
        ("time", np.float64),
        ("seconds", np.float64),
        ("sent", np.float64),
        ("received", np.float64),
        ("kind", np.int32),  # the service and the outcome, with high ports in bands
        ("port", np.uint16),
        ("source_port", np.uint16),
        ("marks", np.uint32),
    ],
    align=True,
)
"""One connection. Its texts are hashes, which `Names` turns back."""

_LARGEST = 1e18
_EMPTY_PACKETS = 3
_WHOLE_PACKETS = 4
_WHOLE_STATES = "S|FIN|CLO|RE[JQ]|closed"  # S is the SYN flag, and is in Zeek's states but OTH
_ICMP_TYPE = re.compile(r"(icmp[\W_]?)?type", re.IGNORECASE)
_MULTICAST = [(one[0], one[-1]) for one in map(ipaddress.ip_network, ("224.0.0.0/4", "ff00::/8"))]
_BROADCAST = r"\.255$|^[0-9a-f][13579bdf]([:-][0-9a-f]{2}){5}$"  # or an Ethernet group
_NOBODY = rf"{_BROADCAST}|^[0.:]+$|^2(2[4-9]|3\d)\.|^ff..:"  # or unspecified, or multicast
_OPENING = outcomes.SYN_ERROR | outcomes.REJECTED
_MAYBE_OPENING = _OPENING | outcomes.RESET | outcomes.FLAGS_UNKNOWN | outcomes.ENDING_UNKNOWN


def roles_of(flows: Flows) -> RoleColumns:
    """The first column of each role, leaving out those that the user excluded."""
    return RoleColumns.of(flows.columns, flows.excluded)


def has_hosts(roles: Container[Role]) -> bool:
    """Whether flows with these roles say who talked to whom."""
    return Role.SOURCE in roles and Role.DESTINATION in roles


def has(marks: NDArray[Any], mark: Mark) -> Bools:
    """Which have any of the marks in `mark`."""
    found: Bools = (marks & int(mark)) != 0
    return found


class FactReader:
    """Reads connections as `FACT`s. `first` is how many connections came before these."""

    def __init__(self, flows: Flows, names: Names, first: int = 0) -> None:
        self.flows = flows
        self.roles = roles_of(flows)
        self.first = first
        self.has_states = Role.STATE in self.roles
        self.records = RecordReader(flows)
        self.outcomes = outcome_reader(self.records)
        self.logs_packets = not self.roles.keys() & {*PACKETS, Role.DURATION, Role.END_TIME}
        """Whether a row may be one packet, as in a packet filter's log."""
        numbers = (c.name for c in flows.columns if c.kind is Kind.NUMBER and not c.role)
        self.icmp_type = next(filter(_ICMP_TYPE.fullmatch, numbers), None)
        """The column of ICMP's type, where that is not kept in a port."""
        self.hashes: dict[Role, Hashes] = {}
        """For each role that holds text, by code."""
        self.marks: dict[Role, NDArray[np.uint32]] = {}
        """Likewise, where the text gives any."""
        for role, marking in _markings(flows.local).items():
            column = self.roles.get(role)
            if column and column.is_coded:
                texts = flows.values(column.name)
                self.hashes[role] = names.add(texts)
                if marking:
                    self.marks[role] = marking(texts).astype(np.uint32)

    def sent(self, rows: Rows) -> Floats:
        """Only what these connections sent."""
        return _Block(self, rows).amount(Role.SOURCE_BYTES)

    def times(self, rows: Rows) -> Floats:
        """Only when they began."""
        return _Block(self, rows).times()

    def time_order(self) -> Ints | None:
        """The positions by time, or None if they are in that order already."""
        if Role.TIME not in self.roles:
            return None
        times = np.empty(len(self.flows))
        for rows in self.flows.runner.blocks(len(times), 1):
            times[rows] = self.times(rows)
        if (times[1:] >= times[:-1]).all():
            return None
        return np.argsort(times, kind="stable").astype(np.int32)

    def read(self, rows: Rows) -> Table:
        """The facts of these connections."""
        block = _Block(self, rows)
        facts = np.zeros(block.count, FACT)
        facts["time"] = block.times()
        facts["seconds"] = block.duration().clip(0, _LARGEST)
        facts["sent"] = block.amount(Role.SOURCE_BYTES) * ~block.is_first_packet
        facts["received"] = block.received() * ~block.is_first_packet
        port = block.port(Role.DESTINATION_PORT)
        source_port = block.port(Role.SOURCE_PORT)
        marks = block.marks(port, source_port)
        protocol = block.hashes(Role.PROTOCOL)
        name = block.hashes(Role.SERVICE)
        has_port = Role.DESTINATION_PORT in self.roles
        ending = joined(joined(protocol, block.hashes(Role.STATE)), has(marks, Mark.FAILED))
        facts["port"] = port
        facts["source_port"] = source_port
        facts["marks"] = marks
        facts["protocol"] = protocol
        facts["service"] = block.hashes(Role.DESTINATION_PORT) if has_port else name
        # Argus keeps a ping's identifier in the port, and each run of ping has its own.
        is_identifier = has(marks, Mark.PING) & _IS_ECHO.take(source_port)
        facts["service"][is_identifier & ~_IS_ECHO_REPLY.take(port)] = 0
        facts["kind"] = joined(ending + name, _PORT_BANDS.take(port)) >> 32
        if has_hosts(self.roles):
            facts["source"] = block.hashes(Role.SOURCE)
            facts["destination"] = block.hashes(Role.DESTINATION)
            facts["domain"] = block.hashes(Role.DOMAIN)
        else:
            facts["source"] = block.hashes(Role.STATE)  # all that tells such flows apart
        return facts


class _Block(Fields):
    """Some connections, without the columns that the user excluded."""

    def __init__(self, reader: FactReader, rows: Rows) -> None:
        super().__init__(reader.flows.store, reader.roles, reader.flows.locate(rows))
        self.reader = reader
        self.rows = rows

    @cached_property
    def outcome(self) -> outcomes.Bits:
        return self.reader.outcomes(self._unexcluded)

    @cached_property
    def is_first_packet(self) -> Bools:
        """Which are a SYN that a packet filter let pass. It tells nothing of what followed."""
        bits = outcomes.SYN_ERROR | outcomes.UNKNOWN
        found: Bools = ((self.outcome & bits) == bits) & self.reader.logs_packets
        return found

    def amount(self, role: Role) -> Floats:
        return self.number(role).clip(0, _LARGEST)

    def hashes(self, role: Role) -> Hashes:
        if role in self.reader.hashes:
            return self.reader.hashes[role].take(self.cells(role))
        return hashing.of_numbers(self.cells(role))

    def port(self, role: Role) -> NDArray[np.uint16]:
        numbers = self.amount(role)
        return np.where(numbers < 65_536, numbers, 0).astype(np.uint16)

    def times(self) -> Floats:
        if Role.TIME not in self.roles:
            positions = positions_of(self.rows, len(self.reader.flows))
            return np.asarray((positions.astype(float) + self.reader.first) * SECONDS_A_FLOW)
        times = self.raw(Role.TIME)
        return np.where(np.abs(times) < 1e15, times, np.nan)

    def received(self) -> Floats:
        """A total with no share of either end counts as received."""
        if Role.DESTINATION_BYTES in self.roles:
            return self.amount(Role.DESTINATION_BYTES)
        return (self.amount(Role.BYTES) - self.amount(Role.SOURCE_BYTES)).clip(0)

    def marks(self, port: Any, source_port: Any) -> NDArray[np.uint32]:
        marks = np.zeros(self.count, np.uint32)
        for role, table in self.reader.marks.items():
            marks |= table.take(self.cells(role))
        for end, mark in (Role.SOURCE, Mark.FROM_INSIDE), (Role.DESTINATION, Mark.TO_INSIDE):
            marks |= flagged_local(self.reader.flows, end, self.rows) * np.uint32(mark)
        outcome = self.outcome
        protocol = self.reader.records.protocol(self._unexcluded)
        is_tcp = protocol == TCP
        is_udp = protocol == UDP
        is_icmp = np.isin(protocol, ICMP)
        is_echo = _IS_ECHO.take(source_port) | _IS_ECHO.take(port)
        if self.reader.icmp_type and is_icmp.any():
            is_echo |= np.isin(self.column(self.reader.icmp_type), ECHO_REQUESTS)
        is_opening = (((outcome & _OPENING) != 0) & self.reader.has_states) | self.is_first_packet
        is_long = (self._packets() >= _WHOLE_PACKETS) & (not self.reader.has_states)
        is_failed = self._failed(outcome, is_tcp)
        is_stray = is_tcp & ((outcome & _MAYBE_OPENING) == 0) & self.reader.has_states
        # A server's reply that the sensor could not pair looks like a call to a high port.
        is_reply = (
            _SERVES.take(source_port) & ~_SERVES.take(port) & (is_udp | (is_tcp & ~is_opening))
        )
        found = {
            Mark.TCP: is_tcp,
            Mark.UDP: is_udp,
            Mark.ICMP: is_icmp,
            Mark.PING: is_icmp & is_echo,
            Mark.LOGIN: is_tcp & _IS_LOGIN.take(port),
            Mark.ROUTINE: is_udp & _IS_ROUTINE.take(port),
            Mark.REPLY: is_reply,
            Mark.FAILED: is_failed,
            Mark.WHOLE: is_opening | is_long,
            Mark.KNOCK: is_failed & ~is_stray & ~is_reply,
        }
        for mark, holds in found.items():
            marks |= holds * np.uint32(mark)
        return marks

    @cached_property
    def _unexcluded(self) -> Fields:
        return self.by(self.reader.records.roles)

    def _packets(self) -> Floats:
        """The source's, or else all."""
        return self.amount(
            Role.SOURCE_PACKETS if Role.SOURCE_PACKETS in self.roles else Role.PACKETS
        )

    def _failed(self, outcome: Any, is_tcp: Bools) -> Bools:
        """Where the sensor cannot say, a TCP flow too short for a handshake carried nothing."""
        failed: Bools = (outcome & outcomes.FAILED) != 0
        failed |= is_tcp & ((outcome & outcomes.SYN_ERROR) != 0) & ~self.is_first_packet
        # A server repeats its SYN-ACK to a source that never completes the handshake.
        is_repeated = (self._packets() == 1) & (self.amount(Role.DESTINATION_PACKETS) > 1)
        failed |= is_repeated & ((outcome & outcomes.HALF_OPEN) != 0)
        is_unknown = (outcome & outcomes.UNKNOWN) != 0
        if is_unknown.any():
            packets = self._packets()
            is_begun = (outcome & outcomes.ACKNOWLEDGED) != 0
            failed |= is_unknown & is_tcp & ~is_begun & (packets > 0) & (packets < _EMPTY_PACKETS)
        return failed


def _is_group(texts: pa.Array, is_local: Bools) -> Bools:
    """Multicast counts as inside, so other addresses need not be parsed again."""
    is_group: Bools = np.array(pc.match_substring_regex(texts, _BROADCAST, ignore_case=True))
    is_group[is_local] |= within(texts.filter(is_local), _MULTICAST)
    return is_group


def _markings(local: Sequence[str]) -> dict[Role, Callable[[pa.Array], NDArray[Any]] | None]:
    """For each role that may hold text, the marks that its values give, if any."""

    def of_source(texts: pa.Array) -> NDArray[Any]:
        is_local = is_inside(texts, local)
        nobody = is_local & np.asarray(pc.match_substring_regex(texts, _NOBODY, ignore_case=True))
        inside = is_local * int(Mark.FROM_INSIDE) | nobody * int(Mark.NO_SENDER)
        return np.asarray(inside | ~has_address(texts) * int(Mark.NO_HOST))

    def of_destination(texts: pa.Array) -> NDArray[Any]:
        is_local = is_inside(texts, local)
        group = _is_group(texts, is_local) * int(Mark.ROUTINE | Mark.TO_INSIDE)
        inside = is_local * int(Mark.TO_INSIDE)
        return group | inside | ~has_address(texts) * int(Mark.NO_HOST)

    def of_state(texts: pa.Array) -> NDArray[Any]:
        return np.where(pc.match_substring_regex(texts, _WHOLE_STATES), int(Mark.WHOLE), 0)

    def by_words(**words: Sequence[str]) -> Callable[[pa.Array], NDArray[Any]]:
        def marking(texts: pa.Array) -> NDArray[Any]:
            marks = np.zeros(len(texts), int)
            for mark, each in words.items():
                pattern = rf"(^|[^a-z0-9])({'|'.join(map(re.escape, each))})($|[^a-z0-9])"
                found = pc.match_substring_regex(texts, pattern, ignore_case=True)
                marks |= np.asarray(found) * int(Mark[mark])
            return marks

        return marking

    return {
        Role.SOURCE: of_source,
        Role.DESTINATION: of_destination,
        Role.PROTOCOL: None,
        Role.SERVICE: by_words(LOGIN=services.LOGIN_NAMES, ROUTINE=services.ROUTINE_NAMES),
        Role.LOGIN: by_words(LOGIN_FAILED=("failure",), LOGGED_IN=("success",)),
        Role.DESTINATION_PORT: None,
        Role.STATE: of_state,
        Role.DOMAIN: None,
    }


_PORTS = np.arange(65_536)
_IS_LOGIN = np.isin(_PORTS, services.LOGIN_PORTS)
_IS_ROUTINE = np.isin(_PORTS, [*services.ROUTINE_PORTS, *services.TRACEROUTE_PORTS])
_IS_ECHO = np.isin(_PORTS, ECHO_REQUESTS)
_IS_ECHO_REPLY = np.isin(_PORTS, (0, 129))  # which Zeek keeps there
_IS_ASSIGNED = _PORTS < services.FIRST_UNASSIGNED_PORT
_SERVES = (_PORTS > 0) & (_IS_ASSIGNED | np.isin(_PORTS, services.ROUTINE_PORTS))
_PORT_BANDS = np.where(_IS_ASSIGNED, _PORTS, -np.log2(_PORTS + 1).astype(np.int64))
"""High ports are mostly chosen at random, so a kind takes only their power of two."""
