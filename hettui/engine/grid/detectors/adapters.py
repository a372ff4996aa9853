"""Other people's detectors: scikit-learn, PyOD and River estimators, and plain functions."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.neighbors import LocalOutlierFactor

from hettui.core.arrays import Floats, Rows
from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress
from hettui.engine.features.outside import last_step, seed_open, wants_frame
from hettui.engine.grid.detectors.base import Scores, as_scores, in_blocks
from hettui.engine.grid.task import Task
from hettui.flows.table import ALL, Flows

Reader = Callable[[Rows], Floats | pd.DataFrame]

_RIVER_BLOCK_ROWS = 500


@dataclass(frozen=True)
class Adapter:
    """Any estimator or function as a `Detector`. The object that was given is never changed."""

    given: Any
    """An estimator, a function, or a class to call with `parameters`."""
    parameters: tuple[tuple[str, Any], ...] = ()
    rowwise: bool = False
    """Whether equal rows are known to get equal scores, so that each is scored once."""

    @classmethod
    def of(cls, given: object, parameters: dict[str, Any], name: str) -> "Adapter":
        """Refuse what is no detector, and parameters for what is already made."""
        if not is_detector(given):
            raise SettingError(f"{name} is neither an estimator nor a function.")
        if parameters and not callable(given):
            raise SettingError(f"{name} is already made, so it takes no parameters.")
        return cls(given, tuple(parameters.items()))

    def __call__(self, task: Task, seed: int, progress: Progress) -> Scores:
        """Fit a fresh copy and score with it, in the manner of its library."""
        made = self.given
        if inspect.isclass(made):
            made = made(**dict(self.parameters))
        if hasattr(made, "learn_one") and hasattr(made, "score_one"):
            return _online_scores(copy.deepcopy(made), task, seed, progress)
        if hasattr(made, "fit") or hasattr(made, "fit_predict"):
            estimator = clone(made, safe=False)
            seeded = seed_open(estimator, seed)
            scores = _batch_scores(estimator, task, self.rowwise, progress)
            return scores._replace(notes=task.sampling_note, seeded=seeded)
        return _function_scores(made, dict(self.parameters), task, seed)


def is_detector(given: object) -> bool:
    """Whether `Adapter` knows what to do with this."""
    methods = ("fit", "fit_predict", "learn_one")
    return callable(given) or any(hasattr(given, method) for method in methods)


def _batch_scores(estimator: Any, task: Task, rowwise: bool, progress: Progress) -> Scores:
    last = last_step(estimator)
    if isinstance(last, BaseEstimator) and (is_classifier(last) or is_regressor(last)):
        cause = f"{type(last).__name__} learns from labels, and a detector gets none"
        raise InputError(cause, "Judge it with `hettui compare`")
    scores_only_fitted = task.baseline is None and len(task.fitted) == len(task.scored)
    if isinstance(last, LocalOutlierFactor):
        last.set_params(novelty=True)  # only so does it score rows that it was not fitted on
    method = _scoring_method(estimator)
    progress("Fitting", 0, 0)
    if method is None:
        return _noise_scores(estimator, task)
    estimator.fit(_reader(estimator, task, task.fitted)(ALL))

    # A fitted row is its own nearest neighbour, unless the estimator kept its score.
    kept = None if task.baseline else _kept_scores(last)
    if kept is not None and scores_only_fitted:
        values = as_scores(kept, len(task.scored))
    else:
        read = _reader(estimator, task, task.scored)
        sign = -1 if _is_high_for_normal(last, method) else 1
        values = sign * _scores_of(getattr(estimator, method), read, task, rowwise, progress)
        if kept is not None:
            values[task.fitted_rows] = kept
    threshold = _threshold(last, method)
    return Scores(values, None if threshold is None else values > threshold)


def _scores_of(
    score: Callable[[Any], Floats], read: Reader, task: Task, rowwise: bool, progress: Progress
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
    if _is_pyod(last) or not isinstance(last, BaseEstimator):
        return False
    return bool(last.__sklearn_tags__().estimator_type == "outlier_detector")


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


def _noise_scores(estimator: Any, task: Task) -> Scores:
    """A clusterer such as DBSCAN gives no scores, only -1 for the outliers among its own rows."""
    if not hasattr(estimator, "fit_predict"):
        raise InputError("it has no score_samples, decision_function or fit_predict")
    if task.baseline or len(task.fitted) < len(task.scored):
        cause = "it can only label the rows that it is fitted on"
        raise InputError(cause, "Leave --with-baseline out, and raise --fit-rows to all the rows")
    labels = estimator.fit_predict(_reader(estimator, task, task.fitted)(ALL))
    noise = as_scores(labels, len(task.scored)) == -1
    return Scores(noise.astype(float), noise)


def _online_scores(model: Any, task: Task, seed: int, progress: Progress) -> Scores:
    """Alone, each row is scored and then learnt. With a baseline, only that is learnt."""
    seeded = getattr(model, "seed", 0) is None and hasattr(model, "clone")
    if seeded:
        model = model.clone({"seed": seed})

    def records(flows: Flows, stage: str) -> Any:
        read = _reader(model, task, flows)
        for start in range(0, len(flows), _RIVER_BLOCK_ROWS):
            progress(stage, start, len(flows))
            block = read(slice(start, start + _RIVER_BLOCK_ROWS))
            if isinstance(block, np.ndarray):
                block = pd.DataFrame(block, columns=task.standardiser.names)
            yield from block.to_dict("records")

    if task.baseline:
        for record in records(task.fitted, "Fitting"):
            model.learn_one(record)
    values = np.empty(len(task.scored))
    for row, record in enumerate(records(task.scored, "Scoring")):
        values[row] = model.score_one(record)
        if not task.baseline:
            model.learn_one(record)
    return Scores(values, seeded=seeded)


def _function_scores(
    function: Callable[..., Any], keywords: dict[str, Any], task: Task, seed: int
) -> Scores:
    """It gets every scored row at once, and `baseline` and `seed` if it names them."""
    try:
        wanted = set(inspect.signature(function).parameters) - set(keywords)
    except ValueError:  # a built-in function may have no signature
        wanted = set()
    if "baseline" in wanted:
        keywords["baseline"] = task.baseline and _reader(function, task, task.baseline)(ALL)
    if "seed" in wanted:
        keywords["seed"] = seed
    given = function(_reader(function, task, task.scored)(ALL), **keywords)
    return Scores(as_scores(given, len(task.scored)), seeded="seed" in wanted)


def _reader(detector: Any, task: Task, flows: Flows) -> Reader:
    if wants_frame(detector):
        return lambda rows: flows.frame(rows, flows.features)
    return task.matrix_reader(flows)
