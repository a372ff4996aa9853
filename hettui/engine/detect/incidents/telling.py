"""The facts and the words of the incidents that are to be shown."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints
from hettui.core.wording import counted, first_few
from hettui.engine.detect.behaviours.base import distinct, span_text, time_in_words
from hettui.engine.detect.behaviours.names import INDICATORS, NAMES, OUTLIERS
from hettui.engine.detect.behaviours.registry import BEHAVIOURS
from hettui.engine.detect.conversations import NAMED, services_of
from hettui.engine.detect.facts import SECONDS_A_FLOW, Mark, has
from hettui.engine.detect.incidents.incident import SEVERAL, Incident
from hettui.engine.detect.incidents.table import SEVERITIES, TRAIT, IncidentTable
from hettui.engine.detect.lists import sightings
from hettui.engine.detect.network import Direction, Network
from hettui.engine.detect.outliers.alerts import reasons
from hettui.engine.detect.outliers.score import COMPONENTS, POINT
from hettui.engine.detect.parameters import BEHAVIOUR_SCORE
from hettui.engine.mapping.types import anomaly_type
from hettui.flows.addresses import names_no_host

_BUSIEST = 3
_NAMED_ALIKE = 12


def tell(table: IncidentTable, ids: Sequence[int]) -> list[Incident]:
    """The incidents with these ids."""
    network = table.explanation.network
    stories = [_Story(table, line) for line in table.lines.loc[list(ids)].itertuples()]
    firsts = network.table[[story.places[0] for story in stories]]
    network.names.look_up(key for field in NAMED for key in firsts[field].tolist())
    return [story.incident() for story in stories]


def moments(times: Any, is_timed: bool) -> Any:
    """Times as users see them: as they are, or as places in the order from 1."""
    return times if is_timed else times / SECONDS_A_FLOW + 1


def iso_time(seconds: float) -> str | None:
    """Seconds since 1970 in ISO 8601, or None if no calendar reaches them."""
    try:
        moment = datetime.fromtimestamp(seconds, UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class _Story:
    """One incident's conversations: `rows` in `network`, which may be the alerts' or sightings'."""

    def __init__(self, table: IncidentTable, line: Any) -> None:
        self.table = table
        self.line = line
        members = table.members(line.Index)
        self.places = table.places[members]
        self.is_outlier = line.behaviour == OUTLIERS
        self.network: Network = table.alerts if self.is_outlier else table.explanation.network
        self.rows: Ints = members - len(table.explained) if self.is_outlier else self.places
        self.indicator: str | None = None
        if line.behaviour == INDICATORS:
            self.network = table.sightings
            self.rows = members - table.first_sighted
            self.indicator = table.detector.lists.sightings.texts[table.entries[self.rows[0]]]
        hidden = table.hidden
        self.safelisted = int(hidden["flows"].reindex(members).sum()) if len(hidden) else 0

    def column(self, field: str) -> Any:
        return self.network[field][self.rows]

    def incident(self) -> Incident:
        line = self.line
        network = self.network
        schema = network.schema
        source, destination, domain = map(self._named, ("source", "destination", "domain"))
        if has(self.column("marks"), Mark.MOVED).any():
            destination = SEVERAL
        target = (domain or SEVERAL) if destination == SEVERAL else destination
        is_one_service = distinct(network.services(self.rows)) == 1
        service = network.service_name(self.rows[0]) if is_one_service else SEVERAL
        if not schema.hosts:
            service = f"{service} {source}".strip().replace("* *", SEVERAL)
        means = self._components()
        point, contextual, collective = (means >= TRAIT * means.clip(0).sum()).tolist()
        what, *why = self._words(means)
        end = float(self.column("end" if schema.times else "last").max())
        is_dated = bool(np.isfinite(line.first))
        name = f"{source} > {target} {service}" if schema.hosts else service
        directions = self.table.explanation.network.direction[self.places]
        return Incident(
            id=int(line.Index),
            behaviour=NAMES[line.behaviour],
            severity=SEVERITIES[line.severity],
            direction=Direction(int(np.bincount(directions).argmax())).name.lower(),
            source=source if schema.hosts else None,
            destination=destination if schema.hosts else None,
            service=service,
            domain=domain if domain not in ("", SEVERAL) else None,
            flows=int(line.flows),
            bytes=int(line.bytes),
            times=self._times(),
            score=float(line.score),
            type=anomaly_type(point, collective, contextual).value,
            repeated=bool(line.repeated),
            point=float(means[0]),
            contextual=float(means[1]),
            collective=float(means[2]),
            start=moments(float(line.first), schema.times) if is_dated else None,
            end=moments(end, schema.times) if is_dated else None,
            lasted=self._lasted(end - line.first) if is_dated else "",
            summary=f"{self._subject(source)} {what}".strip(),
            reasons=[what, *why, *self._others(source), *self._caveats()],
            name=name,
            who=self._who(),
            start_time=iso_time(line.first) if schema.times else None,
            end_time=iso_time(end) if schema.times else None,
            indicator=self.indicator,
        )

    def _named(self, field: str) -> str:
        keys = self.column(field)
        return self.network.names.of(keys[0]) if (keys == keys[0]).all() else SEVERAL

    def _subject(self, source: str) -> str:
        if not self.network.schema.hosts:
            return ""
        if source == SEVERAL:
            return f"{distinct(self.column('source')):,} hosts"
        return f"An unknown sender, as {source}," if names_no_host(source) else source

    def _components(self) -> Floats:
        if self.indicator:
            return np.where(np.arange(len(COMPONENTS)) == POINT, BEHAVIOUR_SCORE, 0.0)
        if self.is_outlier:
            sums: Floats = self.table.details["sums"][self.rows].sum(axis=0)
            return sums / int(self.column("flows").sum())
        explanation = self.table.explanation
        is_flagged = explanation.is_flagged[self.rows].any()
        lead = self.table.detector.parameters.lead
        strength = explanation.strengths(self.rows).max() if is_flagged else lead
        return np.where(np.equal(COMPONENTS, BEHAVIOURS[self.line.behaviour].type), strength, 0.0)

    def _words(self, means: Floats) -> list[str]:
        """What it did, and then any other evidence."""
        network = self.network
        rows = self.rows
        flows = int(self.line.flows)
        if self.indicator:
            return [sightings.describe(network, rows, self.indicator, self._targets())]
        if self.is_outlier:
            columns = self.table.detector.columns
            details = self.table.details[rows]
            why = reasons(details, means, columns, network.names)
            what = counted(flows, "unusual flow")
            if network.schema.hosts:
                what = f"made {what} to {self._targets()}"
            return [what + (span_text(network, rows) if flows > 1 else ""), *why]
        name = NAMES[self.line.behaviour]
        if self.line.folded:
            what = f"added {flows:,} flows of background noise ({name}) against {self._targets()}"
            return [what + span_text(network, rows)]
        shown = np.bitwise_or.reduce(self.table.explanation.shown[rows])
        others = [one for at, one in enumerate(NAMES) if shown >> at & 1 and one != name]
        words = [BEHAVIOURS[self.line.behaviour].describe(network, rows)]
        return words + [f"also shows {' and '.join(others)}"] * bool(others)

    def _targets(self) -> str:
        if len(self.rows) == 1:
            return self.network.target_name(self.rows[0])
        hosts = distinct(self.column("destination"))
        return f"{hosts:,} hosts" if hosts > 1 else self._named("destination")

    def _times(self) -> int:
        """Its conversations' spans with long pauses between, or more if one paused more often."""
        order = np.argsort(self.column("first"))
        starts = self.column("first")[order]
        ends = np.maximum.accumulate(self.column("end")[order])
        is_pause = (starts[1:] > ends[:-1] + self.table.detector.settings.gap) & (
            starts[1:] < np.inf
        )
        return max(1 + int(is_pause.sum()), int(self.column("episodes").max()))

    def _lasted(self, seconds: float) -> str:
        if self.network.schema.times:
            return time_in_words(seconds) if seconds >= 1 else "under 1 s"
        return counted(round(seconds / SECONDS_A_FLOW) + 1, "row")

    def _others(self, source: str) -> list[str]:
        """The busiest of its many sources, or else the other hosts that did the same."""
        names = self.network.names
        if source == SEVERAL and self.network.schema.hosts:
            flows = pd.Series(self.column("flows")).groupby(self.column("source"), sort=False).sum()
            busiest = flows[flows > 1].nlargest(_BUSIEST)
            names.look_up(busiest.index)
            each = [f"{names.of(key)} ({busiest[key]:,})" for key in busiest.index]
            return [f"busiest sources, by flows: {', '.join(each)}"] * bool(each)
        alike = self.table.alike(self.line.Index)
        names.look_up(alike)
        hosts = first_few([names.of(key) for key in alike], _NAMED_ALIKE)
        return [f"{counted(len(alike), 'more host')} did the same: {hosts}"] * bool(alike)

    def _caveats(self) -> list[str]:
        caveats = {
            "only a lead, which by itself flags no flow": self.line.lead,
            f"its sentence and bytes take in {self.safelisted:,} more that are safelisted": (
                self.safelisted
            ),
        }
        return [words for words, holds in caveats.items() if holds]

    def _who(self) -> tuple[int | None, ...]:
        services = services_of(self.network.table.take(self.rows))
        fields = self.column("source"), self.column("destination"), services
        return tuple(int(keys[0]) if (keys == keys[0]).all() else None for keys in fields)
