"""The boosted trees against those of scikit-learn's histogram boosting."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from hettui.core.errors import Cancelled
from hettui.engine.models.boosting import bins, rounds
from hettui.engine.models.boosting.model import fit_boosted
from hettui.engine.models.contract import Examples, Log
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.targets import Targets
from hettui.engine.models.trees import as_singles

ROUNDS = 25


def noisy(seed, rows=1500, features=20):
    """With ties, a constant, neighbouring floats and very large numbers."""
    random = np.random.default_rng(seed)
    x = random.integers(0, 200, (rows, features)).astype(float)
    x[:, 1], x[:, 2], x[:, 3], x[:, 4] = x[:, 1] % 4, 2.0**24 + 2 * (x[:, 2] % 6), x[:, 3] * 1e20, 7
    y = (x[:, -1] > 90) + x[:, 1] + x[:, 2] // 2 + (random.random(rows) < 0.2)
    return as_singles(x), y.astype(int) % 3


def fitted(x, y, seed=0, log=None):
    examples = Examples((), x, Targets.single(y, [str(label) for label in range(y.max() + 1)]))
    return fit_boosted(examples, ModelSettings(rounds=ROUNDS, seed=seed), log or Log()).log_odds


@pytest.fixture
def every_feature(monkeypatch):
    """scikit-learn's versions differ in how they draw features, so both sides are offered all."""
    monkeypatch.setattr(rounds, "_FEATURE_SHARE", 1)


def oracle(x, y, leaves=48):
    return HistGradientBoostingClassifier(
        learning_rate=0.07,
        max_iter=ROUNDS,
        max_leaf_nodes=leaves,
        min_samples_leaf=5,
        l2_regularization=1,
        early_stopping=False,
    ).fit(x, y)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("every_feature")
def test_each_class_equals_scikit_learn(seed):
    (x, y), (fresh, _) = noisy(seed), noisy(99)
    trees = fitted(x, y, seed)
    expected = [oracle(x, y == label).decision_function(fresh) for label in range(3)]
    assert len(trees.roots) == 3 * ROUNDS
    np.testing.assert_allclose(trees.sums(fresh).T, expected, atol=1e-6)


@pytest.mark.usefixtures("every_feature")
def test_a_rare_class_is_repeated_and_has_smaller_trees():
    x, _ = noisy(0)
    y = np.arange(len(x)) < 45
    repeats = np.where(y, 10, 1)  # which makes them 0.3 times as many as all the rows were
    expected = oracle(x.repeat(repeats, axis=0), y.repeat(repeats), leaves=16)
    sums = fitted(x, y.astype(int)).sums(x)[:, 0]
    np.testing.assert_allclose(sums, expected.decision_function(x), atol=1e-6)


def test_each_split_is_offered_half_the_features_by_the_seed():
    x, _ = noisy(0)
    each = [fitted(x, (x[:, 0] > 100).astype(int), seed) for seed in range(8)]
    on_the_telling_one = [tuple(trees.feature[trees.roots] == 0) for trees in each]
    assert 0.4 < np.mean(on_the_telling_one) < 0.6
    assert len(set(on_the_telling_one)) == len(each)


def test_rows_that_cannot_be_told_apart_get_their_share():
    x, y = np.ones((1000, 2)), (np.arange(1000) < 200).astype(int)
    np.testing.assert_allclose(fitted(x, y).sums(x), np.log(200 / 800))


@pytest.mark.parametrize("sampled", [200_000, 4000])
def test_many_values_fall_into_even_bins(sampled, monkeypatch):
    monkeypatch.setattr(bins, "_SAMPLED_ROWS", sampled)
    x = as_singles(np.random.default_rng(0).lognormal(size=(25_500, 1)))
    data = bins.binned(x, seed=0)
    cells, edges = data.by_feature[0], np.append(-np.inf, data.edges[0])
    assert ((edges[cells] < x[:, 0]) & (x[:, 0] <= edges[cells + 1])).all()
    assert data.sizes.tolist() == [255]
    assert data.counts[0, :255].std() < (1 if sampled > len(x) else 35)


def test_progress_counts_every_tree_and_can_cancel():
    x, y = noisy(0)
    seen = []
    fitted(x, y, log=Log(lambda _, done, total: seen.append((done, total))))
    assert seen == sorted(seen)
    assert seen[-1] == (3 * ROUNDS, 3 * ROUNDS)

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        fitted(x, y, log=Log(cancel))
