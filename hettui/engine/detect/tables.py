"""Hash tables of a fixed size. A full bucket forgets its weakest key, so memory never grows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.kernels import inlined_kernel, kernel

Table = NDArray[Any]

COUNTER = np.dtype(
    [
        ("key", np.int64),
        ("last", np.float64),
        ("recent", np.float32),  # a count that fades quickly
        ("habit", np.float32),  # the same count, fading slowly
        ("run", np.float32),  # the plain count since the key was last quiet
        ("span", np.float32),  # how long that run has lasted
    ]
)
LEVEL = np.dtype([("key", np.int64), ("level", np.float32), ("weight", np.float32)])

WAYS = 4
_QUIET = 0.5
_TOO_LATE = 5.0
_FORGOTTEN = 35.0  # what is left of any float32 count is lost when 1 is added
_AGES = 1e30  # so that a span stays finite


@kernel
def bucket(table: Table, key: int) -> int:
    """The first of the `WAYS` slots that may hold `key`. A table's size is a power of two."""
    return key >> 8 & (len(table) - WAYS)


@kernel
def find(table: Table, key: int) -> int:
    """The slot of `key`, or -1. Keys are odd, so that 0 marks a free slot."""
    first, found = bucket(table, key), -1
    for way in range(WAYS):  # stopping early would cost more in wrong guesses than it saves
        found = first + way if table[np.uint64(first + way)]["key"] == key | 1 else found
    return found


@inlined_kernel
def count(table: Table, key: int, now: float, fade: float, habit: float) -> Any:
    """Count one event, and return its counter. In the time `fade`, `recent` falls to 1/e."""
    slot = find(table, key)
    if slot < 0:
        counter = table[_weakest_counter(table, key, now, fade)]
        counter["key"], counter["last"], counter["recent"], counter["habit"] = key | 1, now, 0, 0
    else:
        counter = table[slot]
    gap = min(now - counter["last"], _AGES)
    if gap > 0:
        counter["recent"] *= _faded(gap * (1 / fade))
        counter["habit"] *= _faded(gap * (1 / (fade * habit)))
        counter["span"] += gap
        counter["last"] = now
    elif gap < -_TOO_LATE * fade:  # no part of the present burst, so the clock starts again
        counter["recent"], counter["last"] = 0, now
    going = np.float32(counter["recent"] >= _QUIET)  # a branch would often be guessed wrong
    counter["run"] *= going
    counter["span"] *= going
    counter["recent"] += 1
    counter["habit"] += 1
    counter["run"] += 1
    return counter


@kernel
def average(table: Table, key: int, value: float, memory: float, first: float) -> float:
    """Add `value` to the key's fading average, which always holds one made-up value, `first`."""
    entry = _entry(table, key)
    entry["level"] = entry["level"] * memory + value
    entry["weight"] = entry["weight"] * memory + 1
    return float((entry["level"] + first) / (entry["weight"] + 1))


@inlined_kernel
def raise_level(table: Table, key: int, level: float) -> None:
    entry = _entry(table, key)
    entry["level"] = entry["weight"] = max(entry["level"], level)


@inlined_kernel
def level_of(table: Table, key: int) -> float:
    slot = find(table, key)
    return float(table[slot]["level"]) if slot >= 0 else 0.0


@kernel
def _entry(table: Table, key: int) -> Any:
    slot = find(table, key)
    if slot < 0:
        slot = first = bucket(table, key)
        for other in range(first + 1, first + WAYS):
            if table[other]["weight"] < table[slot]["weight"]:
                slot = other
        table[slot]["key"], table[slot]["level"], table[slot]["weight"] = key | 1, 0, 0
    return table[slot]


@inlined_kernel
def _weakest_counter(table: Table, key: int, now: float, fade: float) -> int:
    first = bucket(table, key)
    weakest, least = first, math.inf
    for slot in range(first, first + WAYS):
        if not table[slot]["key"]:
            return slot
        strength = table[slot]["habit"] / (fade + abs(now - table[slot]["last"]))
        if strength < least:
            weakest, least = slot, strength
    return weakest


@kernel
def _faded(spans: float) -> float:
    return math.exp(-spans) if spans < _FORGOTTEN else 0.0
