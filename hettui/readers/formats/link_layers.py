"""Finding the IP packet behind a frame's link layers, whose headers dpkt decodes."""

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import dpkt
from dpkt import ethernet, ieee80211, llc, loopback, pppoe, radiotap, sll, sll2

NOT_IP = "packet that is neither IP nor ARP"
MOST_HEADERS = 32
UNREADABLE = (ValueError, IndexError, struct.error, dpkt.UnpackError)
"""What decoding raises for a header that is malformed or cut."""

LayerDecoder = Callable[[bytes], tuple[int, bytes]]
"""Reads one header, and gives the EtherType and the bytes of what follows."""

_IP = (ethernet.ETH_TYPE_IP, ethernet.ETH_TYPE_IP6)
_OTHER = -1
_FAMILIES = {2: ethernet.ETH_TYPE_IP} | dict.fromkeys((10, 24, 28, 30), ethernet.ETH_TYPE_IP6)
_PPP_PROTOCOLS = {
    0x21: ethernet.ETH_TYPE_IP,
    0x57: ethernet.ETH_TYPE_IP6,
    0x281: ethernet.ETH_TYPE_MPLS,
    0x283: ethernet.ETH_TYPE_MPLS_MCAST,
}


class SkippedPacket(Exception):
    """A packet that belongs to no flow. The message says what kind it is."""


def header(kind: Any, data: bytes) -> Any:
    """The fixed fields of one header of a dpkt class, with all that follows them as `data`.

    `kind(data)` would decode the later layers too. That is slower, and it misreads IPv6 fragments,
    gives up on cut headers and stops at a third VLAN tag.
    """
    fields = kind.__new__(kind)
    dpkt.Packet.unpack(fields, data)
    return fields


def find_ip(link_type: int, data: bytes) -> bytes:
    """The frame's bytes from its IP header on."""
    if link_type not in _LINK_TYPES:
        raise SkippedPacket(f"packet of the unknown link type {link_type}")
    step = _LINK_TYPES[link_type]
    for _ in range(MOST_HEADERS):
        ethertype, data = step(data)
        if ethertype in _IP:
            return data
        if ethertype in _ETHERTYPES:
            step = _ETHERTYPES[ethertype]
        elif 0 <= ethertype <= ethernet.ETH_MTU:  # IEEE 802.3 has a length here
            step = _llc
        else:
            raise SkippedPacket("ARP packet" if ethertype == ethernet.ETH_TYPE_ARP else NOT_IP)
    raise ValueError("too many headers")


def _typed(kind: Any, name: str) -> LayerDecoder:
    """The step for a header whose field `name` holds the next EtherType."""
    size = len(kind())

    @lru_cache(maxsize=1 << 12)  # a link has few different headers
    def ethertype(head: bytes) -> int:
        return int(getattr(header(kind, head), name))

    def step(data: bytes) -> tuple[int, bytes]:
        return ethertype(data[:size]), data[size:]

    return step


_ethernet = _typed(ethernet.Ethernet, "type")
_vlan = _typed(ethernet.VLANtag8021Q, "type")
_cisco_hdlc = _vlan  # also two bytes and then an EtherType


def _raw(data: bytes) -> tuple[int, bytes]:
    return ethernet.ETH_TYPE_IP, data  # of either version, as its first bits say


def _loopback(data: bytes) -> tuple[int, bytes]:
    fields = header(loopback.Loopback, data)
    family = fields.family >> 24 or fields.family  # in either byte order
    return _FAMILIES.get(family, _OTHER), fields.data


def _llc(data: bytes) -> tuple[int, bytes]:
    if not data.startswith(b"\xaa\xaa\x03"):  # SNAP
        return _OTHER, data
    return llc.LLC(data[:8]).type, data[8:]


def _mpls(data: bytes) -> tuple[int, bytes]:
    label = header(ethernet.MPLSlabel, data)
    if not label.s:
        return ethernet.ETH_TYPE_MPLS, label.data
    # A label names no type, so the next four bits tell: 0 is a control word (RFC 4385).
    version = label.data[0] >> 4
    if version in (4, 6):
        return _raw(label.data)
    return _ethernet(label.data if version else label.data[4:])


def _ppp(data: bytes) -> tuple[int, bytes]:
    if data.startswith((b"\x0f\x00", b"\x8f\x00")):
        return _cisco_hdlc(data)
    data = data.removeprefix(b"\xff\x03")  # the optional address and control bytes
    fields = pppoe.PPP(data[:2])  # its protocol takes one byte or two
    return _PPP_PROTOCOLS.get(fields.p, _OTHER), fields.data + data[2:]


def _pppoe(data: bytes) -> tuple[int, bytes]:
    fields = header(pppoe.PPPoE, data)
    return (_OTHER, data) if fields.code else _ppp(fields.data)


def _radiotap(data: bytes) -> tuple[int, bytes]:
    return _wireless(data[header(radiotap.Radiotap, data).length :])


def _wireless(data: bytes) -> tuple[int, bytes]:
    fields = header(ieee80211.IEEE80211, data)
    if fields.type != ieee80211.DATA_TYPE:
        return _OTHER, data
    if fields.wep:
        raise SkippedPacket("encrypted wireless packet")
    body = ieee80211.IEEE80211(data).data
    if fields.order and fields.subtype == ieee80211.D_QOS_DATA:
        body = body[4:]  # the HT Control field
    return _llc(body.removeprefix(b"\0\0"))  # some drivers pad the header


# By the numbers in tcpdump's list of link-layer header types.
_LINK_TYPES: dict[int, LayerDecoder] = {
    0: _loopback,
    1: _ethernet,
    9: _ppp,
    50: _ppp,
    51: _pppoe,
    104: _cisco_hdlc,
    105: _wireless,
    108: _loopback,
    113: _typed(sll.SLL, "ethtype"),
    127: _radiotap,
    276: _typed(sll2.SLL2, "ethtype"),
    **dict.fromkeys((12, 14, 101, 228, 229), _raw),
}
_ETHERTYPES: dict[int, LayerDecoder] = {
    ethernet.ETH_TYPE_8021Q: _vlan,
    ethernet.ETH_TYPE_8021AD: _vlan,
    ethernet.ETH_TYPE_QINQ1: _vlan,
    ethernet.ETH_TYPE_QINQ2: _vlan,
    ethernet.ETH_TYPE_MPLS: _mpls,
    ethernet.ETH_TYPE_MPLS_MCAST: _mpls,
    ethernet.ETH_TYPE_PPPoE: _pppoe,
}
