"""Dates that follow a pattern of Java's SimpleDateFormat, as ARFF declares them."""

import re
from itertools import product

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hettui.readers.values.cells import as_strings

_TOKEN = re.compile(r"''|'(?:[^']|'')*'|([A-Za-z])\1*|.")
_DIRECTIVES = {
    **dict.fromkeys("yY", ("%Y",)),
    **dict.fromkeys("ML", ("%m",)),
    "d": ("%d",),
    "D": ("%j",),
    "E": ("%a", "%A"),
    "u": ("%u",),
    "a": ("%p",),
    "H": ("%H",),
    "k": ("%H", "24"),
    "h": ("%I",),
    "m": ("%M",),
    "s": ("%S",),
    "S": ("%f",),
    "G": ("AD",),
    **dict.fromkeys("zZX", ("%z", "GMT%z", "%Z")),
}
_YEAR_FIRST = re.compile(r"yyyy-MM-dd(('T'| )HH:mm(:ss(\.SSS+)?)?)?")


def strptime_formats(pattern: str) -> list[str]:
    """The formats that a pattern allows. Raises ValueError with a letter that has none."""
    choices = [_choices(token[0], token[1]) for token in _TOKEN.finditer(pattern)]
    named = [choice for choice in choices if choice[0].startswith("%") and choice[0] != "%%"]
    if repeated := [choice[0][1] for choice in named if named.count(choice) > 1]:
        raise ValueError(repeated[0])
    return ["".join(parts) for parts in product(*choices)]


def read_java_dates(cells: pa.Array, pattern: str) -> pa.Array:
    """The cells as times. One that does not follow the pattern becomes a word, to be counted."""
    if _YEAR_FIRST.fullmatch(pattern):  # the general reader takes these faster
        return cells
    texts = as_strings(cells).to_pandas().astype("string").str.strip()
    if re.search(r"(?<!S)SS?$", pattern):  # a count of milliseconds, not a fraction
        texts = texts.str.replace(r"\d+$", lambda found: found[0].zfill(3), regex=True)
    formats = strptime_formats(pattern)
    if not re.search("%[yY]", formats[0]):
        texts = "1970 " + texts
        formats = [f"%Y {format}" for format in formats]
    times = pa.nulls(len(cells), pa.timestamp("us"))
    for format in formats:
        read = pd.to_datetime(texts, format=format, errors="coerce", utc=True)
        times = pc.coalesce(times, pa.array(read).cast(times.type, safe=False))
        if times.null_count == cells.null_count:
            return times
    # ISO 8601 is plain whatever was declared, unless the pattern has the day in the month's place.
    iso = pc.match_substring_regex(as_strings(cells), r"^\s*\d{4}-\d\d-\d\d")
    others = pc.if_else(pc.and_(iso, not re.match(r"y+-d", pattern)), cells, "unreadable")
    return pc.coalesce(times.cast(pa.string()), others)


def _choices(token: str, letter: str | None) -> tuple[str, ...]:
    if not letter:
        quoted = token.startswith("'") and len(token) > 2
        return ((token[1:-1] if quoted else token).replace("''", "'").replace("%", "%%"),)
    if letter not in _DIRECTIVES:
        raise ValueError(letter)
    if letter in "yY" and len(token) <= 2:
        return ("%Y", "%y") if len(token) == 1 else ("%y", "%Y")
    return ("%b", "%B") if letter in "ML" and len(token) > 2 else _DIRECTIVES[letter]
