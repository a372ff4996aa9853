"""The first stage: which behaviour, if any, explains each conversation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.behaviours.base import Findings
from hettui.engine.detect.behaviours.registry import BEHAVIOURS
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.mutes import Loudness, Mute, muted_up_to
from hettui.engine.detect.network import Network
from hettui.engine.detect.parameters import BEHAVIOUR_SCORE

UNEXPLAINED = -1


@dataclass(frozen=True, eq=False)
class Explanation:
    """Each conversation's finding. The arrays have an entry for each, explained or not."""

    network: Network
    behaviour: NDArray[np.int8]
    """A place in `BEHAVIOURS`, or `UNEXPLAINED`."""
    story: Hashes
    evidence: Floats
    severity: NDArray[np.int8]
    is_flagged: Bools
    shown: NDArray[np.uint16]
    """A bit for each behaviour that it shows, whichever explains it."""
    muted: NDArray[np.int8]
    """The `Loudness` that is hidden, by a mute or for want of a sender, or 0."""

    @classmethod
    def blank(cls, network: Network, mutes: Sequence[Mute] = ()) -> "Explanation":
        """One that explains nothing."""
        count = len(network)
        muted = muted_up_to(mutes, network.table, network.schema.hosts)
        return cls(
            network,
            behaviour=np.full(count, UNEXPLAINED, np.int8),
            story=np.zeros(count, np.int64),
            evidence=np.zeros(count),
            severity=np.zeros(count, np.int8),
            is_flagged=np.zeros(count, bool),
            shown=np.zeros(count, np.uint16),
            muted=np.maximum(muted, _are_joining(network) * np.int8(Loudness.RARE)),
        )

    @classmethod
    def of(cls, network: Network, mutes: Sequence[Mute] = ()) -> "Explanation":
        """Run every test. None can cancel another, but a baseline's habits are not news."""
        made = cls.blank(network, mutes)
        if not (network.schema.hosts and len(network)):
            return made
        for number, behaviour in enumerate(BEHAVIOURS):
            findings = behaviour.find(network)
            is_news = made.muted[findings.rows] < behaviour.loudness
            if network.known:
                is_news &= ~network.known.are_habits(behaviour.name, network.table[findings.rows])
            made._add(number, findings.where(is_news))
        return made

    def flags(self, places: Ints, sent_by: Callable[[Ints], Floats]) -> Bools:
        """Which connections a behaviour flags, from their conversations and what some sent."""
        flagged: Bools = self.is_flagged[places]
        behaviours = self.behaviour[places]
        for number, behaviour in enumerate(BEHAVIOURS):
            if behaviour.picks and len(rows := np.flatnonzero(flagged & (behaviours == number))):
                flagged[rows] = behaviour.picks(self.network, places[rows], sent_by(rows))
        return flagged

    def strengths(self, places: Ints) -> Floats:
        """For these conversations, the score of a flow that their behaviour flags."""
        found: Floats = BEHAVIOUR_SCORE + 2 * self.severity[places] + self.evidence[places] / 4
        return found

    def _add(self, number: int, findings: Findings) -> None:
        self.shown[findings.rows] |= 1 << number
        held = 2 * self.severity[findings.rows] + self.is_flagged[findings.rows]
        is_free = self.behaviour[findings.rows] == UNEXPLAINED
        is_graver = 2 * findings.severity + findings.is_flagged > held
        if BEHAVIOURS[number].is_vague:
            self.is_flagged[findings.rows] |= findings.is_flagged
            is_graver = False
        won = findings.where(is_free | is_graver)
        self.behaviour[won.rows] = number
        self.story[won.rows] = won.story
        self.evidence[won.rows] = won.evidence
        self.severity[won.rows] = won.severity
        self.is_flagged[won.rows] = won.is_flagged


def _are_joining(network: Network) -> Bools:
    """Which are DHCP, ARP and the like from no host's address, as those protocols require."""
    is_call = network.ordinary & network.marked(Mark.TCP | Mark.UDP | Mark.ICMP)
    return network.marked(Mark.NO_SENDER) & ~is_call
