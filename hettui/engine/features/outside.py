"""What hettui needs to know of other people's estimators, to feed and to seed them."""

import inspect
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline


def wants_frame(detector: Any) -> bool:
    """Whether it, or the first step of its pipeline, asks for the cells as they were written."""
    if getattr(detector, "wants_frame", False) or isinstance(detector, ColumnTransformer):
        return True
    if inspect.isfunction(detector):
        first = list(inspect.signature(detector).parameters.values())[:1]
        return any("DataFrame" in str(parameter.annotation) for parameter in first)
    return isinstance(detector, Pipeline) and wants_frame(detector[0])


def wants_all_rows(detector: Any) -> bool:
    """Whether it, or any step of its pipeline, looks at a row's neighbours in the table."""
    steps = [step for _, step in detector.steps] if isinstance(detector, Pipeline) else []
    return getattr(detector, "wants_all_rows", False) or any(map(wants_all_rows, steps))


def last_step(estimator: Any) -> Any:
    """The estimator that ends a pipeline, or else the estimator itself."""
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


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
