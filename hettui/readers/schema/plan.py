"""The columns of a dataset: their names, roles and kinds, and which of them holds the class."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pyarrow as pa

from hettui.core.errors import InputError
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.table import find_column
from hettui.readers.formats.reader import Cells, Reader, distinct_names
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.profile import Profile, common, key, keys
from hettui.readers.schema.labelling import Labelling, find_labelling
from hettui.readers.values.cells import Style, Votes, measure
from hettui.readers.values.times import Day

TIMES = (Role.TIME, Role.END_TIME)
_WORDS = (Role.SOURCE, Role.DESTINATION, Role.PROTOCOL, Role.SERVICE, Role.STATE)
ANY_KIND = (*_WORDS, Role.TESTBED, Role.IDENTIFIER, Role.LABEL, None)
_REPEATABLE = (Role.TESTBED, Role.IDENTIFIER, Role.LABEL)
_INDEX = re.compile(r"unnamed: 0(\.\d+)*|__index_level_\d+__", re.IGNORECASE)
_MARKS = {"point": ".", "comma": ",", "": ""}
_STRAY_SHARE = 0.1
_SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Plan:
    profile: Profile
    labelling: Labelling
    roles: Mapping[str, Role | None]
    """Every column's name, in order, with the role that the name suggests."""
    declared: Mapping[str, Kind]
    """The kinds that no cell can change."""
    decimal: str
    """The decimal mark, if the user or the profile states it."""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    day_first: bool = True

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        categorical = keys(self.profile.categorical)
        seconds = {key(n): s for p in (common(), self.profile) for n, s in p.seconds.items()}
        columns = []
        for name, role in self.roles.items():
            kind = self.kinds[name]
            role = None if kind is Kind.TEXT and role not in ANY_KIND else role
            category = kind is Kind.NUMBER and (role in _WORDS or key(name) in categorical)
            columns.append(Column(name, kind, role, seconds.get(key(name), 1.0), category))
        return tuple(columns)

    def style(self, reader: Reader) -> Style:
        return Style(self.decimal or reader.decimal, self.day_first)

    def settled(self, votes: Mapping[str, Votes], options: ReadOptions) -> "Plan":
        """This plan with the kinds and the order of dates that the votes show."""
        kinds = {
            name: self.declared.get(name) or _kind(role, votes.get(name, Votes()))
            for name, role in self.roles.items()
        }
        days = {day for one in votes.values() for day in one.open_days}
        order = options.dates or date_order(days) or self.profile.dates
        return replace(self, kinds=kinds, day_first=order != "month-first")


def make_plan(reader: Reader, names: Sequence[str], sample: Cells, options: ReadOptions) -> Plan:
    """A plan for the columns `names`, as far as the first rows show."""
    profile = reader.profile
    cells = by_name(sample, reader.profile)
    cells = {
        name: cells[name.casefold()][:_SAMPLE_ROWS] for name in names if name.casefold() in cells
    }
    if options.profile:
        _check_named_columns(profile, names)
    labelling = find_labelling(names, cells, profile, options)
    roles = _roles(names, profile) | dict.fromkeys(labelling.columns, Role.LABEL)
    stated = {key(name): kind for name, kind in reader.kinds.items()}
    stated |= dict.fromkeys(keys(profile.text), Kind.TEXT)
    declared = {name: stated[key(name)] for name in names if key(name) in stated}
    declared |= {n: Kind.TEXT for n, role in roles.items() if role in (Role.LABEL, Role.IDENTIFIER)}
    plan = Plan(profile, labelling, roles, declared, _MARKS[options.decimal or profile.decimal])
    style = plan.style(reader)
    votes = {n: measure(one, style).votes() for n, one in cells.items() if n not in declared}
    if not any(role not in (Role.LABEL, Role.IDENTIFIER) for role in roles.values()):
        cause = "has no columns but labels and identifiers"
        raise InputError(cause, "Export the flows with their features", reader.name)
    return plan.settled(votes, options)


def proper_names(names: Sequence[str], profile: Profile) -> list[str]:
    """Names as the profile spells them."""
    spelled = {key(name): name for name in profile.columns}
    return distinct_names([spelled.get(key(name), name) for name in names])


def by_name(cells: Cells, profile: Profile) -> dict[str, pa.Array]:
    """Columns by their proper names in lower case, which is how files are matched."""
    names = proper_names(list(cells.columns), profile)
    return {n.casefold(): one for n, one in zip(names, cells.columns.values(), strict=True)}


def date_order(days: set[Day]) -> str:
    """The order that most dates show, or "" if none shows any."""
    lead = sum((first > 12) - (second > 12) for first, second, _ in days)
    return "day-first" if lead > 0 else "month-first" if lead < 0 else ""


def _check_named_columns(profile: Profile, names: Sequence[str]) -> None:
    """A profile that the user chose must not name columns in vain."""
    present = keys(names)
    for choices in filter(None, [profile.label, profile.verdict, *profile.roles.values()]):
        if not keys(choices) & present:
            find_column(choices[0], names)


def _roles(names: Sequence[str], profile: Profile) -> dict[str, Role | None]:
    roles: dict[str, Role | None] = {
        name: Role.IDENTIFIER if _INDEX.fullmatch(name) else None for name in names
    }
    named = {key(name): name for name in reversed(names)}
    taken: set[Role] = set()
    for word, candidates in [*profile.roles.items(), *common().roles.items()]:
        role = Role(word)
        for name in filter(None, (named.get(key(candidate)) for candidate in candidates)):
            if roles[name] is None and (role in _REPEATABLE or role not in taken):
                roles[name] = role
                taken.add(role)
    return roles


def _kind(role: Role | None, votes: Votes) -> Kind:
    """Numbers or times, if the cells that are neither are few enough to be strays."""
    cells = votes.numbers + votes.times + votes.texts
    if not cells:
        return Kind.TIME if role in TIMES else Kind.TEXT if role in _WORDS else Kind.NUMBER
    if role in TIMES:
        return Kind.TIME if votes.texts <= cells / 2 else Kind.TEXT
    kind, fitting = max((Kind.NUMBER, votes.numbers), (Kind.TIME, votes.times), key=lambda v: v[1])
    strays = cells / 2 if role not in ANY_KIND else max(cells * _STRAY_SHARE, 1)
    return kind if fitting and cells - fitting <= strays else Kind.TEXT
