"""Flows as the detector sees them: a token for each cell, and hashes of who talked to whom."""

from typing import Any, NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.tokens import Tokens


class Batch(NamedTuple):
    """Consecutive flows. `tokens` has a line for each, and the rest an entry."""

    tokens: Tokens
    shape: Hashes
    """All of a flow's tokens together."""
    kind: Hashes
    """Its service, how it ended and whether it was answered."""
    source: Hashes
    destination: Hashes
    service: Hashes
    time: Floats
    usual: Floats
    """How many such flows a minute between two hosts are no surprise on any network."""
    unanswered: Bools
    failed: Bools
    """An unanswered TCP flow. Other protocols often expect no answer."""
    hosts: bool
    first: int
    """How many flows came before these."""

    @classmethod
    def blank(cls, rows: int, columns: int, hosts: bool, first: int) -> "Batch":
        kinds = [np.int64] * 5 + [float] * 2 + [bool] * 2
        entries = (np.zeros(rows, kind) for kind in kinds)
        return cls._make([np.zeros((rows, columns), np.uint16), *entries, hosts, first])

    def part(self, start: int, stop: int) -> "Batch":
        arrays: list[Any] = [field[start:stop] for field in self[:-2]]
        return Batch._make([*arrays, self.hosts, self.first + start])
