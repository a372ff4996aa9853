"""The time in the header that syslog puts before a message."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools
from hettui.readers.values.numbers import matches

HEADER = (
    r"^\s*(?:\d+ <|<)?(?:\d+>)?(?:1 )?(?P<time>"
    r"\d{4}[-:]\d\d[-:]\d\d[T -]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|[A-Z][a-z]{2} +\d\d? (?:\d{4} )?\d\d:\d\d:\d\d(?:\.\d+)?)"
)
"""The start of a line by RFC 5424 or RFC 3164, or as a daemon writes it to a file."""
_NO_YEAR = r"^(?P<day>[A-Z][a-z]{2} +\d\d?) (?P<clock>\d\d:.*)"
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_DISORDER = timedelta(days=31)


def first_day(line: str, written: datetime) -> datetime:
    """The day of a log's first line: if it states no year, the last before the file was written."""
    header = re.match(HEADER, line)
    stamp = re.match(_NO_YEAR, header["time"]) if header else None
    days = _in_years(stamp["day"], written.year) if stamp else []
    return max((day for day in days if day <= written + timedelta(days=1)), default=written)


def times(lines: pa.Array, first: datetime) -> tuple[pa.Array, Bools]:
    """Each line's time as text, and which had no year. Those follow the day `first`."""
    stamps = pc.extract_regex(lines, HEADER).flatten()[0].cast(pa.string())
    stamps = pc.replace_substring_regex(stamps, r"^(\d{4}):(\d\d):(\d\d)-", r"\1-\2-\3 ")
    yearless = matches(stamps.fill_null(""), _NO_YEAR)
    if yearless.any():
        days, clocks = pc.extract_regex(stamps.filter(yearless), _NO_YEAR).flatten()
        coded = days.dictionary_encode()
        dates = pa.array([_date(day, first) for day in coded.dictionary.to_pylist()])
        whole = pc.binary_join_element_wise(dates.take(coded.indices), clocks, " ")
        stamps = pc.replace_with_mask(stamps, pa.array(yearless), whole)
    return stamps, yearless


def _date(day: str, first: datetime) -> str:
    later = (one for one in _in_years(day, first.year) if one >= first - _DISORDER)
    return next((f"{one:%Y-%m-%d}" for one in later), day)


def _in_years(day: str, around: int) -> list[datetime]:
    """A day such as `Feb 29` in each year nearby that has it."""
    month, number = day.split()
    days = []
    for year in range(around - 4, around + 5):
        with suppress(ValueError):
            days.append(datetime(year, _MONTHS.index(month) // 3 + 1, int(number), tzinfo=UTC))
    return days
