"""Testing detectors across networks and across attacks."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hettui.api.loading import Data, open_flows, sort_options
from hettui.core.progress import Progress, silent
from hettui.engine.mapping.comparison import dataset_names
from hettui.engine.transfer.analysis import TransferResult, run_transfer
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.table import Flows


def transfer(
    data: Data | Sequence[Data] | Mapping[str, Data], *, progress: Progress = silent, **options: Any
) -> TransferResult:
    """Train on each network, or attack, and test on each. `options` are `hettui transfer`'s.

    `data` is a list with an entry per network, or a dict that names them. With `periods` or
    `across="attacks"` it is one dataset.
    """
    settings, loading = sort_options(TransferSettings, options)
    named = data if isinstance(data, Mapping) else networks(data, settings)
    settings.check_count(len(named))
    datasets = {str(name): open_flows(one, loading, progress) for name, one in named.items()}
    return run_transfer(datasets, settings, progress)


def networks(data: Any, settings: TransferSettings) -> dict[str, Any]:
    """Each network's data by name. Paths are read together if the test takes one dataset."""
    several = list(data) if isinstance(data, list | tuple) else [data]
    if settings.takes_one_dataset and all(isinstance(one, str | os.PathLike) for one in several):
        several = [tuple(several)]
    names = dataset_names([Path(_path_of(one)) for one in several])
    return dict(zip(names, several, strict=True))


def _path_of(data: Data) -> str:
    if isinstance(data, Flows):
        return data.origin.files[0]
    if isinstance(data, pd.DataFrame):
        return "DataFrame"
    return os.fspath(data if isinstance(data, str | os.PathLike) else next(iter(data), ""))
