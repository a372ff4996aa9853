"""`KnownTraffic`: who talked to whom in a baseline, how fast, and with which behaviours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.conversations import pairs_of, services_of
from hettui.engine.detect.facts import Table
from hettui.engine.detect.hashing import Hashes, joined

LEVELS = ("service", "pair", "conversation")
"""The ways in which a conversation can be new, the widest first."""
_OF_TRIES = ("port scan", "sweep", "probing")


def level_keys(table: Table) -> dict[str, Hashes]:
    """Each conversation's key at each of `LEVELS`."""
    return {"service": services_of(table), "pair": pairs_of(table), "conversation": table["key"]}


@dataclass(frozen=True, eq=False)
class KnownTraffic:
    """The conversations of known-good traffic."""

    keys: dict[str, Hashes]
    """By level, in ascending order."""
    novelty: dict[str, float]
    """By level, the share of the second half's connections that the first half never had."""
    peaks: Floats
    """For each of `keys["conversation"]`, its most connections in a minute."""
    habits: dict[str, Hashes]
    """By behaviour, the conversations that showed it."""

    def is_new(self, table: Table) -> dict[str, Bools]:
        """By level, which of these conversations the baseline never had."""
        keys = level_keys(table)
        return {level: ~_places(known, keys[level])[1] for level, known in self.keys.items()}

    def are_habits(self, behaviour: str, table: Table) -> Bools:
        """Which of these conversations showed this behaviour in the baseline too."""
        return np.isin(table["key"], self.habits.get(behaviour, ()))

    def peaks_of(self, table: Table) -> Floats:
        """Each one's most connections in a minute of the baseline, or 0."""
        places, is_known = _places(self.keys["conversation"], table["key"])
        return np.where(is_known, np.append(self.peaks, 0)[places], 0.0)


class FirstReleaseTraffic(KnownTraffic):
    """All that a baseline of the first release tells: a peak for each conversation and outcome."""

    def is_new(self, table: Table) -> dict[str, Bools]:
        """It does not say how often conversations are new, so none counts as that."""
        return {}

    def are_habits(self, behaviour: str, table: Table) -> Bools:
        """It named no behaviours. But a try that it had is no news, whatever it is part of."""
        return (self.peaks_of(table) > 0) & (behaviour in _OF_TRIES)

    def peaks_of(self, table: Table) -> Floats:
        """Its keys are by address, by whether there was an answer, and odd."""
        pairs = joined(joined(table["source"], table["destination"]), services_of(table))
        peaks = np.zeros(len(table))
        for is_unanswered in (0, 1):
            places, is_known = _places(self.keys["conversation"], joined(pairs, is_unanswered) | 1)
            peaks += np.where(is_known, np.append(self.peaks, 0)[places], 0.0)
        return peaks


def _places(known: Hashes, keys: NDArray[np.int64]) -> tuple[Ints, Bools]:
    places = np.searchsorted(known, keys)
    return places, (places < len(known)) & (np.append(known, 0)[places] == keys)
