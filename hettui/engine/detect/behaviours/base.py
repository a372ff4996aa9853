"""What a behaviour is, and the words that their sentences share."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Network
from hettui.engine.mapping.types import AnomalyType

FEW_USERS = 3
"""A destination that more hosts call is a common service."""
_UNITS = ((2 * 86_400, 86_400, "days"), (7200, 3600, "h"), (600, 60, "min"), (10, 1, "s"))


class Severity(IntEnum):
    """How soon an analyst should look."""

    LOW = 0
    MEDIUM = 1
    HIGH = 2


class Findings(NamedTuple):
    """The conversations that show a behaviour. Each field has one value for each, or for all."""

    rows: Ints
    """Their places in the network."""
    story: Hashes
    """Those with the same story are one incident."""
    evidence: Floats
    """The doublings by which the statistic passes its least value."""
    severity: Any
    is_flagged: Any = True
    """A finding that is not flagged is a lead: it is listed, and raises no alert."""

    def where(self, holds: Any) -> "Findings":
        """Only those for which this holds."""
        return Findings._make(np.broadcast_to(field, len(self.rows))[holds] for field in self)


NOTHING = Findings(np.empty(0, int), np.empty(0, np.int64), np.empty(0), Severity.LOW)


class Behaviour(NamedTuple):
    """A named test of the conversations."""

    name: str
    find: Callable[[Network], Findings]
    describe: Callable[[Network, Ints], str]
    """What the source of these conversations did, as a sentence without its subject."""
    type: AnomalyType = AnomalyType.COLLECTIVE
    loudness: Loudness = Loudness.REPEATED
    most_inbound: int = 4
    """How many incidents from outside are listed. The rest are background, and fold into one."""
    picks: Callable[[Network, Ints, Floats], Bools] | None = None
    """Where ordinary use may share its conversations, which connections it flags.

    It is given each one's conversation, and what each one sent.
    """
    is_vague: bool = False
    """Whether a conversation keeps any other name that it has, and only gains the flag."""


def doublings(value: Any, least: float) -> Floats:
    """How often `least` must be doubled to reach each value."""
    found: Floats = np.log2(np.maximum(value, least) / least)
    return found


def by_side(network: Network, rows: Ints, is_heavy: Any) -> Ints:
    """High from inside. From outside such things never stop, so low unless they are heavy."""
    outside = np.where(is_heavy, Severity.MEDIUM, Severity.LOW)
    return np.where(network.inbound[rows], outside, Severity.HIGH)


def distinct(values: Any) -> int:
    """How many different values there are."""
    return len(np.unique(values))


def time_in_words(seconds: float) -> str:
    """A length of time as a sentence has it: 270 s, 54 min, 13 h, 3 days."""
    for least, size, unit in _UNITS:
        if seconds >= least:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.1f} s" if seconds >= 0.1 else "an instant"


def span_text(network: Network, rows: Ints, word: str = "in") -> str:
    """As in " in 3 days", from the first of these connections to the last. Empty with no times."""
    seconds = network["last"][rows].max() - network["first"][rows].min()
    is_known = network.schema.times and seconds > 0
    return f" {word} {time_in_words(seconds)}" if is_known else ""


def failed_text(network: Network, rows: Ints) -> str:
    """As in ", 98% unanswered or refused". Empty if none is known to have failed."""
    share = network["failed"][rows].sum() / network["flows"][rows].sum()
    return f", {max(np.floor(100 * share), 1):.0f}% unanswered or refused" if share else ""
