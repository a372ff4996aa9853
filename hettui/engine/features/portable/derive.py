"""Turn any flows into flows whose features are the portable columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats
from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress, silent
from hettui.engine.features.connections.table import PerConnection, joined_rows
from hettui.engine.features.portable.basics import Basics, InputColumns
from hettui.engine.features.portable.catalogue import CATALOGUE, Portable, windows_named
from hettui.engine.features.portable.settings import Windows
from hettui.engine.features.portable.windows import TrafficCounts, count_windows
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.store import Derived, Location
from hettui.flows.table import ALL, Flows

USUAL = Windows()


@dataclass(frozen=True, eq=False)
class _PortableColumn:
    """Only the windows' counts are held. The rest is computed when it is read."""

    name: str
    inputs: InputColumns
    windows: Windows
    counts: TrafficCounts

    def __call__(self, location: Location) -> NDArray[Any]:
        def count(counter: str, outcome: int) -> Floats:
            return self.counts[counter, outcome][location.input_rows].astype(np.float64)

        entry = _entries(self.windows)[self.name]
        block = Basics(self.inputs, location)
        if self.inputs.facts.issuperset(entry.needs):
            return entry.formula(block, count)
        return block.column(entry.in_kdd)


def is_portable(flows: Flows) -> bool:
    """Whether the features are the portable ones."""
    return _windows_of(flows) is not None


def portable(flows: Flows, progress: Progress = silent, windows: Windows = USUAL) -> Flows:
    """The same rows, with their connections' portable columns as their only features.

    The windows run over all that was read, so a filter never changes a row's values.
    """
    if earlier := _windows_of(flows):
        if windows not in (USUAL, earlier):
            raise SettingError("These flows are already portable, over other windows.")
        return flows
    joined = joined_rows(flows, progress)
    connections = joined.table(flows) if joined else flows
    inputs = InputColumns(connections, joined)
    entries = _available(flows, inputs, windows)
    if not entries:
        cause = "portable features need durations, sizes, or endpoints and times, and none is here"
        raise InputError(cause, "Use the file's own features", flows.origin.files[0])
    notes = list(flows.notes)
    if missing := ", ".join(name for name in _entries(windows) if name not in entries):
        notes.append(f"{flows.origin.format} cannot supply these portable features: {missing}.")
    if joined:
        inputs.hold(connections, progress)
    counts: TrafficCounts = {}
    if "endpoints" in inputs.facts:
        times = Basics(inputs, inputs.store.locate(ALL)).column(inputs.roles[Role.TIME].name)
        counts = count_windows(inputs, times, windows, progress, flows.runner.here)
        notes += _coarse(times, windows)
    derived: dict[str, Derived] = {n: _PortableColumn(n, inputs, windows, counts) for n in entries}
    if joined:
        derived = {n: PerConnection(joined, one, inputs.store) for n, one in derived.items()}
    context = [column for column in flows.columns if column.name not in entries]
    own = [Column(n, Kind.NUMBER, e.role, categorical=e.categorical) for n, e in entries.items()]
    return replace(
        flows,
        store=flows.store.extended({}, derived),
        columns=(*context, *own),
        context=frozenset(column.name for column in context),
        origin=replace(flows.origin, format=f"{flows.origin.format} as portable features"),
        notes=tuple(notes),
    )


def supplying(flows: Flows, names: Iterable[str], progress: Progress = silent) -> Flows:
    """`flows`, made portable if `names` are portable columns that they lack."""
    wanted = set(names)
    if wanted <= set(flows.features):
        return flows
    windows = windows_named(wanted)
    derivable = wanted <= {entry.name(windows) for entry in CATALOGUE}
    return portable(flows, progress, windows) if derivable else flows


def made_equal(datasets: Sequence[Flows]) -> list[Flows]:
    """Portable datasets without the columns that any of them lacks. Others are left as they are."""
    if not all(map(is_portable, datasets)):
        return list(datasets)
    names = [set(flows.features) for flows in datasets]
    return [
        f.exclude(own - own.intersection(*names)) for f, own in zip(datasets, names, strict=True)
    ]


@cache
def _entries(windows: Windows) -> dict[str, Portable]:
    return {entry.name(windows): entry for entry in CATALOGUE}


def _available(flows: Flows, inputs: InputColumns, windows: Windows) -> dict[str, Portable]:
    """The portable columns that can be derived, or that KDD publishes."""
    names = {column.name for column in flows.columns}
    is_kdd = names.issuperset(entry.in_kdd for entry in CATALOGUE if entry.in_kdd)
    published = is_kdd and windows.traffic_seconds == USUAL.traffic_seconds
    return {
        name: entry
        for name, entry in _entries(windows).items()
        if inputs.facts.issuperset(entry.needs) or (published and entry.in_kdd)
    }


def _windows_of(flows: Flows) -> Windows | None:
    derived = flows.store.derived.values()
    columns = (one.of_connections if isinstance(one, PerConnection) else one for one in derived)
    return next((one.windows for one in columns if isinstance(one, _PortableColumn)), None)


def _coarse(times: Floats, windows: Windows) -> list[str]:
    if len(times) < 10 or windows.traffic_seconds >= 60 or (times[:10] % 60).any():
        return []
    if (times % 60).any():
        return []
    return ["The times are whole minutes, so the traffic features count over each minute."]
