"""`Lists`: the last step of scoring, which applies the safelist and the indicators."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Ints
from hettui.core.progress import Progress
from hettui.engine.detect.behaviours.names import INDICATORS
from hettui.engine.detect.conversations import Conversations
from hettui.engine.detect.explanation import UNEXPLAINED, Explanation
from hettui.engine.detect.facts import FactReader, Mark
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.lists.hiding import Hidden, fitted_test, needed_bits
from hettui.engine.detect.lists.safelist import Safelist, read_safelist
from hettui.engine.detect.lists.sightings import Sighted, Sightings
from hettui.engine.detect.outliers.score import POINT
from hettui.engine.detect.parameters import BEHAVIOUR_SCORE
from hettui.engine.detect.settings import AlertSettings
from hettui.flows.columns import Role
from hettui.flows.filters.fields import domain_column
from hettui.flows.indicators import Indicators, read_indicators
from hettui.flows.table import Flows

_FACT_COLUMNS = 16


class Listed(NamedTuple):
    """What the lists have made of some connections."""

    is_member: Bools
    """Which are part of their conversation's incident, if that has one."""
    sighted: list[Sighted]


class UserLists(NamedTuple):
    """The files that some settings name, as they read now."""

    safelist: Safelist
    indicators: Indicators | None

    @classmethod
    def of(cls, settings: AlertSettings) -> "UserLists":
        """A fault in either is an error that names its line."""
        indicators = read_indicators(settings.indicators) if settings.indicators else None
        return cls(read_safelist(settings.safelist), indicators)

    def check(self, flows: Flows) -> None:
        """Refuse a line of the safelist that cannot be meant for these flows."""
        for rule in self.safelist.rules:
            if not rule.is_expired:
                fitted_test(self.safelist, rule, flows)


class Lists:
    """The lists in force, and what they have hidden and found so far."""

    def __init__(self, gap: float) -> None:
        self.given = UserLists(Safelist(), None)
        self.hidden = Hidden()
        self.sightings = Sightings(Conversations(gap))
        self._lacking = ""

    @property
    def cautions(self) -> list[str]:
        """The lines that have expired, and whatever cannot be looked for in these flows."""
        safelist, indicators = self.given
        cautions = []
        for rule in safelist.rules:
            line = f"Line {rule.line:,} of the safelist"
            if rule.is_expired:
                cautions.append(f"{line} expired on {rule.until}, and hides nothing: {rule.text}")
            elif lacking := self.hidden.unfit.get(rule.line):
                cautions.append(f"{line} hides nothing, as these flows have no {lacking}.")
        if indicators and not indicators.entries:
            cautions.append("The list of indicators is empty.")
        elif self._lacking:
            cautions.append(f"These flows have no {self._lacking}, so listed ones go unseen.")
        return cautions

    def apply(
        self,
        facts: FactReader,
        places: Ints,
        explanation: Explanation,
        scores: tuple[NDArray[np.float32], Bools],
        progress: Progress,
        is_new: Bools | None = None,
    ) -> Listed:
        """Change the `scores` of these connections, whose conversations are at `places`."""
        safelist, indicators = self.given
        components, is_flagged = scores
        is_explained = (explanation.behaviour != UNEXPLAINED)[places]
        listed = Listed(is_flagged | is_explained, [])
        is_heard = np.broadcast_to(True, len(places))
        if safelist.rules:
            keys = explanation.network["key"]
            bits = self.hidden.cover(safelist, facts.flows, keys, places, progress)
            counts = True if is_new is None else is_new
            self.hidden.add(keys, places, bits, counts, is_flagged & ~is_explained)
            is_hidden = needed_bits(explanation)[places] & ~bits == 0
            is_flagged[is_hidden] = False
            listed.is_member[is_hidden] = False
            np.minimum(components, 0, out=components, where=is_hidden)
            is_heard = bits >> INDICATORS & 1 == 0
        if indicators:
            self._check_roles(indicators, facts)
            for sighted in self.sightings.find(indicators, facts.flows, is_heard):
                self._count(sighted, facts, is_new)
                rows = sighted.rows
                components[:, rows] = np.maximum(components[:, rows], 0)
                components[POINT, rows] = np.maximum(components[POINT, rows], BEHAVIOUR_SCORE)
                is_flagged[rows] = True
                listed.sighted.append(sighted)
        return listed

    def keep(self, keys: Hashes) -> None:
        """Forget the other conversations."""
        self.hidden.keep(keys)
        self.sightings.keep(keys)

    def _count(self, sighted: Sighted, reader: FactReader, is_new: Bools | None) -> None:
        for block in reader.flows.runner.blocks(len(sighted.rows), _FACT_COLUMNS):
            rows = sighted.rows[block]
            facts = reader.read(rows)
            if is_new is not None:
                facts["marks"] |= ~is_new[rows] * np.uint32(Mark.CONTINUED)
            self.sightings.add(facts, sighted.entries[block])

    def _check_roles(self, indicators: Indicators, reader: FactReader) -> None:
        flows = reader.flows
        self._lacking = ""
        if not (flows.with_role(Role.SOURCE) or flows.with_role(Role.DESTINATION)):
            self._lacking = "addresses"
        elif not domain_column(flows) and indicators.has_domains:
            self._lacking = "domains"
