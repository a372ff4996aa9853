"""`Conversations`: running totals for each source, destination and service.

Every behaviour is a test of these totals, so a file and a live log are judged by the same code.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints
from hettui.core.kernels import inlined_kernel, kernel
from hettui.engine.detect.facts import Mark, Table
from hettui.engine.detect.hashing import Hashes, joined
from hettui.engine.features.connections.grouping import SHORTEST_EXPIRY, TCP_TIMEOUT

MINUTE = 60.0
ALIKE = 0.1
"""Two sizes are alike if they differ by at most this share of their sum."""
PIECE_BYTES = 1e6
ONE_SIDED = 4
"""A connection is a piece of an upload if it sent so much, and so many times what came back."""

_LARGE = 300_000
_MOST_GROWTH = 16
_SAME_CALL = 0.5  # seconds
_FOLLOW_UP = 0.1  # of the last gap: a check-in may be a fetch, and then a post
_MOST_FOLLOW_UP = 10.0  # seconds
_STEADY = 0.28  # the contrast of two gaps, one 1.78 times the other
_TCP = int(Mark.TCP)
_WHOLE = int(Mark.WHOLE)
_FAILED = int(Mark.FAILED)
_LOGIN_FAILED = int(Mark.LOGIN_FAILED)
_CONTINUED = int(Mark.CONTINUED)
_MOVED = int(Mark.MOVED)
_REPLY = int(Mark.REPLY)

CONVERSATION = np.dtype(
    [
        ("key", np.int64),
        ("source", np.int64),
        ("destination", np.int64),  # the address that most of its connections had
        ("domain", np.int64),
        ("protocol", np.int64),
        ("service", np.int64),
        ("row", np.int64),  # of its first connection
        ("flows", np.int64),
        ("failed", np.int64),
        ("first", np.float64),
        ("last", np.float64),  # when its latest connection began
        ("end", np.float64),
        ("last_call", np.float64),
        ("sent", np.float64),
        ("received", np.float64),
        ("in_pieces", np.float32),  # the part of `sent` that was pieces of an upload
        ("longest", np.float32),
        ("mean_seconds", np.float32),
        ("episodes", np.uint32),  # runs of connections with no long pause
        ("calls", np.uint32),  # connections that begin together are one call
        ("last_gap", np.float32),
        ("contrast", np.float32),  # the mean squared contrast of consecutive gaps between calls
        ("steady_gaps", np.uint32),  # those like the one before, and their mean and variance
        ("period", np.float32),
        ("period_variance", np.float32),
        ("last_size", np.float32),
        ("alike", np.float32),  # the share of connections whose size is like the one before
        ("usual_sent", np.float32),  # what the majority sent, if there is one
        ("votes", np.uint32),
        ("address_votes", np.uint32),
        ("this_minute", np.uint32),
        ("peak", np.uint32),  # the most connections in a minute, and when
        ("peak_minute", np.float32),
        ("failed_logins", np.uint32),
        ("marks", np.uint32),
        ("port", np.uint16),
        ("source_port", np.uint16),  # of its latest connection
    ],
    align=True,
)
NAMED = ("source", "destination", "domain", "protocol", "service")
"""The fields that `Names` turns back into text."""


def keys_of(facts: Table) -> Hashes:
    """Each one's conversation."""
    return joined(pairs_of(facts), services_of(facts))  # type: ignore[no-any-return]


def pairs_of(facts: Table) -> Hashes:
    """Each one's two ends. A domain stands for the destination, whatever its addresses."""
    destination = np.where(facts["domain"], facts["domain"], facts["destination"])
    return joined(facts["source"], destination)  # type: ignore[no-any-return]


def services_of(facts: Table) -> Hashes:
    """Each one's protocol and port as one hash."""
    return joined(facts["protocol"], facts["service"])  # type: ignore[no-any-return]


class Conversations:
    """A growing table of `CONVERSATION`s, in order of their first connections.

    A pause of over `gap` seconds begins a new episode.
    """

    def __init__(self, gap: float, table: Table | None = None) -> None:
        self.gap = gap
        self._table = np.zeros(0, CONVERSATION) if table is None else table
        self._count = len(self._table)
        self._index(0)

    def __len__(self) -> int:
        return self._count

    @property
    def table(self) -> Table:
        """The conversations so far."""
        return self._table[: self._count]

    def add(self, facts: Table, keys: Hashes | None = None, done: float = 1.0) -> Ints:
        """Count these connections, and give each one's place in `table`.

        `done` is the share of all connections that has then been added, where that is known.
        """
        needed = self._count + len(facts)
        if needed > len(self._table):
            # Copying a large table doubles the memory, so it grows at once well past its likely
            # size. Rows that are never written take none.
            growth = min(2 / done, _MOST_GROWTH) if self._count > _LARGE else 2
            larger = np.zeros(int(needed * growth), CONVERSATION)
            larger[: self._count].view(np.uint8)[:] = self.table.view(np.uint8)
            self._table = larger
        if 2 * needed > len(self._slots):
            self._index(len(facts))
        keys = keys_of(facts) if keys is None else keys
        places = np.empty(len(facts), np.int32)
        self._count = _find(keys, self._slots, self._table, self._count, places)
        _count(facts, places, self._table, float(self.gap))
        return places

    def places(self, keys: Hashes) -> Ints:
        """The places of these conversations, with the table's length for any that it lacks."""
        known = self.table["key"]
        present = np.flatnonzero(pd.Index(known).isin(keys))  # which hashes only `keys`
        places = pd.Index(known[present]).get_indexer(pd.Index(keys))
        return np.asarray(np.append(present, self._count).take(places))

    def keep(self, is_kept: Bools) -> None:
        """Forget the other conversations."""
        self._table = self.table.compress(is_kept)
        self._count = len(self._table)
        self._index(0)

    def _index(self, coming: int) -> None:
        """An open-addressing index from keys to places, at most half full."""
        self._slots = np.full(1 << (2 * (self._count + coming)).bit_length(), -1, np.int32)
        keys = self.table["key"].copy()
        _find(keys, self._slots, self._table, 0, np.empty(self._count, np.int32))


@kernel
def _find(keys: Hashes, slots: Ints, table: Table, count: int, places: Ints) -> int:
    mask = len(slots) - 1
    for at in range(len(keys)):
        slot = keys[at] & mask
        while slots[slot] >= 0 and table[slots[slot]]["key"] != keys[at]:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot] = count
            table[count]["key"] = keys[at]
            count += 1
        places[at] = slots[slot]
    return count


@kernel
def _count(facts: Table, places: Ints, table: Table, gap: float) -> None:
    for at in range(len(facts)):
        fact = facts[at]
        one = table[places[at]]
        if one["flows"] == 0:
            _begin(one, fact)
        elif fact["marks"] & _CONTINUED:
            _continue(one, fact)
            continue
        one["flows"] += 1
        one["failed"] += (fact["marks"] & _FAILED) != 0
        one["failed_logins"] += (fact["marks"] & _LOGIN_FAILED) != 0
        one["marks"] |= fact["marks"] & ~_REPLY
        one["marks"] &= fact["marks"] | ~_REPLY
        _count_address(one, fact)
        one["longest"] = max(one["longest"], fact["seconds"])
        one["mean_seconds"] += (fact["seconds"] - one["mean_seconds"]) / one["flows"]
        _count_size(one, fact)
        if not math.isnan(fact["time"]):
            _count_time(one, fact, gap)
        one["source_port"] = fact["source_port"]


@inlined_kernel
def _begin(one: Any, fact: Any) -> None:
    one["source"] = fact["source"]
    one["destination"] = fact["destination"]
    one["domain"] = fact["domain"]
    one["protocol"] = fact["protocol"]
    one["service"] = fact["service"]
    one["port"] = fact["port"]
    one["row"] = fact["row"]
    one["marks"] = fact["marks"]
    one["first"] = math.inf
    one["last"] = -math.inf
    one["end"] = -math.inf


@inlined_kernel
def _continue(one: Any, fact: Any) -> None:
    """Its earlier totals are not kept, so the bytes are exact only if it is the only one."""
    one["sent"] = max(one["sent"], fact["sent"])
    one["received"] = max(one["received"], fact["received"])
    one["longest"] = max(one["longest"], fact["seconds"])
    one["end"] = max(one["end"], fact["time"] + fact["seconds"])


@inlined_kernel
def _count_address(one: Any, fact: Any) -> None:
    """By Boyer and Moore's majority vote."""
    if one["destination"] == fact["destination"]:
        one["address_votes"] += 1
    elif one["address_votes"]:
        one["address_votes"] -= 1
        one["marks"] |= _MOVED
    else:
        one["destination"] = fact["destination"]


@inlined_kernel
def _count_size(one: Any, fact: Any) -> None:
    size = fact["sent"] + fact["received"]
    one["sent"] += fact["sent"]
    one["received"] += fact["received"]
    if fact["sent"] >= max(PIECE_BYTES, ONE_SIDED * fact["received"]):
        one["in_pieces"] += fact["sent"]
    if one["flows"] > 1:
        is_alike = abs(size - one["last_size"]) <= ALIKE * (size + one["last_size"])
        one["alike"] += (is_alike - one["alike"]) / (one["flows"] - 1)
    one["last_size"] = size
    if one["votes"] == 0:
        one["usual_sent"] = fact["sent"]
    if abs(fact["sent"] - one["usual_sent"]) <= ALIKE * (fact["sent"] + one["usual_sent"]):
        one["votes"] += 1
    else:
        one["votes"] -= 1


@inlined_kernel
def _count_time(one: Any, fact: Any, gap: float) -> None:
    time = fact["time"]
    minute = time // MINUTE
    if time - one["end"] > gap:
        one["episodes"] += 1
    # A live log is written as flows end, so one may be a little late for its minute.
    if one["calls"] == 0 or minute > one["last"] // MINUTE:
        one["this_minute"] = 0
    if time > one["last"] - MINUTE:
        one["this_minute"] += 1
    if one["this_minute"] > one["peak"]:
        one["peak"] = one["this_minute"]
        one["peak_minute"] = minute % 2**20
    _count_call(one, fact)
    one["first"] = min(one["first"], time)
    one["last"] = max(one["last"], time)
    one["end"] = max(one["end"], time + fact["seconds"])


@inlined_kernel
def _count_call(one: Any, fact: Any) -> None:
    time = fact["time"]
    gap = time - one["last_call"]
    is_follow_up = gap < min(_FOLLOW_UP * one["last_gap"], _MOST_FOLLOW_UP)
    # A sensor splits an idle TCP connection at each keep-alive, and its port gives that away.
    has_same_port = 0 < fact["source_port"] == one["source_port"]
    is_kept_alive = has_same_port and fact["marks"] & (_TCP | _WHOLE) == _TCP
    # It may also cut a busy one on a timer, as CICFlowMeter does every two minutes.
    silence = time - one["end"]
    was_open = silence < TCP_TIMEOUT and one["end"] - one["last"] >= max(silence, SHORTEST_EXPIRY)
    if one["calls"] == 0:
        one["calls"] = 1
        one["last_call"] = time
    elif has_same_port and was_open and not fact["marks"] & _FAILED:
        one["longest"] = max(one["longest"], gap + fact["seconds"])
    elif time - one["last"] >= _SAME_CALL and not (is_kept_alive or is_follow_up):
        _count_gap(one, gap)
        one["last_call"] = time


@inlined_kernel
def _count_gap(one: Any, gap: float) -> None:
    one["calls"] += 1
    if one["calls"] > 2:
        # No gap is under `_SAME_CALL`, which would make anything busy look regular.
        free = max(gap + one["last_gap"] - 2 * _SAME_CALL, 1e-3)
        contrast = abs(gap - one["last_gap"]) / free
        one["contrast"] += (contrast * contrast - one["contrast"]) / (one["calls"] - 2)
        if contrast <= _STEADY:
            # Welford's running mean and variance.
            one["steady_gaps"] += 1
            before = gap - one["period"]
            one["period"] += before / one["steady_gaps"]
            change = before * (gap - one["period"]) - one["period_variance"]
            one["period_variance"] += change / one["steady_gaps"]
    one["last_gap"] = gap
