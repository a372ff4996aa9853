"""Estimators that are fitted and then score, as scikit-learn's and PyOD's are."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import (
    BaseEstimator,
    OutlierMixin,
    clone,
    is_classifier,
    is_outlier_detector,
    is_regressor,
)
from sklearn.neighbors import LocalOutlierFactor
from sklearn.utils.validation import has_fit_parameter

from hettui.core.arrays import Bools, Floats
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.features.outside import is_frozen, last_step, seed_open, wants_all_rows
from hettui.engine.grid.detectors.base import RowReader, Scores, as_scores, in_blocks, reader
from hettui.engine.grid.task import Task
from hettui.flows.table import ALL

_REFITTED = "it was already fitted, and a copy is fitted afresh"


def batch_scores(given: Any, task: Task, seed: int, rowwise: bool, progress: Progress) -> Scores:
    """Fit a copy, and score with it. With `rowwise`, equal rows are scored once."""
    estimator = clone(given, safe=False)
    last = last_step(estimator)
    if isinstance(last, BaseEstimator) and (is_classifier(last) or is_regressor(last)):
        cause = f"{type(last).__name__} learns from labels, and a detector gets none"
        raise InputError(cause, "Judge it with `hettui compare`")
    frozen = is_frozen(estimator)
    if isinstance(last, LocalOutlierFactor) and not frozen:
        last.set_params(novelty=True)  # only so does it score rows that it was not fitted on
    seeded = seed_open(estimator, seed)
    at_once = wants_all_rows(given)
    fitted = (task.baseline or task.scored) if at_once else task.fitted
    is_alone = task.baseline is None
    notes = () if at_once or frozen else task.sampling_note
    if hasattr(given, "n_features_in_") and not hasattr(estimator, "n_features_in_"):
        notes += (_REFITTED,)
    # A copy loses attributes such as `wants_frame`, so the input follows what was given.
    training = reader(given, task, fitted)(ALL)
    method = _scoring_method(estimator)
    progress("Fitting", 0, 0)
    if method is None:
        noise = _noise(estimator, training, is_alone and len(fitted) == len(task.scored))
        return Scores(noise.astype(float), noise, notes, seeded)
    estimator.fit(training, **({"y": None} if has_fit_parameter(estimator, "y") else {}))

    # A fitted row is its own nearest neighbour, unless the estimator kept its score.
    kept = _kept_scores(last) if is_alone and not frozen else None
    if kept is not None and len(fitted) == len(task.scored):
        values = as_scores(kept, len(task.scored))
    else:
        score = getattr(estimator, method)
        read = reader(given, task, task.scored)
        if at_once:
            values = as_scores(score(read(ALL)), len(task.scored))
        else:
            values = _scores_of(score, read, task, rowwise, progress)
        values = -values if _is_high_for_normal(last, method) else values
        if kept is not None:
            values[task.fitted_rows] = kept
    threshold = _threshold(last, method)
    return Scores(values, None if threshold is None else values > threshold, notes, seeded)


def _scores_of(
    score: Callable[[Any], Floats], read: RowReader, task: Task, rowwise: bool, progress: Progress
) -> Floats:
    if not rowwise:
        return in_blocks(lambda block: score(read(block)), len(task.scored), progress)
    first_rows = task.distinct.first_rows
    distinct = in_blocks(lambda block: score(read(first_rows[block])), len(first_rows), progress)
    return distinct[task.distinct.of_row]


def _scoring_method(estimator: Any) -> str | None:
    methods = ["score_samples", "decision_function"]
    if _is_pyod(last_step(estimator)):
        methods.reverse()
    return next((method for method in methods if hasattr(estimator, method)), None)


def _is_pyod(estimator: Any) -> bool:
    return any(kind.__module__.startswith("pyod.") for kind in type(estimator).__mro__)


def _is_high_for_normal(last: Any, method: str) -> bool:
    """scikit-learn's two methods are. Anyone else's `decision_function` is read as PyOD's."""
    if method == "score_samples":
        return True
    if _is_pyod(last):
        return False
    # A mixin that is listed after BaseEstimator sets no tag.
    tagged = isinstance(last, BaseEstimator) and is_outlier_detector(last)
    return tagged or isinstance(last, OutlierMixin)


def _kept_scores(last: Any) -> Floats | None:
    if hasattr(last, "negative_outlier_factor_"):
        return -np.asarray(last.negative_outlier_factor_, float)
    kept: Floats | None = getattr(last, "decision_scores_", None)
    return kept


def _threshold(last: Any, method: str) -> float | None:
    """The detector's own threshold, on the scale where high is anomalous."""
    if not _is_high_for_normal(last, method):
        threshold = getattr(last, "threshold_", None)
    elif method == "decision_function":
        threshold = 0
    else:
        threshold = -last.offset_ if hasattr(last, "offset_") else None
    return None if threshold is None else float(np.squeeze(threshold))


def _noise(estimator: Any, rows: Any, are_all: bool) -> Bools:
    """A clusterer such as DBSCAN gives no scores, only -1 for the outliers among its own rows."""
    if not hasattr(estimator, "fit_predict"):
        raise InputError("it has no score_samples, decision_function or fit_predict")
    if not are_all:
        cause = "it can only label the rows that it is fitted on"
        raise InputError(cause, "Leave --with-baseline out, and raise --fit-rows to all the rows")
    noise: Bools = as_scores(estimator.fit_predict(rows), len(rows)) == -1
    if not noise.any():
        cause = "it gives no scores, and its fit_predict marks no row with -1"
        raise InputError(cause, "Give it a score_samples or a decision_function")
    return noise
