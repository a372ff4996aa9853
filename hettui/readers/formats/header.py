"""Finding the header of a table as a person saved it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import median

from hettui.readers.profiles.profile import Profile, Profiles, key, keys
from hettui.readers.repairs import RepairLog
from hettui.readers.values.numbers import ADDRESS, MISSING

NumberedRow = tuple[int, list[str]]
"""A line's number and its cells."""
TRIAL_ROWS = 200
_FITTING_ROWS = 30
_LABEL_NAMES = ("label", "labels", "class", "target")
_NUMBER = re.compile(r"[+−-]?(\.?\d[\d.,'\s]*(e[+-]?\d+)?|0x[\da-f]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and where its rows start."""

    names: list[str]
    start: int
    """The first line that can hold a row."""
    late: bool = False
    """Whether the names were found among the rows, where sorting or shuffling leaves them."""


def find_header(rows: Sequence[NumberedRow], profiles: Profiles, log: RepairLog) -> Header:
    """Skip any title. With no header, take the names from the profile that fits."""
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in rows]
    rows = [row for row in rows if any(row[1])] or rows
    place, width = _first_of_table(rows)
    first = rows[place]
    below = [row for row in rows[place + 1 :] if len(row[1]) == width]
    start = first[0] + 1
    if _is_header(first[1]) and _has_second_heading(first[1], below):
        # Groups above the names, or units below them.
        second = below[0]
        below = below[1:]
        first, other = sorted([first, second], key=lambda row: -len(set(row[1]) - {""}))
        log.add("second line of headings, left out", [other[0]])
        start = second[0] + 1
    log.add("line above the header, left out", [line for line, _ in rows[:place]])
    data = [cells for _, cells in below]
    cells = first[1]
    while width > 1 and not any(any(row[width - 1 : width]) for row in [cells, *data]):
        if profiles.of_width(width) and not _is_header(cells):
            break
        width -= 1  # a delimiter ends every line
    cells = cells[:width]
    if _is_numbering(cells):
        index = [] if cells[0] else [""]
        names = _profile_names([row[len(index) : width] for row in data], profiles)
        return Header([*index, *names] if names else cells, start)
    if _is_header(cells):
        index = [""] * (width - len(cells))  # R leaves its index unnamed
        return Header([*index, cells[0].removeprefix("#"), *cells[1:]], start)
    if not (names := _profile_names([row[:width] for row in [cells, *data]], profiles)):
        if late := next((row[:width] for row in data if _is_only_names(row[:width])), None):
            return Header(late, first[0], late=True)
        log.add("no header, so columns are numbered", [first[0]])
    return Header(names or [f"column_{n + 1}" for n in range(width)], first[0])


def is_row_of(profile: Profile, cells: Sequence[str], profiles: Profiles) -> bool:
    """Whether a first line is no header, and would get its names from this profile or none."""
    cells = [cell.strip() for cell in cells]
    if _is_header(cells) or _is_numbering(cells):
        return False
    return tuple(_profile_names([cells], profiles)) == profile.columns


@lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, in any notation."""
    return bool(_NUMBER.fullmatch(cell))


def _first_of_table(rows: Sequence[NumberedRow]) -> tuple[int, int]:
    """The first row that is about as wide and as full as most, and the table's width."""
    widths = Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda one: (widths[one] * (one > 1), one))
    usual = median(_filled(cells) for _, cells in rows if len(cells) == width)
    for place, (_, cells) in enumerate(rows):
        if _filled(cells) > max(usual / 2, min(usual - 1, 1)):
            if len(cells) == width or (len(cells) == width - 1 and _is_header(cells)):
                return place, width
            if len(cells) > width and _is_header(cells):
                return place, len(cells) if any(cells[width:]) else width
    return 0, len(rows[0][1])


def _has_second_heading(first: Sequence[str], below: Sequence[NumberedRow]) -> bool:
    """Whether the next row has no digit, above rows that nearly all hold numbers."""
    if len(below) < 2 or below[0][1] == first or re.search(r"\d", "".join(below[0][1])):
        return False
    return median(sum(map(is_number, cells)) for _, cells in below[1:21]) >= 3


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _is_header(cells: Sequence[str]) -> bool:
    """Mostly words, or numbered columns and then the name of the label."""
    return sum(map(is_number, cells)) <= 0.2 * len(cells) or cells[-1].lower() in _LABEL_NAMES


def _is_only_names(cells: Sequence[str]) -> bool:
    """Whether every cell is another name, as in no row of flows."""
    names = cells if cells[0] else cells[1:]  # an index has none
    words = all(
        re.fullmatch(r"#? ?[^\W\d][^:]*", name) and name.lower() not in MISSING for name in names
    )
    return words and len(set(names)) == len(names) > 1


def _is_numbering(cells: Sequence[str]) -> bool:
    """Whether this is the 0, 1, 2 that pandas writes above columns that have no names."""
    filled = [cell for cell in cells if cell]
    return len(filled) > 2 and filled == [str(n) for n in range(len(filled))]


def _profile_names(rows: Sequence[list[str]], profiles: Profiles) -> list[str]:
    for profile in profiles.of_width(len(rows[0]) if rows else -1):
        if profiles.chosen or _fits(profile, rows[:_FITTING_ROWS]):
            return list(profile.columns)
    return []


def _fits(profile: Profile, rows: Sequence[list[str]]) -> bool:
    """Whether the profile's text columns hold words, and nearly all its others do not."""
    texts = keys(profile.text)
    labels = keys(profile.label)
    misfits = 0
    for name, cells in zip(profile.columns, zip(*rows, strict=True), strict=True):
        filled = [cell for cell in cells if cell not in ("", "-")]
        words = sum(map(_is_word, filled)) > len(filled) / 2
        if filled and key(name) not in labels and words != (key(name) in texts):
            misfits += 1 if words else len(profile.columns)
    return misfits <= 0.1 * len(profile.columns)


@lru_cache(maxsize=4096)
def _is_word(cell: str) -> bool:
    return not is_number(cell) or bool(re.match(ADDRESS, cell))
