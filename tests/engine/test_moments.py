import statistics
from functools import reduce
from operator import add

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import hettui
from hettui.engine.evaluation.confusion import Confusion
from hettui.engine.moments import Moments


@given(
    steps=st.lists(st.integers(-9, 9), min_size=1, max_size=40),
    scale=st.sampled_from([0.1, 1, 1e299]),
    offset=st.sampled_from([0, 0.1, 1.7e12]),
    pieces=st.integers(1, 50),
)
def test_merged_moments_equal_exact_arithmetic(steps, scale, offset, pieces):
    values = np.array(steps, float) * scale + offset
    merged = reduce(add, (Moments.of(p[None]) for p in np.array_split(values, pieces)))
    assert merged.mean[0] == pytest.approx(
        statistics.mean(values.tolist()), abs=1e-12 * scale, rel=1e-12
    )
    assert merged.std[0] == pytest.approx(statistics.pstdev(values.tolist()), rel=1e-13, abs=0)


def test_confusion_measures_equal_scikit_learns():
    actual, luck = np.random.default_rng(0).random((2, 200)) < 0.3
    flagged = actual ^ luck
    ours = Confusion.of(actual, flagged)
    assert ours.mcc == pytest.approx(metrics.matthews_corrcoef(actual, flagged))
    assert ours.precision == pytest.approx(metrics.precision_score(actual, flagged))
    assert ours.recall == pytest.approx(metrics.recall_score(actual, flagged))
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(actual, flagged))
    assert ours.flag_nothing_accuracy == pytest.approx(1 - actual.mean())


@pytest.mark.parametrize("analyse", [hettui.map, hettui.replay])
def test_a_column_that_spans_more_than_a_float_is_refused_by_name(analyse):
    frame = pd.DataFrame({"size": range(60), "rate": [np.inf, -np.inf, 0] * 20}).apply(
        np.nan_to_num
    )
    with pytest.raises(hettui.InputError, match="rate has values over"):
        analyse(frame.assign(label=["normal", "dos"] * 30))
