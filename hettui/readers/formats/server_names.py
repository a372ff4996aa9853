"""The name that each flow of a capture asked for, from TLS, HTTP and DNS."""

import re
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from typing import TypeVar
from urllib.parse import urlsplit

from dpkt import dns, http, ssl

from hettui.readers.formats.link_layers import UNREADABLE, header
from hettui.readers.formats.meter import TCP, Flow, Packet

MOST_ANSWERS = 400_000
_MOST_OPENINGS = 2_000
_OPENING_PACKETS = 24  # enough for a request that follows STARTTLS or a proxy's handshake
_REQUEST_BYTES = 16 << 10
_DNS_PORT = 53
_DNS_HEADER_BYTES = 12
_HANDSHAKE = b"\x16"
_SERVER_NAME_EXTENSION = 0
_REQUEST = re.compile(rb"\x16\x03...\x01|[A-Z]{3,10} [!-~]", re.DOTALL)
_REQUEST_LINE = re.compile(rb"(?P<method>\S+) (?P<target>\S+) HTTP/1\.\d\r?\n")
_NAME = re.compile(r"[!-~]{1,253}")
_ADDRESS = re.compile(r"[\d.]+|.*:.*")
V = TypeVar("V")


class _Message(dns.DNS):  # type: ignore[misc]
    """A DNS message whose records stay bytes, since dpkt refuses types such as RRSIG."""

    class RR(dns.DNS.RR):  # type: ignore[misc]
        def unpack_rdata(self, buf: bytes, off: int) -> None:
            pass


class ServerNames:
    """Gives flows their names, and remembers the latest DNS answers."""

    def __init__(self) -> None:
        self._answers: OrderedDict[Hashable, tuple[float, str]] = OrderedDict()
        """The time and the name, by an address and by its client and it."""
        self._openings: OrderedDict[Hashable, list[Packet]] = OrderedDict()
        """The first segments with data of each flow that has no name yet."""

    def add(self, packet: Packet, flow: Flow) -> None:
        """Learn from a packet that has just joined this flow."""
        packets = flow.first.packets + flow.second.packets
        if packets == 1 and self._answers:
            flow.first.name = self._resolved(packet.destination, packet.source, packet.time)
            flow.second.name = self._resolved(packet.source, packet.destination, packet.time)
        if not packet.payload:
            return
        if packet.source_port == _DNS_PORT or packet.destination_port == _DNS_PORT:
            with suppress(*UNREADABLE):
                self._add_dns(packet, flow)
        if packets <= _OPENING_PACKETS and not flow.domain and packet.protocol == TCP:
            self._add_opening(packet, flow)

    def _add_opening(self, packet: Packet, flow: Flow) -> None:
        opening = [*self._openings.pop(flow.number, ()), packet]
        with suppress(*UNREADABLE):
            flow.domain = _requested(opening)
        if not flow.domain:
            _remember(self._openings, flow.number, opening, _MOST_OPENINGS)

    def _resolved(self, client: bytes, address: bytes, time: float) -> str:
        """The name that gave this client the address, or else that gave it to anyone."""
        for key in (client, address), address:
            answered, name = self._answers.get(key, (time, ""))
            if name and answered <= time:
                return name
        return ""

    def _add_dns(self, packet: Packet, flow: Flow) -> None:
        data = packet.payload[2:] if packet.protocol == TCP else packet.payload  # after its length
        message = header(_Message, data)
        if message.opcode != dns.DNS_QUERY or message.qd != 1:
            return
        question, offset = message.unpack_q(data, _DNS_HEADER_BYTES)
        name = _domain(question.name)
        flow.domain = flow.domain or name
        if not name or not message.qr or packet.source_port != _DNS_PORT:
            return
        for _ in range(message.an):
            record, offset = message.unpack_rr(data, offset)
            if record.type in (dns.DNS_A, dns.DNS_AAAA) and offset <= len(data):
                for key in (packet.destination, record.rdata), record.rdata:
                    _remember(self._answers, key, (packet.time, name), MOST_ANSWERS)


def _remember(recent: OrderedDict[Hashable, V], key: Hashable, value: V, most: int) -> None:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > most:
        recent.popitem(last=False)


@lru_cache(maxsize=1 << 12)
def _domain(name: str) -> str:
    """A name in lower case with no final dot, or "" for an address or for what is no name."""
    name = name.lower().removesuffix(".")
    return name if _NAME.fullmatch(name) and not _ADDRESS.fullmatch(name) else ""


def _requested(segments: list[Packet]) -> str:
    """The name in a request from the sender of the last of these segments."""
    sender = segments[-1].source, segments[-1].source_port
    sent = [segment for segment in segments if (segment.source, segment.source_port) == sender]
    for first in reversed(sent):
        if _REQUEST.match(first.payload):
            data = _stream(first, sent)
            if name := _tls_name(data) if data.startswith(_HANDSHAKE) else _http_name(data):
                return _domain(name)
    return ""


def _stream(first: Packet, sent: list[Packet]) -> bytes:
    """What was sent from `first` up to a gap, with zeros for what a snapshot length cut."""
    placed = {(segment.sequence - first.sequence) % 2**32: segment for segment in sent} | {0: first}
    data = b""
    for offset, segment in sorted(placed.items()):
        if offset <= len(data) < _REQUEST_BYTES:
            whole = segment.payload + bytes(min(segment.cut_bytes, _REQUEST_BYTES))
            data += whole[len(data) - offset :]
    return data[:_REQUEST_BYTES]


def _tls_name(data: bytes) -> str:
    """The Server Name Indication of a ClientHello (RFC 6066, section 3)."""
    handshake = b""
    while data.startswith(_HANDSHAKE):
        record = header(ssl.TLSRecord, data)
        handshake += record.data[: record.length]
        data = record.data[record.length :]
    message = header(ssl.TLSHandshake, handshake)
    if len(message.data) < message.length:
        return ""
    # Zeros in place of cut bytes read as empty extensions, and the last may lack a byte.
    hello = ssl.TLSClientHello(message.data[: message.length] + b"\0")
    for kind, extension in getattr(hello, "extensions", ()):
        if kind == _SERVER_NAME_EXTENSION:
            names, _ = ssl.parse_variable_array(extension, 2)
            name, _ = ssl.parse_variable_array(names[1:], 2)
            return str(name, "ascii")
    return ""


def _http_name(data: bytes) -> str:
    """The host in a request's target or else in its Host header (RFC 9112, section 3.3)."""
    if not (line := _REQUEST_LINE.match(data)):
        return ""
    target = line["target"].decode("latin-1")
    if line["method"] == b"CONNECT":
        target = f"//{target}"
    elif target.startswith(("/", "*")):
        whole_lines = data[line.end() : data.partition(b"\0")[0].rfind(b"\n") + 1]
        host = http.parse_headers(BytesIO(whole_lines)).get("host", "")
        target = f"//{host if isinstance(host, str) else host[0]}"
    return urlsplit(target).hostname or ""
