"""Counts over each flow's recent past, in one linear pass in order of start time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.kernels import kernel
from hettui.core.progress import Progress
from hettui.core.runners import Runner
from hettui.engine.features.connections.outcomes import (
    HALF_OPEN,
    REJECTED,
    SYN_ERROR,
    UNANSWERED,
    Bits,
)
from hettui.engine.features.portable.basics import Basics, InputColumns
from hettui.engine.features.portable.settings import Windows
from hettui.flows.columns import Role

_COLUMNS_READ = 24  # with the working arrays; it sets the size of a block


@dataclass(frozen=True)
class WindowCounter:
    """For each flow, the flows of its window that share its `key`, and those with each outcome."""

    name: str
    key: str
    timed: bool
    outcomes: tuple[int, ...] = ()


COUNTERS = (
    WindowCounter("host", "host", True, (SYN_ERROR, REJECTED)),
    WindowCounter("service", "service", True, (SYN_ERROR, REJECTED)),
    WindowCounter("host and service", "host and service", True),
    WindowCounter("recent client", "client", False, (HALF_OPEN,)),
    WindowCounter("recent client and host", "client and host", False),
    WindowCounter("recent host", "host", False, (UNANSWERED, REJECTED)),
    WindowCounter("recent service", "service", False, (UNANSWERED, REJECTED)),
)
TrafficCounts = dict[tuple[str, int], NDArray[Any]]
"""By counter and outcome (0 for any), a count for each input row, in the narrowest type."""


def count_windows(
    inputs: InputColumns, times: Floats, windows: Windows, progress: Progress, runner: Runner
) -> TrafficCounts:
    """`times` holds each row's start. Flows that start together keep their order."""
    order = None if (times[1:] >= times[:-1]).all() else np.argsort(times, kind="stable")
    if order is not None:
        times = times[order]
    seconds = windows.traffic_seconds
    flows = windows.recent_flows
    spans = list(_spans(times, seconds, flows, runner.rows_per_block(_COLUMNS_READ)))

    def rows(start: int, stop: int) -> Rows:
        return slice(start, stop) if order is None else order[start:stop]

    jobs = [
        (inputs, rows(first, stop), times[first:stop], start - first, seconds, flows)
        for first, start, stop in spans
    ]
    counts: TrafficCounts = {}
    blocks = runner.run(_count_block, jobs, "Deriving portable features", progress)
    for block, (_, start, stop) in zip(blocks, spans, strict=True):
        places = inputs.store.input_rows(rows(start, stop))
        for name, line in block.items():
            whole = counts[name] if name in counts else np.empty(len(times), line.dtype)
            counts[name] = whole.astype(np.promote_types(whole.dtype, line.dtype), copy=False)
            counts[name][places] = line
    return counts


def _spans(times: Floats, seconds: float, flows: int, size: int) -> Iterator[tuple[int, int, int]]:
    """Each block's margin, start and stop. None is shorter than its margin, so work is linear."""
    start = 0
    while start < len(times):
        in_time = int(np.searchsorted(times, times[start] - seconds, "right"))
        first = max(min(in_time, start - flows + 1), 0)
        stop = min(start + max(size, start - first), len(times))
        yield first, start, stop
        start = stop


def _count_block(
    inputs: InputColumns, rows: Rows, times: Floats, margin: int, seconds: float, flows: int
) -> TrafficCounts:
    block = Basics(inputs, inputs.store.locate(rows))
    keys = _keys(block)
    bits = block.outcomes()
    oldest_by_flows = np.arange(len(times)) + 1 - flows
    oldest_by_time = np.empty_like(oldest_by_flows)
    _oldest_within(times, seconds, oldest_by_time)
    lines = np.empty((3, len(times)), np.int32)
    counts: TrafficCounts = {}
    for counter in COUNTERS:
        if counter.key in keys:
            first, second = (*counter.outcomes, 0, 0)[:2]
            held = np.zeros((keys[counter.key].max() + 1, 3), np.int32)
            oldest = oldest_by_time if counter.timed else oldest_by_flows
            _slide(keys[counter.key], bits, oldest, first, second, held, lines)
            narrow = np.min_scalar_type(lines[0].max())
            for outcome, line in zip((0, *counter.outcomes), lines, strict=False):
                counts[counter.name, outcome] = line[margin:].astype(narrow)
    return counts


def _keys(block: Basics) -> dict[str, Ints]:
    """Small whole numbers for the block's clients, hosts, services and their pairs."""
    client = _hosts(block, Role.SOURCE)
    host = _hosts(block, Role.DESTINATION)
    keys = {"client": client, "host": host, "client and host": _paired(client, host)}
    if "services" in block.inputs.facts:
        service, *protocol = map(_numbered, block.service())
        keys["service"] = _paired(service, *protocol) if protocol else service
        keys["host and service"] = _paired(host, keys["service"])
    return keys


def _hosts(block: Basics, role: Role) -> Ints:
    """A missing address is no host, so each one gets a number of its own."""
    hosts = _numbered(block.cells(role))
    is_named = block.inputs.reader.is_named(block, role)
    if is_named.all():
        return hosts
    return np.where(is_named, hosts, hosts.max() + np.cumsum(~is_named))


def _numbered(values: NDArray[Any]) -> Ints:
    """Whole numbers no larger than about the block, equal where `values` are. Most already are."""
    if values.min() >= 0 and values.max() <= max(4 * len(values), 1 << 16):
        whole = values.astype(np.int64, copy=False)
        if whole is values or (whole == values).all():
            return whole
    return pd.factorize(values)[0]


def _paired(left: Ints, right: Ints) -> Ints:
    return _numbered(left * (int(right.max()) + 1) + right)


@kernel
def _oldest_within(times: Floats, seconds: float, oldest: Ints) -> None:
    tail = 0
    for row in range(len(times)):
        while tail < row and times[tail] <= times[row] - seconds:
            tail += 1
        oldest[row] = tail


@kernel
def _slide(
    keys: Ints, bits: Bits, oldest: Ints, first: int, second: int, held: Ints, lines: Ints
) -> None:
    """Per row, the rows from `oldest` to itself with its key: all, with `first`, with `second`."""
    tail = 0
    for row in range(len(keys)):
        while tail < oldest[row]:
            key = keys[tail]
            held[key, 0] -= 1
            held[key, 1] -= bits[tail] & first != 0
            held[key, 2] -= bits[tail] & second != 0
            tail += 1
        key = keys[row]
        lines[0, row] = held[key, 0] = held[key, 0] + 1
        lines[1, row] = held[key, 1] = held[key, 1] + (bits[row] & first != 0)
        lines[2, row] = held[key, 2] = held[key, 2] + (bits[row] & second != 0)
