"""`IncidentTable`: every incident so far, folded and ranked. Words are made only on request."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints
from hettui.engine.detect.behaviours.base import Severity
from hettui.engine.detect.behaviours.names import INDICATORS, NAMES, OUTLIERS
from hettui.engine.detect.behaviours.registry import BEHAVIOURS
from hettui.engine.detect.detector import Detector
from hettui.engine.detect.explanation import UNEXPLAINED, Explanation
from hettui.engine.detect.hashing import Hashes, joined, of_words
from hettui.engine.detect.lists.hiding import needed_bits
from hettui.engine.detect.network import Direction, Groups
from hettui.engine.detect.outliers.score import COLLECTIVE, COMPONENTS
from hettui.engine.mapping.types import AnomalyType

SEVERITIES = tuple(severity.name.lower() for severity in Severity)
TRAIT = 0.25
"""A component is part of an outlier's type when it gives this share of what raised the score."""

_CROWD = 5
_MOST_INBOUND = np.array([*(behaviour.most_inbound for behaviour in BEHAVIOURS), 3])
_IS_REPEATED = np.array([*(one.type is AnomalyType.COLLECTIVE for one in BEHAVIOURS), False])
_MANY_ALERTS = 20
_INBOUND_WEIGHT = 0.6
_ID_BITS = (1 << 48) - 1  # JSON readers and spreadsheets hold these exactly


class Earlier(NamedTuple):
    """The part of a live log's incident whose conversations are no longer kept."""

    flows: int
    bytes: float
    first: float


class IncidentTable:
    """`lines` has a row for each incident, in order of rank, and is indexed by id.

    Its members are conversations: those that a behaviour explains, then those with alerts, and
    then those with an indicator. `anchors` are by id a conversation's key, or 0, for each incident
    that is never to be folded.
    """

    def __init__(
        self,
        detector: Detector,
        explanation: Explanation,
        earlier: Mapping[int, Earlier] = {},
        anchors: Mapping[int, int] = {},
    ) -> None:
        self.detector = detector
        self.explanation = explanation
        network = explanation.network
        self.explained = np.flatnonzero(explanation.behaviour != UNEXPLAINED)
        """The first members' places in the network."""
        alerts = detector.alerts.conversations.table
        places = detector.conversations.places(alerts["key"])
        is_open = places < len(network)
        is_open[is_open] = explanation.behaviour[places[is_open]] == UNEXPLAINED
        self.alerted = places[is_open]
        """The other members' places in the network."""
        self.alerts = replace(network, table=alerts[is_open])
        self.details = detector.alerts.details[is_open]
        sightings = detector.lists.sightings
        self.sightings = replace(network, table=sightings.conversations.table)
        self.entries = sightings.entries
        self.sighted = detector.conversations.places(sightings.keys)
        """The last members' places in the network."""
        parts = [self._findings(), self._outliers(), self._indicators()]
        members = pd.concat(parts, ignore_index=True)
        self.story_ids = _story_ids(members["behaviour"].to_numpy(), members["story"].to_numpy())
        """Each member's incident, were none folded or safelisted."""
        self.ids: Hashes = _folded_ids(members, self.story_ids, self._anchored(anchors))
        """Each member's incident, or 0 if it is safelisted."""
        self.hidden = self._hide(members)
        """By member, the `flows` that the safelist has taken from the incident `id`."""
        shown = self.ids != 0 if len(self.hidden) else slice(None)
        self.lines = _ranked(members[shown], self.ids[shown], earlier)
        self._sizes = members[list(Earlier._fields)]

    def __len__(self) -> int:
        return len(self.lines)

    def ranked(self, show: str = "all") -> list[int]:
        """The ids of the `rare`, `repeated` or `all` incidents, in order."""
        is_shown = (show == "all") | (self.lines["repeated"] == (show == "repeated"))
        return self.lines.index[is_shown].tolist()

    def members(self, incident: int) -> Ints:
        """The members of the incident with this id."""
        order, ids = self._by_id
        return order[np.searchsorted(ids, incident) : np.searchsorted(ids, incident, "right")]

    def alike(self, incident: int) -> list[int]:
        """The hashes of the other sources that did the same to its target, if it ranks first.

        Only incidents from outside count, and only those of its own severity, if that is not low.
        """
        return self._alike.get(incident, [])

    def parts(self, is_chosen: Bools) -> dict[int, Earlier]:
        """By incident, what these members give it."""
        is_chosen = is_chosen & (self.ids != 0)
        chosen = self._sizes[is_chosen].groupby(self.ids[is_chosen])
        totals = chosen.agg({"flows": "sum", "bytes": "sum", "first": "min"})
        return {at: Earlier(*part) for at, *part in totals.itertuples()}

    @cached_property
    def places(self) -> Ints:
        """Each member's place in the network."""
        return np.concatenate([self.explained, self.alerted, self.sighted])

    @cached_property
    def of_conversations(self) -> Hashes:
        """The incident of each of the network's conversations, or 0. Indicators are apart."""
        ids = np.zeros(len(self.explanation.network), np.int64)
        ids[self.places[: self.first_sighted]] = self.ids[: self.first_sighted]
        return ids

    @property
    def first_sighted(self) -> int:
        """The first member that has an indicator."""
        return len(self.explained) + len(self.alerted)

    def of_indicators(self, entries: Hashes) -> Hashes:
        """The incident of each of these indicators' hashes, and 0 for 0."""
        return np.where(entries != 0, _story_ids(np.array([INDICATORS]), entries), 0)

    def _anchored(self, anchors: Mapping[int, int]) -> Hashes:
        """Those ids, and for each that is gone, that of the story that has its conversation."""
        ids = np.array(list(anchors), np.int64)
        keys = np.array(list(anchors.values()), np.int64)[~np.isin(ids, self.story_ids)]
        is_heir = np.isin(self.places, self.detector.conversations.places(keys))
        return np.concatenate([ids, self.story_ids[is_heir]])

    def _hide(self, members: pd.DataFrame) -> pd.DataFrame:
        """This comes after folding, so that it brings nothing else out of the background."""
        covered = self.detector.lists.hidden
        places = self.places[: self.first_sighted if len(covered.counts) else 0]
        keys = self.explanation.network["key"][places]
        needed = needed_bits(self.explanation, places)
        flows = np.minimum(covered.among(keys, needed), members["flows"].to_numpy()[: len(keys)])
        at = np.flatnonzero(flows)
        behaviour = members["behaviour"].to_numpy()[at]
        hidden = {"key": keys[at], "id": self.ids[at], "behaviour": behaviour, "flows": flows[at]}
        members["flows"] -= np.pad(flows, (0, len(members) - len(flows)))
        self.ids[members["flows"].to_numpy() == 0] = 0
        return pd.DataFrame(hidden, at)

    @cached_property
    def _by_id(self) -> tuple[Ints, Hashes]:
        order = np.argsort(self.ids, kind="stable")
        return order, self.ids[order]

    @cached_property
    def _alike(self) -> dict[int, list[int]]:
        network = self.explanation.network
        lines = self.lines[self.lines["inbound"] & (self.lines["severity"] > Severity.LOW)]
        crowds: dict[tuple[int, ...], dict[int, int]] = {}
        lines = lines.loc[lines["behaviour"] != INDICATORS, ["behaviour", "severity"]]
        for incident, *kind in lines.itertuples():
            places = self.places[self.members(incident)]
            sources = np.unique(network["source"][places])
            targets = np.unique(network["destination"][places])
            services = np.unique(network.services(places))
            if len(sources) == len(targets) == 1:
                deed = *kind, targets[0], services[0] if len(services) == 1 else 0
                crowds.setdefault(deed, {})[incident] = int(sources[0])
        return {next(iter(crowd)): list(crowd.values())[1:] for crowd in crowds.values()}

    def _findings(self) -> pd.DataFrame:
        explanation = self.explanation
        network = explanation.network
        rows = self.explained
        behaviour = explanation.behaviour[rows]
        return pd.DataFrame(
            {
                "behaviour": behaviour,
                "story": explanation.story[rows],
                "evidence": explanation.evidence[rows],
                "severity": explanation.severity[rows],
                "repeated": _IS_REPEATED[behaviour],
                "lead": ~explanation.is_flagged[rows],
                "inbound": network.inbound[rows],
                "flows": network["flows"][rows],
                "bytes": network["sent"][rows] + network["received"][rows],
                "first": network["first"][rows],
            },
            copy=False,
        )

    def _outliers(self) -> pd.DataFrame:
        """A source with alerts in many conversations is one story. With no hosts, a state is."""
        alerts = self.alerts
        is_crowd = Groups(alerts["source"]).size() >= _CROWD
        story = np.where(is_crowd, alerts["source"], alerts["key"])
        stories = Groups(story)
        flows = stories.total(alerts["flows"])
        sums = np.array([stories.total(line) for line in self.details["sums"].T])
        sums = sums.reshape(len(COMPONENTS), -1)
        excess = np.log2(np.maximum(sums.sum(axis=0) / flows / max(self.detector.threshold, 1), 1))
        direction = self.explanation.network.direction[self.alerted]
        is_inbound = direction == Direction.INBOUND
        is_marked = (flows >= _MANY_ALERTS) & (excess >= 0.5) & alerts.ordinary & ~is_inbound
        # With addresses and no baseline, to be rare is never more than a lead.
        is_marked &= bool(alerts.known) or not alerts.schema.hosts
        return pd.DataFrame(
            {
                "behaviour": np.full(len(alerts), OUTLIERS, np.int8),
                "story": story,
                "evidence": excess + np.log2(flows) / 3,
                "severity": np.where(is_marked, Severity.MEDIUM, Severity.LOW).astype(np.int8),
                "repeated": sums[COLLECTIVE] >= TRAIT * sums.clip(0).sum(axis=0),
                "lead": np.zeros(len(alerts), bool),
                "inbound": is_inbound,
                "flows": alerts["flows"],
                "bytes": alerts["sent"] + alerts["received"],
                "first": alerts["first"],
            }
        )

    def _indicators(self) -> pd.DataFrame:
        """An indicator is one story. It is less severe if it only knocked from outside."""
        seen = self.sightings
        is_inbound = self.explanation.network.inbound[self.sighted]
        severity = np.where(is_inbound & seen.failing, Severity.MEDIUM, Severity.HIGH)
        return pd.DataFrame(
            {
                "behaviour": np.full(len(seen), INDICATORS, np.int8),
                "story": self.entries,
                "evidence": np.log2(Groups(self.entries).total(seen["flows"])),
                "severity": severity.astype(np.int8),
                "repeated": np.zeros(len(seen), bool),
                "lead": np.zeros(len(seen), bool),
                "inbound": is_inbound,
                "flows": seen["flows"],
                "bytes": seen["sent"] + seen["received"],
                "first": seen["first"],
            }
        )


def _story_ids(behaviours: Ints, stories: Hashes) -> Hashes:
    ids: Hashes = joined(of_words(*NAMES)[behaviours], stories) & _ID_BITS | 1
    return ids


def _folded_ids(members: pd.DataFrame, story_ids: Hashes, kept: Hashes) -> Hashes:
    """Each member's incident. Of each behaviour's stories from outside, only the worst stay apart.

    The rest become one of low severity, which `members` is changed to say.
    """
    salts = of_words(*NAMES)[members["behaviour"].to_numpy()]
    ids = story_ids.copy()
    stories = members.groupby(ids).agg(
        behaviour=("behaviour", "first"),
        severity=("severity", "max"),
        evidence=("evidence", "max"),
        inbound=("inbound", "all"),
    )
    noise = stories[stories["inbound"] & (stories["severity"] < Severity.HIGH)]
    noise = noise[noise["behaviour"] != INDICATORS]
    noise = noise.sort_values(["severity", "evidence"], ascending=False, kind="stable")
    each = noise.groupby("behaviour")
    most = _MOST_INBOUND[noise["behaviour"].to_numpy()]
    is_minor = (noise["severity"] == Severity.LOW) & (each["severity"].transform("size") > most)
    is_extra = (each.cumcount() >= most) | (is_minor & (each.cumcount() > 0))
    is_extra &= is_extra.groupby(noise["behaviour"]).transform("sum") > 1
    is_folded = np.isin(ids, noise.index[is_extra.to_numpy(bool)].difference(pd.Index(kept)))
    ids[is_folded] = salts[is_folded] & _ID_BITS | 1
    members["folded"] = is_folded
    members.loc[is_folded, ["severity", "evidence"]] = 0
    return ids


def _ranked(members: pd.DataFrame, ids: Hashes, earlier: Mapping[int, Earlier]) -> pd.DataFrame:
    """By severity, and then by evidence. Each further incident of one behaviour counts for less."""
    firsts = dict.fromkeys(["behaviour", "repeated", "folded"], "first")
    totals = {"severity": "max", "evidence": "max", "inbound": "all", "lead": "all", "first": "min"}
    lines = members.groupby(ids).agg({**firsts, **totals, "flows": "sum", "bytes": "sum"})
    if earlier:
        before = pd.DataFrame(earlier.values(), list(earlier)).reindex(lines.index)
        lines["flows"] += before["flows"].fillna(0).astype(int)
        lines["bytes"] += before["bytes"].fillna(0)
        lines["first"] = np.fmin(lines["first"], before["first"])
    weight = (2 + lines["evidence"]) * np.where(lines["inbound"], _INBOUND_WEIGHT, 1)
    place = weight.groupby([lines["behaviour"], lines["severity"]]).rank("first", ascending=False)
    weight /= np.sqrt(place)
    lines["score"] = 10 * (lines["severity"] + weight / (weight + 5))
    return lines.sort_values("score", ascending=False, kind="stable")
