"""The flow meter: groups packets into connections, and says who opened each and how it went."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from socket import AF_INET, AF_INET6, inet_ntop
from typing import NamedTuple

TCP = 6
UDP = 17
ENDED_EARLY = "flow ended early, as too many were open"
MOST_OPEN_FLOWS = 400_000
_IDLE_SECONDS = 120
_ESTABLISHED_IDLE_SECONDS = 7_440  # RFC 5382, REQ-5: a keep-alive may come only every two hours
_RETRY_SECONDS = 1  # Windows repeats a refused SYN after half a second

_FIN = 0x01
_SYN = 0x02
_RST = 0x04
_PSH = 0x08
_ACK = 0x10
# With _FIN and _RST, what one end of a connection has done.
_OPENED = 0x100  # sent a SYN without ACK
_ACCEPTED = 0x200  # sent a SYN with ACK
_SPOKE = 0x400  # sent anything but a reset
_SENT_DATA = 0x800

_ICMP = (1, 58)
_PROTOCOLS = {1: "icmp", 6: "tcp", 17: "udp", 58: "icmp"}
# Services have nDPI's names, in lower case.
_SIGNATURES = re.compile(
    rb"(?P<ssh>SSH-\d)|(?P<tls>\x16\x03[\x00-\x04])"
    rb"|(?P<http>HTTP/1\.|PRI \* |(?:GET|HEAD|POST|PUT|PATCH|DELETE|CONNECT) "
    rb"|OPTIONS (?:[*/]|http))"
)
_SIGNATURE_BYTES = 12
_TCP_SERVICES = {
    20: "ftp_data", 21: "ftp_control", 22: "ssh", 23: "telnet", 25: "smtp", 43: "whois-das",
    53: "dns", 80: "http", 88: "kerberos", 110: "pop3", 139: "netbios", 143: "imap", 179: "bgp",
    389: "ldap", 443: "tls", 445: "smbv23", 502: "modbus", 587: "smtp", 1433: "mssql-tds",
    1883: "mqtt", 3306: "mysql", 3389: "rdp", 5060: "sip", 5432: "postgresql", 5900: "vnc",
    8080: "http",
}  # fmt: skip
_UDP_SERVICES = {
    53: "dns", 67: "dhcp", 68: "dhcp", 69: "tftp", 88: "kerberos", 123: "ntp", 137: "netbios",
    138: "netbios", 161: "snmp", 162: "snmp", 389: "ldap", 443: "quic", 514: "syslog",
    546: "dhcpv6", 547: "dhcpv6", 1900: "ssdp", 4789: "vxlan", 5060: "sip", 5353: "mdns",
    5355: "llmnr",
}  # fmt: skip
_PORT_SERVICES = {TCP: _TCP_SERVICES, UDP: _UDP_SERVICES}
_PROTOCOL_SERVICES = {1: "icmp", 2: "igmp", 47: "gre", 58: "icmpv6", 89: "ospf", 132: "sctp"}


@dataclass(slots=True)
class Packet:
    """What the meter needs to know of one IP packet."""

    number: int
    time: float
    size: int = 0
    """Its bytes from the IP header on, as that header states them."""
    cut_bytes: int = 0
    """How many of those were not captured."""
    source: bytes = b""
    destination: bytes = b""
    protocol: int = 0
    source_port: int = 0
    destination_port: int = 0
    flags: int = 0
    sequence: int = 0
    acknowledgment: int = 0
    has_data: bool = False
    """Whether TCP or UDP carried any data, captured or not."""
    payload: bytes = b""
    """The captured bytes after the last header that was read."""


class MeteredFlow(NamedTuple):
    """One flow, under the names of its columns."""

    start_time: float
    end_time: float
    duration: float
    src_ip: str
    src_port: int
    dst_ip: str
    dst_port: int
    proto: str
    service: str
    state: str
    src_bytes: int
    dst_bytes: int
    src_packets: int
    dst_packets: int
    syn_packets: int
    fin_packets: int
    rst_packets: int
    psh_packets: int
    mean_packet_bytes: float
    mean_packet_gap_ms: float
    domain: str


@dataclass(slots=True)
class _End:
    """One end of a flow, and what it sent."""

    address: bytes
    port: int
    packets: int = 0
    size: int = 0
    history: int = 0
    initial_sequence: int | None = None
    name: str = ""
    """What DNS had called its address when the flow began."""


@dataclass(slots=True)
class Flow:
    """The packets of one connection, in both directions."""

    number: int
    """The number of its first packet."""
    protocol: int
    start: float
    end: float
    first: _End
    """The sender of its first packet."""
    second: _End
    syn_packets: int = 0
    fin_packets: int = 0
    rst_packets: int = 0
    psh_packets: int = 0
    signature: str | None = None
    """The service that its first data showed: "" for none, and None if too little was captured."""
    domain: str = ""
    """The name in its first request."""

    def add(self, packet: Packet) -> None:
        """Count one more packet."""
        sender, receiver = self._ends(packet)
        sender.packets += 1
        sender.size += packet.size
        if packet.time > self.end:
            self.end = packet.time
        elif packet.time < self.start:
            self.start = packet.time
        flags = packet.flags
        if flags & (_SYN | _FIN | _RST):
            self._add_control(packet, sender, receiver)
        if flags & _PSH:
            self.psh_packets += 1
        if flags & _RST:
            return
        if packet.has_data and not sender.history & _SENT_DATA:
            if not self.signature and (found := _SIGNATURES.match(packet.payload)):
                self.signature = found.lastgroup
            elif self.signature is None and len(packet.payload) >= _SIGNATURE_BYTES:
                self.signature = ""
            sender.history |= _SENT_DATA
        sender.history |= _SPOKE

    def takes(self, packet: Packet) -> bool:
        """Whether a packet with this flow's endpoints is part of it, or starts another."""
        gap = packet.time - self.end
        idle = gap if gap > 0 else self.start - packet.time
        if idle > _IDLE_SECONDS and idle > self._timeout():
            return False
        if packet.flags & (_SYN | _ACK | _RST) != _SYN:
            return True
        sender, receiver = self._ends(packet)
        if sender.initial_sequence is None:
            return not sender.packets and bool(receiver.history & _OPENED)  # a simultaneous open
        if sender.initial_sequence != packet.sequence:
            return False
        if gap < 0 or not sender.history & _OPENED:  # out of order in the file
            return True
        if receiver.history & _SPOKE:
            return not self.fin_packets and not self.rst_packets
        return gap < _RETRY_SECONDS or not self.rst_packets

    def deadline(self) -> float:
        """When it ends if no packet comes."""
        return self.end + self._timeout()

    def row(self) -> MeteredFlow:
        """Its columns, with times to the microsecond."""
        source, destination = self.first, self.second
        if self._is_reversed():
            source, destination = destination, source
        start = round(self.start, 6)
        end = round(self.end, 6)
        duration = round(end - start, 6)
        packets = source.packets + destination.packets
        family = AF_INET if len(source.address) == 4 else AF_INET6
        return MeteredFlow(
            start,
            end,
            duration,
            inet_ntop(family, source.address),
            source.port,
            inet_ntop(family, destination.address),
            destination.port,
            _PROTOCOLS.get(self.protocol) or str(self.protocol),
            self._service(source, destination),
            self._state(source, destination),
            source.size,
            destination.size,
            source.packets,
            destination.packets,
            self.syn_packets,
            self.fin_packets,
            self.rst_packets,
            self.psh_packets,
            (source.size + destination.size) / packets,
            1000 * duration / max(packets - 1, 1),
            self.domain or destination.name,
        )

    def _ends(self, packet: Packet) -> tuple[_End, _End]:
        if packet.source_port == self.first.port and packet.source == self.first.address:
            return self.first, self.second
        return self.second, self.first

    def _add_control(self, packet: Packet, sender: _End, receiver: _End) -> None:
        flags = packet.flags
        if flags & _FIN:
            self.fin_packets += 1
            sender.history |= _FIN
        if flags & _RST:
            if not self.rst_packets:  # only the first reset decides the state
                sender.history |= _RST
            self.rst_packets += 1
        if flags & _SYN:
            self.syn_packets += 1
            sender.history |= _ACCEPTED if flags & _ACK else _OPENED
            sender.initial_sequence = packet.sequence
        if flags & _ACK and flags & (_SYN | _RST) and not receiver.packets:
            receiver.initial_sequence = (packet.acknowledgment - 1) % 2**32  # its SYN may follow

    def _timeout(self) -> int:
        first = self.first.history
        second = self.second.history
        is_closed = self.rst_packets or first & second & _FIN
        if self.protocol == TCP and first & second & _SPOKE and not is_closed:
            return _ESTABLISHED_IDLE_SECONDS
        return _IDLE_SECONDS

    def _is_reversed(self) -> bool:
        """Whether the first packet was the responder's."""
        first = self.first.history
        second = self.second.history
        if (first | second) & _OPENED:
            return not first & _OPENED
        if self.protocol != TCP or not second & _SPOKE:
            return False  # one side alone may be a scan, whatever its port or flags
        if (first | second) & _ACCEPTED:
            return not second & _ACCEPTED
        return _server_rank(self.first.port) > _server_rank(self.second.port)

    def _state(self, source: _End, destination: _End) -> str:
        """The nearest of Zeek's connection states."""
        if self.protocol != TCP:
            return "OTH" if self.protocol in _ICMP else "SF" if destination.packets else "S0"
        sent = source.history
        answer = destination.history
        if not sent & _OPENED and not answer & _ACCEPTED:
            return "OTH"
        if not answer & (_ACCEPTED | _OPENED | _SENT_DATA | _FIN):
            if answer & _RST:
                return "REJ"
            return "RSTOS0" if sent & _RST else "SH" if sent & _FIN else "S0"
        if sent & answer & _FIN:
            return "SF"
        if self.rst_packets:
            return "RSTO" if sent & _RST else "RSTR"
        return "S2" if sent & _FIN else "S3" if answer & _FIN else "S1"

    def _service(self, source: _End, destination: _End) -> str:
        """The service that the first data shows, or else the well-known port that carried data."""
        if not (services := _PORT_SERVICES.get(self.protocol)):
            return _PROTOCOL_SERVICES.get(self.protocol, "")
        if self.signature and self.protocol == TCP:
            return self.signature
        if not (source.history | destination.history) & _SENT_DATA:
            return ""
        if not source.history & _OPENED:
            return services.get(destination.port) or services.get(source.port, "")
        name = "ftp_data" if source.port == 20 else services.get(destination.port, "")
        is_disproved = self.signature == "" and name in _SIGNATURES.groupindex
        return "" if is_disproved else name


def _server_rank(port: int) -> int:
    """Of a connection's two ports, the one that ranks higher is likelier to be the server's."""
    if port == 20:  # active FTP connects from it
        return -1
    return 3 if port in _TCP_SERVICES else 2 if port < 1024 else 1 if port < 32_768 else 0


class Meter:
    """The open flows, at most `MOST_OPEN_FLOWS` of them, and those that have ended."""

    def __init__(self, count: Callable[[str, int], None]) -> None:
        self.ended: list[Flow] = []
        self._count = count
        self._open: dict[tuple[int, bytes, int, bytes, int], Flow] = {}

    def add(self, packet: Packet) -> Flow:
        """Count the packet in its flow, and give that."""
        one = packet.source, packet.source_port
        other = packet.destination, packet.destination_port
        key = (packet.protocol, *one, *other) if one < other else (packet.protocol, *other, *one)
        flow = self._open.get(key)
        if flow is None or not flow.takes(packet):
            if flow:
                self.ended.append(flow)
            elif len(self._open) >= MOST_OPEN_FLOWS:
                self._make_room(packet.time)
            ends = _End(*one), _End(*other)
            flow = Flow(packet.number, packet.protocol, packet.time, packet.time, *ends)
            self._open[key] = flow
        flow.add(packet)
        return flow

    def finish(self) -> None:
        """End every flow."""
        self.ended.extend(self._open.values())
        self._open.clear()

    def take_ended(self) -> list[Flow]:
        """The flows that have ended since the last call, in the order of their first packets."""
        ended = sorted(self.ended, key=attrgetter("number"))
        self.ended.clear()
        return ended

    def _make_room(self, now: float) -> None:
        """End the quarter of the flows that are nearest to their deadlines."""
        keys = sorted(self._open, key=lambda key: self._open[key].deadline())
        for key in keys[: len(keys) // 4]:
            flow = self._open.pop(key)
            self.ended.append(flow)
            if flow.deadline() >= now:
                self._count(ENDED_EARLY, flow.number)
