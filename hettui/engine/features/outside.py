"""What hettui needs to know of other people's estimators, to feed and to seed them."""

from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline


def wants_frame(detector: Any) -> bool:
    """Whether it, or the first step of its pipeline, asks for the cells as they were written."""
    if getattr(detector, "wants_frame", False) or isinstance(detector, ColumnTransformer):
        return True
    return isinstance(detector, Pipeline) and wants_frame(detector[0])


def last_step(estimator: Any) -> Any:
    """The estimator that ends a pipeline, or else the estimator itself."""
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def seed_open(estimator: Any, seed: int) -> bool:
    """Set each `random_state` that was left open, and say whether there was one."""
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    open_seeds = [
        name
        for name, value in parameters.items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    if open_seeds:
        estimator.set_params(**dict.fromkeys(open_seeds, seed))
    return bool(open_seeds)
