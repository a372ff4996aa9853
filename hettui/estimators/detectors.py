"""The detectors. As in scikit-learn, a score is high for normal rows, and -1 marks an outlier."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import OutlierMixin

from hettui.core.arrays import Floats, Ints
from hettui.core.errors import SettingError
from hettui.core.progress import silent
from hettui.engine.detect.analysis import NO_BASELINE, score_flows
from hettui.engine.detect.learning import learn
from hettui.engine.detect.parameters import Parameters
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.duplicates import group_rows
from hettui.engine.features.encoder import Feature, FeatureEncoder
from hettui.engine.rare.population import Attributes
from hettui.engine.rare.scorer import Scorer
from hettui.engine.rare.settings import RareSettings
from hettui.engine.replay.scores import NOISY_SHARE, noise_shares
from hettui.engine.replay.settings import ReplaySettings
from hettui.engine.replay.space import fit_space
from hettui.estimators.base import FlowEstimator, TableLike, flows_of, in_given_order, value_errors
from hettui.flows.columns import Kind, Role
from hettui.flows.table import ALL, Flows


class _Detector(OutlierMixin, FlowEstimator):  # type: ignore[misc]
    offset_: float

    def score_samples(self, X: TableLike) -> Floats:
        raise NotImplementedError

    def decision_function(self, X: TableLike) -> Floats:
        """`score_samples` less `offset_`: negative for outliers."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: TableLike) -> Ints:
        """-1 for outliers, and 1 for the rest."""
        return np.where(self.decision_function(X) < 0, -1, 1)


class SlidingDBSCAN(_Detector):
    """DBSCAN over a sliding window, as `hettui replay` runs it.

    `fit` learns the scaling and which features to keep. A row is an outlier if it is noise in
    most of the windows that hold it, so its score depends on its neighbours in the same call.

    >>> import numpy as np
    >>> rows = np.sin(np.arange(200.0))[:, None]
    >>> rows[120] = 50
    >>> np.flatnonzero(SlidingDBSCAN(window=50).fit_predict(rows) == -1)
    array([120])
    """

    wants_all_rows = True

    def __init__(
        self,
        *,
        eps: float = ReplaySettings.eps,
        min_pts: int = ReplaySettings.min_pts,
        window: int = ReplaySettings.window,
        slide: int = ReplaySettings.slide,
        min_loading: float = ReplaySettings.min_loading,
    ) -> None:
        self.eps = eps
        self.min_pts = min_pts
        self.window = window
        self.slide = slide
        self.min_loading = min_loading

    @value_errors()
    def fit(self, X: TableLike, y: None = None) -> Self:
        """Learn the space that rows are clustered in."""
        flows = flows_of(self._frame(X, fitting=True))
        self.space_ = fit_space(flows, self._settings(ReplaySettings).min_loading, silent)
        self.encoder_ = _whole_encoder(flows, self.space_.features)
        self.offset_ = -NOISY_SHARE
        return self

    @value_errors()
    def score_samples(self, X: TableLike) -> Floats:
        """The share of each row's windows in which it is noise, negated."""
        flows = flows_of(self._frame(X))
        names = tuple(f"x{place}" for place in range(len(self.space_.features)))
        coded = flows_of(pd.DataFrame(self.encoder_.reader(flows)(ALL), columns=names))
        space = replace(self.space_, features=names)
        shares = noise_shares(coded, self._settings(ReplaySettings), silent, space)
        return in_given_order(flows, -shares)


class MTSC(_Detector):
    """Rare combinations of categories, times Canberra similarity, as `hettui rare` scores them.

    `categorical` holds the names or places of the columns that give items; by default, a
    DataFrame's own. The `contamination` lowest-scoring of the fitted rows set the threshold.

    >>> import pandas as pd
    >>> log = pd.DataFrame({"service": ["http"] * 9 + ["irc"], "bytes": range(10)})
    >>> MTSC().fit(log).score_samples(log)[-2:]
    array([1. , 0.1])
    """

    def __init__(
        self,
        *,
        support: float = RareSettings.support,
        max_length: int = RareSettings.max_length,
        categorical: Sequence[str | int] = (),
        contamination: float = 0.1,
    ) -> None:
        self.support = support
        self.max_length = max_length
        self.categorical = categorical
        self.contamination = contamination

    @value_errors()
    def fit(self, X: TableLike, y: None = None) -> Self:
        """Count the itemsets of the distinct rows, and take the medians of their numbers."""
        if not 0 < self.contamination <= 0.5:
            raise SettingError(f"contamination must be in (0, 0.5], not {self.contamination!r}.")
        frame = self._frame(X, fitting=True)
        names = [one if isinstance(one, str) else frame.columns[one] for one in self.categorical]
        settings = self._settings(RareSettings, categorical=names)
        flows = flows_of(frame)
        attributes = _attributes(flows, settings)
        columns = attributes.categorical + attributes.numeric
        self.categorical_ = attributes.categorical
        self.encoder_ = _whole_encoder(flows, columns)
        distinct = self.encoder_.reader(flows)(group_rows(flows, columns).first_rows)
        support = settings.support if self.categorical_ else 1
        self.scorer_ = Scorer.fit(*self._parts(distinct), support, settings.max_length)
        self.offset_ = float(np.quantile(self._scores(flows), self.contamination))
        return self

    @value_errors()
    def score_samples(self, X: TableLike) -> Floats:
        """From 0 to 1, and low for rare rows. A combination that was never fitted scores 0."""
        return self._scores(flows_of(self._frame(X)))

    def _scores(self, flows: Flows) -> Floats:
        score1, score2 = self.scorer_.scores(*self._parts(self.encoder_.reader(flows)(ALL)))
        return in_given_order(flows, score1 * score2)

    def _parts(self, x: Floats) -> tuple[Floats, Floats]:
        """The categories and the numbers. Without categories, every row holds the same item."""
        count = len(self.categorical_)
        return x[:, :count] if count else np.zeros((len(x), 1)), x[:, count:]


class FlowDetector(_Detector):
    """hettui's own detector, as `hettui detect` runs it.

    By default it judges the rows of each call by each other. `with_baseline` takes the fitted
    rows as known-good traffic, as `--baseline` does: do not score those same rows.

    >>> import pandas as pd
    >>> from sklearn.metrics import roc_auc_score
    >>> import hettui
    >>> log = pd.read_csv(hettui.sample_file())
    >>> is_normal = log.pop("label") == "normal"
    >>> roc_auc_score(is_normal, FlowDetector().fit(log).score_samples(log)) > 0.8
    True
    """

    wants_all_rows = True

    def __init__(self, *, with_baseline: bool = False, threshold: float | None = None) -> None:
        self.with_baseline = with_baseline
        self.threshold = threshold

    @value_errors()
    def fit(self, X: TableLike, y: None = None) -> Self:
        """Learn the baseline, if there is to be one."""
        flows = flows_of(self._frame(X, fitting=True))
        self.baseline_ = learn(flows) if self.with_baseline else NO_BASELINE
        self.offset_ = -self.baseline_.threshold(self._settings(DetectSettings), Parameters())
        return self

    @value_errors()
    def score_samples(self, X: TableLike) -> Floats:
        """The score of `detect`, negated."""
        flows = flows_of(self._frame(X))
        found = score_flows(flows, self._settings(DetectSettings), silent, self.baseline_)
        return in_given_order(flows, -found.totals())


def _attributes(flows: Flows, settings: RareSettings) -> Attributes:
    has_categories = any(flows.column(name).is_category for name in flows.behaviour)
    if settings.categorical or has_categories or flows.with_role(Role.DESTINATION_PORT):
        return Attributes.of(flows, settings)
    warnings.warn("No column is categorical, so MTSC scores by Canberra alone.", stacklevel=4)
    return Attributes((), flows.behaviour, {})


def _whole_encoder(flows: Flows, names: Sequence[str]) -> FeatureEncoder:
    """Text keeps the codes that it has in `flows`, however many values there are."""

    def values(name: str) -> list[str]:
        return flows.values(name).to_pylist() if flows.column(name).kind is Kind.TEXT else []

    return FeatureEncoder(tuple(Feature(name, categories=tuple(values(name))) for name in names))
