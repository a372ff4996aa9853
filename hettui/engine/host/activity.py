"""What one host did, counted in connections, so that a one-way log's replies are not its calls."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress, silent
from hettui.engine.features.connections.outcomes import FAILED
from hettui.engine.features.connections.table import Connections, gathered, outcomes_of
from hettui.engine.listing.grouping import Grouping
from hettui.engine.listing.groups import bucketed, numbers_named
from hettui.flows.addresses import address_of, is_inside
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.filters import FilterError, matching, quoted
from hettui.flows.filters.fields import Field, Numbers, aliased
from hettui.flows.indicators import refanged
from hettui.flows.inside import flagged_local
from hettui.flows.table import Flows

INBOUND = "inbound"
OUTBOUND = "outbound"
_BUCKETS = (1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86_400, 7 * 86_400)
_MOST_BUCKETS = 100
_MEASURES = ["connections", "failed", "bytes", "sent", "received", "first", "last"]
_ROLES = {INBOUND: ("serves", "refuses"), OUTBOUND: ("uses", "tries")}


@dataclass(frozen=True, eq=False)
class HostSide:
    """The connections that came to the host, or those that it opened."""

    direction: str
    places: Ints
    """Among all connections."""
    flows: Flows

    @property
    def peer(self) -> Field:
        """The other end."""
        return aliased("src" if self.direction == INBOUND else "dst", self.flows)[0]

    def fields(self, **aliases: str) -> dict[str, Field]:
        """Those of these fields that the flows have."""
        found = {name: aliased(alias, self.flows) for name, alias in aliases.items()}
        return {name: fields[0] for name, fields in found.items() if fields}


@dataclass(frozen=True, eq=False)
class Breakdown:
    """A table of the host's connections, whose index leads back to each line's own."""

    frame: pd.DataFrame
    """Indexed by direction and group."""
    groupings: Mapping[str, Grouping]

    @property
    def table(self) -> pd.DataFrame:
        """`frame` with a plain index."""
        return self.frame.reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Activity:
    """A host's connections in both directions. Bytes sent and received are the host's own."""

    address: str
    is_inside: bool
    connections: Connections
    sides: Mapping[str, HostSide]
    totals: pd.DataFrame
    peers: Breakdown
    services: Breakdown
    names: Breakdown
    traffic: pd.DataFrame
    bucket: float
    """The seconds in a line of `traffic`."""

    def rows(self) -> Ints:
        """The positions of all the host's flows."""
        return self._rows_of(np.concatenate([side.places for side in self.sides.values()]))

    def rows_of(self, breakdown: Breakdown, line: int) -> Ints:
        """The positions of the flows behind one line of `peers`, `services` or `names`."""
        direction, group = breakdown.frame.index[line]
        is_member = breakdown.groupings[direction].of_rows == group
        return self._rows_of(self.sides[direction].places[is_member])

    def _rows_of(self, places: Ints) -> Ints:
        is_chosen = np.zeros(len(self.connections.flows), bool)
        is_chosen[places] = True
        return np.flatnonzero(self.connections.for_rows(is_chosen))


def activity_of(connections: Connections, address: str, progress: Progress = silent) -> Activity:
    """Everything that this address did, however an IPv6 address is spelled."""
    flows = connections.flows
    address = refanged(address.strip()).strip("[]")
    sides = {
        direction: HostSide(direction, places, gathered(flows.select(places, direction)))
        for direction, places in _places(flows, address, progress).items()
    }
    progress("Adding up", 0, 0)
    totals = _breakdown(sides, lambda side: {}, _peer_count).table
    services = _breakdown(sides, lambda s: s.fields(protocol="proto", port="dport"), _of_service)
    works = services.frame["failed"] < services.frame["connections"]
    working_first = services.frame.iloc[np.argsort(~works.to_numpy(), kind="stable")]
    names = _breakdown(sides, lambda side: side.fields(domain="domain"), _peer_count)
    named = names.frame.reindex(columns=["direction", "domain", "peers", *_MEASURES])
    bucket, traffic = _traffic(sides, totals)
    return Activity(
        address,
        _is_inside(address, sides),
        connections,
        sides,
        totals,
        _breakdown(sides, lambda side: {"peer": side.peer}, _of_peer),
        Breakdown(working_first, services.groupings),
        Breakdown(named.dropna(subset="domain"), names.groupings),
        traffic,
        bucket,
    )


def _places(flows: Flows, address: str, progress: Progress) -> dict[str, Ints]:
    if not (flows.with_role(Role.SOURCE) and flows.with_role(Role.DESTINATION)):
        cause = "a host's page needs a source and a destination, and these flows lack one"
        raise InputError(cause, "`hettui info` lists the columns and their roles")
    if not address or "/" in address:
        raise SettingError(
            "Name one host with --address. `hettui flows --group-by src` lists them."
        )
    found = {}
    faults = []
    for direction, role in ((INBOUND, Role.DESTINATION), (OUTBOUND, Role.SOURCE)):
        column = next(c.name for c in flows.columns if c.role is role)
        try:
            found[direction] = matching(flows, f"{quoted(column)}={quoted(address)}", progress)
        except FilterError as fault:  # the other end may hold names
            faults.append(fault)
            found[direction] = np.empty(0, np.intp)
    if any(map(len, found.values())):
        return found
    if faults and not address_of(address):
        fix = "For a domain's addresses, use `hettui flows --where domain=NAME --group-by dst`."
        raise SettingError(f"{address!r} is no address. {fix}")
    cause = f"none of the {len(flows):,} connections has the address {address}"
    raise InputError(cause, "`hettui flows --group-by src` lists the hosts")


def _is_inside(address: str, sides: Mapping[str, HostSide]) -> bool:
    ends = {Role.DESTINATION: sides[INBOUND].flows, Role.SOURCE: sides[OUTBOUND].flows}
    flags = (flagged_local(flows, role, slice(None)) for role, flows in ends.items())
    local = sides[INBOUND].flows.local
    return bool(is_inside(pa.array([address]), local)[0]) or any(map(np.any, flags))


def _breakdown(
    sides: Mapping[str, HostSide],
    keys_of: Callable[[HostSide], dict[str, Field]],
    more: Callable[[HostSide, Grouping, pd.DataFrame], dict[str, Any]],
) -> Breakdown:
    """Each side grouped by its keys, with `more` columns before the measures. Busiest first."""
    frames = {}
    groupings = {}
    for direction, side in sides.items():
        keys = keys_of(side)
        groupings[direction] = grouping = Grouping.by(side.flows, list(keys.values()))
        measures = _measures(side, grouping)
        cells = {name: _cells(field, grouping.firsts) for name, field in keys.items()}
        columns = {"direction": direction, **cells, **more(side, grouping, measures), **measures}
        frames[direction] = pd.DataFrame(columns)
    frame = pd.concat({direction: one for direction, one in frames.items() if len(one)})
    return Breakdown(frame.sort_values("connections", ascending=False, kind="stable"), groupings)


def _measures(side: HostSide, grouping: Grouping) -> pd.DataFrame:
    flows = side.flows
    outcomes = outcomes_of(flows)
    failed = grouping.sums(lambda rows: outcomes(rows) & FAILED != 0)
    measures = pd.DataFrame({"connections": grouping.sizes, "failed": failed.astype(np.int64)})
    own, other = ("sbytes", "dbytes") if side.direction == OUTBOUND else ("dbytes", "sbytes")
    for name, alias in {"bytes": "bytes", "sent": own, "received": other}.items():
        size = numbers_named(flows, alias)
        measures[name] = grouping.sums(size.read) if size else np.nan
    time = numbers_named(flows, "time")
    measures["first"], measures["last"] = grouping.extremes(time.read) if time else [np.nan] * 2
    return measures


def _peer_count(side: HostSide, grouping: Grouping, _: pd.DataFrame) -> dict[str, Any]:
    return {"peers": grouping.hosts(side.peer)}


def _of_peer(side: HostSide, grouping: Grouping, _: pd.DataFrame) -> dict[str, Any]:
    """An inbound connection's domain is the host's name, and not the peer's."""
    domain = side.fields(domain="domain") if side.direction == OUTBOUND else {}
    port = side.fields(port="dport").get("port")
    return {
        "domain": _commonest(grouping, domain.get("domain")),
        "port": _commonest(grouping, port),
    }


def _of_service(side: HostSide, grouping: Grouping, measures: pd.DataFrame) -> dict[str, Any]:
    return {
        "service": _commonest(grouping, side.fields(service="service").get("service")),
        "role": np.where(measures["failed"] < measures["connections"], *_ROLES[side.direction]),
        "peers": grouping.hosts(side.peer),
    }


def _commonest(grouping: Grouping, field: Field | None) -> Any:
    """Each group's most frequent value that is not missing."""
    if field is None:
        return None
    own = Numbers(Column("", Kind.NUMBER), partial(_as_floats, grouping.of_rows))
    pairs = Grouping.by(grouping.flows, [own, field])
    values = pd.Series(_cells(field, pairs.firsts), grouping.of_rows[pairs.firsts])
    values = values.iloc[np.argsort(-pairs.sizes, kind="stable")].dropna()
    return values[~values.index.duplicated()].reindex(range(len(grouping))).array


def _as_floats(numbers: Ints, rows: Rows) -> Floats:
    return numbers[rows].astype(np.float64)


def _cells(field: Field, rows: Ints) -> Any:
    if not isinstance(field, Numbers):
        return np.array([text or None for text in field.read(rows).to_pylist()], object)
    return pd.Series(field.cells(rows)).convert_dtypes().array


def _traffic(sides: Mapping[str, HostSide], totals: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    """Connections and bytes in equal buckets from the host's first to its last, with no gap."""
    columns = [INBOUND, OUTBOUND, "bytes", "sent", "received"]
    first = totals["first"].min()
    last = totals["last"].max()
    if not math.isfinite(last - first):
        return math.nan, pd.DataFrame(columns=["time", *columns])
    least = (last - first) / _MOST_BUCKETS
    bucket = next((size for size in _BUCKETS if size >= least), math.ceil(least / 86_400) * 86_400)

    def keys(side: HostSide) -> dict[str, Field]:
        time = numbers_named(side.flows, "time")
        return {"time": bucketed(time, bucket)} if time else {}

    lines = _breakdown(sides, keys, lambda *_: {}).table
    for direction in sides:
        lines[direction] = lines["connections"].where(lines["direction"] == direction, 0)
    starts = pd.Index(np.arange(first // bucket, last // bucket + 1) * bucket, name="time")
    traffic = (
        lines.groupby(lines["time"].astype(float))[columns].sum().reindex(starts, fill_value=0)
    )
    lacking = [name for name in columns[2:] if totals[name].isna().all()]
    return bucket, traffic.assign(**dict.fromkeys(lacking, np.nan)).reset_index()
