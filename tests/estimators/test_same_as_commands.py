"""Each estimator gives what its command gives, in the order of the rows that it was handed."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hettui
from hettui.engine.grid.detectors import base
from hettui.estimators import (
    MTSC,
    EnhancedAdaBoost,
    FlowDetector,
    LMNetwork,
    PortableFeatures,
    SlidingDBSCAN,
)

LOG = pd.read_csv(hettui.sample_file())[::3].reset_index(drop=True)
X = LOG.drop(columns="label")
Y = LOG["label"]


@pytest.mark.parametrize("with_baseline", [False, True])
def test_the_detectors_equal_the_built_in_ones(with_baseline, monkeypatch):
    monkeypatch.setattr(base, "BLOCK_ROWS", 250)
    ours = {"hettui": FlowDetector(with_baseline=with_baseline), "mtsc": MTSC()}
    ours |= {} if with_baseline else {"dbscan": SlidingDBSCAN()}
    detectors = {name: name for name in ours} | {f"as {name}": one for name, one in ours.items()}
    result = hettui.evaluate(LOG, detector=detectors, with_baseline=with_baseline)
    figures = result.results.set_index("detector")[["auc", "ap", "recall"]]
    for name in ours:
        assert figures.loc[f"as {name}"].tolist() == pytest.approx(figures.loc[name].tolist())


def test_our_detector_flags_what_detect_flags():
    scores = hettui.detect(X).scores
    detector = FlowDetector().fit(X)
    assert -detector.score_samples(X) == pytest.approx(scores["score"].to_numpy())
    assert ((detector.predict(X) == -1) == scores["flagged"]).all()


def test_text_keeps_its_fitted_codes_in_another_table():
    detector = SlidingDBSCAN(eps=1.5, window=len(X)).fit(X)
    scores = detector.score_samples(X)
    assert scores.any()
    assert (detector.score_samples(X[::-1])[::-1] == scores).all()


def test_portable_features_follow_the_rows_as_they_were_given():
    shuffled = X.sample(frac=1, random_state=0)
    flows = hettui.load(shuffled, features="portable", recent_flows=20)
    expected = flows.frame(columns=flows.features).sort_index().fillna(0)
    features = PortableFeatures(recent_flows=20).set_output(transform="pandas")
    pd.testing.assert_frame_equal(
        features.fit_transform(shuffled), expected.set_axis(shuffled.index)
    )


def test_rows_that_show_no_tcp_flags_keep_the_fitted_features():
    log = X.assign(state=np.where(X["proto"] == "tcp", "FSPA_FSPA", "CON"))
    features = PortableFeatures().fit(log)
    with pytest.warns(UserWarning, match="unusual_flags"):
        assert features.transform(log[log["proto"] == "udp"]).shape[1] == len(features.features_)


@pytest.mark.parametrize(
    ("make", "options"),
    [(EnhancedAdaBoost, {"trees": 4, "stages": 3}), (LMNetwork, {"lm_epochs": 5})],
)
def test_a_classifier_equals_train(make, options):
    trained = hettui.train(LOG, model=make.MODEL, holdout=0, seed=3, **options).model
    flows = trained.inputs(hettui.load(X))
    outputs = np.concatenate([block.probabilities for _, block in trained.predictions(flows)])
    model = make(random_state=3, **options).fit(X, Y)
    expected = pd.DataFrame(outputs, columns=trained.classes)[model.classes_].to_numpy()
    assert model.predict_proba(X) == pytest.approx(expected / expected.sum(axis=1, keepdims=True))


def test_labels_left_in_the_frame_are_not_learnt():
    def probabilities(frame):
        model = EnhancedAdaBoost(trees=2, stages=1, random_state=0)
        return model.fit(frame, Y).predict_proba(frame)

    assert (probabilities(LOG) == probabilities(X)).all()


def test_one_row_is_read_as_it_is_among_many():
    model = EnhancedAdaBoost(trees=2, stages=1, random_state=0).fit(X, Y)
    assert (model.predict_proba(X[7:8]) == model.predict_proba(X)[7:8]).all()


@pytest.mark.parametrize(
    ("steps", "grid"),
    [
        ([PortableFeatures(), StandardScaler(), SlidingDBSCAN()], {"slidingdbscan__eps": [2, 3]}),
        ([PortableFeatures(), LMNetwork(lm_epochs=5)], {"portablefeatures__recent_flows": [9, 99]}),
        ([MTSC()], {"mtsc__support": [0.01, 0.3]}),
    ],
)
def test_a_pipeline_in_a_grid_search(steps, grid):
    search = GridSearchCV(
        make_pipeline(*steps), grid, scoring="roc_auc", cv=KFold(2), error_score="raise"
    )
    areas = search.fit(X, Y == "normal").cv_results_["mean_test_score"]
    assert areas[0] != areas[1]


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (SlidingDBSCAN(eps=0), "eps must be"),
        (MTSC(categorical=["nothing"]), "nothing"),
        (LMNetwork(normal="calm"), "No row has the class 'calm'"),
    ],
)
def test_a_bad_parameter_is_a_value_error(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(X, Y)
