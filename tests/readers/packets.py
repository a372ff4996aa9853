"""Synthetic packets, and the capture files that hold them."""

import struct
from ipaddress import ip_address

from dpkt import ip, ip6, tcp, udp

from tests.readers.samples import START

CLIENT = "10.0.0.1"
SERVER = "10.0.0.2"
CLIENT6 = "2001:db8::1"
SERVER6 = "2001:db8::2"
FLAGS = {"F": 1, "S": 2, "R": 4, "P": 8, "A": 16}


def datagram(source, destination, protocol, data, **fields):
    ends = {"src": ip_address(source).packed, "dst": ip_address(destination).packed}
    if ":" in source:
        return bytes(ip6.IP6(nxt=protocol, plen=len(data), hlim=64, data=data, **ends))
    return bytes(ip.IP(p=protocol, data=data, **ends, **fields))


def segment(flags, data=b"", ends=(CLIENT, SERVER), ports=(50_000, 80), seq=0, ack=0):
    bits = sum(FLAGS[flag] for flag in flags)
    head = tcp.TCP(sport=ports[0], dport=ports[1], flags=bits, seq=seq % 2**32, ack=ack % 2**32)
    return datagram(*ends, 6, bytes(head) + data)


def udp_message(data, ports=(50_000, 53)):
    return bytes(udp.UDP(sport=ports[0], dport=ports[1], ulen=8 + len(data))) + data


def connection(*requests, ends=(CLIENT, SERVER), ports=(50_000, 80), seq=100):
    """A handshake, a segment for each request, an answer and a close."""
    back = {"ends": ends[::-1], "ports": ports[::-1]}
    packets = [
        segment("S", b"", ends, ports, seq),
        segment("SA", seq=7, ack=seq + 1, **back),
        segment("A", b"", ends, ports, seq + 1, 8),
    ]
    seq += 1
    for request in requests or [b"?" * 200]:
        packets.append(segment("PA", request, ends, ports, seq, 8))
        seq += len(request)
    return [
        *packets,
        segment("PA", b"!" * 900, seq=8, ack=seq, **back),
        segment("FA", b"", ends, ports, seq, 908),
        segment("FA", seq=908, ack=seq + 1, **back),
    ]


def fragments(message, size, ends=(CLIENT, SERVER), protocol=17, number=1):
    packets = []
    for offset in range(0, len(message), size):
        part = message[offset : offset + size]
        more = offset + size < len(message)
        if ":" in ends[0]:
            head = struct.pack("!BxHI", protocol, offset | more, number)
            packets.append(datagram(*ends, 44, head + part))
        else:
            packets.append(datagram(*ends, protocol, part, id=number, mf=more, offset=offset // 8))
    return packets


def by_version(packet, four, six):
    return bytes.fromhex(four if packet[0] >> 4 == 4 else six)


def typed(before="", after=""):
    """A link layer with an EtherType between these bytes."""
    return lambda p: by_version(p, f"{before}0800{after}", f"{before}86dd{after}") + p


def ppp(before):
    return lambda packet: by_version(packet, f"{before}21", f"{before}57") + packet


MACS = "020000000002 020000000001"
ethernet = typed(MACS)
ARP = bytes.fromhex(f"{MACS} 0806 0001 0800 0604 0001") + bytes(20)
WIRELESS = f"0800 0000 {MACS} 020000000003 0000 aaaa03 000000"
# The link type, and what frames a packet.
LINKS = {
    "Ethernet": (1, ethernet),
    "padded Ethernet": (1, lambda packet: ethernet(packet).ljust(60, b"\0")),
    "VLAN": (1, typed(f"{MACS} 8100 0005")),
    "QinQ": (1, typed(f"{MACS} 88a8 0005 8100 0006")),
    "three tags": (1, typed(f"{MACS} 9100 0004 8100 0005 8100 0006")),
    "MPLS": (1, lambda packet: bytes.fromhex(f"{MACS} 8847 00010040 00011140") + packet),
    "PPPoE": (1, lambda p: ppp(f"{MACS} 8864 1100 0001 {len(p) + 2:04x} 00")(p)),
    "SNAP": (1, lambda packet: typed(f"{MACS} {len(packet) + 8:04x} aaaa03 000000")(packet)),
    "PPP": (9, ppp("00")),
    "PPP with an address": (9, ppp("ff03 00")),
    "compressed PPP": (9, ppp("")),
    "Cisco HDLC": (104, typed("0f00")),
    "loopback": (0, lambda packet: by_version(packet, "02000000", "1e000000") + packet),
    "OpenBSD loopback": (108, lambda packet: by_version(packet, "00000002", "00000018") + packet),
    "raw": (101, bytes),
    "SLL": (113, typed("0000 0001 0006 0200000000010000")),
    "SLL2": (276, typed("", "0000 00000002 0001 00 06 0200000000010000")),
    "802.11": (105, typed(WIRELESS)),
    "radiotap": (127, typed(f"0000 0800 00000000 {WIRELESS}")),
}


def pcap(frames, link=1, snap=65_535, order="<", nano=False, times=None):
    """Frames a millisecond apart, or at these seconds after `START`."""
    ticks = 10**9 if nano else 10**6
    parts = [struct.pack(f"{order}IHH8xII", 0xA1B23C4D if nano else 0xA1B2C3D4, 2, 4, snap, link)]
    for number, frame in enumerate(frames):
        seconds, rest = divmod(round((times[number] if times else number / 1000) * ticks), ticks)
        kept = frame[:snap]
        parts += struct.pack(f"{order}4I", START + seconds, rest, len(kept), len(frame)), kept
    return b"".join(parts)


def raw_pcap(packets, **options):
    return pcap(packets, link=101, **options)


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    length = struct.pack(f"{order}I", len(body) + 12)
    return struct.pack(f"{order}I", kind) + length + body + length


def pcapng(interfaces, frames, order="<"):
    """Interfaces are (link type, snapshot length, if_tsresol, if_tsoffset), and frames are
    (interface, seconds after `START`, bytes)."""
    parts = [block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1), order)]
    for link, snap, resolution, offset in interfaces:
        body = struct.pack(f"{order}H2xIHHB3xHHq4x", link, snap, 9, 1, resolution, 14, 8, offset)
        parts.append(block(1, body, order))
    for interface, seconds, frame in frames:
        _, snap, resolution, offset = interfaces[interface]
        per_second = 2 ** (resolution - 128) if resolution > 127 else 10**resolution
        ticks = (START - offset) * per_second + round(seconds * per_second)
        kept = frame[: snap or None]
        head = struct.pack(f"{order}5I", interface, *divmod(ticks, 2**32), len(kept), len(frame))
        parts.append(block(6, head + kept, order))
    return b"".join(parts)
