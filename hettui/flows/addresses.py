"""IP addresses that are stored as text."""

import ipaddress
import socket
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Ints

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_OCTET = r"(25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IPV4 = rf"^({_OCTET}\.){{3}}{_OCTET}$"
_MAC = r"^([0-9a-f]{2}[:-]){5}[0-9a-f]{2}$"
_IPV6_KEY = "S17"
_MAPPED = b"6" + bytes(10) + b"\xff\xff"
_PARSED_AT_ONCE = 100_000
_PRIVATE = (
    *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"),
    *("100.64.0.0/10", "198.18.0.0/15"),  # carriers' and test networks
    *("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "fe80::/10", "::/127"),
    *("224.0.0.0/4", "255.255.255.255/32", "ff00::/8"),  # multicast and broadcast
)
_NO_ADDRESS = ("", "-", "--", "---", "?", "(empty)", "<none>", "<nil>", "n/a", "na", "nan", "nil")
_NO_ADDRESS_WORDS = ("<na>", "#n/a", "nat", "none", "null", "\\n", "unknown", "undefined")


def has_address(texts: pa.Array) -> Bools:
    """Which texts name a host, and are neither blank nor a placeholder such as `-` or `null`."""
    placeholders = pa.array([*_NO_ADDRESS, *_NO_ADDRESS_WORDS], texts.type)
    return ~np.asarray(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(texts)), placeholders))


def ipv4_numbers(texts: pa.Array) -> Ints:
    """Each IPv4 address as a number, and -1 for any other text."""
    valid = pc.match_substring_regex(texts, _IPV4)
    octets = pc.split_pattern(texts.filter(valid), ".").flatten().cast(pa.uint8())
    numbers = np.full(len(texts), -1, np.int64)
    numbers[valid.to_numpy(zero_copy_only=False)] = octets.to_numpy().view(">u4")
    return numbers


def is_address(texts: pa.Array) -> Bools:
    """Which texts are IPv4, IPv6 or Ethernet addresses."""
    return within(texts, _ranges(["0.0.0.0/0", "::/0"])) | _is_mac(texts)


def names_no_host(text: str) -> bool:
    """Whether it is the unspecified address, a multicast group or the limited broadcast.

    One that only ends in .255 may be a host of a wider network.
    """
    address = address_of(text)
    is_special = address is not None and (address.is_unspecified or address.is_multicast)
    return is_special or text == "255.255.255.255"


def is_inside(texts: pa.Array, local: Iterable[str] = ()) -> Bools:
    """Which are private, multicast or Ethernet addresses, or in one of the `local` networks."""
    return within(texts, _ranges([*_PRIVATE, *local])) | _is_mac(texts)


def within(texts: pa.Array, ranges: Sequence[tuple[Address, Address]]) -> Bools:
    """Which texts are addresses in one of these inclusive ranges, however they are spelled."""
    return Ranges([Span.between(*ends) for ends in ranges]).find(texts) >= 0


class Span(NamedTuple):
    """Consecutive addresses of one IP version, as numbers. Both ends are included."""

    version: int
    first: int
    last: int

    @classmethod
    def between(cls, first: Address, last: Address) -> "Span":
        """The span from one address to another."""
        return cls(first.version, int(first), int(last))


class Ranges:
    """Any number of spans, which may overlap, for binary search."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._tables = {}
        for version in 4, 6:
            own = [(s.first, s.last, at) for at, s in enumerate(spans) if s.version == version]
            firsts, lasts, places = np.array(sorted([(-1, -1, -1), *own]), object).T
            # Of the spans that start at or before an address, only the longest reach matters.
            reach = np.maximum.accumulate(lasts)
            longest = np.maximum.accumulate(np.where(lasts == reach, np.arange(len(lasts)), 0))
            ends = _sortable(firsts, version), _sortable(reach, version)
            self._tables[version] = *ends, places[longest].astype(np.int64)
        self._is_empty = not spans

    def find(self, texts: pa.Array) -> Ints:
        """For each text, the place of a span that holds it, or else -1.

        An IPv4 address is also found in its IPv6 form, `::ffff:10.0.0.1`.
        """
        if self._is_empty:
            return np.full(len(texts), -1)
        found = self._search(4, ipv4_numbers(texts))
        each = pc.indices_nonzero(pc.match_substring(texts, ":")).to_numpy()
        for start in range(0, len(each), _PARSED_AT_ONCE):
            places = each[start : start + _PARSED_AT_ONCE]
            keys = np.array(list(map(_ipv6_key, texts.take(places).to_pylist())), _IPV6_KEY)
            last_four = keys.view(np.uint8).reshape(len(keys), -1)[:, -4:].copy().view(">u4")[:, 0]
            mapped = np.where(keys.astype(f"S{len(_MAPPED)}") == _MAPPED, last_four.astype(int), -1)
            found[places] = np.maximum(self._search(6, keys), self._search(4, mapped))
        return found

    def _search(self, version: int, keys: NDArray[Any]) -> Ints:
        firsts, reach, places = self._tables[version]
        started = np.searchsorted(firsts, keys, "right") - 1
        return np.where(keys <= reach[started], places[started], -1)


def _sortable(numbers: NDArray[Any], version: int) -> NDArray[Any]:
    """Addresses as NumPy can search them. -1 stands for none, and comes first."""
    if version == 4:
        return numbers.astype(np.int64)
    return np.array([b"" if one < 0 else b"6" + one.to_bytes(16) for one in numbers], _IPV6_KEY)


def _ipv6_key(text: str) -> bytes:
    """As `_sortable` has it. `ipaddress` is many times slower."""
    try:
        return b"6" + socket.inet_pton(socket.AF_INET6, text.partition("%")[0])
    except (OSError, ValueError):
        return b""


def _ranges(networks: Iterable[str]) -> list[tuple[Address, Address]]:
    parsed = [ipaddress.ip_network(network.strip(), strict=False) for network in networks]
    return [(network[0], network[-1]) for network in parsed]


def _is_mac(texts: pa.Array) -> Bools:
    return np.asarray(pc.match_substring_regex(texts, _MAC, ignore_case=True))


def address_of(text: str) -> Address | None:
    """The IPv4 or IPv6 address that a text spells, if any."""
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
