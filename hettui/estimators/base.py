"""From scikit-learn's inputs and parameters to hettui's flows and settings, and back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from hettui.core.errors import InputError
from hettui.core.progress import silent
from hettui.core.settings import Settings
from hettui.core.wording import capitalised
from hettui.flows.table import Flows
from hettui.readers.options import ReadOptions
from hettui.readers.reading import read_frame

S = TypeVar("S", bound=Settings)
TableLike = ArrayLike | pd.DataFrame
"""A DataFrame is read as `hettui.load` reads it. Every column of an array is a number."""


class FlowEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose parameters are named as its command's settings are."""

    wants_frame = True
    """`hettui.evaluate` gives it the cells as they were written."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _settings(self, kind: type[S], **others: Any) -> S:
        names = {spec.name for spec in kind.specs()}
        given = {name: value for name, value in self.get_params().items() if name in names}
        return kind(**given | others)

    def _frame(self, x: TableLike, *, fitting: bool = False) -> pd.DataFrame:
        if not fitting:
            check_is_fitted(self)
        if isinstance(x, pd.DataFrame) and all(isinstance(name, str) for name in x.columns):
            validate_data(self, x, reset=fitting, skip_check_array=True)
            frame = x.reset_index(drop=True)
        else:
            least = 2 if fitting else 1
            options = {"dtype": float, "ensure_all_finite": False, "ensure_min_samples": least}
            frame = pd.DataFrame(validate_data(self, x, reset=fitting, **options))
        names = [f"x{place}" for place in range(frame.shape[1])]
        return frame.set_axis(getattr(self, "feature_names_in_", names), axis="columns")


@contextmanager
def value_errors() -> Iterator[None]:
    """scikit-learn's callers expect a `ValueError`, and have no use for a command's options."""
    try:
        yield
    except InputError as error:
        raise ValueError(f"{capitalised(error.cause)}.") from error


def flows_of(frame: pd.DataFrame, **options: Any) -> Flows:
    """The frame's flows, which are in order of time if it is a sensor's log."""
    flows = read_frame(frame, ReadOptions(**options), silent)
    if len(flows) != len(frame):
        raise ValueError(f"Only {len(flows):,} of the {len(frame):,} rows of X are flows.")
    return flows


def in_given_order(flows: Flows, values: NDArray[Any]) -> NDArray[Any]:
    """A value or a line for each flow, in the order of the rows that the flows were read from."""
    return values[np.argsort(flows.input_rows())]
