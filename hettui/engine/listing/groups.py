"""Flows grouped by any columns. The groups are a table too, so they filter, sort and list alike."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints, Rows, position_type, positions_of
from hettui.core.errors import SettingError
from hettui.core.progress import Progress, silent
from hettui.engine.listing.analysis import (
    Listing,
    added_fields,
    field_array,
    list_flows,
    named_fields,
)
from hettui.engine.listing.grouping import Codes, Grouping
from hettui.engine.listing.settings import ListSettings
from hettui.flows.columns import IDENTIFIERS, Column, Kind, Role, free_name
from hettui.flows.filters import narrow
from hettui.flows.filters.fields import CLASS, Coded, Field, Numbers, Texts, aliased, field_of
from hettui.flows.filters.numbers import seconds_of
from hettui.flows.store import Derived, Location, Store
from hettui.flows.table import Flows

STEPS = 16
"""The equal stretches of time in a timeline. Each takes four bits of a 64-bit number."""
_LEVELS = np.array(list(" ▁▂▃▄▅▆▇"))  # a full block would run into the line above
_ENDS = {"sources": ("src", Role.SOURCE), "destinations": ("dst", Role.DESTINATION)}
_MISLEADING = (Role.BYTES, Role.LABEL, *IDENTIFIERS)  # in a table of groups


@dataclass(frozen=True, eq=False)
class GroupTable:
    """One row for each group: its keys, its measures, and each class's share of it."""

    grouping: Grouping
    table: Flows
    keys: tuple[str, ...]
    measures: dict[str, str]
    """The column of `flows`, `bytes`, `first` and so on, which gives way to a key of its name."""
    timelines: NDArray[np.uint64] | None
    span: tuple[float, float]
    """The time that a timeline covers."""

    @property
    def has_bytes(self) -> bool:
        """Whether the flows have any count of bytes."""
        return numbers_named(self.grouping.flows, "bytes") is not None

    def listed(self, settings: ListSettings, progress: Progress = silent) -> "Groups":
        """Those that pass `having`. Unless sorted, the largest come first, or time runs forward."""
        table = self.table
        if settings.having:
            table, _ = narrow(table, settings.having, progress)
        chosen = settings
        if settings.sort is None:
            by_time = table.columns[0].kind is Kind.TIME
            sort = self.keys[0] if by_time else self.measures["flows"]
            chosen = replace(settings, sort=sort, descending=settings.descending or not by_time)
        known = {column.name: field_of(column, table) for column in table.columns}
        if self.timelines is not None:
            name = self.measures["timeline"]
            fields = list(known.items())
            drawn = Texts(Column(name, Kind.TEXT), partial(_drawn, self.timelines, table))
            fields.insert(list(known).index(self.measures["first"]), (name, drawn))
            known = dict(fields)
        return Groups(self, list_flows(table, chosen, progress, known, self.keys), settings)


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups that were asked for, in order."""

    every: GroupTable
    listing: Listing
    settings: ListSettings

    @property
    def groups(self) -> pd.DataFrame:
        """A row for each group. Times are seconds since 1970, and a missing key stays missing."""
        listing = self.listing
        columns = [name for name in listing.fields if name != self.every.measures["timeline"]]
        frame = listing.flows.frame(listing.positions(slice(None)), columns)
        counts = (self.every.measures[name] for name in ("flows", *_ENDS))
        return frame.astype({n: np.int64 for n in counts if n in frame}).reset_index(drop=True)

    def rows_of(self, line: int) -> Ints:
        """The positions of one listed group's flows, among those that were grouped."""
        [group] = self.listing.flows.input_rows(self.listing.positions(slice(line, line + 1))) - 1
        return np.flatnonzero(self.every.grouping.of_rows == group)


def group_flows(flows: Flows, settings: ListSettings, progress: Progress = silent) -> Groups:
    """Group as `settings.group_by` says, and list the groups as the other settings do."""
    return group_table(flows, settings.group_by, progress).listed(settings, progress)


def group_table(flows: Flows, by: Sequence[str], progress: Progress = silent) -> GroupTable:
    """Every group of these columns, roles or time buckets, in the order of their first flows."""
    if not by:
        raise SettingError("Name a column to group by.")
    keys = {name: key_field(flows, name) for name in by}
    grouping = Grouping.by(flows, list(keys.values()), progress)
    names = {
        name: free_name(name, keys)
        for name in ("flows", "bytes", *_ENDS, "timeline", "first", "last")
    }
    by_class = any(k.column is CLASS or k.column.name == flows.origin.label for k in keys.values())
    has_buckets = any(key.column.kind is Kind.TIME for key in keys.values())
    missing = partial(np.full, len(grouping), np.nan)
    size = numbers_named(flows, "bytes")
    time = numbers_named(flows, "time")
    jobs: dict[str, Callable[[], Any]] = {
        "times": partial(_times, grouping, time, not has_buckets),
        "flows": lambda: grouping.sizes,
        "bytes": partial(grouping.sums, size.read) if size else missing,
    }
    for name, (alias, role) in _ENDS.items():
        if (end := aliased(alias, flows)) and all(k.column.role is not role for k in keys.values()):
            jobs[name] = partial(grouping.hosts, end[0])
    if flows.labelled and not by_class:
        jobs["shares"] = partial(_shares, grouping)
    results = flows.runner.here.run(call, [(job,) for job in jobs.values()], "Adding up", progress)
    found = dict(zip(jobs, results, strict=True))
    found["first"], found["last"], timelines, span = found.pop("times")
    shares = {free_name(f"{n}_share", keys): read for n, read in found.pop("shares", {}).items()}
    columns = [_key_column(name, key) for name, key in keys.items()]
    for name in found:
        kind = Kind.TIME if name in ("first", "last") else Kind.NUMBER
        columns.append(Column(names[name], kind, Role.BYTES if names[name] == "bytes" else None))
    cells = {name: _key_cells(grouping, key) for name, key in keys.items()}
    cells |= {names[name]: pa.array(numbers) for name, numbers in found.items()}
    table = Flows(
        Store({}, [len(grouping)], (), added=cells, derived=shares),
        (*columns, *(Column(name, Kind.NUMBER) for name in shares)),
        flows.classes,
        replace(flows.origin, label=None),
        (0,),
        local=flows.local,
    )
    return GroupTable(grouping, table, tuple(keys), names, timelines, span)


def key_field(flows: Flows, name: str) -> Field:
    """A column, a role, or a time bucket such as `time:1h`, whose value is its start."""
    base, colon, length = name.rpartition(":")
    own = {c.name: field_of(c, flows) for c in flows.columns if c.name in (name, base)}
    known = added_fields(flows) | own
    is_bucket = bool(colon) and name not in known
    field, *others = named_fields(flows, [base if is_bucket else name], known).values()
    if others:
        both = f"{field.column.name} and {others[0].column.name}"
        raise SettingError(f"{name} stands for {both}. Group by one of them, or by each.")
    if not is_bucket:
        return field
    if not isinstance(field, Numbers) or field.column.kind is not Kind.TIME:
        raise SettingError(f"{base} holds no times, so it has no buckets. Try time:{length}.")
    seconds = seconds_of(length)
    if seconds is None or not 1e-6 <= seconds < 1e10:
        raise SettingError(f"{length!r} is no length of time. Write one as 30s, 5min, 1h or 1d.")
    return bucketed(field, seconds)


def bucketed(time: Numbers, seconds: float) -> Numbers:
    """Each time as the start of its bucket. Buckets count from 1970, so days start at 00:00 UTC."""
    return Numbers(time.column, lambda rows: np.floor(time.read(rows) / seconds) * seconds)


def numbers_named(flows: Flows, alias: str) -> Numbers | None:
    """The numbers behind a name such as `bytes`, if these flows have them."""
    return next((field for field in aliased(alias, flows) if isinstance(field, Numbers)), None)


def _key_column(name: str, key: Field) -> Column:
    role = key.column.role
    return replace(key.column, name=name, role=None if role in _MISLEADING else role)


def _key_cells(grouping: Grouping, key: Field) -> pa.Array:
    if isinstance(key, Coded):
        codes = np.concatenate(grouping.of_first_rows(key.codes))
        return pa.DictionaryArray.from_arrays(codes, key.values, safe=False)
    if isinstance(key, Texts):
        texts = pa.concat_arrays(grouping.of_first_rows(key.read))
        return pa.DictionaryArray.from_arrays(np.arange(len(texts), dtype=np.int32), texts)
    if key.is_wide:
        return pa.concat_arrays(grouping.of_first_rows(partial(field_array, key)))
    return pa.array(np.concatenate(grouping.of_first_rows(key.read)), from_pandas=True)


def _times(
    grouping: Grouping, time: Numbers | None, with_timelines: bool
) -> tuple[Floats, Floats, NDArray[np.uint64] | None, tuple[float, float]]:
    """When each group's first and last flows began, and its flows in each step of the whole."""
    first, last = grouping.extremes(time.read) if time else [np.full(len(grouping), np.nan)] * 2
    start = float(np.fmin.reduce(first, initial=np.nan))
    end = float(np.fmax.reduce(last, initial=np.nan))
    if not (time and with_timelines and 0 < end - start < math.inf):
        return first, last, None, (start, end)

    def steps(rows: Rows) -> Ints:
        places = np.minimum((time.read(rows) - start) * (STEPS / (end - start)), STEPS - 1)
        return np.asarray(np.fmin(places, STEPS).astype(np.int32))  # the last is for no time

    timelines = np.zeros(len(grouping), np.uint64)
    most = np.zeros(len(grouping), np.int64)
    for tallies in grouping.tallies(Codes(steps, STEPS + 1)):
        groups, places, counts = (numbers[tallies[1] < STEPS] for numbers in tallies)
        np.maximum.at(most, groups, counts)
        levels = np.ceil(counts * (len(_LEVELS) - 1) / most[groups]).astype(np.uint64)
        np.add.at(timelines, groups, levels << (4 * places).astype(np.uint64))
    return first, last, timelines, (start, end)


def _drawn(timelines: NDArray[np.uint64], table: Flows, rows: Rows) -> pa.Array:
    packed = timelines[table.input_rows(rows) - 1]
    levels = packed[:, None] >> np.arange(0, 4 * STEPS, 4, dtype=np.uint64) & np.uint64(15)
    return pa.array(_LEVELS[levels].view(f"U{STEPS}").ravel().tolist(), pa.string())


def _shares(grouping: Grouping) -> dict[str, Derived]:
    """Only the counts that occur are kept: a full table would be groups times classes."""
    names = grouping.flows.classes.names
    kind = position_type(len(grouping) * len(names) + 1)
    pairs = [np.empty(0, kind)]
    counts = []
    is_present = np.zeros(len(names), bool)
    for groups, classes, rows in grouping.tallies(Codes(grouping.flows.labels, len(names))):
        pairs.append((groups * len(names) + classes).astype(kind))
        counts.append(rows.astype(grouping.of_rows.dtype))
        is_present[classes] = True
    known = np.concatenate([*pairs, np.array([np.iinfo(kind).max], kind)])
    tallies = np.concatenate([*counts, np.zeros(1, grouping.of_rows.dtype)])

    def share(number: int, location: Location) -> Floats:
        rows = location.positions
        groups = positions_of(rows, len(grouping))
        wanted = groups.astype(kind) * len(names) + number
        places = known.searchsorted(wanted)
        return np.asarray(tallies[places] * (known[places] == wanted) / grouping.sizes[groups])

    return {name: partial(share, at) for at, name in enumerate(names) if is_present[at]}
