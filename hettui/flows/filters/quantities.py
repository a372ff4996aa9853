"""Numbers, durations, times and protocols in a filter, as the spans that they mean."""

import math
import re
from datetime import UTC, datetime
from decimal import Decimal, DecimalException
from typing import NamedTuple

from hettui.core.arrays import EXACT_FLOATS
from hettui.flows.columns import Kind, Role
from hettui.flows.filters.fields import Numbers, suggestion
from hettui.flows.filters.syntax import FilterError, Word

DAY = 86_400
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


class Span(NamedTuple):
    """Both ends are included. A date spans its day, and 12:30 its minute.

    An end is an `int` where a float might round it.
    """

    low: float
    high: float
    daily: bool = False
    """Whether the ends are seconds into any day."""


def span_of(word: Word, field: Numbers) -> Span:
    """The numbers that a word stands for beside this field."""
    number = number_of(word.text, field)
    if number is not None:
        # Elsewhere the word is rounded just as the cells were, but never onto the last integer.
        exact_up_to = 2**64 if field.is_wide else EXACT_FLOATS + 1
        if EXACT_FLOATS <= abs(number) <= exact_up_to:
            return Span(math.ceil(number), math.floor(number))
        return Span(float(number), float(number))
    column = field.column
    if column.kind is Kind.TIME:
        if span := _moment(word.text):
            return span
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


def _moment(text: str) -> Span | None:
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
    return Span(start, max(start, math.nextafter(start + length, -math.inf)), not found["date"])
