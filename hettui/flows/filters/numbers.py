"""Conditions on numbers: comparisons, ranges and hours of the day."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools
from hettui.flows.filters.fields import Numbers
from hettui.flows.filters.quantities import DAY, Span, span_of
from hettui.flows.filters.stored import any_of
from hettui.flows.filters.syntax import Comparison, FilterError, Range

NumberTest = Callable[[NDArray[Any]], Bools]
"""Judges numbers of any NumPy type exactly, and Python's own in an array of objects."""

_FEW_SPANS = 8


def number_test(field: Numbers, comparison: Comparison) -> NumberTest:
    """The test that a comparison makes of a field's numbers."""
    if comparison.operator == "~":
        cause = f"~ looks inside text, and {field.column.name} holds numbers. Use = or a range."
        raise FilterError(cause, comparison.name.position)
    tests: list[NumberTest] = []
    spans: list[Span] = []
    for value in comparison.values:
        if isinstance(value, Range):
            spans += _range_spans(value, field)
        elif value.text == "" and comparison.operator == "=":
            tests.append(lambda numbers: numbers != numbers)
        else:
            spans.append(_side(span_of(value, field), comparison.operator))
    if plain := [span for span in spans if not span.daily]:
        tests.append(_within(plain))
    if daily := [span for span in spans if span.daily]:
        in_hours = _within(daily)
        tests.append(lambda times: in_hours(times % float(DAY)))
    return any_of(tests)


def _range_spans(ends: Range, field: Numbers) -> list[Span]:
    first = span_of(ends.first, field)
    last = span_of(ends.last, field)
    if last.daily and not first.daily:  # 2015-01-22T23:50..00:10 ends at the next such time
        last = Span(0, last.high + first.low // DAY * DAY)
        last = last if last.high >= first.low else Span(0, last.high + DAY)
    if first.daily and not last.daily:
        raise FilterError("a range that ends on a date must start on one.", ends.first.position)
    if first.low <= last.high:
        return [Span(first.low, last.high, first.daily)]
    if first.daily:  # across midnight
        return [Span(first.low, DAY, True), Span(0, last.high, True)]
    raise FilterError("this range runs backwards.", ends.first.position)


def _side(span: Span, operator: str) -> Span:
    """The numbers that stand in this relation to `span`."""
    low, high = {
        "=": (span.low, span.high),
        "<": (-math.inf, _next(span.low, -1)),
        "<=": (-math.inf, span.high),
        ">": (_next(span.high, 1), math.inf),
        ">=": (span.low, math.inf),
    }[operator]
    return Span(low, high, span.daily)


def _next(number: float, direction: int) -> float:
    if isinstance(number, int):
        return number + direction
    return math.nextafter(number, direction * math.inf)


def _within(spans: list[Span]) -> NumberTest:
    @cache
    def ends(dtype: np.dtype[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The spans' starts in rising order, and how far the spans up to each one reach."""
        fitted = sorted(filter(None, (_fitted(span, dtype) for span in spans)))
        lows, highs = np.array(fitted, dtype).reshape(-1, 2).T
        return lows, np.maximum.accumulate(highs)

    def test(numbers: NDArray[Any]) -> Bools:
        lows, reach = ends(numbers.dtype)
        if len(lows) > _FEW_SPANS:
            started = np.searchsorted(lows, numbers, "right")
            return np.asarray((started > 0) & (numbers <= reach[started - 1]))
        found = np.zeros(len(numbers), bool)
        for low, high in zip(lows, reach, strict=True):
            found |= (numbers >= low) & (numbers <= high)
        return found

    return test


def _fitted(span: Span, dtype: np.dtype[Any]) -> tuple[float, float] | None:
    """The first and last number of this type in the span, so that no cell need be converted."""
    low, high, _ = span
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
