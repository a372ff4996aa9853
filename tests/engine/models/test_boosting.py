"""The exported boosted trees against scikit-learn's own predictions."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import hettui
from hettui.core.errors import Cancelled
from hettui.engine.models.classifiers.boosting import fit_boosted
from hettui.engine.models.classifiers.trees import as_singles
from hettui.engine.models.contract import Examples, TrainingLog
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.storage import load_model
from hettui.engine.models.targets import Targets
from tests.engine.models.made_up import probabilities, table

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
    return fit_boosted(
        examples, ModelSettings(rounds=ROUNDS, seed=seed), log or TrainingLog()
    ).log_odds


def oracle(x, y, leaves=48, seed=0):
    return HistGradientBoostingClassifier(
        learning_rate=0.07,
        max_iter=ROUNDS,
        max_leaf_nodes=leaves,
        min_samples_leaf=5,
        l2_regularization=1,
        max_features=0.5,
        early_stopping=False,
        random_state=seed,
    ).fit(x, y)


@pytest.fixture(autouse=True)
def one_thread():
    """The oracle's threads would wait on each other when another test has a core."""
    with threadpool_limits(1):
        yield


@pytest.mark.parametrize("seed", range(2))
def test_each_class_equals_scikit_learn(seed):
    (x, y), (fresh, _) = noisy(seed), noisy(99)
    trees = fitted(x, y, seed)
    expected = [oracle(x, y == label, seed=seed).decision_function(fresh) for label in range(3)]
    assert len(trees.roots) == 3 * ROUNDS
    np.testing.assert_allclose(trees.sums(fresh).T, expected, atol=1e-6)


def test_a_rare_class_is_repeated_and_has_smaller_trees():
    x, _ = noisy(0)
    y = np.arange(len(x)) < 45
    repeats = np.where(y, 10, 1)  # which makes them 0.3 times as many as all the rows were
    expected = oracle(x.repeat(repeats, axis=0), y.repeat(repeats), leaves=16)
    sums = fitted(x, y.astype(int)).sums(x)[:, 0]
    np.testing.assert_allclose(sums, expected.decision_function(x), atol=1e-6)


def test_a_saved_model_gives_scikit_learns_probabilities_with_missing_values_and_text(tmp_path):
    def gappy(seed):
        frame = table(600, seed).replace("scan", "flood")
        random = np.random.default_rng(seed)
        frame["service"] = [f"s{n}" for n in random.integers(300 * seed, 300 * seed + 400, 600)]
        for name in ("kind", "count", "src_bytes"):
            frame[name] = frame[name].mask(random.random(600) < 0.3)
        return hettui.load(frame)

    known, fresh = gappy(0), gappy(1)
    hettui.train(known, rounds=ROUNDS, holdout=0, save=tmp_path / "model")
    model = load_model(tmp_path / "model")
    x, fresh_x = (as_singles(model.encoder.reader(one)(slice(None))) for one in (known, fresh))
    expected = oracle(x, known.labels()).predict_proba(fresh_x)
    np.testing.assert_allclose(probabilities(model, fresh), expected, atol=1e-6)


def test_rows_that_cannot_be_told_apart_get_their_share():
    x, y = np.ones((1000, 2)), (np.arange(1000) < 200).astype(int)
    np.testing.assert_allclose(fitted(x, y).sums(x), np.log(200 / 800), atol=1e-6)


def test_progress_counts_every_tree_and_can_cancel():
    x, y = noisy(0)
    seen = []
    fitted(x, y, log=TrainingLog(lambda _, done, total: seen.append((done, total))))
    assert seen == sorted(seen)
    assert seen[-1] == (3 * ROUNDS, 3 * ROUNDS)

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        fitted(x, y, log=TrainingLog(cancel))
