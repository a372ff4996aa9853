"""Several datasets' mappings, side by side."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hettui.api.loading import Data, open_flows, sort_options
from hettui.core.errors import SettingError
from hettui.core.progress import Progress, silent
from hettui.engine.mapping.comparison import Comparison, compare_datasets, dataset_names, for_each
from hettui.engine.mapping.settings import MapSettings
from hettui.flows.table import Flows


def compare_mappings(
    datasets: Sequence[Data] | Mapping[str, Data], *, progress: Progress = silent, **options: Any
) -> Comparison:
    """Map each dataset alone, with the options of `hettui map`. A dict names the datasets."""
    settings, loading = sort_options(MapSettings, options)
    if isinstance(datasets, str | os.PathLike | pd.DataFrame | Flows) or len(datasets) < 2:
        raise SettingError("Give a list or a dict of at least two datasets.")
    if not isinstance(datasets, Mapping):
        paths = [Path(data if isinstance(data, str | os.PathLike) else "data") for data in datasets]
        datasets = dict(zip(dataset_names(paths), datasets, strict=True))
    loaded = for_each(datasets, lambda data: open_flows(data, loading, progress))
    return compare_datasets(loaded, settings, progress, portable=loading.features == "portable")
