"""How a column spells its numbers and dates, judged from that column's own cells."""

import re
from dataclasses import dataclass
from enum import Enum, Flag, auto

from hettui.flows.columns import Role

_PORTS = (Role.SOURCE_PORT, Role.DESTINATION_PORT)
_COUNTS = (
    *(Role.BYTES, Role.SOURCE_BYTES, Role.DESTINATION_BYTES),
    *(Role.PACKETS, Role.SOURCE_PACKETS, Role.DESTINATION_PACKETS),
)
_FRACTIONAL = (Role.DURATION, Role.TIME, Role.END_TIME)
_LIST_NAME = re.compile(r"(?<![a-z])(s|d|src|dst)?(ports?|vlans?(.?id)?|ids|list)$", re.IGNORECASE)


class Spelling(Flag):
    """The spellings that were seen in a column."""

    NONE = 0
    DECIMAL_POINT = auto()  # 1.5
    GROUPING_POINT = auto()  # 1.234.567 or 1.234,5
    DECIMAL_COMMA = auto()  # 0,5 or 1,05, which no list would hold
    GROUPING_COMMA = auto()  # 1,234,567 or 1,234.5
    LONE_COMMA = auto()  # 10,20: a fraction or a list
    AMBIGUOUS_COMMA = auto()  # 1,234
    LIST_COMMAS = auto()  # 22,80,443
    PADDED = auto()  # 1,230 beside 5: a fraction would have lost that zero, or 5 gained some
    TIME_SPAN = auto()  # a duration that states its own unit
    LIST = auto()  # a list, in a format that has them


_COMMAS = (
    Spelling.DECIMAL_COMMA
    | Spelling.GROUPING_COMMA
    | Spelling.LONE_COMMA
    | Spelling.AMBIGUOUS_COMMA
    | Spelling.LIST_COMMAS
)


class Separator(Enum):
    """What a point or a comma between digits is."""

    UNKNOWN = auto()
    DECIMAL = auto()
    THOUSANDS = auto()
    LIST = auto()


@dataclass(frozen=True)
class Notation:
    """How to read the cells of one column that could be read in two ways."""

    point: Separator = Separator.DECIMAL
    comma: Separator = Separator.UNKNOWN
    day_first: bool = True


def comma_in(name: str, role: Role | None, seen: Spelling, delimiter: str) -> Separator:
    """What the commas of a column are. `delimiter` is "" in a format with typed numbers."""
    if not seen & _COMMAS:
        return Separator.UNKNOWN
    if Spelling.LIST_COMMAS in seen and role not in (*_COUNTS, *_FRACTIONAL):
        return Separator.LIST
    if seen & (Spelling.DECIMAL_COMMA | Spelling.GROUPING_POINT):
        return Separator.DECIMAL
    if role is None and _LIST_NAME.search(name):
        return Separator.LIST
    if Spelling.LONE_COMMA in seen:
        if Spelling.GROUPING_COMMA in seen:
            return Separator.THOUSANDS if role in _COUNTS else Separator.LIST
        likely = delimiter == ";" or Spelling.DECIMAL_POINT in seen or role in _FRACTIONAL
        return Separator.DECIMAL if likely and role not in _PORTS else Separator.LIST
    grouping = Spelling.GROUPING_COMMA | Spelling.DECIMAL_POINT | Spelling.PADDED
    if seen & grouping or role in (*_COUNTS, *_PORTS):
        return Separator.THOUSANDS
    return Separator.UNKNOWN if delimiter else Separator.LIST


def point_in(role: Role | None, seen: Spelling, delimiter: str, others: Spelling) -> Separator:
    """What the point of 1.234 is. The `others` of a table can raise a doubt, and settle none."""
    if Spelling.DECIMAL_POINT in seen or not delimiter:
        return Separator.DECIMAL
    if seen & (Spelling.GROUPING_POINT | Spelling.DECIMAL_COMMA):
        return Separator.THOUSANDS
    whole = role in (*_COUNTS, *_PORTS) or Spelling.PADDED in seen
    if delimiter == ";":  # what spreadsheets write where the comma is the decimal separator
        return Separator.THOUSANDS if whole else Separator.UNKNOWN
    in_doubt = Spelling.DECIMAL_COMMA in others and (whole or delimiter != ",")
    return Separator.UNKNOWN if in_doubt else Separator.DECIMAL
