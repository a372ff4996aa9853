"""Each kind of detector gets the protocol's input, and is read in its library's direction."""

import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.cluster import DBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import matthews_corrcoef, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.svm import OneClassSVM

import hettui
from hettui.engine.grid.detectors import base
from hettui.views.results.evaluate import cautions
from tests.engine.grid import made_up

FRAME = made_up.traffic()
ATTACK = (FRAME["label"] != "normal").to_numpy()
BASELINE = np.flatnonzero(~ATTACK)[: int(0.3 * (~ATTACK).sum())]
REST = np.delete(np.arange(len(FRAME)), BASELINE)


def naive_matrix(fitted):
    numbers = FRAME[["size", "delay"]]
    logs = np.sign(numbers) * np.log1p(numbers.abs())
    scaled = (logs - logs.iloc[fitted].mean()) / logs.iloc[fitted].std(ddof=0)
    texts = FRAME["proto"].iloc[fitted].value_counts().index
    return np.column_stack([scaled, *(FRAME["proto"] == text for text in texts)]).astype(float)


X = naive_matrix(slice(None))


def cell(detector, data=FRAME, **options):
    return hettui.evaluate(data, detector={"it": detector}, **options).results.iloc[0]


@pytest.mark.parametrize(
    "make", [lambda: IsolationForest(n_estimators=20, random_state=1), OneClassSVM]
)
def test_scikit_learn_alone_and_with_a_baseline(make, monkeypatch):
    monkeypatch.setattr(base, "BLOCK_ROWS", 250)
    given = make()
    alone = cell(given)
    fitted = make().fit(X)
    assert alone["auc"] == pytest.approx(roc_auc_score(ATTACK, -fitted.score_samples(X)))
    assert alone["mcc"] == pytest.approx(matthews_corrcoef(ATTACK, fitted.predict(X) < 0), abs=0.01)
    assert not hasattr(given, "offset_")
    x = naive_matrix(BASELINE)
    scores = -make().fit(x[BASELINE]).score_samples(x[REST])
    expected = roc_auc_score(ATTACK[REST], scores)
    assert cell(given, with_baseline=True)["auc"] == pytest.approx(expected)


def test_no_row_is_its_own_neighbour():
    lof = -LocalOutlierFactor().fit(X).negative_outlier_factor_
    knn = NearestNeighbors(n_neighbors=5).fit(X).kneighbors()[0][:, -1]
    for detector, scores in (("lof", lof), (LocalOutlierFactor(), lof), ("knn", knn)):
        assert cell(detector)["auc"] == pytest.approx(roc_auc_score(ATTACK, scores))


def test_scoring_equal_rows_once_changes_nothing():
    twice = pd.concat([FRAME, FRAME], ignore_index=True)
    built_in = cell("isolation-forest", twice, fit_rows=100)
    assert built_in["auc"] == cell(IsolationForest(), twice, fit_rows=100)["auc"]
    assert built_in["notes"] == ["fitted on a sample of 100 of 1,200 rows"]


def test_pyod_by_name_as_an_object_and_in_a_pipeline():
    hbos = pytest.importorskip("pyod.models.hbos").HBOS
    fitted = hbos().fit(X)
    for detector in ("hbos", hbos(), "pyod.models.hbos:HBOS(n_bins=10)"):
        found = cell(detector)
        assert found["auc"] == pytest.approx(roc_auc_score(ATTACK, fitted.decision_scores_))
        assert found["mcc"] == pytest.approx(matthews_corrcoef(ATTACK, fitted.labels_))
    x = naive_matrix(BASELINE)
    scores = make_pipeline(MinMaxScaler(), hbos()).fit(x[BASELINE]).decision_function(x[REST])
    found = cell(make_pipeline(MinMaxScaler(), hbos()), with_baseline=True)
    assert found["auc"] == pytest.approx(roc_auc_score(ATTACK[REST], scores))


def test_river_scores_each_row_before_it_learns_it():
    river = pytest.importorskip("river.anomaly")
    model = river.OneClassSVM()
    scores = []
    for row in X:
        scores.append(model.score_one(dict(enumerate(row))))
        model.learn_one(dict(enumerate(row)))
    assert cell(river.OneClassSVM())["auc"] == pytest.approx(roc_auc_score(ATTACK, scores))
    assert cell(river.HalfSpaceTrees(2, 3, 50), repeats=2)["seeds"] == 2


def test_a_clusterers_noise_is_its_flag():
    noise = DBSCAN().fit_predict(X) == -1
    assert cell(DBSCAN())["mcc"] == pytest.approx(matthews_corrcoef(ATTACK, noise))


def test_a_function_is_never_flipped_and_may_ask_for_the_baseline():
    expected = roc_auc_score(ATTACK, -FRAME["size"])
    assert cell(lambda x: -x[:, 0])["auc"] == pytest.approx(expected)
    assert expected < 0.5
    seen = []
    cell(lambda x, baseline: seen.append(baseline) or x[:, 0], with_baseline=True)
    np.testing.assert_allclose(seen[0], naive_matrix(BASELINE)[BASELINE])


def test_a_pipeline_that_names_columns_gets_the_frame_without_labels():
    seen = []

    def sizes(frame):
        seen.extend(frame.columns)
        return frame["size"]

    sizes.wants_frame = True
    assert cell(sizes)["auc"] == pytest.approx(roc_auc_score(ATTACK, FRAME["size"]))
    assert seen == list(FRAME.columns.drop("label"))
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["size"])), OneClassSVM())
    scores = -OneClassSVM().fit(FRAME[["size"]]).score_samples(FRAME[["size"]])
    assert cell(pipeline)["auc"] == pytest.approx(roc_auc_score(ATTACK, scores))


def test_an_entry_point_is_a_name(tmp_path, monkeypatch):
    (tmp_path / "theirs-1.dist-info").mkdir()
    (tmp_path / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    (tmp_path / "theirs-1.dist-info/entry_points.txt").write_text(
        "[hettui.detectors]\nlargest = tests.engine.grid.made_up:Largest\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert cell("largest(column=1)")["auc"] == pytest.approx(roc_auc_score(ATTACK, FRAME["delay"]))


def test_only_detectors_with_an_open_seed_are_repeated():
    detectors = {
        "open": IsolationForest(n_estimators=5),
        "fixed": IsolationForest(n_estimators=5, random_state=0),
        "pca": "pca",
    }
    results = hettui.evaluate(FRAME, detector=detectors, repeats=3).results
    assert results["seeds"].tolist() == [3, 1, 1, 3, 1]
    each = [
        -IsolationForest(n_estimators=5, random_state=seed).fit(X).score_samples(X)
        for seed in range(3)
    ]
    assert results["auc"][0] == pytest.approx(np.mean([roc_auc_score(ATTACK, s) for s in each]))


@pytest.mark.parametrize(
    ("detector", "cause"),
    [
        (lambda x: 1 / 0, "ZeroDivisionError: division by zero"),
        (lambda x: x[:5, 0], "shape (5,) for 600 rows"),
        (lambda x: np.where(np.arange(600) == 9, np.nan, 1), "not finite, the first at row 10"),
        (made_up.leave, "SystemExit"),
        (made_up.spin, "time limit of 1 s"),
        (made_up.sleep, "time limit of 1 s"),
        (RandomForestClassifier(), "learns from labels"),
        ("sklearn.ensemble:IsolationForest(trees=3)", "unexpected keyword argument 'trees'"),
    ],
)
def test_a_failure_costs_only_its_own_cell(detector, cause):
    detectors = {"bad": detector, "good": FRAME["size"].to_numpy()}
    results = hettui.evaluate(FRAME, detector=detectors, time_limit=1).results
    assert cause in results["error"][0]
    assert results["auc"].isna().tolist() == [True, False, False, False]


def test_python_code_that_is_given_up_stops():
    threads = []

    def spin(x):
        threads.append(threading.current_thread())
        made_up.spin(x)

    cell(spin, time_limit=0.5)
    threads[0].join(30)
    assert not threads[0].is_alive()


def test_seeds_reach_into_a_river_pipeline_and_a_plain_class():
    river = pytest.importorskip("river.anomaly")
    from river.preprocessing import MinMaxScaler

    class Plain:
        random_state = None

        def fit(self, x):
            self.scores = np.random.default_rng(self.random_state).random(len(x))

        def decision_function(self, x):
            return self.scores

    trees = river.QuantileFilter(river.HalfSpaceTrees(2, 3, 50), q=0.9)
    for detector in (MinMaxScaler() | trees, Plain()):
        first, second = (cell(detector, repeats=2) for _ in range(2))
        assert (first["seeds"], first["auc"]) == (2, second["auc"])


def test_a_clusterer_without_noise_has_no_result():
    assert "marks no row with -1" in cell(KMeans(2))["error"]


def test_a_fitted_estimator_is_said_to_be_fitted_afresh():
    fitted = OneClassSVM().fit(X[:50])
    assert "fitted afresh" in cell(fitted)["notes"][0]
    frozen = cell(FrozenEstimator(fitted))
    assert frozen["auc"] == pytest.approx(roc_auc_score(ATTACK, -fitted.score_samples(X)))
    assert frozen["notes"] == []


def test_scores_that_run_the_wrong_way_get_a_caution():
    right = ATTACK + np.random.default_rng(0).normal(size=len(ATTACK))
    result = hettui.evaluate(FRAME, {"right": right, "wrong": -right})
    assert [line.split()[0] for line in cautions(result) if "negate" in line] == ["wrong"]


def test_a_mixin_listed_last_still_gives_the_direction():
    class Mine(BaseEstimator, OutlierMixin):
        def fit(self, x, y=None):
            return self

        def decision_function(self, x):
            return 1 - x[:, 0]

    assert cell(Mine())["auc"] == pytest.approx(roc_auc_score(ATTACK, X[:, 0]))


@pytest.mark.parametrize("rows", [slice(None, None, -1), slice(100)])
def test_a_frozen_estimator_does_not_answer_with_the_scores_of_its_own_rows(rows):
    fitted = LocalOutlierFactor(novelty=True).fit(X[rows] + 0.01)
    expected = roc_auc_score(ATTACK, -fitted.score_samples(X))
    assert cell(FrozenEstimator(fitted))["auc"] == pytest.approx(expected)


def test_a_frozen_pyod_detector_keeps_its_direction():
    fitted = pytest.importorskip("pyod.models.knn").KNN().fit(X[BASELINE])
    expected = roc_auc_score(ATTACK, fitted.decision_function(X))
    assert cell(FrozenEstimator(fitted))["auc"] == pytest.approx(expected, abs=1e-4)


def test_a_frozen_estimator_gets_the_columns_that_it_was_fitted_on():
    columns = FRAME[["delay", "size"]]
    fitted = make_pipeline(MinMaxScaler(), OneClassSVM()).fit(columns.iloc[BASELINE])
    expected = roc_auc_score(ATTACK, -fitted.score_samples(columns))
    assert cell(FrozenEstimator(fitted))["auc"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "around",
    [
        lambda *steps: make_pipeline("passthrough", *steps),
        lambda first, last: make_pipeline(make_union(first), last),
        lambda *steps: GridSearchCV(make_pipeline(*steps), {}, scoring=lambda *_: 0, cv=2),
    ],
)
def test_a_column_transformer_gets_the_frame_through_any_wrapping(around):
    steps = make_column_transformer((MinMaxScaler(), ["size"])), OneClassSVM()
    expected = roc_auc_score(ATTACK, -make_pipeline(*steps).fit(FRAME).score_samples(FRAME))
    assert cell(around(*steps))["auc"] == pytest.approx(expected)


def test_each_way_to_ask_for_the_frame():
    def annotated(flows: pd.DataFrame):
        return flows["size"].sort_values()

    assert cell(annotated)["auc"] == pytest.approx(roc_auc_score(ATTACK, FRAME["size"]))
    pipeline = make_pipeline(FunctionTransformer(lambda flows: flows[["size"]]), OneClassSVM())
    assert "wants_frame = True" in cell(pipeline)["error"]
    pipeline.wants_frame = True
    scores = OneClassSVM().fit(FRAME[["size"]]).score_samples(FRAME[["size"]])
    assert cell(pipeline)["auc"] == pytest.approx(roc_auc_score(ATTACK, -scores))


@pytest.mark.parametrize("name", ["Column(place=1)", "make(place=1)", "score(place=1)"])
def test_a_file_of_code_may_hold_a_callable_or_a_factory(name, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "beside_mine.py").write_text("def score(x, place=0): return x[:, place]")
    (tmp_path / "mine.py").write_text(
        "from beside_mine import score\n"
        "class Column:\n"
        "    def __init__(self, place): self.place = place\n"
        "    def __call__(self, x): return score(x, self.place)\n"
        "def make(place=0): return Column(place)\n"
    )
    found = cell(f"{tmp_path / 'mine.py'}:{name}")
    assert found["auc"] == pytest.approx(roc_auc_score(ATTACK, FRAME["delay"]))
