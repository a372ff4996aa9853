"""IP addresses that are stored as text."""

import ipaddress
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools, Ints

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_OCTET = r"(25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IPV4 = rf"^({_OCTET}\.){{3}}{_OCTET}$"
_NO_ADDRESS = ("", "-", "--", "---", "?", "(empty)", "<none>", "<nil>", "n/a", "na", "nan", "nil")
_NO_ADDRESS_WORDS = ("none", "null", "\\n", "unknown", "undefined")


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


def within(texts: pa.Array, ranges: Sequence[tuple[Address, Address]]) -> Bools:
    """Which texts are addresses in one of these inclusive ranges, however they are spelled."""
    v4, v6 = ([(int(a), int(b)) for a, b in ranges if a.version == v] for v in (4, 6))
    inside = np.zeros(len(texts), bool)
    if v4:
        numbers = ipv4_numbers(texts)
        for low, high in v4:
            inside |= (numbers >= low) & (numbers <= high)
    if v6:
        places = pc.indices_nonzero(pc.match_substring(texts, ":"))
        for place, text in zip(places.to_pylist(), texts.take(places).to_pylist(), strict=True):
            one = address_of(text)
            inside[place] = one is not None and any(low <= int(one) <= high for low, high in v6)
    return inside


def address_of(text: str) -> Address | None:
    """The IPv4 or IPv6 address that a text spells, if any."""
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
