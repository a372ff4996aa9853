"""The mappings of several datasets, side by side."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pandas as pd

from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.mapping.analysis import MapResult, map_attacks
from hettui.engine.mapping.settings import MapSettings
from hettui.flows.table import Flows

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several datasets, each mapped alone with its own thresholds."""

    attacks: pd.DataFrame
    """Every dataset's rows of `MapResult.attacks`, with the `dataset` of each."""
    types: pd.DataFrame
    """Indexed by attack, with a column per dataset. Names that differ only in case share a row."""
    spellings: pd.DataFrame
    """The same shape, with each dataset's own name for the attack."""
    mappings: Mapping[str, MapResult]
    settings: MapSettings


def for_each(datasets: Mapping[str, T], work: Callable[[T], R]) -> dict[str, R]:
    """`work` on each dataset. A fault in any says which it was."""
    results = {}
    for name, dataset in datasets.items():
        try:
            results[name] = work(dataset)
        except InputError as error:
            raise InputError(error.cause, error.fix, error.file or name, error.line) from error
    return results


def compare_datasets(
    datasets: Mapping[str, Flows], settings: MapSettings, progress: Progress, *, portable: bool
) -> Comparison:
    """Map each alone; if their features are `portable`, on just those that all of them have."""
    if portable:
        from hettui.engine.features.portable.derive import made_equal  # which starts numba

        datasets = dict(zip(datasets, made_equal(list(datasets.values())), strict=True))
    mappings = for_each(datasets, lambda flows: map_attacks(flows, settings, progress))
    attacks = pd.concat({name: m.attacks for name, m in mappings.items()}, names=["dataset", None])
    attacks = attacks.reset_index(0).reset_index(drop=True)
    spellings = _spellings(mappings)
    types = {
        name: spellings[name].map(dict(zip(m.measures.attacks, m.type_names, strict=True)))
        for name, m in mappings.items()
    }
    return Comparison(attacks, pd.DataFrame(types, dtype=object), spellings, mappings, settings)


def _spellings(mappings: Mapping[str, MapResult]) -> pd.DataFrame:
    first: dict[str, str] = {}
    columns = {
        dataset: {first.setdefault(name.casefold(), name): name for name in m.measures.attacks}
        for dataset, m in mappings.items()
    }
    rows = pd.Index([first[key] for key in sorted(first)], name="attack")
    return pd.DataFrame(columns, rows, dtype=object)


def dataset_names(paths: Sequence[Path]) -> list[str]:
    """Each path's last part; or all of it, and then its place, where that is not enough."""
    names = [path.name or str(path) for path in paths]
    names = [str(p) if names.count(n) > 1 else n for p, n in zip(paths, names, strict=True)]
    return [f"{n} ({k})" if names.count(n) > 1 else n for k, n in enumerate(names, 1)]
