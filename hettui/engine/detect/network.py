"""`Network`: the conversations as the behaviours see them, with what several of them need."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.facts import Mark, Table, has, has_hosts, roles_of
from hettui.engine.detect.hashing import Hashes, joined
from hettui.engine.detect.known import KnownTraffic
from hettui.engine.detect.names import Names
from hettui.engine.detect.services import FIRST_UNASSIGNED_PORT, PROTOCOL_NAMES, WEB_PORTS
from hettui.flows.columns import Role
from hettui.flows.table import Flows

_HUB_SHARE = 0.3
_HUB_PEERS = 20
_HOME_SHARE = 0.8
_HOME_SAMPLE = 500
_BLOCK = re.compile(r"\d+\.\d+\.|[0-9a-f]+:[0-9a-f]+:")  # an IPv4 /16 or an IPv6 /32
_PEER_PORTS = 30
_PROXY_DOMAINS = 10
_FLOWS_OF_A_TRY = 5
_BYTES_OF_A_TRY = 100_000
_SECONDS_OF_A_TRY = 600.0


class Direction(IntEnum):
    """Which way a conversation crosses the edge of the network."""

    EXTERNAL = 0
    OUTBOUND = 1
    INBOUND = 2
    INTERNAL = 3
    UNKNOWN = 4


class Schema(NamedTuple):
    """What a log can tell."""

    hosts: bool = False
    times: bool = False
    ports: bool = False
    sent: bool = False

    @classmethod
    def of(cls, flows: Flows) -> "Schema":
        """From the roles of its columns."""
        roles = roles_of(flows)
        back = Role.DESTINATION_BYTES in roles or Role.BYTES in roles
        return cls(
            hosts=has_hosts(roles),
            times=Role.TIME in roles,
            ports=Role.DESTINATION_PORT in roles,
            sent=Role.SOURCE_BYTES in roles and back,
        )


class Groups:
    """Items with equal keys. Each method gives every item a figure of its whole group."""

    def __init__(self, keys: Ints) -> None:
        self.numbers: Ints = pd.factorize(keys)[0]

    def size(self) -> Ints:
        """How many items it has."""
        return np.bincount(self.numbers)[self.numbers]

    def total(self, values: NDArray[Any]) -> Floats:
        """The sum of its values."""
        return np.bincount(self.numbers, values)[self.numbers]  # type: ignore[return-value]

    def is_first(self) -> Bools:
        """Whether no earlier item is in it."""
        return np.diff(np.maximum.accumulate(self.numbers), prepend=-1) > 0

    def distinct(self, keys: Hashes) -> Floats:
        """How many different keys it has."""
        return self.total(Groups(joined(self.numbers, keys)).is_first())

    def median(self, values: NDArray[Any]) -> Floats:
        """The median of its values."""
        return pd.Series(values).groupby(self.numbers).transform("median").to_numpy(float)


@dataclass(frozen=True, eq=False)
class Network:
    """The conversations so far. `network["flows"]` is a field of `CONVERSATION` for them all."""

    table: Table
    schema: Schema
    names: Names
    known: KnownTraffic | None = None
    is_whole: bool = True
    """False once a live log's oldest conversations have been forgotten."""

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, field: str) -> NDArray[Any]:
        return self.table[field]

    def marked(self, mark: Mark) -> Bools:
        """Which have any of these marks."""
        return has(self._marks, mark)

    @cached_property
    def ordinary(self) -> Bools:
        """Which are between two hosts, and no routine service such as DNS, NTP or discovery."""
        # A sensor that sorts the two ends logs a broadcast as an answer to the group's address.
        is_backwards = self.marked(Mark.NO_SENDER) & self.marked(Mark.UDP)
        is_backwards &= (self["sent"] == 0) & (self["received"] > 0)
        return ~(self.marked(Mark.ROUTINE | Mark.REPLY | Mark.NO_HOST) | is_backwards)

    @cached_property
    def failing(self) -> Bools:
        """Which were nearly always unanswered or refused."""
        failing: Bools = self["failed"] >= 0.9 * self["flows"]
        return failing

    @cached_property
    def knocking(self) -> Bools:
        """Which are failing attempts to connect, and not stray packets or unpaired replies."""
        return self.failing & self.marked(Mark.KNOCK)

    @cached_property
    def slight(self) -> Bools:
        """Which are no more than a scanner's try. What follows a scan is another story."""
        is_small = self["sent"] + self["received"] <= _BYTES_OF_A_TRY
        is_brief = (self["flows"] <= _FLOWS_OF_A_TRY) & (self["longest"] <= _SECONDS_OF_A_TRY)
        slight: Bools = self.failing | (is_small & is_brief)
        return slight

    @cached_property
    def sizeless(self) -> Bools:
        """Which are not known to have carried anything."""
        sizeless: Bools = self["sent"] + self["received"] == 0
        return sizeless

    @cached_property
    def web(self) -> Bools:
        """Which use the web's ports, or a proxy."""
        return np.isin(self["port"], WEB_PORTS) | self._proxied

    @cached_property
    def minutes(self) -> float:
        """How long the log lasts, and at least one minute."""
        span = self["last"].max(initial=-np.inf) - self["first"].min(initial=np.inf)
        return max(float(span) / 60, 1.0)

    @cached_property
    def direction(self) -> NDArray[np.uint8]:
        """Each one's `Direction`.

        A sensor sees its own network, which may have public addresses, if only in IPv6. So of the
        pairs with no end known to be inside, the hosts in many and the block in most are inside.
        """
        starts = self.marked(Mark.FROM_INSIDE)
        ends = self.marked(Mark.TO_INSIDE)
        if len(inside := self._likely_inside(np.flatnonzero(~(starts | ends)))):
            starts |= np.isin(self["source"], inside)
            ends |= np.isin(self["destination"], inside)
        ends &= ~self._proxied
        direction: NDArray[np.uint8] = starts.view(np.uint8) + 2 * ends.view(np.uint8)
        return direction if direction.any() else np.full(len(self), Direction.UNKNOWN, np.uint8)

    @cached_property
    def inbound(self) -> Bools:
        """Which come from outside to a host inside."""
        inbound: Bools = self.direction == Direction.INBOUND
        return inbound

    @cached_property
    def peer_to_peer(self) -> Bools:
        """Which use a high port, from a host that meets many peers each on a port of its own."""
        high = np.flatnonzero((self["port"] >= FIRST_UNASSIGNED_PORT) & self.ordinary)
        source = self["source"][high]
        hosts_of_port = Groups(joined(source, self["port"][high].astype(np.int64))).size()
        ports_of_host = Groups(joined(source, self["destination"][high])).size()
        own_ports = Groups(source).total((hosts_of_port <= 2) & (ports_of_host <= 2))
        found = np.zeros(len(self), bool)
        found[high] = own_ports >= _PEER_PORTS
        found[self.marked(Mark.LOGIN) | (self.direction == Direction.INTERNAL)] = False
        return found

    def services(self, rows: Ints | slice) -> Hashes:
        """Their protocols and ports as one hash each. ICMP's types and codes are no ports."""
        is_icmp = has(self._marks[rows], Mark.ICMP)
        return joined(self["protocol"][rows], np.where(is_icmp, 0, self["service"][rows]))  # type: ignore[no-any-return]

    def users(self, rows: Ints) -> Floats:
        """For each of these, how many hosts call its domain, or else its destination."""
        users = np.zeros(len(rows))
        is_named = self["domain"][rows] != 0
        for field, is_chosen in ("domain", is_named), ("destination", ~is_named):
            chosen = rows[is_chosen]
            callers = np.flatnonzero(np.isin(self[field], self[field][chosen]))
            counts = Groups(self[field][callers]).distinct(self["source"][callers])
            users[is_chosen] = counts[np.searchsorted(callers, chosen)]
        return users

    def service_name(self, row: int) -> str:
        """As in tcp/443."""
        one = self.table[row]
        protocol = self.names.of(one["protocol"]).lower()
        service = "" if has(one["marks"], Mark.ICMP) else self.names.of(one["service"])
        return "/".join(filter(None, [PROTOCOL_NAMES.get(protocol, protocol), service])) or "flows"

    def target_name(self, row: int) -> str:
        """Its destination and port, as in 192.0.2.7:80, with its domain if that is known."""
        one = self.table[row]
        address = self.names.of(one["destination"])
        port = f":{one['port']}" if one["port"] and not has(one["marks"], Mark.ICMP) else ""
        target = f"[{address}]{port}" if port and ":" in address else address + port
        if not one["domain"]:
            return target
        at = f"{target} and other addresses" if has(one["marks"], Mark.MOVED) else target
        return f"{self.names.of(one['domain'])} ({at})"

    @cached_property
    def _marks(self) -> NDArray[np.uint32]:
        return self["marks"].copy()

    @cached_property
    def _proxied(self) -> Bools:
        """Which go to a port inside that is not the web's, and yet serves many domains."""
        rows = np.flatnonzero((self["domain"] != 0) & self.marked(Mark.TO_INSIDE))
        rows = rows[self.ordinary[rows] & ~np.isin(self["port"][rows], WEB_PORTS)]
        servers = Groups(joined(self["destination"][rows], self["service"][rows]))
        found = np.zeros(len(self), bool)
        found[rows] = servers.distinct(self["domain"][rows]) >= _PROXY_DOMAINS
        return found

    def _likely_inside(self, rows: Ints) -> Hashes:
        """By the answered pairs if they are enough, since a scanner is in many pairs too."""
        for some in rows[~self.failing[rows]], rows:
            pairs = some[Groups(joined(self["source"][some], self["destination"][some])).is_first()]
            if len(pairs) >= _HUB_PEERS:
                inside = np.concatenate([self._hubs(pairs), self._home_block(pairs)])
                if len(inside):
                    return inside
        return np.empty(0, np.int64)

    def _home_block(self, pairs: Ints) -> Hashes:
        sample = self.table[pairs[:: len(pairs) // _HOME_SAMPLE + 1]]
        ends = sample[["source", "destination"]].tolist()
        self.names.look_up(end for pair in ends for end in pair)
        blocks: Counter[str] = Counter()
        for pair in ends:
            found = (_BLOCK.match(self.names.of(end)) for end in pair)
            blocks.update(dict.fromkeys((block[0] for block in found if block), 1))
        for block, count in blocks.most_common(1):
            if count >= _HOME_SHARE * len(ends):
                return self.names.starting_with(block)
        return np.empty(0, np.int64)

    def _hubs(self, pairs: Ints) -> Hashes:
        ends = np.concatenate([self["source"][pairs], self["destination"][pairs]])
        peers = pd.Series(ends).value_counts(sort=False)
        least = max(_HUB_SHARE * len(pairs), _HUB_PEERS)
        return peers.index[peers >= least].to_numpy(np.int64)
