"""Which records belong to one connection.

Records are partitioned by a hash of their two ends, as in a Grace hash join, so that only one
partition is in memory on each thread. Within one, a state machine takes them by start time.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints, position_type
from hettui.core.kernels import kernel
from hettui.core.progress import Progress
from hettui.core.runners import Runner
from hettui.engine.features.connections.flags import (
    ACK,
    BACK,
    FIN,
    KNOWN,
    OPENS,
    PSH,
    RST,
    SUMMARY,
    Signs,
)
from hettui.engine.features.connections.records import LogRecords, RecordReader, RowKind

TCP_TIMEOUT = 300.0
"""The seconds of silence that end a connection whose flags are known. Both are Zeek's defaults."""
TIMEOUT = 60.0
_TOGETHER = 1.0  # two directions start within this, since some logs have only whole seconds
SHORTEST_EXPIRY = 10.0  # no exporter cuts a live flow sooner, so an earlier cut was a close
_HANDSHAKE_AND_CLOSE = 6  # packets
_MORE_THAN_RETRIES = 12  # packets; no TCP stack repeats a SYN so often
_CLOSING = (FIN | RST) | (FIN | RST) << BACK
_BOTH_SIDES = 3
_MOST_PARTITIONS = 256


class Coverage(NamedTuple):
    """The evidence on whether a sensor sees both directions, in connections."""

    paired: int = 0
    """Those with a record of each direction."""
    halved: int = 0
    """Those that were surely answered, and have no record of it."""

    @property
    def sees_replies(self) -> bool:
        """Whether a reply that is not in the log was not sent."""
        return self.paired >= max(self.halved, 1)

    def plus(self, other: "Coverage") -> "Coverage":
        """The evidence of both."""
        return Coverage(self.paired + other.paired, self.halved + other.halved)


class _Open(NamedTuple):
    """The state machine's connections, each at the place of its earliest record."""

    sides: Ints
    signs: Signs
    end: Floats
    side_start: Floats
    """The start of each side's latest record."""
    following: Ints
    """The next connection between the same ends."""


def first_rows(
    reader: RecordReader, kind: RowKind, runner: Runner, progress: Progress
) -> tuple[Ints, Coverage]:
    """For each row of the store, the first row of its connection."""
    count = len(reader.store)
    partitions = min(count // runner.rows_per_block(1) + 1, _MOST_PARTITIONS)
    partition_of = np.zeros(count, np.uint8)
    firsts = np.empty(count, position_type(count))

    def assign(rows: slice) -> None:
        key = reader.keys(reader.fields(reader.store.locate(rows)))[0]
        anywhere = np.arange(rows.start, rows.stop, dtype=np.uint64)
        partition_of[rows] = np.where(key, key >> np.uint64(1), anywhere) % np.uint64(partitions)

    def join(partition: int) -> Coverage:
        rows = np.flatnonzero(partition_of == partition)
        records = reader.records(reader.fields(reader.store.locate(rows)), kind)
        first = first_records(records)
        firsts[rows] = rows[first]
        return coverage_of(records, first)

    if partitions > 1:
        blocks = [(rows,) for rows in runner.blocks(count, 1)]
        list(runner.run(assign, blocks, "Pairing rows", progress))
    coverage = Coverage()
    jobs = [(partition,) for partition in range(partitions)]
    for more in runner.run(join, jobs, "Joining rows into connections", progress):
        coverage = coverage.plus(more)
    return firsts, coverage


def first_records(records: LogRecords) -> Ints:
    """For each record, the first of its connection's records, in the order given."""
    count = len(records.key)
    # Among those that start together, a SYN goes before the reset that answers it.
    by_opening = np.argsort(records.signs & OPENS == 0, kind="stable")
    order = by_opening[np.argsort(records.start[by_opening], kind="stable")]
    ordered = records.take(order)
    pairs, distinct = pd.factorize(ordered.key)
    connections = _Open(
        np.zeros(count, np.uint8),
        np.zeros(count, np.uint16),
        np.zeros(count),
        np.zeros((count, 2)),
        np.full(count, -1, np.int64),
    )
    earliest = np.empty(count, np.int64)
    _group(ordered, pairs, np.full((len(distinct), 3), -1, np.int64), connections, earliest)
    first = np.full(count, count)
    np.minimum.at(first, earliest, order)
    firsts = np.empty(count, np.int64)
    firsts[order] = first[earliest]
    return firsts


def coverage_of(records: LogRecords, firsts: Ints, counted: Bools | None = None) -> Coverage:
    """The evidence of these records' connections, or of those whose first record is `counted`."""

    def any_of(marked: Bools) -> Bools:
        marks = np.zeros(len(firsts), bool)
        marks[firsts[marked]] = True
        return marks if counted is None else marks & counted

    has_data = records.signs & (PSH | ACK) == PSH | ACK
    was_answered = records.is_tcp & (has_data | (records.packets >= _MORE_THAN_RETRIES))
    paired = any_of(records.is_two_way) | (any_of(records.side) & any_of(~records.side))
    return Coverage(int(paired.sum()), int((any_of(was_answered) & ~paired).sum()))


@kernel
def _group(
    records: LogRecords, pairs: Ints, heads: NDArray[np.int64], connections: _Open, earliest: Ints
) -> None:
    """`heads` has, for each pair of ends, the oldest connection to lack each side, and the last."""
    for row in range(len(pairs)):
        head = heads[pairs[row]]
        side = int(records.side[row])
        sides = _BOTH_SIDES if records.is_two_way[row] else 1 << side
        start = records.start[row]
        # A port that is reused within a second leaves several connections waiting for a reply.
        waiting = head[side]
        while waiting >= 0 and (
            connections.sides[waiting] >> side & 1 or start - records.start[waiting] > _TOGETHER
        ):
            waiting = connections.following[waiting]
        head[side] = waiting
        last = head[2]
        if records.key[row] == 0:
            joined = row
        elif waiting >= 0 and not records.is_two_way[row]:
            joined = waiting
        elif last >= 0 and _continues(records, row, sides, connections, last):
            joined = last
        else:
            joined = row
            if last >= 0:
                connections.following[last] = row
            head[2] = row
            for end in range(2):
                if head[end] < 0:
                    head[end] = row
        earliest[row] = joined
        if joined == row or records.end[row] > connections.end[joined]:
            connections.end[joined] = records.end[row]
        connections.sides[joined] |= sides
        connections.signs[joined] |= records.signs[row]
        for end in range(2):
            if sides >> end & 1:
                connections.side_start[joined, end] = start


@kernel
def _continues(records: LogRecords, row: int, sides: int, connections: _Open, last: int) -> bool:
    """Whether a record belongs to the last connection between its ends."""
    signs = records.signs[row]
    so_far = connections.signs[last]
    is_repeat = connections.sides[last] & sides != 0
    silence = records.start[row] - connections.end[last]
    if not records.is_tcp[row]:
        return bool(silence <= TIMEOUT)
    if not signs & (KNOWN | SUMMARY):
        since = records.start[row] - connections.side_start[last, int(records.side[row])]
        return bool(silence <= TIMEOUT and not (is_repeat and since < SHORTEST_EXPIRY))
    if silence > TCP_TIMEOUT:
        return False
    is_asking = so_far & OPENS and not so_far & ACK
    if is_asking and not is_repeat:
        return bool(silence <= SHORTEST_EXPIRY)  # a later reply is to a later SYN
    if signs & OPENS:
        return bool(not is_repeat and so_far & OPENS and silence <= SHORTEST_EXPIRY)
    if signs & SUMMARY and so_far & _CLOSING:  # only the tail of a slow close may follow
        is_brief = 0 < records.packets[row] < _HANDSHAKE_AND_CLOSE
        return bool(is_brief and signs & FIN and not so_far & RST)
    if signs & SUMMARY and is_asking:
        return bool(signs & ACK and silence <= TIMEOUT)  # a bare reset is the next probe's
    return True
