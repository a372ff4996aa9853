"""`IncidentTracker`: the incident table, with the words for each incident."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.detector import Detector, Scored
from hettui.engine.detect.encoding import has_hosts, roles_of
from hettui.engine.detect.grouping import group
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.ledger import WORD_BYTES, Ledger, rank_scores
from hettui.engine.detect.mutes import Mute
from hettui.engine.detect.naming import names_of
from hettui.engine.detect.reasons import Wording
from hettui.engine.detect.recipe import SECONDS_A_FLOW
from hettui.engine.mapping.types import anomaly_type
from hettui.flows.columns import Role
from hettui.flows.table import Flows

SEVERAL = "*"
_TRAIT = 0.25
"""A component is part of an incident's type when it gives this share of what raised the score."""


@dataclass(frozen=True)
class Incident:
    id: int
    source: str | None
    destination: str | None
    service: str
    flows: int
    score: float
    type: str
    repeated: bool
    point: float
    contextual: float
    collective: float
    start: float
    end: float
    """Seconds since 1970, or places in the order from 1 where flows have no times."""
    lasted: str
    timeline: list[int]
    bin_width: float
    reasons: list[str]
    who: tuple[int | None, ...]
    loud: bool

    @property
    def facts(self) -> dict[str, Any]:
        """What users are told."""
        return {name: getattr(self, name) for name in FACTS}

    @property
    def name(self) -> str:
        hosts = f"{self.source} > {self.destination} " if self.source is not None else ""
        return hosts + self.service

    @property
    def mute(self) -> Mute:
        return Mute(self.name, self.who, self.repeated, self.loud)


FACTS = [field.name for field in fields(Incident) if field.name not in ("who", "loud")]


class IncidentTracker:
    def __init__(self, detector: Detector, timed: bool, hosts: bool) -> None:
        self.detector, self.timed, self.hosts = detector, timed, hosts
        self.ledger = Ledger.empty()
        self.names = self.ledger.words.view(f"S{WORD_BYTES}")

    @classmethod
    def suited_to(cls, detector: Detector, flows: Flows) -> "IncidentTracker":
        roles = roles_of(flows)
        return cls(detector, Role.TIME in roles, has_hosts(roles))

    def notice_roles(self, flows: Flows) -> None:
        """A live log's times or addresses may first appear in later flows."""
        roles = roles_of(flows)
        self.timed |= Role.TIME in roles
        self.hosts |= has_hosts(roles)

    @property
    def opened(self) -> int:
        return int(self.ledger.totals["opened"][0])

    @property
    def alerts(self) -> int:
        return int(self.ledger.totals["alerts"][0])

    def __len__(self) -> int:
        """How many incidents there have been, even if the least of them are forgotten."""
        return self.opened - int(self.ledger.totals["merged"][0])

    def add(self, scored: Scored) -> tuple[Hashes, Hashes]:
        """Each alert's incident id at the time, and the merges made, as lines of (from, into)."""
        gap = self.detector.settings.gap
        return group(self.ledger, scored.batch, scored.first, scored.verdicts, gap)

    def touched_since(self, alerts: int) -> Ints:
        """The lines of the incidents that later alerts went to, oldest first."""
        incidents = self.ledger.incidents
        lines = np.flatnonzero((incidents["touched"] > alerts) & (incidents["id"] > 0))
        return lines[np.argsort(incidents["id"][lines])]

    def ranked(self, show: str = "all") -> Ints:
        """The lines of the `rare`, `repeated` or `all` incidents, highest score first."""
        lines = self.touched_since(0)
        if show != "all":
            lines = lines[_traits(self._components(lines))[:, 2] == (show == "repeated")]
        return lines[np.argsort(-rank_scores(self.ledger, lines), kind="stable")]

    def name(self, lines: Ints, flows: Flows, first: int = 0) -> None:
        """Take their words from `flows`, for those whose peak is among them."""
        lines = lines[self.ledger.peaks["row"][lines] >= first]
        peaks = self.ledger.peaks[lines]
        names = names_of(flows, peaks["row"] - first, peaks, self.detector.columns)
        for line, words in zip(lines, names, strict=True):
            self.names[line] = [word.encode(errors="replace") for word in words]

    def incidents(self, lines: Ints) -> list[Incident]:
        components, scores = self._components(lines), rank_scores(self.ledger, lines)
        facts = zip(lines, scores.tolist(), components, _traits(components), strict=True)
        wording = Wording(self.detector.recipe, self.detector.baseline.flows, self.timed)
        return [self._incident(wording, *each) for each in facts]

    def moment(self, time: Any) -> Any:
        """A time as users see it."""
        return time if self.timed else time / SECONDS_A_FLOW + 1

    def _incident(
        self, wording: Wording, line: int, score: float, components: Floats, traits: Bools
    ) -> Incident:
        kept, ledger = self.ledger.incidents[line], self.ledger
        words = [name.decode(errors="ignore") for name in self.names[line].tolist()]
        varies, terms = kept["varies"].tolist(), (kept["terms"] / kept["flows"]).tolist()
        source, destination, service = _unless(varies, words, SEVERAL)
        (point, contextual, collective), bins = traits.tolist(), kept["timeline"]
        return Incident(
            int(kept["id"]),
            source if self.hosts else None,
            destination if self.hosts else None,
            service if self.hosts else f"{service} {source}".strip(),
            int(kept["flows"]),
            score,
            anomaly_type(point, collective, contextual).value,
            collective,
            point=float(components[0]),
            contextual=float(components[1]),
            collective=float(components[2]),
            start=self.moment(float(kept["first"])),
            end=self.moment(float(kept["last"])),
            lasted=wording.span(kept["last"] - kept["first"]),
            timeline=bins[: bins.nonzero()[0][-1] + 1].tolist(),
            bin_width=float(kept["bin_seconds"]) / (1 if self.timed else SECONDS_A_FLOW),
            reasons=wording.reasons(terms, ledger.peaks[line], ledger.bursts[line], words[3:]),
            who=_unless(varies, kept["who"].tolist(), None),
            loud=bool(ledger.bursts[line]["loud"] or ledger.peaks[line]["loud"]),
        )

    def _components(self, lines: Ints) -> Floats:
        incidents = self.ledger.incidents
        sums = np.column_stack(by_component(incidents["terms"][lines]))
        means: Floats = sums / incidents["flows"][lines, None]
        return means


def by_component(terms: Any) -> tuple[Any, Any, Any]:
    """Point, contextual and collective scores from the terms."""
    kind, spike, host, place, burst, repeat, failing = terms.T
    return kind + spike, host + place, burst + (repeat + failing)


def _traits(components: Floats) -> Bools:
    raised = components.clip(0)
    traits: Bools = raised >= _TRAIT * raised.sum(axis=1, keepdims=True)
    return traits


def _unless(varies: list[bool], values: Iterable[Any], instead: Any) -> tuple[Any, ...]:
    return tuple(instead if many else one for many, one in zip(varies, values, strict=False))
