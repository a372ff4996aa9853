"""A capture's frames as IP packets, each with the ports of its flow."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dpkt import ip, ip6, tcp, udp

from hettui.readers.formats.link_layers import (
    MOST_HEADERS,
    UNREADABLE,
    SkippedPacket,
    find_ip,
    header,
)
from hettui.readers.formats.meter import TCP, UDP, Packet
from hettui.readers.formats.pcap import Frame

NO_PORTS = "packet whose ports cannot be read, given port 0"
MOST_FRAGMENTS = 100_000
_IP_IN_IP = (ip.IP_PROTO_IPIP, ip.IP_PROTO_IP6)
_IPV6_OPTIONS = (ip.IP_PROTO_HOPOPTS, ip.IP_PROTO_ROUTING, ip.IP_PROTO_DSTOPTS)
_MOST_TUNNELS = 4
_PORTED = (TCP, UDP)
# Stands in for what a snapshot length cut from a TCP or UDP header: no flags and no options.
_BLANK_HEADER = bytes(12) + b"\x50" + bytes(7)
_FRAGMENT_SECONDS = 60  # RFC 8200, section 4.5
_HEAD_BYTES = 256


class _Fragment(NamedTuple):
    datagram: Hashable
    """What tells its datagram from others between the same two addresses."""
    offset: int


@dataclass(slots=True)
class _Datagram:
    """The fragments of one datagram, as far as they are needed to find its ports."""

    time: float
    model: Packet | None = None
    """A packet with its ports or, until they are read, those of the last datagram with its ID."""
    is_read: bool = False
    heads: dict[int, bytes] = field(default_factory=dict)
    """The first bytes of the fragment at each offset."""
    waiting: list[tuple[int, Packet]] = field(default_factory=list)

    def start(self) -> bytes:
        """Its bytes up to the first gap."""
        data = b""
        for offset in range(0, _HEAD_BYTES, 8):
            if offset <= len(data):
                data += self.heads.get(offset, b"")[len(data) - offset :]
        return data


class Decoder:
    """Turns each frame into one packet, or counts it as left out."""

    def __init__(self, count: Callable[[str, int], None]) -> None:
        self._count = count
        self._datagrams: OrderedDict[Hashable, _Datagram] = OrderedDict()
        self._fragments = 0

    def decode(self, number: int, frame: Frame) -> list[Packet]:
        """The packets that are ready. A fragment waits for the one that holds its ports."""
        time, link_type, data, length = frame
        packet = Packet(number, time)
        cut_bytes = length - len(data) if length > len(data) else 0
        try:
            fragment = _read_ip(packet, find_ip(link_type, data), cut_bytes)
        except SkippedPacket as reason:
            self._count(f"{reason}, left out", number)
            return []
        except UNREADABLE:
            kind = "packet cut before its addresses" if cut_bytes else "malformed packet"
            self._count(f"{kind}, left out", number)
            return []
        if packet.protocol in _IP_IN_IP and not fragment:
            packet, fragment = _innermost(packet)
        if fragment:
            return list(self._add_fragment(packet, fragment))
        if not _read_ports(packet):
            self._count(NO_PORTS, number)
        return [packet]

    def finish(self) -> Iterator[Packet]:
        """The fragments that still wait."""
        for datagram in self._datagrams.values():
            yield from self._release(datagram)

    def _add_fragment(self, packet: Packet, fragment: _Fragment) -> Iterator[Packet]:
        while self._datagrams:
            key, oldest = next(iter(self._datagrams.items()))
            expired = abs(packet.time - oldest.time) > _FRAGMENT_SECONDS
            if not expired and self._fragments < MOST_FRAGMENTS:
                break
            yield from self._forget(key)
        key = packet.source, packet.destination, fragment.datagram
        datagram = self._datagrams.setdefault(key, _Datagram(packet.time))
        if fragment.offset in datagram.heads:  # a copy, or the ID is used again
            yield from self._forget(key)
            datagram = self._datagrams[key] = _Datagram(packet.time, datagram.model)
        datagram.heads[fragment.offset] = packet.payload[: max(_HEAD_BYTES - fragment.offset, 0)]
        datagram.waiting.append((fragment.offset, packet))
        packet.payload = b""
        self._fragments += 1
        if not datagram.is_read and (model := _reassembled(packet, datagram.start())):
            datagram.model = model
            datagram.is_read = True
        if datagram.is_read:
            yield from self._release(datagram)

    def _forget(self, key: Hashable) -> Iterator[Packet]:
        datagram = self._datagrams.pop(key)
        self._fragments -= len(datagram.heads)
        return self._release(datagram)

    def _release(self, datagram: _Datagram) -> Iterator[Packet]:
        model = datagram.model
        for offset, packet in datagram.waiting:
            if model:
                flags = 0 if offset else model.flags
                yield replace(
                    model, number=packet.number, time=packet.time, size=packet.size, flags=flags
                )
            else:
                if packet.protocol in _PORTED:
                    self._count(NO_PORTS, packet.number)
                yield packet
        datagram.waiting.clear()


def _read_ip(packet: Packet, data: bytes, cut_bytes: int) -> _Fragment | None:
    """Fill in the addresses, size, protocol and payload."""
    fragment = None
    version = data[0] >> 4
    if version == 4:
        fields = header(ip.IP, data)
        start = 4 * fields.hl
        size = fields.len
        packet.protocol = fields.p
        if fields.mf or fields.offset:
            fragment = _Fragment((fields.id, fields.p), 8 * fields.offset)
    elif version == 6:
        fields = header(ip6.IP6, data)
        start = 40
        is_stated = fields.plen or fields.nxt == ip.IP_PROTO_NONE
        size = start + fields.plen if is_stated else 0
        packet.protocol = fields.nxt
    else:
        raise ValueError("no version of IP")
    # A card that does the segmenting itself leaves the length at 0, as a jumbogram does.
    packet.size = size or len(data) + cut_bytes
    if not 20 <= start <= packet.size:
        raise ValueError("an impossible length")
    if packet.size > len(data):
        packet.cut_bytes = packet.size - len(data)
    packet.source = fields.src
    packet.destination = fields.dst
    packet.payload = data[start : packet.size]
    return fragment if fragment or packet.protocol in _PORTED else _skip_extensions(packet)


def _skip_extensions(packet: Packet) -> _Fragment | None:
    """Move on to the transport header, or to a fragment. An unreadable header is the protocol."""
    is_ipv6 = len(packet.source) == 16
    with suppress(*UNREADABLE):
        for _ in range(MOST_HEADERS):
            fragment = None
            if packet.protocol == ip.IP_PROTO_AH:
                fields = header(ip6.IP6AHHeader, packet.payload)
                length = 4 * (fields.len + 2)
            elif is_ipv6 and packet.protocol in _IPV6_OPTIONS:
                fields = header(ip6.IP6OptsHeader, packet.payload)
                length = 8 * (fields.len + 1)
            elif is_ipv6 and packet.protocol == ip.IP_PROTO_FRAGMENT:
                fields = header(ip6.IP6FragmentHeader, packet.payload)
                length = 8
                if fields.m_flag or fields.frag_off:
                    fragment = _Fragment(fields.id, 8 * fields.frag_off)
            else:
                break
            packet.protocol = fields.nxt
            packet.payload = packet.payload[length:]
            if fragment:
                return fragment
    return None


def _read_ports(packet: Packet) -> bool:
    """Fill in what a TCP or UDP header holds. False if there is one and it cannot be read."""
    if packet.protocol not in _PORTED:
        return True
    captured = data = packet.payload
    if packet.cut_bytes and len(data) >= 4:
        data += _BLANK_HEADER[len(data) :][: packet.cut_bytes]
    try:
        fields = header(tcp.TCP if packet.protocol == TCP else udp.UDP, data)
    except UNREADABLE:
        return False
    packet.source_port = fields.sport
    packet.destination_port = fields.dport
    length = 8
    if packet.protocol == TCP:
        length = max(4 * fields.off, 20)
        packet.flags = fields.flags
        packet.sequence = fields.seq
        packet.acknowledgment = fields.ack
    packet.has_data = len(captured) + packet.cut_bytes > length
    packet.payload = captured[length:]
    return True


def _innermost(packet: Packet) -> tuple[Packet, _Fragment | None]:
    """The last packet that can be read inside IP-in-IP, which may be a fragment."""
    fragment = None
    with suppress(*UNREADABLE):
        for _ in range(_MOST_TUNNELS):
            if fragment or packet.protocol not in _IP_IN_IP:
                break
            inner = Packet(packet.number, packet.time)
            fragment = _read_ip(inner, packet.payload, packet.cut_bytes)
            packet = inner
    return packet, fragment


def _reassembled(fragment: Packet, start: bytes) -> Packet | None:
    """A packet with the ports of the datagram that starts so, once enough of it has come."""
    if not start:
        return None
    outer = replace(fragment, payload=start)
    _skip_extensions(outer)
    inner, inner_fragment = _innermost(outer)
    packet = outer if inner_fragment else inner
    return packet if _read_ports(packet) else None
