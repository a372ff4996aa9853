"""Kinds of incident that the user has called normal. A baseline keeps them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools
from hettui.engine.detect.conversations import services_of
from hettui.engine.detect.facts import Table
from hettui.engine.detect.hashing import joined


class Loudness(IntEnum):
    """How much a mute hides. Muting a rarity hides no scan, and muting a scan no guessing."""

    RARE = 1
    REPEATED = 2
    BURST = 3


@dataclass(frozen=True)
class Mute:
    """A source, destination and service whose incidents are not wanted."""

    name: str
    who: tuple[int | None, ...]
    """The hashes of the three. None stands for any."""
    repeated: bool
    loud: bool

    def __str__(self) -> str:
        return f"{self.name} ({'repeated' if self.repeated else 'rare'})"

    @property
    def loudness(self) -> Loudness:
        """The loudest that it hides."""
        if self.loud:
            return Loudness.BURST
        return Loudness.REPEATED if self.repeated else Loudness.RARE

    def matches(self, table: Table, has_hosts: bool) -> Bools:
        """Which conversations it names. With no addresses, its source is how flows ended."""
        source, destination, service = self.who
        sources = [table["source"]]
        if not has_hosts:
            state = joined(table["protocol"], table["source"])
            sources += [joined(state, is_unanswered) for is_unanswered in (0, 1)]
        same = np.ones(len(table), bool)
        if source is not None:
            same &= np.any(np.equal(sources, source), axis=0)
        if destination is not None:
            same &= table["destination"] == destination
        if service is not None:
            same &= services_of(table) == service
        return same


def muted_up_to(mutes: Sequence[Mute], table: Table, has_hosts: bool) -> NDArray[np.int8]:
    """For each conversation, the `Loudness` that is hidden, or 0."""
    levels = np.zeros(len(table), np.int8)
    for mute in mutes:
        levels[mute.matches(table, has_hosts) & (levels < mute.loudness)] = mute.loudness
    return levels
