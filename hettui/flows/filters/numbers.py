"""Conditions on numbers, durations, times and protocols, as the intervals that they mean."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal, DecimalException
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import EXACT_FLOATS, Bools
from hettui.flows.columns import DAY, Column, Kind, Role
from hettui.flows.filters.blocks import any_of
from hettui.flows.filters.fields import Numbers, suggestion
from hettui.flows.filters.syntax import FilterError, Predicate, Range, Word

NumberTest = Callable[[NDArray[Any]], Bools]
"""Judges numbers of any NumPy type exactly, and Python's own in an array of objects."""

PROTOCOLS = {  # IANA's numbers, under the names that sensors write
    "hopopt": 0, "icmp": 1, "igmp": 2, "ggp": 3, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17,
    "dccp": 33, "ipv6": 41, "rsvp": 46, "gre": 47, "esp": 50, "ah": 51, "ipv6-icmp": 58,
    "icmp6": 58, "icmpv6": 58, "eigrp": 88, "ospf": 89, "pim": 103, "vrrp": 112, "l2tp": 115,
    "sctp": 132, "udplite": 136,
}  # fmt: skip

_MULTIPLES = {"": "1", "k": "1e3", "m": "1e6", "g": "1e9"}
_SECONDS = {"us": "1e-6", "ms": "1e-3", "s": "1", "m": "60", "min": "60", "h": "3600", "d": "86400"}
_NUMBER = re.compile(r"([-+]?(?:inf|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))([a-z]*)")
_MOMENT = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)?[T ]?"
    r"(?:(?P<clock>\d\d?:\d\d(?P<second>:\d\d(?P<fraction>\.\d+)?)?)(?P<zone>Z|[-+]\d\d:?\d\d)?)?"
)
_FEW_INTERVALS = 8  # up to this many comparisons are quicker than a binary search


class Bounds(NamedTuple):
    """Both ends are included. A date covers its day, and 12:30 its minute.

    An end is an `int` where a float might round it.
    """

    low: float
    high: float
    daily: bool = False
    """Whether the ends are seconds into any day."""


def number_test(field: Numbers, predicate: Predicate) -> NumberTest:
    """The test that a predicate makes of a field's numbers."""
    if predicate.operator == "~":
        cause = f"~ looks inside text, and {field.column.name} holds numbers. Use = or a range."
        raise FilterError(cause, predicate.name.position)
    tests: list[NumberTest] = []
    intervals: list[Bounds] = []
    for value in predicate.values:
        if isinstance(value, Range):
            intervals += _range_intervals(value, field)
        elif value.text == "" and predicate.operator == "=":
            tests.append(lambda numbers: numbers != numbers)
        else:
            intervals.append(_side(_interval_of(value, field), predicate.operator))
    if plain := [interval for interval in intervals if not interval.daily]:
        tests.append(_within(plain))
    if daily := [interval for interval in intervals if interval.daily]:
        in_hours = _within(daily)
        tests.append(lambda times: in_hours(times % float(DAY)))
    return any_of(tests)


def _range_intervals(ends: Range, field: Numbers) -> list[Bounds]:
    first = _interval_of(ends.first, field)
    last = _interval_of(ends.last, field)
    if last.daily and not first.daily:  # 2015-01-22T23:50..00:10 ends at the next such time
        last = Bounds(0, last.high + first.low // DAY * DAY)
        last = last if last.high >= first.low else Bounds(0, last.high + DAY)
    if first.daily and not last.daily:
        raise FilterError("a range that ends on a date must start on one.", ends.first.position)
    if first.low <= last.high:
        return [Bounds(first.low, last.high, first.daily)]
    if first.daily:  # across midnight
        return [Bounds(first.low, DAY, True), Bounds(0, last.high, True)]
    raise FilterError("this range runs backwards.", ends.first.position)


def _side(interval: Bounds, operator: str) -> Bounds:
    """The numbers that stand in this relation to `interval`."""
    low, high = {
        "=": (interval.low, interval.high),
        "<": (-math.inf, _next(interval.low, -1)),
        "<=": (-math.inf, interval.high),
        ">": (_next(interval.high, 1), math.inf),
        ">=": (interval.low, math.inf),
    }[operator]
    return Bounds(low, high, interval.daily)


def _next(number: float, direction: int) -> float:
    if isinstance(number, int):
        return number + direction
    return math.nextafter(number, direction * math.inf)


def _within(intervals: list[Bounds]) -> NumberTest:
    @cache
    def ends(dtype: np.dtype[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The intervals' starts in rising order, and how far the intervals up to each one reach."""
        fitted = sorted(filter(None, (_fitted(interval, dtype) for interval in intervals)))
        lows, highs = np.array(fitted, dtype).reshape(-1, 2).T
        return lows, np.maximum.accumulate(highs)

    def test(numbers: NDArray[Any]) -> Bools:
        lows, reach = ends(numbers.dtype)
        if len(lows) > _FEW_INTERVALS:
            started = np.searchsorted(lows, numbers, "right")
            return np.asarray((started > 0) & (numbers <= reach[started - 1]))
        found = np.zeros(len(numbers), bool)
        for low, high in zip(lows, reach, strict=True):
            found |= (numbers >= low) & (numbers <= high)
        return found

    return test


def _fitted(interval: Bounds, dtype: np.dtype[Any]) -> tuple[float, float] | None:
    """The first and last number of this type in the interval, so that no cell need be converted."""
    low, high, _ = interval
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        if low > limits.max or high < limits.min:
            return None
        low = math.ceil(max(low, limits.min))
        high = math.floor(min(high, limits.max))
    elif dtype.kind == "f":
        low = float(low) if float(low) >= low else _next(float(low), 1)
        high = float(high) if float(high) <= high else _next(float(high), -1)
    return (low, high) if low <= high else None


def _interval_of(word: Word, field: Numbers) -> Bounds:
    """The numbers that a word stands for beside this field."""
    number = number_of(word.text, field)
    if number is not None:
        # Elsewhere the word is rounded just as the cells were, but never onto the last integer.
        exact_up_to = 2**64 if field.is_wide else EXACT_FLOATS + 1
        if EXACT_FLOATS <= abs(number) <= exact_up_to:
            return Bounds(math.ceil(number), math.floor(number))
        return Bounds(float(number), float(number))
    column = field.column
    if column.kind is Kind.TIME:
        if interval := _moment(word.text):
            return interval
        wanted = "Write one as 2015-01-22, 2015-01-22T11:50:14, 11:50 or seconds since 1970."
        raise FilterError(f"{word.text!r} is no time. {wanted}", word.position)
    cause = f"{column.name} holds numbers, and {word.text!r} is none."
    advice = suggestion(word.text, PROTOCOLS) if column.role is Role.PROTOCOL else ""
    if re.fullmatch(r"\d+-\d+", word.text):
        advice = f" Write a range as {word.text.replace('-', '..')}."
    raise FilterError(cause + advice, word.position)


def number_of(text: str, field: Numbers) -> Decimal | None:
    """`text` in the field's own unit, if it is a number."""
    text = text.strip().casefold()
    column = field.column
    if column.role is Role.PROTOCOL and text in PROTOCOLS:
        return Decimal(PROTOCOLS[text])
    if re.fullmatch("0x[0-9a-f]{1,16}", text):
        return Decimal(int(text, 16))
    found = _NUMBER.fullmatch(text)
    if not found:
        return None
    digits, unit = found.groups()
    timed = column.role is Role.DURATION and (field.in_seconds or bool(unit))
    try:  # in decimal, so that 3us is exactly 3 where a column counts microseconds
        if timed:
            seconds = Decimal(digits) * Decimal(_SECONDS[unit or "s"])
            return seconds / Decimal(repr(column.seconds))
        return Decimal(digits) * Decimal(_MULTIPLES[unit])
    except (KeyError, DecimalException):
        return None


def seconds_of(text: str) -> float | None:
    """A length of time such as `90`, `5min` or `1h`, in seconds."""
    duration = Numbers(Column("", Kind.NUMBER, Role.DURATION), lambda rows: np.empty(0), True)
    seconds = number_of(text, duration)
    return None if seconds is None else float(seconds)


def _moment(text: str) -> Bounds | None:
    found = _MOMENT.fullmatch(text.strip().upper())
    if not found or not (found["date"] or found["clock"]):
        return None
    clock = re.sub(r"^\d:", r"0\g<0>", found["clock"] or "00:00")
    try:
        moment = datetime.fromisoformat(
            f"{found['date'] or '1970-01-01'}T{clock}{found['zone'] or ''}"
        )
    except ValueError:
        return None
    start = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not found["date"]:
        start %= DAY
    length = 0 if found["fraction"] else 1 if found["second"] else 60 if found["clock"] else DAY
    return Bounds(start, max(start, math.nextafter(start + length, -math.inf)), not found["date"])
