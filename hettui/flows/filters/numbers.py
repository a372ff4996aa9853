"""Conditions on numbers: comparisons, ranges and hours of the day."""

import math
from collections.abc import Callable

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.flows.filters.fields import Numbers
from hettui.flows.filters.quantities import DAY, Span, span_of
from hettui.flows.filters.stored import any_of
from hettui.flows.filters.syntax import Comparison, FilterError, Range

NumberTest = Callable[[Floats], Bools]

_FEW_SPANS = 8
_WHOLE = 2.0**64  # beyond any stored whole number


def number_test(field: Numbers, comparison: Comparison) -> NumberTest:
    if comparison.operator == "~":
        cause = f"~ looks inside text, and {field.column.name} holds numbers. Use = or a range."
        raise FilterError(cause, comparison.name.position)
    tests: list[NumberTest] = []
    spans: list[Span] = []
    for value in comparison.values:
        if isinstance(value, Range):
            spans += _range_spans(value, field)
        elif value.text == "" and comparison.operator == "=":
            tests.append(np.isnan)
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
        "<": (-math.inf, math.nextafter(span.low, -math.inf)),
        "<=": (-math.inf, span.high),
        ">": (math.nextafter(span.high, math.inf), math.inf),
        ">=": (span.low, math.inf),
    }[operator]
    return Span(low, high, span.daily)


def _within(spans: list[Span]) -> NumberTest:
    if len(spans) <= _FEW_SPANS:
        return any_of([_inside(span) for span in spans])
    lows, highs, _ = np.array(sorted(spans), float).T
    reach = np.r_[np.nan, np.maximum.accumulate(highs)]
    return lambda numbers: numbers <= reach[np.searchsorted(lows, numbers, "right")]


def _inside(span: Span) -> NumberTest:
    # Whole bounds let whole numbers be compared without being widened.
    least, most = (min(max(end, -_WHOLE), _WHOLE) for end in (span.low, span.high))
    low = math.ceil(least)
    high = math.floor(most)

    def test(numbers: Floats) -> Bools:
        if numbers.dtype.kind == "f":
            return (numbers >= span.low) & (numbers <= span.high)
        if least == -_WHOLE or most == _WHOLE:
            return numbers <= high if least == -_WHOLE else numbers >= low
        return (numbers >= low) & (numbers <= high)

    return test
