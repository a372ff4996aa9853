"""Applying and comparing classifiers."""

from pathlib import Path
from typing import Any

from hettui.api.loading import Data, PathName, open_flows, prepare, sort_options
from hettui.core.progress import Progress, silent
from hettui.core.settings import Settings
from hettui.engine.models import analysis
from hettui.engine.models.fitting import Trained
from hettui.engine.models.results import CompareResult, PredictResult
from hettui.engine.models.settings import CompareSettings
from hettui.engine.models.storage import load_model


def predict(
    data: Data, load: PathName | Trained, *, progress: Progress = silent, **options: Any
) -> PredictResult:
    """Label each flow with a model: a file's path, or the `model` of a result."""
    trained = load if isinstance(load, Trained) else load_model(Path(load))
    return analysis.predict(prepare(data, Settings, options, progress)[0], trained, progress)


def compare(
    data: Data, *, test: Data | None = None, progress: Progress = silent, **options: Any
) -> CompareResult:
    """Train each of `model=[...]` on the same rows, and measure on held-out rows or on `test`."""
    settings, loading = sort_options(CompareSettings, options)
    flows = open_flows(data, loading, progress)
    tested = None if test is None else open_flows(test, loading, progress)
    return analysis.compare(flows, settings, progress, tested)
