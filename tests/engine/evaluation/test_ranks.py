import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare

from hettui.engine.evaluation.ranks import MeanRanks, holm


@pytest.mark.parametrize("seed", range(5))
def test_friedmans_test_is_scipys_with_ties(seed):
    figures = pd.DataFrame(np.random.default_rng(seed).integers(0, 4, (8, 5)) + np.arange(5) // 2)
    expected = friedmanchisquare(*figures.T.to_numpy()).pvalue
    assert MeanRanks.of(figures).friedman_p == pytest.approx(expected)


def test_holms_correction():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_the_best_comes_first_and_a_method_with_a_gap_is_left_out():
    figures = pd.DataFrame({"poor": [0.5] * 6, "failed": [np.nan] + [1] * 5, "good": [0.9] * 6})
    table = MeanRanks.of(figures).table
    assert table["mean_rank"].to_dict() == {"good": 1, "poor": 2}
    assert table["p_holm"].iloc[1] == pytest.approx(0.01431, abs=1e-5)  # z is the root of 6


def test_one_dataset_has_no_ranks():
    assert MeanRanks.of(pd.DataFrame({"a": [0.5], "b": [0.6]})) is None
