"""What a single flow says, in the same terms whatever its format."""

from functools import cached_property

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.engine.features.portable import outcomes
from hettui.engine.features.portable.outcomes import Bits, States
from hettui.flows.columns import Column, Role
from hettui.flows.store import Location
from hettui.flows.table import Flows

# Zeek counts bytes twice. The count with headers is the one that other sensors share.
_WITH_HEADERS = {Role.SOURCE_BYTES: "orig_ip_bytes", Role.DESTINATION_BYTES: "resp_ip_bytes"}
_PAYLOAD_ONLY = ("orig_bytes", "total length of fwd", "totlen")
_WHOLE_FRAMES = ("srcbytes", "bytes_toserver", "flow.bytes_toserver", "src2dst_bytes")
_ETHERNET = 14
_IP_AND_TCP = 40
_IP_AND_UDP = 28
_RESENT = (("sloss", "dloss"), ("RETRANSMITTED_IN_PKTS", "RETRANSMITTED_OUT_PKTS"))
_TOTALS = {
    Role.DESTINATION_BYTES: (Role.BYTES, Role.SOURCE_BYTES),
    Role.DESTINATION_PACKETS: (Role.PACKETS, Role.SOURCE_PACKETS),
}
_TCP = 6
_PACKETS_OF_A_REFUSED_SOURCE = 2


class InputColumns:
    """Where a format keeps the facts that portable features are made of."""

    def __init__(self, flows: Flows) -> None:
        self.store = flows.store
        named = {column.name: column for column in flows.columns}
        self.roles: dict[Role, Column] = {c.role: c for c in reversed(flows.columns) if c.role}
        self.roles |= {role: named[name] for role, name in _WITH_HEADERS.items() if name in named}
        self.resent = next((pair for pair in _RESENT if set(pair) <= set(named)), ())
        self.states = States(flows)
        protocol = self.roles.get(Role.PROTOCOL)
        self.tcp_codes: Bools | None = None
        if protocol and protocol.is_coded:
            texts = flows.values(protocol.name).to_pylist()
            self.tcp_codes = np.array([text.strip().lower() in ("tcp", "6") for text in texts])

    def has(self, *roles: Role) -> bool:
        """Whether there is a column for each of these roles."""
        return all(role in self.roles for role in roles)

    def gives(self, role: Role) -> bool:
        """Whether a size is there, or can be had from the total."""
        return self.has(role) or (role in _TOTALS and self.has(*_TOTALS[role]))

    @cached_property
    def facts(self) -> frozenset[str]:
        """The names, as the catalogue uses them, of what this format can tell."""
        sizes = [Role.SOURCE_BYTES, Role.DESTINATION_BYTES]
        packets = [Role.SOURCE_PACKETS, Role.DESTINATION_PACKETS]
        known = {
            **{role.value: self.gives(role) for role in sizes + packets},
            "duration": self.has(Role.DURATION) or self.has(Role.TIME, Role.END_TIME),
            "sizes": (self.has(Role.BYTES) or self.has(*sizes))
            and (self.has(Role.PACKETS) or self.has(*packets)),
            "resent": bool(self.resent),
            "flags": self.states.tells_flags,
            "endings": self.states.tells_endings,
            # Without packet counts, as in KDD, bytes are payload and a reply may have none.
            "replies": self.gives(Role.DESTINATION_PACKETS)
            or (self.gives(Role.DESTINATION_BYTES) and self.has(Role.PACKETS)),
            "protocols": self.has(Role.PROTOCOL),
            "endpoints": self.has(Role.TIME, Role.SOURCE, Role.DESTINATION),
            "services": self.has(Role.DESTINATION_PORT) or self.has(Role.SERVICE),
        }
        return frozenset(name for name, there in known.items() if there)


class Basics:
    """The basic features of some rows. Each column is read once, with missing numbers as 0."""

    def __init__(self, inputs: InputColumns, location: Location) -> None:
        self.inputs = inputs
        self.location = location
        self.count = location.count
        self._read: dict[str, Floats] = {}

    def column(self, name: str) -> Floats:
        """One of the input's own columns."""
        if name not in self._read:
            self._read[name] = self.inputs.store.read(self.location, [name], finite=True)[0]
        return self._read[name]

    def role(self, role: Role) -> Floats:
        """The column with this role, or else the total less the source's share."""
        if self.inputs.has(role):
            return self.column(self.inputs.roles[role].name)
        total, source = _TOTALS[role]
        return self.role(total) - self.role(source)

    def duration(self) -> Floats:
        """In seconds."""
        if self.inputs.has(Role.DURATION):
            return self.role(Role.DURATION) * self.inputs.roles[Role.DURATION].seconds
        return self.role(Role.END_TIME) - self.role(Role.TIME)

    def mean_payload(self) -> Floats:
        """Bytes a packet, less the shortest headers that the format's byte count includes."""
        size = ratio(self._total(Role.DESTINATION_BYTES), self._total(Role.DESTINATION_PACKETS))
        counter = self.inputs.roles.get(Role.SOURCE_BYTES) or self.inputs.roles[Role.BYTES]
        name = counter.name.casefold()
        if name.startswith(_PAYLOAD_ONLY):
            return size
        size -= np.where(self.is_tcp(), _IP_AND_TCP, _IP_AND_UDP)
        return np.maximum(size - _ETHERNET * (name in _WHOLE_FRAMES), 0.0)

    def resent(self) -> Floats:
        """Packets sent again, in both directions."""
        forward, back = map(self.column, self.inputs.resent)
        return forward + back

    def ended(self, outcome: int) -> Bools:
        """Which connections have this outcome."""
        return (self.outcomes() & outcome).astype(bool)

    def outcomes(self) -> Bits:
        """Each connection's outcomes, from its state or flags and its packet counts."""
        bits = self._states()
        inputs = self.inputs
        if inputs.has(Role.SOURCE_PACKETS):
            brief = self.role(Role.SOURCE_PACKETS) <= _PACKETS_OF_A_REFUSED_SOURCE
            bits[brief & (bits & outcomes.RESET != 0)] |= outcomes.REJECTED
        if "replies" in inputs.facts:
            counted = inputs.gives(Role.DESTINATION_PACKETS)
            reply = self.role(Role.DESTINATION_PACKETS if counted else Role.DESTINATION_BYTES)
            silent = (reply <= 0) & (bits & outcomes.ACKNOWLEDGED == 0)
            bits |= silent.view(np.uint8) * np.uint8(outcomes.UNANSWERED)
        return bits

    def service(self) -> list[Floats]:
        """The columns that together name a service: protocol and port, or else its name."""
        port = Role.DESTINATION_PORT if self.inputs.has(Role.DESTINATION_PORT) else Role.SERVICE
        return [self.role(role) for role in (port, Role.PROTOCOL) if self.inputs.has(role)]

    def _states(self) -> Bits:
        # Zeek and Argus give TCP's state names to other protocols too.
        return self.inputs.states.read(self.column, self.count) * self.is_tcp()

    def is_tcp(self) -> Bools:
        """Which flows are TCP. All are, in a format that does not say."""
        if not self.inputs.has(Role.PROTOCOL):
            return np.ones(self.count, bool)
        protocol = self.role(Role.PROTOCOL)
        codes = self.inputs.tcp_codes
        return np.equal(protocol, _TCP) if codes is None else codes.take(protocol.astype(np.intp))

    def _total(self, back: Role) -> Floats:
        total, forward = _TOTALS[back]
        return self.role(total) if self.inputs.has(total) else self.role(forward) + self.role(back)


def ratio(part: Floats, whole: Floats) -> Floats:
    """`part / whole`, and 0 where there is no whole."""
    return np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0)
