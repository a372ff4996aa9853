"""The columns of a dataset: their names, roles and kinds, and which of them holds the class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any

import pyarrow as pa

from hettui.core.errors import InputError
from hettui.flows.columns import CONTEXT, IDENTIFIERS, Column, Kind, Role
from hettui.flows.labels import NORMAL_NAME
from hettui.flows.table import find_column
from hettui.readers.formats.reader import Cells, Reader, distinct_names
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.layout import StoredProfile, stored_reasons
from hettui.readers.profiles.profile import Profile, common, key, keys
from hettui.readers.schema.appearance import appearances
from hettui.readers.schema.joining import (
    GAP,
    Joins,
    find_joins,
    find_packed,
    find_ports,
    split_ports,
    unpack,
)
from hettui.readers.schema.labelling import Labelling, find_labelling
from hettui.readers.schema.roles import infer_roles, stated_roles
from hettui.readers.schema.units import Timing, find_timing
from hettui.readers.values.cells import ColumnEvidence, convert
from hettui.readers.values.notation import Notation, Separator, Spelling, comma_in, point_in
from hettui.readers.values.times import Day

TIMES = (Role.TIME, Role.END_TIME)
_WORDS = (Role.SOURCE, Role.DESTINATION, Role.PROTOCOL, Role.SERVICE, Role.STATE)
_LOCAL = (Role.LOCAL_SOURCE, Role.LOCAL_DESTINATION)
_ALWAYS_TEXT = (*IDENTIFIERS, Role.LABEL)
ANY_KIND = (*_WORDS, *_LOCAL, *_ALWAYS_TEXT, *CONTEXT, Role.TESTBED, None)
_STATED = {
    "point": Notation(Separator.DECIMAL, Separator.THOUSANDS),
    "comma": Notation(Separator.THOUSANDS, Separator.DECIMAL),
}
_STRAY_SHARE = 0.1
SAMPLE_ROWS = 2_000
_SAMPLE_PASSES = 3
_NO_EVIDENCE = ColumnEvidence()


@dataclass(frozen=True)
class Plan:
    """How every piece of a dataset is to be converted. Equal plans give equal parts."""

    profile: Profile
    labelling: Labelling
    roles: Mapping[str, Role | None]
    """Every column's name, in order, with its role."""
    declared: Mapping[str, Kind]
    """The kinds that no cell can change."""
    delimiter: str
    """What parts the cells, or "" in a format with typed numbers."""
    joins: Joins
    reasons: Mapping[str, str] = field(compare=False)
    """By column, why it has its role and its unit."""
    timing: Timing = field(default_factory=Timing)
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    notations: Mapping[str, Notation] = field(default_factory=dict)
    time_spans: frozenset[str] = frozenset()
    """The columns whose cells state their own unit, and so are kept as seconds."""
    spellings: Mapping[str, Spelling] = field(default_factory=dict, compare=False)
    """All that were seen so far. A column that Arrow converts shows none."""

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The columns as `Flows` describes them."""
        categorical = keys(self.profile.categorical)
        columns = []
        for name, role in self.roles.items():
            kind = self.kinds[name]
            role = None if kind is Kind.TEXT and role not in ANY_KIND else role
            category = kind is Kind.NUMBER and (role in _WORDS or key(name) in categorical)
            seconds = 1.0 if name in self.time_spans else self.unit(name)
            columns.append(Column(name, kind, role, seconds, category))
        return tuple(columns)

    def unit(self, name: str) -> float:
        """The seconds in one unit of a column's bare numbers."""
        if self.roles[name] is Role.DURATION:
            return self.timing.seconds
        return self._units.get(key(name), 1.0)

    def cells_of(self, cells: Cells) -> dict[str, pa.Array]:
        """The cells `by_name`, with those that are spread over two columns joined."""
        return self.joins.applied(by_name(cells, self.profile))

    def settled(self, evidence: Mapping[str, ColumnEvidence], options: ReadOptions) -> "Plan":
        """This plan with the kind and the notation that each column's cells show."""
        shown = {name: evidence.get(name, _NO_EVIDENCE) for name in self.roles}
        spellings = {
            name: one.spellings | self.spellings.get(name, Spelling.NONE)
            for name, one in shown.items()
        }
        anywhere = reduce(or_, spellings.values(), Spelling.NONE)
        stated = _STATED.get(options.decimal or self.profile.decimal)
        kinds = {}
        notations = {}
        for name, role in self.roles.items():
            seen = spellings[name]
            notation = stated or Notation(
                point_in(role, seen, self.delimiter, anywhere),
                comma_in(name, role, seen, self.delimiter),
            )
            order = options.dates or date_order(shown[name].open_days) or self.profile.dates
            notations[name] = replace(notation, day_first=order != "month-first")
            is_list = Spelling.LIST in seen or (
                role is None
                and notation.comma is Separator.LIST
                and Spelling.DECIMAL_POINT not in seen
            )
            kinds[name] = self.declared.get(name) or (
                Kind.TEXT if is_list else _kind(role, shown[name])
            )
        spans = self.spans_in(spellings)
        return replace(
            self, kinds=kinds, notations=notations, time_spans=spans, spellings=spellings
        )

    def spans_in(self, spellings: Mapping[str, Spelling]) -> frozenset[str]:
        """The `time_spans` that these spellings show."""
        spans = (name for name, seen in spellings.items() if Spelling.TIME_SPAN in seen)
        return frozenset(name for name in spans if self.unit(name) != 1)

    @cached_property
    def _units(self) -> dict[str, float]:
        profiles = (common(), self.profile)
        return {key(name): unit for one in profiles for name, unit in one.seconds.items()}


def make_plan(
    reader: Reader,
    names: Sequence[str],
    sample: Cells,
    options: ReadOptions,
    delimiter: str = "",
    labelling: Labelling | None = None,
) -> Plan:
    """A plan for the columns `names`, as far as the first rows show.

    `delimiter` stands in for the reader's, where another file of the dataset differs in that.
    A `labelling` is one that more rows have shown.
    """
    profile = reader.profile
    found = {name: one[:SAMPLE_ROWS] for name, one in by_name(sample, profile).items()}
    cells = {name: found[name.casefold()] for name in names if name.casefold() in found}
    looks = appearances(list(names), cells)
    ports, packed = find_ports(looks), find_packed(looks)
    if ports or packed:
        names = [one for name in names for one in (name.split(GAP) if name in packed else [name])]
        names = list(dict.fromkeys(one for name in names for one in (name, ports.get(name, name))))
        split = split_ports(unpack(found, packed), ports)
        cells = {name: split[name.casefold()] for name in names if name.casefold() in split}
        looks = appearances(names, cells)
    if options.profile:
        _check_named_columns(profile, names)
    roles = stated_roles(names, profile)
    labelling = labelling or find_labelling(roles, cells, profile, options)
    roles.of |= dict.fromkeys(labelling.reasons, Role.LABEL)
    roles.reasons |= labelling.reasons
    infer_roles(roles, looks)
    joins = find_joins(roles, looks, ports, packed)
    stated = {key(name): kind for name, kind in reader.kinds.items()}
    stated |= dict.fromkeys(keys(profile.text), Kind.TEXT)
    declared = {n: stated[key(n)] for n in names if key(n) in stated and n not in joins.dates}
    declared |= {name: Kind.TEXT for name, role in roles.of.items() if role in _ALWAYS_TEXT}
    if all(role in _ALWAYS_TEXT for role in roles.of.values()):
        cause = "has no columns but labels and identifiers"
        raise InputError(cause, "Export the flows with their features", reader.name)
    delimiter = delimiter or reader.delimiter
    plan = Plan(profile, labelling, roles.of, declared, delimiter, joins, roles.reasons)
    plan = plan.settled({}, options)
    found = joins.applied(found)
    cells = {name: found[name.casefold()] for name in cells if declared.get(name) is not Kind.TEXT}
    for _ in range(_SAMPLE_PASSES):
        notations = plan.notations
        read = {name: convert(one, notations[name]) for name, one in cells.items()}
        evidence = {name: one.evidence(cells[name]) for name, one in read.items()}
        plan = plan.settled(evidence, options)
        if plan.notations == notations:
            break
    plan = replace(plan, timing=find_timing(roles, read, profile))
    if isinstance(profile, StoredProfile):
        plan = replace(plan, reasons=stored_reasons(names))
    return replace(plan, time_spans=plan.spans_in(plan.spellings))


def keys_in_force(reader: Reader, plan: Plan, options: ReadOptions) -> dict[str, Any]:
    """The profile and the options that a file was read with, as the keys of one profile."""
    profile = plan.profile
    labelling = plan.labelling
    normal = options.normal or profile.normal
    if NORMAL_NAME in options.normal:
        normal += profile.normal_labels
    alone = (labelling.label,) if labelling.label and not labelling.verdict else ()
    return replace(
        profile,
        name=reader.format,
        match=tuple(name for name in proper_names(reader.names, profile) if name in plan.roles),
        verdict=alone or (profile.verdict if labelling.verdict else ()),
        normal=normal,
        order=options.order or profile.order,
        dates=options.dates or profile.dates,
        decimal=options.decimal or profile.decimal,
    ).stated_keys()


def proper_names(names: Sequence[str], profile: Profile) -> list[str]:
    """Names as the profile spells them."""
    spelled = {key(name): name for name in profile.columns}
    return distinct_names([spelled.get(key(name), name) for name in names])


def by_name(cells: Cells, profile: Profile) -> dict[str, pa.Array]:
    """Columns by their proper names in lower case, which is how files are matched."""
    names = proper_names(list(cells.columns), profile)
    return {n.casefold(): one for n, one in zip(names, cells.columns.values(), strict=True)}


def date_order(days: Iterable[Day]) -> str:
    """The order that most dates show, or "" if none shows any."""
    lead = sum((first > 12) - (second > 12) for first, second, _ in days)
    return "day-first" if lead > 0 else "month-first" if lead < 0 else ""


def _check_named_columns(profile: Profile, names: Sequence[str]) -> None:
    """A profile that the user chose must not name columns in vain."""
    present = keys(names)
    for choices in filter(None, [profile.label, profile.verdict, *profile.roles.values()]):
        if not keys(choices) & present:
            find_column(choices[0], names)


def _kind(role: Role | None, evidence: ColumnEvidence) -> Kind:
    """Numbers or times, if the cells that are neither are few enough to be strays."""
    cells = evidence.numbers + evidence.times + evidence.texts
    if not cells:
        return Kind.TIME if role in TIMES else Kind.TEXT if role in _WORDS else Kind.NUMBER
    if role in TIMES:
        return Kind.TIME if evidence.texts <= cells / 2 else Kind.TEXT
    kind, fitting = max(
        (Kind.NUMBER, evidence.numbers), (Kind.TIME, evidence.times), key=lambda v: v[1]
    )
    strays = cells / 2 if role not in ANY_KIND else max(cells * _STRAY_SHARE, 1)
    return kind if fitting and cells - fitting <= strays else Kind.TEXT
