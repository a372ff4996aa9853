"""Comparing methods across datasets by their ranks, as Demšar (2006) recommends."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class MeanRanks:
    """Which methods do best over several datasets, and whether chance would explain it."""

    table: pd.DataFrame
    """Best first, by method: `mean_rank`, and `p_holm` for its gap to the best."""
    datasets: int
    friedman_p: float
    """The chance of ranks as uneven as these, were the methods alike."""

    @classmethod
    def of(cls, figures: pd.DataFrame) -> "MeanRanks | None":
        """Rank the methods (columns) in each dataset (row), where a higher figure is better.

        A method that lacks a figure is left out. None, unless two by two remain.
        """
        from scipy.special import ndtr  # every view imports this module

        figures = figures.dropna(how="all").dropna(axis="columns")
        datasets, methods = figures.shape
        if min(datasets, methods) < 2:
            return None
        ranks = figures.rank(axis="columns", ascending=False)
        means = ranks.mean().sort_values(kind="stable")
        gaps = means.to_numpy()[1:] - means.iloc[0]
        z = gaps / math.sqrt(methods * (methods + 1) / (6 * datasets))
        table = pd.DataFrame({"mean_rank": means, "p_holm": [math.nan, *holm(2 * ndtr(-z))]})
        return cls(table, datasets, _friedman_p(ranks.to_numpy()))


def holm(p_values: Floats) -> Floats:
    """P-values with Holm's correction for testing them all."""
    order = p_values.argsort()
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def _friedman_p(ranks: Floats) -> float:
    """Friedman's test, corrected for ties. SciPy's own refuses two methods."""
    from scipy.special import chdtrc

    centred = ranks - ranks.mean()
    spread = (centred**2).sum()
    freedom = ranks.shape[1] - 1
    if not spread:
        return 1.0
    return float(chdtrc(freedom, freedom * (centred.sum(axis=0) ** 2).sum() / spread))
