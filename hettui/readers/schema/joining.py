"""Roles that do not have one column each: a date beside a time, or an address with its port."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hettui.flows.columns import Role
from hettui.readers.schema.appearance import Appearance
from hettui.readers.schema.roles import Roles
from hettui.readers.schema.words import VOCABULARY, words
from hettui.readers.values.cells import among, as_strings
from hettui.readers.values.numbers import MISSING

_ALTERNATIVES = {
    Role.SOURCE: {"v4", "v6"},
    Role.DESTINATION: {"v4", "v6"},
    Role.SOURCE_PORT: {"tcp", "udp"},
    Role.DESTINATION_PORT: {"tcp", "udp"},
}
_ENDPOINT = r"^(?:(\d+(?:\.\d+){3})[:.]|\[([\da-fA-F:.]+)\]:)(\d{1,5})$"
_CLOCK = r"\d\d?:\d\d:\d\d(\.\d+)?"
GAP = "   "
_NO_ENDPOINT = VOCABULARY - {"source", "destination", "address", "port", "to", "from", "local"}


@dataclass(frozen=True)
class Joins:
    """By column, the other column that completes its cells."""

    ports: Mapping[str, str]
    """For an address that is written with its port, the new column of that port."""
    packed: tuple[str, ...]
    """The columns that hold several, parted by three spaces, as IoT-23's labels are."""
    dates: Mapping[str, str]
    """For a time of day, its date."""
    fallbacks: Mapping[str, str]
    """For an address or a port, the one of the other protocol."""
    clock_spans: tuple[str, ...]
    """The durations that are written as 0:01:30, and so lack only their days."""
    clocks: tuple[str, ...]
    """The times of day that have no date, the start first. They fall on 1 January 1970."""

    def applied(self, cells: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
        """The cells, which are keyed in lower case, with those columns completed."""
        joined = split_ports(unpack(cells, self.packed), self.ports)

        def texts(name: str) -> pa.Array:
            column = cells.get(name.casefold(), pa.nulls(len(next(iter(cells.values())))))
            trimmed = pc.utf8_trim_whitespace(as_strings(column))
            return pc.if_else(among(trimmed, MISSING), None, trimmed)

        if not cells:
            return joined
        for name, date in self.dates.items():
            days = pc.replace_substring_regex(texts(date), r"[T ]00:00:00[.0]*Z?$", "")
            days = pc.replace_substring_regex(days, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
            joined[name.casefold()] = pc.binary_join_element_wise(days, texts(name), " ")
        for name in self.clocks:
            joined[name.casefold()] = pc.binary_join_element_wise("1970-01-01", texts(name), " ")
        for name, other in self.fallbacks.items():
            if other.casefold() in cells:
                joined[name.casefold()] = pc.coalesce(texts(name), texts(other))
        for name in self.clock_spans:
            padded = pc.replace_substring_regex(texts(name), r"^(\d:)", r"0\1")
            joined[name.casefold()] = pc.replace_substring_regex(padded, r"^(\d+:)", r"0 days \1")
        return joined


def find_packed(looks: Mapping[str, Appearance]) -> tuple[str, ...]:
    """The `Joins.packed` of these columns."""
    gaps = {name: rf"\S+({GAP}\S+){{{name.count(GAP)}}}" for name in looks if GAP in name}
    return tuple(n for n, form in gaps.items() if re.fullmatch(form, n) and looks[n].mostly(form))


def unpack(cells: Mapping[str, pa.Array], packed: tuple[str, ...]) -> dict[str, pa.Array]:
    """The cells, which are keyed in lower case, with each packed column as the several it holds."""
    split = dict(cells)
    for name in split.keys() & map(str.casefold, packed):
        padded = pc.binary_join_element_wise(as_strings(split.pop(name)), GAP * name.count(GAP), "")
        lists = pc.split_pattern(padded, GAP)
        split |= {one: pc.list_element(lists, n) for n, one in enumerate(name.split(GAP))}
    return split


def find_ports(looks: Mapping[str, Appearance]) -> dict[str, str]:
    """The `Joins.ports` of these columns."""

    def endpoints() -> Iterator[str]:
        for name, look in looks.items():
            may_be = _NO_ENDPOINT.isdisjoint(words(name)) and re.match(_ENDPOINT, look.first)
            if may_be and look.mostly(_ENDPOINT):
                yield name

    ports = {name: f"{name} port" for name in endpoints()}
    filled = {name.casefold() for name, look in looks.items() if ports and look.first}
    return {name: port for name, port in ports.items() if port.casefold() not in filled}


def split_ports(cells: Mapping[str, pa.Array], ports: Mapping[str, str]) -> dict[str, pa.Array]:
    """The cells, which are keyed in lower case, with `192.0.2.1:443` as an address and a port."""
    split = dict(cells)
    for name, port in ports.items():
        if name.casefold() in cells:
            texts = pc.utf8_trim_whitespace(as_strings(cells[name.casefold()]))
            whole = pc.if_else(pc.match_substring_regex(texts, _ENDPOINT), texts, None)
            split[name.casefold()] = pc.replace_substring_regex(texts, _ENDPOINT, r"\1\2")
            split[port.casefold()] = pc.replace_substring_regex(whole, _ENDPOINT, r"\3")
    return split


def find_joins(
    roles: Roles, looks: Mapping[str, Appearance], ports: Mapping[str, str], packed: tuple[str, ...]
) -> Joins:
    """The joins that these roles need. Each is added to the reasons."""
    dates = {}
    fallbacks = {}
    clocks = []
    for name in filter(None, map(roles.holder, (Role.TIME, Role.END_TIME))):
        if looks[name].is_clock and (days := [one for one in looks if looks[one].is_date]):
            dates[name] = max(days, key=lambda day: len({*words(day)} & {*words(name)}))
            roles.reasons[name] += f"; joined to {dates[name]}"
        elif looks[name].mostly(_CLOCK):
            clocks.append(name)
            roles.reasons[name] += "; it has no date, so days count from 1 January 1970"
    for role, variants in _ALTERNATIVES.items():
        if holder := roles.holder(role):
            ours = set(words(holder))
            for other in (one for one in looks if roles.of[one] in (None, Role.TESTBED)):
                differences = ours.symmetric_difference(words(other))
                if differences and differences <= variants and holder not in fallbacks:
                    fallbacks[holder] = other
                    roles.reasons[holder] += f"; blanks filled from {other}"
                    roles.give(other, Role.TESTBED, f"it completes {holder}")
    duration = roles.holder(Role.DURATION)
    is_clock = duration and looks[duration].mostly(_CLOCK)
    spans = (duration,) if duration and is_clock else ()
    return Joins(ports, packed, dates, fallbacks, spans, tuple(clocks))
