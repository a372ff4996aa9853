"""`Network`: the conversations as the behaviours see them, with what several of them need."""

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
from hettui.engine.detect.services import FIRST_UNASSIGNED_PORT, PROTOCOL_NAMES
from hettui.flows.columns import Role
from hettui.flows.table import Flows

_HUB_SHARE = 0.3
_HUB_PEERS = 20
_PEER_PORTS = 30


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
        return ~self.marked(Mark.ROUTINE | Mark.NO_HOST)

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
    def minutes(self) -> float:
        """How long the log lasts, and at least one minute."""
        span = self["last"].max(initial=-np.inf) - self["first"].min(initial=np.inf)
        return max(float(span) / 60, 1.0)

    @cached_property
    def direction(self) -> NDArray[np.uint8]:
        """Each one's `Direction`.

        A log with hardly any address known to be inside is taken to be that of its hubs, if it
        has any: hosts that are in a large share of all conversations.
        """
        starts = self.marked(Mark.FROM_INSIDE)
        ends = self.marked(Mark.TO_INSIDE)
        if np.mean(starts | ends) < _HUB_SHARE:
            hubs = self._hubs()
            starts |= np.isin(self["source"], hubs)
            ends |= np.isin(self["destination"], hubs)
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
        return found

    def services(self, rows: Ints | slice) -> Hashes:
        """Their protocols and ports as one hash each. ICMP's types and codes are no ports."""
        is_icmp = has(self._marks[rows], Mark.ICMP)
        return joined(self["protocol"][rows], np.where(is_icmp, 0, self["service"][rows]))  # type: ignore[no-any-return]

    def users(self, rows: Ints) -> Floats:
        """For each of these, how many hosts call its destination."""
        callers = np.flatnonzero(np.isin(self["destination"], self["destination"][rows]))
        counts = Groups(self["destination"][callers]).distinct(self["source"][callers])
        return counts[np.searchsorted(callers, rows)]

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

    def _hubs(self) -> Hashes:
        pairs = Groups(joined(self["source"], self["destination"])).is_first()
        ends = np.concatenate([self["source"][pairs], self["destination"][pairs]])
        peers = pd.Series(ends).value_counts(sort=False)
        least = max(_HUB_SHARE * np.count_nonzero(pairs), _HUB_PEERS)
        return peers.index[peers >= least].to_numpy(np.int64)
