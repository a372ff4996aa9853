"""`Hidden`: the connections that a safelist covers, counted by conversation.

They are counted, tested and scored like all others, and taken out only at the end. So a safelist
changes no other flow's score, and brings no incident out of the background.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Ints, Rows
from hettui.core.progress import Progress
from hettui.engine.detect.behaviours.names import NAMES, OUTLIERS
from hettui.engine.detect.behaviours.registry import BEHAVIOURS
from hettui.engine.detect.explanation import UNEXPLAINED, Explanation
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.lists.safelist import Rule, Safelist
from hettui.engine.detect.mutes import Loudness
from hettui.flows.columns import CONTEXT
from hettui.flows.filters import passing
from hettui.flows.filters.conditions import Test, compiled
from hettui.flows.filters.fields import ALIASES, aliased
from hettui.flows.filters.hosts import is_name
from hettui.flows.filters.syntax import FilterError, Logic, Node, Word
from hettui.flows.table import ALL, Flows

BehaviourBits = NDArray[np.uint16]
"""A bit for each of `NAMES`."""

_BURSTS = sum(1 << at for at, one in enumerate(BEHAVIOURS) if one.loudness is Loudness.BURST)


class Hidden:
    """What the rules have covered so far."""

    def __init__(self) -> None:
        self.counts = pd.DataFrame(0, np.zeros(0, np.int64), NAMES, np.uint32)
        """By conversation's key, its connections that are covered for each of `NAMES`."""
        self.matched: dict[str, Hashes] = {}
        """By a rule's text, the conversations that it has matched."""
        self.unfit: dict[int, str] = {}
        """By line, what a rule asks about and the flows lack."""

    def cover(
        self, safelist: Safelist, flows: Flows, keys: Hashes, places: Ints, progress: Progress
    ) -> BehaviourBits:
        """What is hidden of each connection. `places` gives its conversation among `keys`."""
        bits = np.zeros(len(flows), np.uint16)
        for rule in safelist.rules:
            if not rule.is_expired:
                rows = self._matching(safelist, rule, flows, progress)
                bits[rows] |= sum(1 << NAMES.index(name) for name in rule.behaviours)
                before = self.matched.get(rule.text, keys[:0])
                self.matched[rule.text] = np.union1d(before, keys[pd.unique(places[rows])])
        return bits

    def add(
        self, keys: Hashes, places: Ints, bits: BehaviourBits, is_new: Any, is_outlier: Bools
    ) -> None:
        """Count these connections. For outliers, only those that raised an alert count."""
        rows = np.flatnonzero(bits)
        numbers, touched = pd.factorize(places[rows])
        counts = np.zeros((len(touched), len(NAMES)), np.uint32)
        for at in range(len(NAMES)):
            is_counted = (bits >> at & 1 > 0) & (is_outlier if at == OUTLIERS else is_new)
            counts[:, at] = np.bincount(numbers[is_counted[rows]], minlength=len(touched))
        both = pd.concat([self.counts, pd.DataFrame(counts, keys[touched], NAMES)])
        self.counts = both.groupby(level=0).sum()

    def among(self, keys: Hashes, needed: BehaviourBits) -> Ints:
        """How many connections of each conversation are covered for all that it needs."""
        found = np.zeros(len(keys), int)
        lines = self.counts.index.get_indexer(pd.Index(keys)) if len(self.counts) else found - 1
        rows = np.flatnonzero((lines >= 0) & (needed > 0))
        is_needed = needed[rows, None] >> np.arange(len(NAMES), dtype=np.uint16) & 1 > 0
        counts = self.counts.to_numpy()[lines[rows]]
        found[rows] = counts.min(axis=1, where=is_needed, initial=np.iinfo(np.uint32).max)
        return found

    def keep(self, keys: Hashes) -> None:
        """Forget the other conversations."""
        self.counts = self.counts[self.counts.index.isin(keys)]
        self.matched = {text: np.intersect1d(own, keys) for text, own in self.matched.items()}

    def _matching(self, safelist: Safelist, rule: Rule, flows: Flows, progress: Progress) -> Ints:
        test = fitted_test(safelist, rule, flows)
        if isinstance(test, str):
            self.unfit[rule.line] = test
            return np.empty(0, int)
        self.unfit.pop(rule.line, None)
        return passing(flows, test, "Applying the safelist", progress)


def fitted_test(safelist: Safelist, rule: Rule, flows: Flows) -> Test | str:
    """The rule's test of these flows, or the name of what it asks about and they lack."""
    try:
        return compiled(rule.filter, flows, any_class=True)
    except FilterError as error:
        if lacking := _lacking(rule.filter, flows, error.position):
            return lacking
        raise safelist.fault(rule.line, error) from None


def needed_bits(explanation: Explanation, places: Rows = ALL) -> BehaviourBits:
    """For each of these conversations, what must be safelisted to hide it.

    That is its behaviour, and any guessing or flood that it also shows.
    """
    behaviour = explanation.behaviour[places]
    own = np.left_shift(1, np.where(behaviour == UNEXPLAINED, OUTLIERS, behaviour), dtype=int)
    bursts = np.where(own & _BURSTS, 0, explanation.shown[places] & _BURSTS)
    return (own | bursts).astype(np.uint16)


def _lacking(node: Node, flows: Flows, position: int) -> str:
    """What the condition with a fault at `position` needs, if other logs have it and this not."""
    if isinstance(node, Logic):
        return "".join(_lacking(part, flows, position) for part in node.parts)
    name = node.name.text.casefold()
    if node.name.position == position:
        return name if name in (*ALIASES, *CONTEXT) and not aliased(name, flows) else ""
    words = [one for one in node.values if isinstance(one, Word) and one.position == position]
    is_domain = any(word.is_file or ("." in word.text and is_name(word)) for word in words)
    return (
        "domain" if name in ("dst", "host") and is_domain and not aliased("domain", flows) else ""
    )
