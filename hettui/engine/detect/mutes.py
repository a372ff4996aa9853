"""Kinds of incident that the user has called normal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.scoring import BURST, Terms


@dataclass(frozen=True)
class Mute:
    name: str
    who: tuple[int | None, ...]
    """The hashes of its source, destination and service. None stands for any."""
    repeated: bool
    """Whether the collective score is muted too. Repeats are news on a talk that was only rare."""
    loud: bool
    """Whether bursts on one talk are muted too. Guessing is news from a host that only scanned."""

    def __str__(self) -> str:
        return f"{self.name} ({'repeated' if self.repeated else 'rare'})"

    def covers(self, other: "Mute") -> bool:
        """Whether it silences all that `other` would."""
        pairs = zip(self.who, other.who, strict=True)
        is_same = all(ours is None or ours == theirs for ours, theirs in pairs)
        return is_same and self.repeated >= other.repeated and self.loud >= other.loud

    def matches(self, batch: Batch) -> Bools:
        same = np.ones(len(batch.shape), bool)
        fields = batch.source, batch.destination, batch.service
        for field, wanted in zip(fields, self.who, strict=True):
            if wanted is not None:
                same &= field == wanted
        return same


def silence(mutes: Sequence[Mute], batch: Batch, loud: Bools, scores: Terms, terms: Terms) -> None:
    """Take from each muted flow whatever raised its score."""
    for mute in mutes:
        rows = np.flatnonzero(mute.matches(batch) & (mute.loud | ~loud))
        muted = slice(None if mute.repeated else BURST)
        terms[rows, muted] = np.minimum(terms[rows, muted], 0)
        scores[rows] = np.minimum(scores[rows], terms[rows].sum(axis=1))
