"""The frames of a pcap or pcapng file.

dpkt's own readers give every packet the first interface's link type and clock, and stop in silence
where a file is cut, so the records are walked here, and dpkt decodes each.
"""

import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

import dpkt
from dpkt import pcap, pcapng

from hettui.readers.formats.link_layers import header

_LARGEST_PACKET = 256 << 10  # libpcap's limit
_LARGEST_BLOCK = 16 << 20
_SECTION = pcapng.PCAPNG_BT_SHB.to_bytes(4)
_PACKET_BLOCKS = {
    (">", pcapng.PCAPNG_BT_EPB): pcapng.EnhancedPacketBlock,
    ("<", pcapng.PCAPNG_BT_EPB): pcapng.EnhancedPacketBlockLE,
    (">", pcapng.PCAPNG_BT_PB): pcapng.PacketBlock,
    ("<", pcapng.PCAPNG_BT_PB): pcapng.PacketBlockLE,
}
_PACKET_TYPES = (pcapng.PCAPNG_BT_EPB, pcapng.PCAPNG_BT_PB, pcapng.PCAPNG_BT_SPB)


Frame = tuple[float, int, bytes, int]
"""A packet's time, its link type, its captured bytes and how many it had on the wire."""


class CutShort(Exception):
    """The file ends inside a record. The message says of what kind."""


class Damaged(Exception):
    """A record that cannot be right, so that no later one can be found."""


class _Interface(NamedTuple):
    link_type: int
    snapshot_length: int
    ticks_per_second: int
    offset_seconds: int


def frames(stream: IO[bytes]) -> Iterator[Frame]:
    """Every frame, in the file's order."""
    start = _read(stream, 12, "header")
    return _pcapng(stream, start) if start.startswith(_SECTION) else _pcap(stream, start)


def _read(stream: IO[bytes], size: int, what: str) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise CutShort(what)
    return data


def _pcap(stream: IO[bytes], start: bytes) -> Iterator[Frame]:
    file_class = pcap.FileHdr if start[0] == 0xA1 else pcap.LEFileHdr
    file = file_class(start + _read(stream, 12, "header"))
    link_type = file.linktype & 0xFFFF  # the upper bits describe the frame check sequence
    ticks_per_second = 1e9 if file.magic == pcap.TCPDUMP_MAGIC_NANO else 1e6
    record_class = pcap.MAGIC_TO_PKT_HDR[int.from_bytes(start[:4])]
    size = len(record_class())
    while head := stream.read(size):
        if len(head) < size:
            raise CutShort("packet")
        record = header(record_class, head)
        if record.caplen > _LARGEST_PACKET:
            raise Damaged(f"a record claims {record.caplen:,} bytes")
        data = _read(stream, record.caplen, "packet")
        yield record.tv_sec + record.tv_usec / ticks_per_second, link_type, data, record.len


def _pcapng(stream: IO[bytes], start: bytes) -> Iterator[Frame]:
    interfaces: list[_Interface] = []
    time = 0.0
    for order, kind, block in _blocks(stream, start):
        try:
            if block_class := _PACKET_BLOCKS.get((order, kind)):
                record = header(block_class, block)
                link_type, _, ticks_per_second, offset = interfaces[record.iface_id]
                time = (record.ts_high << 32 | record.ts_low) / ticks_per_second + offset
                if record.caplen > len(block) - 32:
                    raise Damaged("a packet is longer than its block")
                yield time, link_type, block[28 : 28 + record.caplen], record.pkt_len
            elif kind == pcapng.PCAPNG_BT_SPB:  # it has no time, so it takes the last one
                (length,) = struct.unpack_from(f"{order}8xI", block)
                link_type, snapshot_length, _, _ = interfaces[0]
                captured = min(length, snapshot_length or length)
                yield time, link_type, block[12:-4][:captured], length
            elif kind == pcapng.PCAPNG_BT_IDB:
                interfaces.append(_interface(order, block))
            elif kind == pcapng.PCAPNG_BT_SHB:
                interfaces.clear()
        except IndexError:
            raise Damaged("a packet names an interface that is not described") from None
        except (struct.error, dpkt.UnpackError, UnicodeDecodeError):
            raise Damaged("a block cannot be read") from None


def _blocks(stream: IO[bytes], head: bytes) -> Iterator[tuple[str, int, bytes]]:
    """The byte order, the type and the bytes of each block."""
    order = "<"
    while head:
        if len(head) < 4:
            raise CutShort("block")
        if head.startswith(_SECTION):
            order = ">" if head[8:9] == b"\x1a" else "<"
        kind, length = struct.unpack_from(f"{order}2I", head.ljust(8, b"\0"))
        what = "packet" if kind in _PACKET_TYPES else "block"
        if len(head) < 12:
            raise CutShort(what)
        if length % 4 or not 12 <= length <= _LARGEST_BLOCK:
            raise Damaged(f"a block claims {length:,} bytes")
        block = head + _read(stream, length - 12, what)
        if block[-4:] != block[4:8]:
            raise Damaged("a block's two lengths differ")
        yield order, kind, block
        head = stream.read(12)


def _interface(order: str, block: bytes) -> _Interface:
    big, little = pcapng.InterfaceDescriptionBlock, pcapng.InterfaceDescriptionBlockLE
    described = big(block) if order == ">" else little(block)
    options = {option.code: option.data for option in described.opts}
    (resolution,) = struct.unpack("B", options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, b"\x06"))
    (offset,) = struct.unpack(f"{order}q", options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, bytes(8)))
    base = 2 if resolution & 0x80 else 10
    return _Interface(described.linktype, described.snaplen, base ** (resolution & 0x7F), offset)
