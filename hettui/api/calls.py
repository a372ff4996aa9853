"""The Python calls: `hettui.map` and the rest. Each imports its analysis when it is called."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from hettui.api import analyses
from hettui.api.loading import (
    Data,
    PathName,
    named_datasets,
    networks,
    open_flows,
    prepare,
    sort_options,
)
from hettui.api.options import with_options
from hettui.api.provenance import noting_inputs
from hettui.core.errors import SettingError
from hettui.core.kernels import warm_up
from hettui.core.progress import Progress, silent
from hettui.core.settings import Settings
from hettui.engine.grid.settings import EvaluateSettings
from hettui.engine.listing.settings import ListSettings
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.models.settings import CompareSettings
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.table import Flows
from hettui.readers.partitions.settings import ConvertSettings
from hettui.views.notebook import displayed
from hettui.views.results.listing import flows_view

if TYPE_CHECKING:
    from hettui.engine.audit.analysis import AuditResult
    from hettui.engine.grid.result import EvaluateResult
    from hettui.engine.host.analysis import HostResult
    from hettui.engine.listing.groups import Groups
    from hettui.engine.mapping.analysis import MapResult
    from hettui.engine.mapping.comparison import Comparison
    from hettui.engine.mapping.evidence import Evidence
    from hettui.engine.mapping.firmness import Firmness
    from hettui.engine.models.fitting import Trained
    from hettui.engine.models.results import (
        CompareResult,
        DatasetsResult,
        PredictResult,
        TrainResult,
    )
    from hettui.engine.overlap.analysis import OverlapResult
    from hettui.engine.rare.analysis import RareResult
    from hettui.engine.replay.result import ReplayResult
    from hettui.engine.replay.sweep import SweepResult
    from hettui.engine.transfer.analysis import TransferResult


@with_options()
@noting_inputs
def load(data: Data, *, progress: Progress = silent, **options: Any) -> Flows:
    """Read files, folders or a DataFrame once, to hand to any number of analyses."""
    return displayed(prepare(data, Settings, options, progress)[0], flows_view)


@with_options(analyses.INFO.settings, analyses.INFO.targets)
@noting_inputs
def info(data: Data, *, progress: Progress = silent, **options: Any) -> AuditResult:
    """Describe a dataset: its classes, shortcuts, duplicates, repairs and suspect labels."""
    return analyses.INFO.call(data, options, progress)


@with_options(ListSettings)
@noting_inputs
def group(
    data: Data, group_by: str | Sequence[str], *, progress: Progress = silent, **options: Any
) -> Groups:
    """Group flows by columns, roles or time buckets, as in `group(data, ["src", "time:1h"])`."""
    from hettui.engine.listing.groups import group_flows
    from hettui.views.results.groups import groups_view

    flows, settings = prepare(data, ListSettings, options | {"group_by": group_by}, progress)
    return displayed(group_flows(flows, settings, progress), groups_view)


@with_options(analyses.HOST.settings)
@noting_inputs
def host(data: Data, address: str, *, progress: Progress = silent, **options: Any) -> HostResult:
    """Describe one host: what it serves and uses, its peers, names, traffic and incidents."""
    return analyses.HOST.call(data, options | {"address": address}, progress)


@with_options(analyses.MAP.settings)
@noting_inputs
def map(data: Data, *, progress: Progress = silent, **options: Any) -> MapResult:
    """Score each attack's point, collective and contextual association, and name its type."""
    return analyses.MAP.call(data, options, progress)


@with_options(analyses.EXPLAIN.settings)
@noting_inputs
def explain(data: Data, attack: str, *, progress: Progress = silent, **options: Any) -> Evidence:
    """Show the evidence behind one attack's type: each feature, its distributions, its runs."""
    return analyses.EXPLAIN.call(data, options | {"attack": attack}, progress)


@with_options(analyses.FIRMNESS.settings)
@noting_inputs
def firmness(data: Data, *, progress: Progress = silent, **options: Any) -> Firmness:
    """Show how often each type survives a block bootstrap, and other values of the settings."""
    return analyses.FIRMNESS.call(data, options, progress)


@with_options(analyses.REPLAY.settings)
@noting_inputs
def replay(data: Data, *, progress: Progress = silent, **options: Any) -> ReplayResult:
    """Run DBSCAN on every sliding window, call noise an attack, and count the hits and misses."""
    return analyses.REPLAY.call(data, options, progress)


@with_options(analyses.SWEEP.settings)
@noting_inputs
def sweep(data: Data, *, progress: Progress = silent, **options: Any) -> SweepResult:
    """Replay every pair of `eps` and `min_pts`. With neither, replay the paper's four settings."""
    return analyses.SWEEP.call(data, options, progress)


@with_options(analyses.OVERLAP.settings, analyses.OVERLAP.targets)
@noting_inputs
def overlap(data: Data, *, progress: Progress = silent, **options: Any) -> OverlapResult:
    """Find identical rows with different labels, and the accuracy ceiling that they set."""
    return analyses.OVERLAP.call(data, options, progress)


@with_options(analyses.RARE.settings, analyses.RARE.targets)
@noting_inputs
def rare(data: Data, *, progress: Progress = silent, **options: Any) -> RareResult:
    """Rank records by their rarest combination of categories and by their numbers."""
    return analyses.RARE.call(data, options, progress)


@with_options(analyses.TRAIN.settings, analyses.TRAIN.targets)
@noting_inputs
def train(data: Data, *, progress: Progress = silent, **options: Any) -> TrainResult:
    """Train a classifier on distinct rows, and measure it on others that it has not seen."""
    return analyses.TRAIN.call(data, options, progress)


@with_options()
@noting_inputs
def predict(
    data: Data, load: PathName | Trained, *, progress: Progress = silent, **options: Any
) -> PredictResult:
    """Label each flow with a model: a file's path, or the `model` of a result."""
    from hettui.engine.models import analysis
    from hettui.engine.models.storage import load_model
    from hettui.views.results.models import predict_view

    trained = load_model(Path(load)) if isinstance(load, str | os.PathLike) else load
    flows = prepare(data, Settings, options, progress)[0]
    return displayed(analysis.predict(flows, trained, progress), predict_view)


@with_options(CompareSettings)
@noting_inputs
def compare(
    data: Data | Sequence[Data] | Mapping[str, Data],
    *,
    test: Data | None = None,
    each: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> CompareResult | DatasetsResult:
    """Train each of `model=[...]` on the same rows, and measure on held-out rows or on `test`.

    A model is a name or a classifier with `fit` and `predict`, and a dict names them. A dict of
    datasets, or a list with `each=True`, is compared one by one, and the models are ranked.
    """
    from hettui.api.experiments import comparing, comparing_each
    from hettui.engine.models.registry import named_models

    models = named_models(options.get("model", CompareSettings().model))
    settings, loading = sort_options(CompareSettings, options | {"model": list(models)})
    tested = None if test is None else open_flows(test, loading, progress)
    if each or isinstance(data, Mapping):
        if not (named := named_datasets(data)):
            raise SettingError("Give at least one dataset.")
        datasets = {name: open_flows(one, loading, progress) for name, one in named.items()}
        return comparing_each(datasets, settings, tested, models).call(progress)
    flows = open_flows(cast(Data, data), loading, progress)
    return comparing(flows, settings, tested, models).call(progress)


@with_options(MapSettings)
@noting_inputs
def compare_mappings(
    datasets: Sequence[Data] | Mapping[str, Data], *, progress: Progress = silent, **options: Any
) -> Comparison:
    """Map each dataset alone, and put their types side by side. A dict names the datasets."""
    from hettui.engine.mapping.comparison import compare_datasets, dataset_names, for_each
    from hettui.views.results.mapping_comparison import comparison_view

    settings, loading = sort_options(MapSettings, options)
    if isinstance(datasets, str | os.PathLike | pd.DataFrame | Flows) or len(datasets) < 2:
        raise SettingError("Give a list or a dict of at least two datasets.")
    if not isinstance(datasets, Mapping):
        paths = [Path(data if isinstance(data, str | os.PathLike) else "data") for data in datasets]
        datasets = dict(zip(dataset_names(paths), datasets, strict=True))
    warm_up()
    loaded = for_each(datasets, lambda data: open_flows(data, loading, progress))
    result = compare_datasets(loaded, settings, progress, portable=loading.features == "portable")
    return displayed(result, comparison_view)


@with_options(TransferSettings)
@noting_inputs
def transfer(
    data: Data | Sequence[Data] | Mapping[str, Data], *, progress: Progress = silent, **options: Any
) -> TransferResult:
    """Train on each network, or attack, and test on each.

    `data` is a list with an entry per network, or a dict that names them. With `periods` or
    `across="attacks"` it is one dataset.
    """
    from hettui.api.experiments import transferring

    settings, loading = sort_options(TransferSettings, options)
    named = data if isinstance(data, Mapping) else networks(data, settings)
    settings.check_count(len(named))
    datasets = {str(name): open_flows(one, loading, progress) for name, one in named.items()}
    return transferring(datasets, settings).call(progress)


@with_options(EvaluateSettings)
@noting_inputs
def evaluate(
    data: Data | Sequence[Data] | Mapping[str, Data],
    detector: Any = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> EvaluateResult:
    """Judge detectors by attack and by anomaly type, on one dataset or on a list or dict of them.

    `detector` is one, a list, or a dict that names them. Each is a name as the command takes it,
    a scikit-learn, PyOD or River estimator, a function of the feature matrix, or scores: an array
    in input order, or a DataFrame or file with the columns `row` and `score`.
    """
    from hettui.api.evaluate import by_name, grid_columns
    from hettui.api.experiments import evaluating

    detectors = by_name(detector)
    settings, loading = sort_options(EvaluateSettings, options | {"detector": list(detectors)})
    if not (named := named_datasets(data)):
        raise SettingError("Give at least one dataset.")
    columns = grid_columns(detectors, named, progress)
    warm_up()
    datasets = {name: open_flows(one, loading, progress) for name, one in named.items()}
    return evaluating(datasets, columns, settings).call(progress)


@with_options(ConvertSettings)
def convert(
    data: Data, folder: PathName, *, progress: Progress = silent, **options: Any
) -> list[Path]:
    """Write the flows as partitioned Parquet to a new or empty folder, and list its files."""
    from hettui.readers.partitions.writing import check_folder, write_partitions

    check_folder(Path(folder))
    flows, settings = prepare(data, ConvertSettings, options, progress)
    return write_partitions(flows, Path(folder), settings, progress)
