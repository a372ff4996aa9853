"""`Sightings`: the connections that have a listed address or domain, summed by conversation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints
from hettui.core.wording import counted
from hettui.engine.detect.behaviours.base import distinct, failed_text, span_text
from hettui.engine.detect.conversations import Conversations, keys_of
from hettui.engine.detect.facts import Table
from hettui.engine.detect.hashing import Hashes, joined, of_words
from hettui.engine.detect.network import Network
from hettui.flows.columns import Role
from hettui.flows.filters.fields import domain_column
from hettui.flows.indicators import Indicators
from hettui.flows.table import Flows


class Sighted(NamedTuple):
    """The connections that have an indicator in one role."""

    rows: Ints
    """In order."""
    entries: Hashes
    """Each one's indicator."""


class Sightings:
    """`conversations` has a line for each conversation and indicator, and `entries` says which."""

    def __init__(self, conversations: Conversations, entries: Hashes | None = None) -> None:
        self.conversations = conversations
        self.entries = np.zeros(0, np.int64) if entries is None else entries
        self.texts: dict[int, str] = {}
        """The indicators that have been seen, by hash."""

    @property
    def keys(self) -> Hashes:
        """Each line's conversation."""
        return keys_of(self.conversations.table)

    def find(self, indicators: Indicators, flows: Flows, is_heard: Bools) -> Iterator[Sighted]:
        """The sightings in each role. One indicator at both ends of a connection is seen once."""
        earlier: list[Sighted] = []
        ends = map(flows.with_role, (Role.DESTINATION, Role.SOURCE))
        for column in filter(None, [domain_column(flows), *ends]):
            if not column.is_coded:
                continue
            of_codes = self._hashes(indicators, indicators.find(flows.values(column.name)))
            each = [
                block.start + np.flatnonzero(of_codes[flows.codes(block, column.name)])
                for block in flows.runner.blocks(len(flows), 1)
            ]
            rows = np.concatenate(each)
            rows = rows[is_heard[rows]]
            if len(rows):
                entries = of_codes[flows.codes(rows, column.name)]
                is_first = np.ones(len(rows), bool)
                for other in earlier:
                    is_first &= entries_at(other, rows) != entries
                if is_first.any():
                    earlier.append(Sighted(rows[is_first], entries[is_first]))
                    yield earlier[-1]

    def add(self, facts: Table, entries: Hashes) -> None:
        """Count these connections, each under its indicator."""
        places = self.conversations.add(facts, joined(keys_of(facts), entries))
        self.entries = np.pad(self.entries, (0, len(self.conversations) - len(self.entries)))
        self.entries[places] = entries

    def keep(self, keys: Hashes) -> None:
        """Forget the other conversations."""
        is_kept = np.isin(self.keys, keys)
        self.entries = self.entries[is_kept]
        self.conversations.keep(is_kept)

    def _hashes(self, indicators: Indicators, places: Ints) -> Hashes:
        numbers, seen = pd.factorize(places)
        texts = [indicators.entries[place].text if place >= 0 else "" for place in seen.tolist()]
        hashes = of_words(*texts)
        self.texts.update(zip(hashes.tolist(), texts, strict=True))
        return hashes[numbers]


def entries_at(sighted: Sighted, rows: Ints) -> Hashes:
    """The indicator of each of these connections, or 0."""
    places = np.searchsorted(sighted.rows, rows).clip(max=len(sighted.rows) - 1)
    return np.where(sighted.rows[places] == rows, sighted.entries[places], 0)


def describe(network: Network, rows: Ints, indicator: str, targets: str) -> str:
    """As in "made 12 flows to 192.0.2.7:443 in 2 h, and 192.0.2.0/24 is a listed indicator"."""
    flows = int(network["flows"][rows].sum())
    what = f"made {counted(flows, 'flow')} to {targets}"
    if flows > 1:
        what += span_text(network, rows)
    if (services := distinct(network.services(rows))) > 1:
        what += f", on {services:,} services"
    return f"{what}{failed_text(network, rows)}, and {indicator} is a listed indicator"
