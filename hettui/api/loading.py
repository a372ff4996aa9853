"""From whatever a caller has to `Flows`. The command line and the workbench load through here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from hettui.api.options import LoadOptions
from hettui.core.errors import SettingError, missing_extra
from hettui.core.kernels import warm_up
from hettui.core.progress import Progress, silent
from hettui.core.settings import Settings
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.table import Flows
from hettui.readers.options import ReadOptions
from hettui.readers.reading import read_frame, read_paths

S = TypeVar("S", bound=Settings)
PathName = str | os.PathLike[str]
Data = PathName | Sequence[PathName] | pd.DataFrame | Flows
"""What a Python call can analyse."""
FILES_READ: set[Path] = set()
"""Every file that this process has read flows from. `hettui.save` overwrites none of them."""


def prepare(
    data: Data, settings_class: type[S], options: dict[str, Any], progress: Progress
) -> tuple[Flows, S]:
    """Load `data` as the keyword `options` say, and make an analysis's settings of the rest."""
    settings, loading = sort_options(settings_class, options)
    return open_flows(data, loading, progress), settings


def sort_options(settings_class: type[S], options: dict[str, Any]) -> tuple[S, LoadOptions]:
    """Split keyword `options` into an analysis's settings and those of loading."""
    left = dict(options)
    settings = settings_class.taken_from(left)
    loading = LoadOptions.taken_from(left)
    if left:
        known = ", ".join(spec.name for spec in settings.specs() + loading.specs())
        raise SettingError(f"There is no option {next(iter(left))!r}. The options are {known}.")
    return settings, loading


def open_flows(data: Data, options: LoadOptions, progress: Progress = silent) -> Flows:
    """Read `data`, and derive, filter and exclude as `options` say."""
    reading = ReadOptions.of(options)
    if options.features == "portable":
        warm_up()
    if options.scheduler:
        flows = _read_for_cluster(data, reading, options, progress)
    else:
        flows = _read(data, reading, progress)
    FILES_READ.update(Path(path).absolute() for path in flows.origin.paths)
    if options.features == "portable":
        from hettui.engine.features.portable.derive import portable

        flows = portable(flows, progress, options.windows)
    if options.local:
        flows = replace(flows, local=(*flows.local, *options.local))
    if options.where:
        from hettui.flows.filters import filtered

        flows = filtered(flows, options.where, progress)
    return flows.exclude(options.exclude) if options.exclude else flows


def networks(data: Any, settings: TransferSettings) -> dict[str, Any]:
    """Each network's data by name. Paths are read together if the test takes one dataset."""
    several = _each(data)
    if settings.takes_one_dataset and all(isinstance(one, str | os.PathLike) for one in several):
        several = [tuple(several)]
    return named_datasets(several)


def named_datasets(data: Any) -> dict[str, Any]:
    """One dataset, a list of them or a dict, as a dict. Each is named for its path."""
    from hettui.engine.mapping.comparison import dataset_names

    if isinstance(data, Mapping):
        return {str(name): one for name, one in data.items()}
    several = _each(data)
    names = dataset_names([Path(_path_of(one)) for one in several])
    return dict(zip(names, several, strict=True))


def paths_among(data: object) -> list[Path]:
    """The paths in whatever a caller gave. A DataFrame, flows or a baseline in memory have none."""
    return [Path(one) for one in _each(data) if isinstance(one, str | os.PathLike)]


def _each(data: object) -> list[Any]:
    return list(data) if isinstance(data, list | tuple) else [data]


def _path_of(data: Data) -> str:
    if isinstance(data, Flows):
        return data.origin.files[0]
    if isinstance(data, pd.DataFrame):
        return "DataFrame"
    return os.fspath(data if isinstance(data, str | os.PathLike) else next(iter(data), ""))


def _read(data: Data, options: ReadOptions, progress: Progress) -> Flows:
    if isinstance(data, Flows):
        if options != ReadOptions():
            given = ", ".join(options.arguments())
            raise SettingError(f"These flows are already read. Give {given} to hettui.load.")
        return data
    if isinstance(data, pd.DataFrame):
        return read_frame(data, options, progress)
    return read_paths(_paths(data), options, progress)


def _read_for_cluster(
    data: Data, reading: ReadOptions, options: LoadOptions, progress: Progress
) -> Flows:
    """Workers read what `convert` wrote themselves. Other input they map from the cache."""
    try:
        from hettui.core.cluster import connect
    except ModuleNotFoundError as error:
        raise missing_extra("--scheduler", "cluster") from error
    from hettui.readers.partitions.reading import open_partitions

    progress("Connecting to the cluster", 0, 0)
    runner = connect(str(options.scheduler))
    flows = None
    as_written = options.features == "own" and reading.arguments() in ([], ["--no-cache"])
    if as_written and not isinstance(data, Flows | pd.DataFrame):
        flows = open_partitions(_paths(data), runner, progress)
    return flows or replace(_read(data, reading, progress), runner=runner)


def _paths(data: PathName | Sequence[PathName]) -> list[Path]:
    return [Path(path) for path in ([data] if isinstance(data, str | os.PathLike) else data)]
