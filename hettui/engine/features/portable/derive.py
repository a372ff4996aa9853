"""Turn any flows into flows whose features are the portable columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats
from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress, silent
from hettui.engine.features.portable.basics import Block, Layout
from hettui.engine.features.portable.catalogue import CATALOGUE, Formula, Portable, windows_named
from hettui.engine.features.portable.settings import Windows
from hettui.engine.features.portable.windows import Counts, count_windows
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.store import Piece, Store
from hettui.flows.table import ALL, Flows

USUAL = Windows()


@dataclass(frozen=True)
class Context(Column):
    """A column of the input. It serves filters, incidents and the browser, and is no feature."""

    @property
    def is_feature(self) -> bool:
        return False

    @property
    def is_behaviour(self) -> bool:
        return False


class PortableStore(Store):
    """A store with more columns. Only the counts are held; the rest is worked out when read."""

    def __init__(self, source: Flows, windows: Windows, counts: Counts) -> None:
        super().__init__(source.store.batches, source.store.sizes, list(source.store.coded))
        self.source = source
        self.windows = windows
        self.counts = counts
        self.layout = Layout(source)
        found = {entry.name(windows): self._formula(entry) for entry in CATALOGUE}
        self.formulas = {name: formula for name, formula in found.items() if formula}

    def __reduce__(self) -> tuple[Any, ...]:
        return PortableStore, (self.source, self.windows, self.counts)

    def read(self, out: Floats, names: tuple[str, ...], pieces: list[Piece], finite: bool) -> None:
        for line, name in zip(out, names, strict=True):
            if name in self.formulas:
                self.fill(line, name, pieces)
            else:
                super().read(line[None], (name,), pieces, finite)

    def fill(self, out: NDArray[Any], name: str, pieces: list[Piece]) -> None:
        if name not in self.formulas:
            return super().fill(out, name, pieces)

        def count(tally: str, outcome: int) -> Floats:
            line = np.empty(len(out))
            for part, rows, places in pieces:
                line[places] = self.counts[tally, outcome][self.starts[part] :][rows]
            return line

        out[:] = self.formulas[name](Block(self.layout, pieces, len(out)), count)
        return None

    def may_lack_numbers(self, name: str, pieces: list[Piece]) -> bool:
        return name not in self.formulas and super().may_lack_numbers(name, pieces)

    @property
    def is_reachable(self) -> bool:
        return self.source.store.is_reachable

    def _cells(self, part: int, name: str) -> Any:
        return self.source.store._cells(part, name)

    def _formula(self, entry: Portable) -> Formula | None:
        if self.layout.facts.issuperset(entry.needs):
            return entry.formula
        names = {column.name for column in self.source.columns}
        is_kdd = names.issuperset(other.in_kdd for other in CATALOGUE if other.in_kdd)
        if entry.in_kdd and is_kdd and self.windows.traffic_seconds == USUAL.traffic_seconds:
            return lambda block, _: block.column(entry.in_kdd)
        return None


def is_portable(flows: Flows) -> bool:
    return isinstance(flows.store, PortableStore)


def portable(flows: Flows, progress: Progress = silent, windows: Windows = USUAL) -> Flows:
    """The same rows, with the portable columns as their only features.

    The windows run over all that was read, so a filter never changes a row's values.
    """
    if isinstance(flows.store, PortableStore):
        if windows not in (USUAL, flows.store.windows):
            raise SettingError("These flows are already portable, over other windows.")
        return flows
    source = replace(flows, selection=None, narrowed=(), excluded=frozenset())
    store = PortableStore(source, windows, {})
    if not store.formulas:
        cause = "portable features need durations, sizes, or endpoints and times, and none is here"
        raise InputError(cause, "Use the file's own features", flows.origin.files[0])
    notes = _missing(store)
    if "endpoints" in store.layout.facts:
        times = source.read(ALL, [store.layout.roles[Role.TIME].name])[0]
        store.counts = count_windows(store.layout, times, windows, progress, flows.runner.here)
        notes += _coarse(times, windows)
    entries = {e.name(windows): e for e in CATALOGUE if e.name(windows) in store.formulas}
    columns = (
        *(Context(**vars(c)) for c in flows.columns if c.name not in store.formulas),
        *(Column(n, Kind.NUMBER, e.role, categorical=e.categorical) for n, e in entries.items()),
    )
    format = f"{flows.origin.format} as portable features"
    origin = replace(flows.origin, format=format)
    said = (*flows.notes, *notes)
    return replace(flows, store=store, columns=columns, origin=origin, notes=said)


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


def _missing(store: PortableStore) -> list[str]:
    names = [entry.name(store.windows) for entry in CATALOGUE]
    missing = ", ".join(name for name in names if name not in store.formulas)
    format = store.source.origin.format
    return [f"{format} cannot supply these portable features: {missing}."] if missing else []


def _coarse(times: Floats, windows: Windows) -> list[str]:
    if len(times) < 10 or windows.traffic_seconds >= 60 or (times[:10] % 60).any():
        return []
    if (times % 60).any():
        return []
    return ["The times are whole minutes, so the traffic features count over each minute."]
