"""The role of each column: from the profile, or else from its name's words and its values."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from hettui.flows.columns import REPEATABLE, Role
from hettui.readers.profiles.profile import NO_ROLE, Profile, common, key
from hettui.readers.schema.appearance import Appearance
from hettui.readers.schema.words import VOCABULARY, Words, words

UNIT_WORDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "minutes": 60.0}
"""The seconds in each unit that a name may state."""
BYTES = {"": Role.BYTES, "source": Role.SOURCE_BYTES, "destination": Role.DESTINATION_BYTES}
PACKETS = {"": Role.PACKETS, "source": Role.SOURCE_PACKETS, "destination": Role.DESTINATION_PACKETS}
_ENDS = {
    "source": (Role.SOURCE, Role.SOURCE_PORT, Role.LOCAL_SOURCE),
    "destination": (Role.DESTINATION, Role.DESTINATION_PORT, Role.LOCAL_DESTINATION),
}
_COUNTS = [(by_side["source"], by_side["destination"]) for by_side in (PACKETS, BYTES)]
_OTHER_SIDE = {"source": "destination", "destination": "source"}
_ANYWHERE = {"flow", "network", "of"}
_SIDES = {*_ENDS, "to", "from"}
_DIRECTIONS = {*_SIDES, "sent", "received", "in", "out", "reverse"}
_CLOCKS = {"time", "date", "seen", "at", "in", "total", "local", *UNIT_WORDS}
_NEAR_END = {"local", "internal", "inside", "lan"}
_FAR_END = {"remote", "foreign", "peer"}
_OUTSIDE = {*_FAR_END, "external", "outside", "wan"}
_PARTIES = {"attacker", "victim"}
_OF_AN_END = {"port", "bytes", "packets"}
_SEEN_FROM_DESTINATION = {"sent": "received", "out": "received", "received": "sent", "in": "sent"}
_PLAIN_END = re.compile("src|source|dst|dest", re.IGNORECASE)  # `origin` may be the logger
_INDEX = re.compile(r"unnamed: 0(\.\d+)*|__index_level_\d+__", re.IGNORECASE)
_DAY_ALONE = r"\d\d?(\.0)?|(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_PAST_ONE = r"(?!0?0:)\d\d?:\d\d:\d\d(\.\d+)?"  # an earlier time of day may be a duration
_DOMAIN = re.compile(
    r"(tls|ssl|quic|requested|url|dst|dest|destination|server)*(domain(name)?|fqdn|sni|servername)"
    r"|httphost(name)?"
)
_HOST_NAME = r"([\w-]+\.)+[a-z][a-z\d-]+\.?"
_MOST_NAMELESS = 20  # among more, some pair would fit by chance
_Test = Callable[[Appearance], bool]


@dataclass
class Roles:
    """Every column's name, in order, with its role, and why it has it."""

    of: dict[str, Role | None]
    reasons: dict[str, str] = field(default_factory=dict)
    """A column with a reason is decided, even if it has no role."""

    def give(self, name: str, role: Role | None, reason: str) -> None:
        """Decide a column, unless it is decided or another has the role."""
        if name not in self.reasons and (role in (*REPEATABLE, None) or not self.holder(role)):
            self.of[name] = role
            self.reasons[name] = reason

    def swap(self, pairs: Iterable[tuple[Role, Role]], reason: str) -> None:
        """Let the two roles of each pair change places."""
        other = {ours: theirs for pair in pairs for ours, theirs in permutations(pair)}
        for name, role in self.of.items():
            if role in other:
                self.of[name] = other[role]
                self.reasons[name] += f"; {reason}"

    def holder(self, role: Role | None) -> str | None:
        """The first column that has this role."""
        return next((name for name, one in self.of.items() if one is role), None)

    @property
    def open(self) -> list[str]:
        """The columns that are not decided."""
        return [name for name in self.of if name not in self.reasons]


def stated_roles(names: Iterable[str], profile: Profile) -> Roles:
    """The roles that the profile gives."""
    roles = Roles(dict.fromkeys(names))
    named = {key(name): name for name in reversed(roles.of)}
    for word, candidates in sorted(profile.roles.items(), key=lambda entry: entry[0] != NO_ROLE):
        for name in filter(None, (named.get(key(candidate)) for candidate in candidates)):
            roles.give(name, None if word == NO_ROLE else Role(word), "the profile")
    return roles


def infer_roles(roles: Roles, looks: Mapping[str, Appearance]) -> None:
    """Give the roles that are still free to the columns that are still open."""
    usual = stated_roles(roles.of, common())
    for name in roles.open:
        if _INDEX.fullmatch(name):
            roles.give(name, Role.IDENTIFIER, "a table's index")
        elif usual.of[name]:
            roles.give(name, usual.of[name], "its name")
    inference = _Inference(roles, looks)
    inference.endpoints()
    inference.times()
    inference.kinds_of_traffic()
    inference.counts("bytes", BYTES)
    inference.counts("packets", PACKETS)
    inference.turn_round()
    inference.identifiers()
    inference.domain()
    inference.testbed()
    inference.sizes_by_value()


def side_of(name: Words) -> str:
    """The end that a name is about, or the one that sent what it counts. "" if it names none."""
    sides = [place for place, word in enumerate(name) if word in _ENDS]
    for place in reversed(sides):
        if ways := [word for word in name[:place] if word in ("to", "from")]:
            return _OTHER_SIDE[name[place]] if ways[-1] == "to" else name[place]
    if sides:
        is_inbound = "in" in name[sides[-1] :]
        is_reversed = is_inbound or "received" in name or "reverse" in name
        return _OTHER_SIDE[name[sides[-1]]] if is_reversed else name[sides[-1]]
    # NetFlow's IN_BYTES enter the router from the source, and a host's bytes_in arrive at it.
    outward, inward = ("in", "out") if name[:1] in (("in",), ("out",)) else ("out", "in")
    if {"received", "reverse", "to", inward} & set(name):
        return "destination"
    return "source" if {"sent", "from", outward} & set(name) else ""


class _Inference:
    """Each step looks for some roles among the open columns."""

    def __init__(self, roles: Roles, looks: Mapping[str, Appearance]) -> None:
        self.roles = roles
        self.looks = looks
        bare = _bare_names(list(roles.of))
        self.words = {name: words(one) for name, one in bare.items()}
        if ("c", "address") in self.words.values():  # beside `c_ip`, s is for server
            self.words = {name: words(_client_and_server(one)) for name, one in bare.items()}
        self.idle: set[str] = set()
        """Unknown words that mean nothing in this file, such as a prefix of every name."""
        self.is_by_place = False
        """Whether no name told the addresses, so that values must tell the rest too."""

    def endpoints(self) -> None:
        for side, (address, _, _) in _ENDS.items():
            names = [n for n in self._with(_SIDES) if side_of(self.words[n]) == side]
            names = [n for n in names if "port" not in self.words[n] or self.looks[n].is_address]
            allowed = {*_SIDES, "address", "port", "id", "v4", "v6"}
            names = [n for n in names if "id" not in self.words[n] or "address" in self.words[n]]
            plain = [n for n in names if _PLAIN_END.search(n) and set(self.words[n]) <= allowed]
            for some, sure in ((plain, True), (names, False)):
                self._choose(address, some, allowed, _is_address, "addresses", sure=sure)
        for name in filter(None, self._ends()):
            self.idle |= set(self.words[name]) - VOCABULARY
        if not all(self._ends()):
            self._addresses_by_place()
        for side, (_, port, local) in _ENDS.items():
            names = [n for n in self._with({"port"}) if side_of(self.words[n]) == side]
            allowed = {*_SIDES, "port", "address", "transport", "tcp", "udp", "id", "count"}
            self._choose(port, names, allowed, lambda look: look.is_port, "ports", numeric=True)
            for name in self._with({"local"}):
                if set(self.words[name]) - self.idle == {"local", side}:
                    look = self.looks[name]
                    if look.is_boolean or not look.texts:
                        self.roles.give(name, local, "its name")
        ports = self._with({"port"})
        if len(ports) == 1 and self.roles.holder(Role.DESTINATION):  # a lone port is the service's
            self._choose(Role.DESTINATION_PORT, ports, {"port", "count"}, numeric=True)
        if self.roles.holder(Role.SOURCE_PORT):  # Check Point's service is a port
            self._choose(Role.DESTINATION_PORT, self._with({"service"}), {"service"}, numeric=True)
        if self.is_by_place:
            self._ports_by_place()

    def times(self) -> None:
        def is_time(look: Appearance) -> bool:
            return look.is_time or (look.is_clock and has_date)

        def is_precise(look: Appearance) -> bool:
            return is_time(look) and not look.is_date

        dates = self._with({"date"})
        has_date = any(self.looks[name].is_date for name in dates)
        starts = self._with({"start"})
        plain = [name for name in self._with({"time", "date"}) if name not in starts]
        plain = [name for name in plain if not self._is_part_of_date(name)]
        choices: list[tuple[list[str], _Test, bool]] = [
            (starts, is_precise, True),
            (plain, is_precise, True),
            ([*starts, *plain], is_time, False),
        ]
        for names, test, sure in choices:
            allowed = {*_CLOCKS, "start", *(["packets"] if sure else [])}
            self._choose(Role.TIME, names, allowed, test, "times", sure=sure)
        start = self.roles.holder(Role.TIME)
        is_dated = start is not None and is_time(self.looks[start])
        ends = self._with({"end"})
        ends = [n for n in ends if not is_dated or is_time(self.looks[n]) or self._is_blank(n)]
        role = Role.END_TIME if start else Role.TIME
        self._choose(role, ends, {*_CLOCKS, "end"}, is_precise, "times", sure=not start)
        self._choose(role, ends, {*_CLOCKS, "end", "packets"}, is_precise, "times", sure=True)
        self._times_by_value()
        durations = self._with({"duration"})
        durations = [n for n in durations if self._is_span(n) and not self._is_fraction(n)]
        durations = [name for name in durations if self.words[name][-1] != "in"]
        allowed = {"duration", "total", "time", "in", *UNIT_WORDS}
        self._choose(Role.DURATION, durations, allowed)

    def kinds_of_traffic(self) -> None:
        allowed = {"protocol", "transport", "address", "type", "id", "name", "count"}
        names = self._with({"protocol", "transport"})
        self._choose(Role.PROTOCOL, names, allowed, lambda look: look.is_transport, "IP protocols")
        if self.is_by_place:
            names = [name for name in self._nameless() if self.looks[name].is_transport]
            for name in sorted(names, key=lambda n: not self.looks[n].mostly("tcp|udp|6|17")):
                self.roles.give(name, Role.PROTOCOL, "it holds IP protocols")
        self._choose(Role.SERVICE, self._with({"service"}), {"service", "name"})
        allowed = {"application", "protocol", "name"}
        self._choose(Role.SERVICE, self._with({"application"}), allowed)
        names = [n for n in self._with({"protocol"}) if self.looks[n].mostly("[a-z].+")]
        names = [name for name in names if not self.looks[name].is_transport]
        self._choose(Role.SERVICE, names, {"protocol"})
        self._choose(Role.STATE, self._with({"state"}), {"state", "tcp"})
        flags = [n for n in self._with({"flags"}) if self.looks[n].mostly(r"[ceuaprsf. ]+")]
        self._choose(Role.STATE, flags, {"flags", "tcp"})

    def counts(self, noun: str, by_side: Mapping[str, Role]) -> None:
        allowed = {*_DIRECTIONS, noun, "total", "count", "address", "application"}
        names = self._with({noun})
        sides = {name: side_of(self.words[name]) for name in self.words}
        if not any(sides[name] == "source" for name in names):  # NetFlow 5's d is for delta
            sides |= {name: "" for name in names if key(name) in ("dpkts", "doctets")}
        if any("reverse" in self.words[name] for name in names):  # IPFIX marks only the way back
            sides = {name: side or "source" for name, side in sides.items()}
            names.sort(key=lambda name: "total" not in self.words[name])  # and no delta beside it
        for side, role in by_side.items():
            self._choose(role, [n for n in names if sides[n] == side], allowed, numeric=True)
        if noun == "bytes":
            for side, role in by_side.items():
                sizes = [name for name in self._with({"length"}) if sides[name] == side]
                sums = [name for name in sizes if "total" in self.words[name]]
                self._choose(role, sums, {*allowed, "length", "packets"}, numeric=True)
                is_counted = any(map(self.roles.holder, by_side.values()))
                if self.roles.holder(Role.SOURCE) and not is_counted:  # a log of packets
                    self._choose(role, sizes, {"length", "address"}, numeric=True)

    def turn_round(self) -> None:
        """Where the names leave it open which end began, the values may show the other."""
        ports = (Role.SOURCE_PORT, Role.DESTINATION_PORT)
        first, second = map(self.roles.holder, ports)
        ends = {self.words[name] for name in self._ends() if name}
        is_told = len(ends) < 2 or any(_PARTIES.intersection(end) for end in ends)
        is_open = self.is_by_place and not is_told
        if is_open and first and second and self.looks[first].serves(self.looks[second]):
            pairs = [(Role.SOURCE, Role.DESTINATION), ports, *_COUNTS]
            self.roles.swap(pairs, "the first end has the servers' ports")
        counts = [name for pair in _COUNTS for name in map(self.roles.holder, pair) if name]
        if any(self.roles.reasons[n] != "its name" or _ENDS.keys() & self.words[n] for n in counts):
            return
        # Bytes prove nothing: a client may send no payload.
        sent, received = map(self.roles.holder, (Role.SOURCE_PACKETS, Role.DESTINATION_PACKETS))
        if sent and received and self.looks[sent].is_silent_beside(self.looks[received]):
            self.roles.swap(_COUNTS, "only a destination can have sent nothing")

    def identifiers(self) -> None:
        for name in self.roles.open:
            said = self._said(name)
            look = self.looks[name]
            names_flow = "flow" in said and bool(said & {"id", "uid"})
            if look.is_five_tuple:
                self.roles.give(name, Role.IDENTIFIER, "it spells the addresses and ports")
            elif said <= {"flow", "network", "id", "uid"} and (names_flow or "uid" in said):
                self.roles.give(name, Role.CONNECTION_ID, "its name")
                self.roles.give(name, Role.IDENTIFIER, "its name")
            elif said & {"id", "uid"} and said <= {"id", "uid", "row", "network", "community"}:
                self.roles.give(name, Role.IDENTIFIER, "its name")
            elif self.words[name][-1:] in (("id",), ("uid",)):
                is_plain = said & VOCABULARY <= {"id", "uid", "row", *_ANYWHERE}
                if is_plain and look.is_unique and len(look.texts) > 9:
                    self.roles.give(name, Role.IDENTIFIER, "its name, and no value repeats")
            elif said and said <= {"count", "row", "flow"} and look.counts_rows:
                self.roles.give(name, Role.IDENTIFIER, "it counts the rows")

    def domain(self) -> None:
        for name in self.roles.open:
            if _DOMAIN.fullmatch(key(name)) and self.looks[name].mostly(_HOST_NAME):
                self.roles.give(name, Role.DOMAIN, "its name, and it holds host names")

    def testbed(self) -> None:
        """Other addresses and times say where and when, and not what a flow did."""
        for name in self.roles.open:
            said = self._said(name)
            look = self.looks[name]
            if look.is_address:
                self.roles.give(name, Role.TESTBED, "it holds other addresses")
            elif look.is_mac or ("mac" in said and said <= {"mac", "address", *_ENDS}):
                self.roles.give(name, Role.TESTBED, "it holds hardware addresses")
            elif look.is_capture_file:
                self.roles.give(name, Role.TESTBED, "it names the files that the rows came from")
            elif said & {"time", "date", "start", "end"} and look.is_number and look.is_time:
                self.roles.give(name, Role.TESTBED, "it holds other times")

    def sizes_by_value(self) -> None:
        """Packets beside their bytes, and then a duration, if no other columns fit as well."""
        names = list(self.roles.of)
        looks = self.looks
        numeric = [n for n in self._nameless() if self.is_by_place and looks[n].is_number]
        if len(numeric) > _MOST_NAMELESS:
            return
        pairs = [(a, b) for a, b in permutations(numeric, 2) if looks[b].counts_bytes_of(looks[a])]
        if len(pairs) != 1 or abs(names.index(pairs[0][0]) - names.index(pairs[0][1])) > 1:
            return
        packets, size = pairs[0]
        self.roles.give(packets, Role.PACKETS, f"it fits as the packets of {size}")
        self.roles.give(size, Role.BYTES, f"it fits as the bytes of {packets}")
        spans = [name for name in numeric if looks[name].times_flows_of(looks[packets])]
        if len(spans) == 1:
            self.roles.give(spans[0], Role.DURATION, "it has fractions, and is 0 for one packet")

    def _addresses_by_place(self) -> None:
        """Where no name says source or destination, the source comes first."""
        nameless = self._nameless("address", "port", "local", "peer", "v4", "v6")
        addresses = [name for name in nameless if self.looks[name].is_address]
        if any(self._ends()):
            role = Role.DESTINATION if self.roles.holder(Role.SOURCE) else Role.SOURCE
            for name in addresses:
                if {*_FAR_END, *_PARTIES}.intersection(self.words[name]):
                    self.roles.give(name, role, "it names the other end")
        elif len(addresses) < 2:
            return
        elif len(local := [n for n in addresses[:2] if _NEAR_END & set(self.words[n])]) == 1:
            is_server = self._usual_port(_NEAR_END) < self._usual_port(_OUTSIDE)
            source, destination = sorted(addresses[:2], key=lambda n: (n in local) == is_server)
            reason = f"the local end is taken for the {'server' if is_server else 'client'}"
            self.roles.give(source, Role.SOURCE, reason)
            self.roles.give(destination, Role.DESTINATION, reason)
        else:
            self.is_by_place = True
            if "victim" in self.words[addresses[0]] or "attacker" in self.words[addresses[1]]:
                addresses[:2] = addresses[1::-1]
            self.roles.give(addresses[0], Role.SOURCE, "its place among the addresses")
            self.roles.give(addresses[1], Role.DESTINATION, "its place among the addresses")
        if all(self._ends()):
            self._learn_words_of_ends()

    def _learn_words_of_ends(self) -> None:
        """If `Address A` is the source, then so is the A of `Port A` and `Bytes A to B`."""
        source, destination = (set(self.words[name or ""]) for name in self._ends())
        known = VOCABULARY - {"local", "peer"}
        meant = dict.fromkeys(source - destination - known, "source")
        meant |= dict.fromkeys(destination - source - known, "destination")
        if _FAR_END & source:  # so the destination wrote the log
            meant |= _SEEN_FROM_DESTINATION
        self.idle |= (source & destination) - VOCABULARY
        for name in self._with(_OF_AN_END):
            self.words[name] = tuple(meant.get(word, word) for word in self.words[name])

    def _ports_by_place(self) -> None:
        """Ports that no name tells follow their addresses."""
        nameless = self._nameless("address", "port", "local")
        names = list(self.roles.of)
        source, destination = (names.index(name or "") for name in self._ends())
        first, second = sorted((source, destination))
        after = names[second + 1 : second + 3]
        ports = after if second == first + 1 else [names[first + 1], *after[:1]]
        ports = [name for name in ports if name in nameless and self.looks[name].is_port]
        if len(ports) == 2 and any((self.looks[name].numbers > 1023).any() for name in ports):
            ports = ports if first == source else ports[::-1]
            for name, role in zip(ports, (Role.SOURCE_PORT, Role.DESTINATION_PORT), strict=True):
                self.roles.give(name, role, "it holds ports, after the addresses")

    def _times_by_value(self) -> None:
        if self.roles.holder(Role.TIME):
            return
        names = self._nameless(*_CLOCKS, "received", "row")
        times = [name for name in names if self.looks[name].is_surely_time]
        if not times:
            clocks = [n for n in names if self.is_by_place and self.looks[n].mostly(_PAST_ONE)]
            for name in clocks[:1]:
                self.roles.give(name, Role.TIME, "it holds times of day")
            return
        start, *others = sorted(times, key=lambda name: self.looks[name].is_date)
        if self.looks[start].is_date:
            clocks = [name for name in names if self.looks[name].is_clock]
            self.roles.give([*clocks, start][0], Role.TIME, "it holds times")
            return
        pair = [start, *(name for name in others[:1] if not self.looks[name].is_date)]
        pair.sort(key=lambda name: self.looks[name].times[0])
        self.roles.give(pair[0], Role.TIME, "it holds times")
        if len(pair) == 2 and not any(set(self.words[name]) & VOCABULARY for name in pair):
            self.roles.give(pair[1], Role.END_TIME, "it holds later times")

    def _choose(
        self,
        role: Role,
        names: Iterable[str],
        allowed: set[str],
        confirms: _Test = lambda _: False,
        held: str = "",
        *,
        sure: bool = False,
        numeric: bool = False,
    ) -> None:
        """Give `role` to the likeliest of `names` whose known words are all `allowed`.

        A name with unknown words, and any name if `sure`, needs values that confirm the role,
        which `numeric` ones never do: any count looks like a port.
        """
        if self.roles.holder(role):
            return
        ranked = []
        for place, name in enumerate(names):
            extra = self._said(name) - allowed - _ANYWHERE
            if name in self.roles.reasons or extra & VOCABULARY:
                continue
            look = self.looks[name]
            if numeric and look.texts and not look.is_number:
                continue
            confirmed = confirms(look)
            leaf = set(words(name.rpartition(".")[2]))
            is_clear = not extra or (leaf & allowed and not leaf & extra and (numeric or not held))
            if (confirmed and not numeric) or (is_clear and not sure):
                length = len(self.words[name])
                ranked.append((not confirmed, len(extra), not look.texts, length, place, name))
        if ranked:
            unconfirmed, *_, name = min(ranked)
            reason = "its name" if unconfirmed else f"its name, and it holds {held}"
            self.roles.give(name, role, reason)

    def _usual_port(self, end: set[str]) -> float:
        """The median port of the end that has one of these words, or NaN."""
        looks = [self.looks[n] for n in self._with({"port"}) if end.intersection(self.words[n])]
        return next((float(np.nanmedian(look.numbers)) for look in looks if look.is_port), np.nan)

    def _ends(self) -> tuple[str | None, str | None]:
        return self.roles.holder(Role.SOURCE), self.roles.holder(Role.DESTINATION)

    def _with(self, wanted: set[str]) -> list[str]:
        return [name for name in self.roles.open if not wanted.isdisjoint(self.words[name])]

    def _nameless(self, *but: str) -> list[str]:
        known = VOCABULARY - {*but, *_ANYWHERE}
        return [name for name in self.roles.open if known.isdisjoint(self.words[name])]

    def _said(self, name: str) -> set[str]:
        return set(self.words[name]) - self.idle

    def _is_blank(self, name: str) -> bool:
        return not self.looks[name].texts

    def _is_part_of_date(self, name: str) -> bool:
        """Whether a `day` is one of the month or of the week, or a `second` one of a minute."""
        said = self.words[name]
        has_hour = "s" in said and tuple("hour" if w == "s" else w for w in said) in self._all_words
        return ("date" in said or has_hour) and self.looks[name].mostly(_DAY_ALONE)

    def _is_fraction(self, name: str) -> bool:
        """Whether a `duration_nsec` is only what goes beyond the whole seconds beside it."""
        *rest, last = self.words[name]
        unit = UNIT_WORDS.get(last, 1)
        has_whole = unit < 1 and not self._all_words.isdisjoint([(*rest, "s"), tuple(rest)])
        return has_whole and not (self.looks[name].numbers * unit >= 1).any()

    @property
    def _all_words(self) -> set[Words]:
        return set(self.words.values())

    def _is_span(self, name: str) -> bool:
        look = self.looks[name]
        return self._is_blank(name) or look.is_number or look.mostly(r"\d.*:\d\d.*")


def _is_address(look: Appearance) -> bool:
    return look.is_address


def _bare_names(names: list[str]) -> dict[str, str]:
    """Each name without a parent that most share, such as a table's, or the `_y` of a merge."""
    parents = Counter(name.partition(".")[0] for name in names if "." in name)
    shared = [f"{one}." for one, count in parents.items() if count > len(names) / 2]
    shared = [one for one in shared if not {*_DIRECTIONS, *_OF_AN_END} & set(words(one))]
    return {name: name.removeprefix("".join(shared)).removesuffix("_y") for name in names}


def _client_and_server(name: str) -> str:
    return re.sub(r"\bc(?=[-_])", "client", re.sub(r"\bs(?=[-_])", "server", name.lower()))
