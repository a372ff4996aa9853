"""Text to seconds since 1970, however a date is spelled. A time with no zone is taken as UTC."""

import calendar
import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools, Floats
from hettui.flows.arrow import in_seconds
from hettui.flows.columns import DAY
from hettui.readers.values.numbers import matches

Day = tuple[int, int, int]
"""A date whose order is open: its first two numbers, and its year."""

_MONTHS = {name: n for n, name in enumerate(
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"], 1
)}  # fmt: skip
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\. ?\d\d?\. ?\d\d(?:\d\d)?"
    r"|\d\d?(?:st|nd|rd|th|\.)?[- /][a-z]{3,9}\.?[-, /]+\d\d(?:\d\d)?"
    r"|[a-z]{3,9}\.? +\d\d?(?:st|nd|rd|th)?,? \d{4}|\d{4}[- /][a-z]{3}[- /]\d\d?"
)
_STAMP = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{_DATE})"
    r"(?:[t ,@_-]+(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d)(?:[.,](?P<fraction>\d+))?)?[ \x{202f}]?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?$"
)
_RESPELLINGS = {
    r"^(\d{4})(\d\d)(\d\d)[t _-](\d\d):?(\d\d):?(\d\d)": r"\1-\2-\3 \4:\5:\6",  # 20240314T080000
    r"^([a-z ]+\d\d?) ([\d:.]{8,})(?: utc| gmt)? (\d{4})$": r"\1 \3 \2",  # Mar 14 08:00:00 2024
}
_YEAR = r"\d{4}|[-/., ]\d\d([t ,@_-]|$)"
_ISO = re.compile(r"\d{4}([-/])\d\d\1\d\d[T ]\d\d:\d\d[\d:.]*(Z|[+-][\d:]+)?")
_MODERN = (631_152_000, 4_102_444_800)


def iso_seconds(cells: pa.Array, first: str) -> Floats | None:
    """The quick way, for a column whose cells are all spelled as its `first` is: year first."""
    found = _ISO.fullmatch(first)
    if not found:
        return None
    dashed = cells if found[1] == "-" else pc.replace_substring(cells, "/", "-")
    try:
        return in_seconds(dashed.cast(pa.timestamp("ns", "UTC" if found[2] else None)))
    except pa.ArrowInvalid:
        return None


def read_times(texts: pa.Array, day_first: bool) -> tuple[Floats, set[Day]]:
    """Trimmed, lower-case texts as seconds or NaN, and the dates among them of open order."""
    seconds = np.full(len(texts), np.nan)
    stamped = matches(texts, _YEAR)
    open_days: set[Day] = set()
    if stamped.any():
        for pattern, usual in _RESPELLINGS.items():
            if matches(texts, pattern).any():
                texts = pc.replace_substring_regex(texts, pattern, usual)
        stamped = matches(texts, _STAMP)
    if not stamped.any():
        return seconds, open_days
    found = pc.extract_regex(texts.filter(stamped), _STAMP)

    def number(name: str, prefix: str = "0") -> Floats:
        digits = pc.binary_join_element_wise(prefix, found.field(name), "")
        return np.asarray(digits.cast(pa.float64()))

    def says(name: str, word: str) -> Bools:
        return np.asarray(pc.equal(found.field(name), word))

    dates = found.field("date").dictionary_encode()
    days = np.array([_days(text, day_first, open_days) for text in dates.dictionary.to_pylist()])
    hour = number("hour")
    hour = np.where(says("half", ""), hour, hour % 12 + 12 * says("half", "pm"))
    zone = np.where(says("sign", "-"), -60, 60) * (number("hours") * 60 + number("minutes"))
    clock = hour * 3600 + number("minute") * 60 + number("second") - zone
    seconds[stamped] = days[dates.indices.to_numpy()] * DAY + clock + number("fraction", "0.")
    return seconds, open_days


def epoch_seconds(values: Floats) -> Floats:
    """Times since 1970 in seconds, where their size shows a smaller unit or a run of digits."""
    if not (values >= 1e11).any():
        return values
    units = np.select([values >= 1e17, values >= 1e14, values >= 1e11], [1e9, 1e6, 1e3], 1)
    seconds = np.asarray(values / units)
    run_together = (values >= 1.97e13) & (values < 2.1e13)  # 20240314080000 is no year 2611
    if run_together.any():
        digits = pa.array(values[run_together].astype(np.int64)).cast(pa.string())
        stamps = pc.strptime(digits, "%Y%m%d%H%M%S", "s", error_is_null=True)
        seconds[run_together] = in_seconds(stamps) + values[run_together] % 1
    return seconds


def is_modern(seconds: Floats) -> Bools:
    """Which times are from 1990 to 2099, as those of all recorded traffic are."""
    return (seconds >= _MODERN[0]) & (seconds < _MODERN[1])


def lacks_pm(seconds: Floats, days: tuple[str, ...]) -> Bools:
    """Times from 1:00 to 7:59 between two days on which all traffic fell in working hours."""
    span, _ = read_times(pa.array([days[0], days[-1]]), day_first=True)
    with np.errstate(invalid="ignore"):
        hour = seconds % DAY / 3600
    return np.asarray((seconds >= span[0]) & (seconds < span[1] + DAY) & (hour >= 1) & (hour < 8))


def _days(text: str, day_first: bool, open_days: set[Day]) -> float:
    digits = re.findall(r"\d+", text)
    numbers = [int(one) for one in digits]
    if name := re.search("[a-z]{3}", text):
        numbers.insert(1, _MONTHS.get(name[0], 0))
    day, month, year = reversed(numbers) if len(digits[0]) == 4 else numbers
    year += 0 if year > 99 else 2000 if year < 69 else 1900
    if not name and len(digits[0]) < 4 and "." not in text:
        open_days.add((day, month, year))
        day, month = (day, month) if day_first else (month, day)
    try:
        return calendar.timegm(date(year, month, day).timetuple()) / DAY
    except ValueError:
        return np.nan
