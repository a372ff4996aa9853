"""The exported trees against scikit-learn's own predictions."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from hettui.engine.models.classifiers.forests import adaboost, exported, fit_adaboost, leaf_shares
from hettui.engine.models.classifiers.trees import Trees, as_singles
from hettui.engine.models.contract import Examples, TrainingLog
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.targets import Targets

SETTINGS = ModelSettings(stages=12, depth=3)


def noisy(seed):
    """Rows to fit and rows to test, with ties, neighbouring floats and very large numbers."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(1300, 4))
    x[:, 1] = random.integers(0, 4, len(x))
    x[:, 2] = 2.0**24 + 2 * random.integers(0, 6, len(x))
    x[:, 3] *= 1e20
    y = ((x[:, 0] > 0) + x[:, 1] + x[:, 2] // 2 + (random.random(len(x)) < 0.2)).astype(int) % 3
    return as_singles(x[:600]), y[:600], as_singles(x[600:])


def forest(seed=0):
    x, y, fresh = noisy(seed)
    fitted = RandomForestClassifier(7, random_state=seed).fit(x, y)
    trees = [exported(t, leaf_shares(t, fitted.classes_, 3) / 7) for t in fitted.estimators_]
    return Trees.of(trees, 4, np.zeros(3)), fitted, fresh


@pytest.mark.parametrize("seed", range(3))
def test_a_forest_equals_scikit_learn(seed):
    trees, fitted, fresh = forest(seed)
    np.testing.assert_allclose(trees.sums(fresh), fitted.predict_proba(fresh), atol=1e-6)


def test_adaboost_ranks_as_scikit_learn_does_but_is_not_flat():
    x, y, fresh = noisy(0)
    fitted = adaboost(x, y, SETTINGS, lambda _: None)
    model = fit_adaboost(Examples((), x, Targets.single(y, "abc")), SETTINGS, TrainingLog())
    shares = model.predict(fresh).probabilities
    # scikit-learn scores a vote as 1, and each class not voted for as -1/(K - 1).
    np.testing.assert_allclose(
        shares - (1 - shares) / 2, fitted.decision_function(fresh), atol=1e-6
    )
    assert np.ptp(shares, axis=1).mean() > 3 * np.ptp(fitted.predict_proba(fresh), axis=1).mean()


def test_adaboost_says_when_no_tree_beats_chance():
    x, log = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), TrainingLog()
    either = Examples((), x, Targets.single([0, 1, 1, 0], "ab"))
    assert (fit_adaboost(either, ModelSettings(depth=1), log).predict(x).probabilities == 0.5).all()
    assert "no tree better than chance" in log.notes[0]


@pytest.mark.parametrize(
    ("field", "value", "complaint"),
    [
        ("feature", 4, "no feature"),
        ("feature", -1, "no feature"),
        ("links", 10**6, "no node"),
        ("links", -(10**6), "no node"),
        ("links", 0, "loop"),
        ("roots", 10**6, "no node"),
        ("outputs", 1, "no output"),
    ],
)
def test_an_index_that_the_kernel_could_not_follow_is_refused(field, value, complaint):
    trees = forest()[0]
    damaged = getattr(trees, field).copy()
    damaged.flat[0] = value
    with pytest.raises(ValueError, match=complaint):
        replace(trees, **{field: damaged})


def test_arrays_of_other_sizes_are_refused():
    trees, _, fresh = forest()
    with pytest.raises(ValueError, match="do not fit"):
        replace(trees, threshold=trees.threshold[:-1])
    with pytest.raises(ValueError, match="other features"):
        trees.sums(fresh[:, :3])
