"""The portable features as a transformer."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from hettui.core.arrays import Floats
from hettui.engine.features.portable.derive import portable
from hettui.engine.features.portable.settings import Windows
from hettui.estimators.base import FlowEstimator, TableLike, flows_of, in_given_order, value_errors
from hettui.flows.table import ALL, Flows


class PortableFeatures(TransformerMixin, FlowEstimator):  # type: ignore[misc]
    """The features of `--features portable`, which mean the same in every format.

    Their windows run over the rows of one call, so give `transform` a whole stretch of traffic.
    `columns` names the first columns of an array, or renames those of a DataFrame.

    >>> import pandas as pd
    >>> import hettui
    >>> log = pd.read_csv(hettui.sample_file())
    >>> features = PortableFeatures().set_output(transform="pandas").fit_transform(log)
    >>> len(features), "syn_error_rate_2s" in features
    (4000, True)
    """

    wants_all_rows = True

    def __init__(
        self,
        *,
        traffic_seconds: float = Windows.traffic_seconds,
        recent_flows: int = Windows.recent_flows,
        columns: Sequence[str] = (),
    ) -> None:
        self.traffic_seconds = traffic_seconds
        self.recent_flows = recent_flows
        self.columns = columns

    @value_errors()
    def fit(self, X: TableLike, y: None = None) -> Self:
        """Note which features these columns can supply."""
        self.features_ = self._portable(X, fitting=True).features
        return self

    @value_errors()
    def transform(self, X: TableLike) -> Floats:
        """A line of features for each row. A missing value is 0."""
        flows = self._portable(X, fitting=False)
        # Some features depend on the values: a few UDP rows show no TCP flags.
        if lacking := [name for name in self.features_ if name not in flows.features]:
            warnings.warn(f"These rows cannot give {', '.join(lacking)}: 0 is used.", stacklevel=1)
        table = pd.DataFrame(flows.read(ALL, flows.features).T, columns=flows.features)
        return in_given_order(flows, table.reindex(columns=self.features_, fill_value=0).to_numpy())

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The names of the portable features."""
        check_is_fitted(self)
        return np.array(self.features_, object)

    def _portable(self, x: TableLike, *, fitting: bool) -> Flows:
        frame = self._frame(x, fitting=fitting)
        frame = frame.rename(columns=dict(zip(frame.columns, self.columns, strict=False)))
        return portable(flows_of(frame), windows=self._settings(Windows))
