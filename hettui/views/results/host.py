"""A host's page."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from hettui.core.wording import counted, duration_text, first_few, size_text
from hettui.engine.host.activity import INBOUND, Activity
from hettui.engine.host.analysis import HostResult
from hettui.engine.scope import Scope
from hettui.flows.addresses import names_no_host
from hettui.views.document import Numeral, Table, View
from hettui.views.results.charts.traffic import host_charts
from hettui.views.text import exact_text, short_time_text, time_text

_SHOWN = 10
_INCIDENT_COLUMNS = ["rank", "severity", "behaviour", "source", "destination", "service"]
WRITTEN: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(["bytes", "sent", "received"], size_text),
    **dict.fromkeys(["first", "last", "time"], short_time_text),
    **dict.fromkeys(["port", "protocol", "peer"], lambda cell: exact_text(cell) or _text(cell)),
}
"""How people read the columns that are no plain counts."""


def host_view(result: HostResult) -> View:
    """The start of each table for people, and all of it for programs. CSV holds the peers."""
    activity = result.activity
    scope = Scope.of(activity.connections.rows)
    facts = {"Data": str(scope), **host_facts(activity), "Incidents": f"{result.found.count:,}"}
    services = result.services
    busiest = result.traffic.sort_values("bytes", ascending=False, kind="stable")
    tables = [
        _start("Incidents", result.incidents[[*_INCIDENT_COLUMNS, "host_flows"]]),
        *(_start(f"It {role}", one) for role, one in _by(services, "role")),
        *(_start(f"Peers, {way}", one) for way, one in _by(result.peers, "direction")),
        *(_start(f"Names, {way}", one) for way, one in _by(result.names, "direction")),
        _start(
            f"Traffic, in buckets of {duration_text(activity.bucket)}, most bytes first", busiest
        ),
    ]
    data = {
        "settings": {"address": activity.address},
        "scope": scope,
        "address": activity.address,
        "inside": activity.is_inside,
        "totals": activity.totals,
        "peers": result.peers,
        "services": services,
        "names": result.names,
        "bucket_seconds": activity.bucket,
        "traffic": result.traffic,
        "all_incidents": result.found.count,
        "incidents": result.incidents,
    }
    shown = tuple(table for table in tables if len(table.frame))
    return View(
        f"Host {activity.address}",
        facts,
        shown,
        data,
        records=result.peers,
        charts=lambda: host_charts(activity),
    )


def host_facts(activity: Activity) -> dict[str, str]:
    """Who it is, when it was seen, and its totals in each direction."""
    totals = activity.totals
    names = activity.names.table
    own = names["domain"][names["direction"] == INBOUND].tolist()
    side = "internal" if activity.is_inside else "external"
    kind = "no single host's address" if names_no_host(activity.address) else side
    facts = {"Host": f"{activity.address}, {kind}"}
    if own:
        facts["Host"] += f", asked for as {first_few(own, 1)}"
    if not math.isnan(first := totals["first"].min()):
        facts["Seen"] = f"{time_text(first)} to {time_text(totals['last'].max())}"
    for line in totals.sort_values("direction").to_dict("records"):
        parts = [counted(line["connections"], "connection"), counted(line["peers"], "peer")]
        sizes = [f"{size_text(line[n])} {n}" for n in ("sent", "received") if not pd.isna(line[n])]
        parts += sizes or filter(None, [size_text(line["bytes"])])
        facts[line["direction"].capitalize()] = ", ".join(parts)
    return facts


def filled_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that say something: none that is blank, and no total beside its two halves."""
    names = [name for name in frame.columns if frame[name].notna().any()]
    has_halves = "sent" in names and "received" in names
    return [name for name in names if not (name == "bytes" and has_halves)]


def _by(frame: pd.DataFrame, column: str) -> list[tuple[Any, pd.DataFrame]]:
    rest = frame.drop(columns=["direction", "role"], errors="ignore")
    return list(rest.groupby(frame[column], sort=False))


def _start(title: str, frame: pd.DataFrame) -> Table:
    start = frame.head(_SHOWN)[filled_columns(frame)].astype(object)
    for name in WRITTEN.keys() & set(start):
        texts = [WRITTEN[name](cell) for cell in start[name]]
        is_figure = name in ("port", "bytes", "sent", "received")
        start[name] = pd.Series(list(map(Numeral, texts)) if is_figure else texts, start.index)
    note = f"The first {_SHOWN} of {len(frame):,}." if len(frame) > _SHOWN else ""
    return Table(title, start, note)


def _text(cell: object) -> str:
    return cell if isinstance(cell, str) else ""
