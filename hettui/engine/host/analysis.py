"""A host's page: its activity, and the incidents that hold any of its flows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.progress import Progress, silent
from hettui.engine.detect.analysis import DetectResult, detect, incident_table
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.features.connections.table import connections_of
from hettui.engine.host.activity import Activity, activity_of
from hettui.engine.host.settings import HostSettings
from hettui.flows.table import Flows

MOST_INCIDENTS = 100
"""A server on the internet is in thousands."""


@dataclass(frozen=True, eq=False)
class HostIncidents:
    """The incidents that a host has a part in."""

    count: int
    table: pd.DataFrame
    """The first `MOST_INCIDENTS`. `rank` is among all hosts', and `host_flows` is its part."""


@dataclass(frozen=True, eq=False)
class HostResult:
    """One host's page."""

    activity: Activity
    found: HostIncidents

    @property
    def peers(self) -> pd.DataFrame:
        """A line for each peer and direction."""
        return self.activity.peers.table

    @property
    def services(self) -> pd.DataFrame:
        """A line for each protocol, port and direction."""
        return self.activity.services.table

    @property
    def names(self) -> pd.DataFrame:
        """The domains by which it was asked for (inbound), and those that it asked for."""
        return self.activity.names.table

    @property
    def traffic(self) -> pd.DataFrame:
        """Its connections and bytes over time."""
        return self.activity.traffic

    @property
    def incidents(self) -> pd.DataFrame:
        """Its incidents in order of rank."""
        return self.found.table


def describe_host(flows: Flows, settings: HostSettings, progress: Progress = silent) -> HostResult:
    """The page of `settings.address`. Incidents are those of `detect` with its defaults."""
    connections = connections_of(flows, progress)
    activity = activity_of(connections, settings.address or "", progress)
    detected = detect(flows, DetectSettings(), progress, connections=connections)
    return HostResult(activity, incidents_of(activity, detected))


def incidents_of(activity: Activity, detected: DetectResult) -> HostIncidents:
    """Those that hold any of the host's flows, whether or not they are named for it."""
    own = detected.flows_by_incident(activity.rows())
    ranks = {id: rank for rank, id in enumerate(detected.table.ranked(), 1) if id in own}
    chosen = list(ranks)[:MOST_INCIDENTS]
    table = incident_table(detected.told(chosen))
    table["rank"] = np.array([ranks[id] for id in chosen], np.int64)
    table["host_flows"] = np.array([own[id] for id in chosen], np.int64)
    return HostIncidents(len(ranks), table)
