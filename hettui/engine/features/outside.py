"""What hettui needs to know of other people's estimators, to feed and to seed them."""

import inspect
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline

_WRAPPERS = (FrozenEstimator, GridSearchCV, RandomizedSearchCV)


def wants_frame(detector: Any) -> bool:
    """Whether it, or the first step of its pipeline, asks for the cells as they were written."""
    if getattr(detector, "wants_frame", False) or isinstance(detector, ColumnTransformer):
        return True
    if inspect.isfunction(detector):
        first = list(inspect.signature(detector).parameters.values())[:1]
        return any("DataFrame" in str(parameter.annotation) for parameter in first)
    return bool(frozen_columns(detector)) or any(map(wants_frame, _given_the_input(detector)))


def frozen_columns(detector: Any) -> list[str]:
    """The columns of the DataFrame on which a frozen estimator, or first step, was fitted."""
    if isinstance(detector, FrozenEstimator):
        return list(getattr(detector, "feature_names_in_", ()))
    return next(map(frozen_columns, _steps(detector)), [])


def wants_all_rows(detector: Any) -> bool:
    """Whether it, or any step of its pipeline, looks at a row's neighbours in the table."""
    return getattr(detector, "wants_all_rows", False) or any(map(wants_all_rows, _steps(detector)))


def last_step(estimator: Any) -> Any:
    """The estimator that ends a pipeline or is inside a wrapper, or else the estimator itself."""
    steps = _steps(estimator)
    return last_step(steps[-1]) if steps else estimator


def is_frozen(estimator: Any) -> bool:
    """Whether `fit` leaves its last step as it was fitted elsewhere."""
    return isinstance(estimator, FrozenEstimator) or any(map(is_frozen, _steps(estimator)[-1:]))


def seed_open(estimator: Any, seed: int) -> bool:
    """Set each `random_state` that was left open, and say whether there was one."""
    if not hasattr(estimator, "get_params"):
        if is_open := getattr(estimator, "random_state", 0) is None:
            estimator.random_state = seed
        return is_open
    open_seeds = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    if open_seeds:
        estimator.set_params(**dict.fromkeys(open_seeds, seed))
    return bool(open_seeds)


def _given_the_input(estimator: Any) -> list[Any]:
    """A pipeline's first step, or the members of a union, an ensemble or any other wrapper."""
    if isinstance(estimator, Pipeline):
        return _steps(estimator)[:1]
    own = estimator.get_params(deep=False) if isinstance(estimator, BaseEstimator) else {}
    members = own.get("transformer_list") or own.get("estimators") or ()
    named = [member[1] for member in members if isinstance(member, tuple)]
    return [*named, own["estimator"]] if "estimator" in own else named


def _steps(estimator: Any) -> list[Any]:
    if isinstance(estimator, Pipeline):
        return [step for _, step in estimator.steps if step not in (None, "passthrough")]
    return [estimator.estimator] if isinstance(estimator, _WRAPPERS) else []
