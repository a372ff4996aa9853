"""Conditions on text: spellings, wildcards, networks, domains, lists and protocols."""

import ipaddress
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools
from hettui.flows.addresses import address_of, within
from hettui.flows.columns import Column, Role
from hettui.flows.filters.numbers import PROTOCOLS
from hettui.flows.filters.syntax import FilterError, Range, Word
from hettui.flows.indicators import domain_of, find_domains, read_indicators

TextTest = Callable[[pa.Array], Bools]

_NETWORK = re.compile(r"(\d+\.[\d.]*|[0-9a-fA-F]*:[0-9a-fA-F:.]*)/\d*")
_DOTTED = re.compile(r"\d+\.[\d.]*")
_HOSTS = (Role.SOURCE, Role.DESTINATION)


def containing(text: str) -> TextTest:
    """The test for a substring, in any letter case."""
    return lambda texts: np.asarray(pc.match_substring(texts, text, ignore_case=True))


def equal_to(words: Sequence[Word], column: Column) -> TextTest:
    """A quoted word matches exactly. A bare one ignores letter case, and its * is a wildcard.

    A bare domain takes in its subdomains.
    """
    exact = []
    caseless = []
    networks = []
    patterns = []
    domains = []
    lists = []
    for word in words:
        if word.is_file:
            lists.append(read_indicators(Path(word.text)))
        elif column.role is Role.PROTOCOL and (spellings := _protocol_spellings(word.text)):
            caseless += spellings
        elif network := network_of(word, column):
            networks.append((network[0], network[-1]))
        elif word.quoted:
            exact.append(word.text)
        elif "*" in word.text:
            patterns.append(re.sub(r"[\\%_]", r"\\\g<0>", word.text).replace("*", "%"))
        elif column.role in (*_HOSTS, Role.DOMAIN) and (domain := domain_of(word.text)):
            domains.append(domain)
        else:
            caseless.append(word.text)

    def test(texts: pa.Array) -> Bools:
        found = within(texts, networks)
        found |= find_domains(texts, pa.array(domains, pa.string())) >= 0
        for listed in lists:
            found |= listed.find(texts) >= 0
        if exact:
            found |= np.asarray(pc.is_in(texts, pa.array(exact)))
        if caseless:
            found |= np.asarray(pc.is_in(pc.utf8_lower(texts), pc.utf8_lower(pa.array(caseless))))
        for pattern in patterns:
            found |= np.asarray(pc.match_like(texts, pattern, ignore_case=True))
        return found

    return test


def addresses_in(ends: Range) -> TextTest | None:
    """The test for a range of addresses, if that is what `ends` is."""
    first = address_of(ends.first.text)
    last = address_of(ends.last.text)
    if first is None or last is None:
        return None
    if first.version != last.version or int(first) > int(last):
        cause = "a range runs from a lower address to a higher one of the same version."
        raise FilterError(cause, ends.first.position)
    return lambda texts: within(texts, [(first, last)])


def network_of(word: Word, column: Column) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    """The network that a word names. One IPv6 address counts, because it has many spellings."""
    if ":" in word.text and address_of(word.text):
        return ipaddress.ip_network(word.text)
    dotted = column.role in _HOSTS and not word.quoted and _DOTTED.fullmatch(word.text)
    if dotted and not address_of(word.text):  # `src!=10.0.0` would quietly keep every row
        cause = f"{word.text!r} is no address. Write 10.0.0.1, 10.0.0.0/24 or 10.0.0.*."
        raise FilterError(cause, word.position)
    if not _NETWORK.fullmatch(word.text) or (word.quoted and column.role not in _HOSTS):
        return None
    try:
        return ipaddress.ip_network(word.text, strict=False)
    except ValueError:
        if word.quoted:
            return None
        cause = f"{word.text!r} is no network. Write one as 10.0.0.0/8 or fe80::/10."
        raise FilterError(cause, word.position) from None


def _protocol_spellings(text: str) -> list[str]:
    numbers = {name: str(number) for name, number in PROTOCOLS.items()}
    number = numbers.get(text.casefold(), text)
    names = [name for name in numbers if numbers[name] == number]
    return [*names, number] if names else []
