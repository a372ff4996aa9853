"""Other people's detectors: scikit-learn, PyOD and River estimators, and plain functions."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hettui.core.errors import SettingError
from hettui.core.progress import Progress
from hettui.engine.grid.detectors.base import Scores, as_scores, reader
from hettui.engine.grid.detectors.batch import batch_scores
from hettui.engine.grid.detectors.online import online_scores
from hettui.engine.grid.task import Task
from hettui.flows.table import ALL


@dataclass(frozen=True)
class Adapter:
    """Any estimator or function as a `GridDetector`. The given object is never changed."""

    given: Any
    """An estimator, a function of the rows, or a class or factory to call with `parameters`."""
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
        keywords = dict(self.parameters)
        if inspect.isclass(made) or _is_factory(made, keywords):
            made = made(**keywords)
            keywords = {}
        if hasattr(made, "learn_one") and hasattr(made, "score_one"):
            return online_scores(made, task, seed, progress)
        if hasattr(made, "fit") or hasattr(made, "fit_predict"):
            return batch_scores(made, task, seed, self.rowwise, progress)
        return _function_scores(made, keywords, task, seed)


def is_detector(given: object) -> bool:
    """Whether `Adapter` knows what to do with this."""
    methods = ("fit", "fit_predict", "learn_one")
    return callable(given) or any(hasattr(given, method) for method in methods)


def _is_factory(given: object, keywords: dict[str, Any]) -> bool:
    """Whether it is a function that needs no rows, and so must make the detector."""
    if not inspect.isfunction(given):
        return False
    parameters = inspect.signature(given).parameters.values()
    return all(one.default is not one.empty or one.name in keywords for one in parameters)


def _function_scores(
    function: Callable[..., Any], keywords: dict[str, Any], task: Task, seed: int
) -> Scores:
    """It gets every scored row at once, and `baseline` and `seed` if it names them."""
    try:
        wanted = set(inspect.signature(function).parameters) - set(keywords)
    except ValueError:  # a built-in function may have no signature
        wanted = set()
    if "baseline" in wanted:
        keywords["baseline"] = task.baseline and reader(function, task, task.baseline)(ALL)
    if "seed" in wanted:
        keywords["seed"] = seed
    given = function(reader(function, task, task.scored)(ALL), **keywords)
    if isinstance(given, pd.Series) and given.index.name == "row":
        given = given.reindex(task.scored.input_rows())
    return Scores(as_scores(given, len(task.scored)), seeded="seed" in wanted)
