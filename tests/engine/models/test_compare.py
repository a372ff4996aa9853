import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import hettui
from tests.engine.models.made_up import QUICK, table


class Broken:
    def fit(self, x, y):
        print("fitting")
        raise RuntimeError("no luck")


def test_outside_classifiers_meet_ours_on_the_same_rows():
    svm = LinearSVC()
    models = {"ours": "forest", "svm": svm, "dummy": DummyClassifier(), "broken": Broken()}
    result = hettui.compare(table(), model=models, **QUICK)
    assert not hasattr(svm, "coef_")
    assert result.runs["svm"].metrics["macro_f1"] == 1
    assert result.runs["svm"].classes["roc_area"].min() == 1
    trivial = result.runs["ours"].baseline.figures
    assert result.runs["dummy"].metrics == {name: one.value for name, one in trivial.items()}
    assert "RuntimeError: no luck" in result.failures["broken"]
    clear = result.differences.query("measure == 'macro_f1'").set_index(["model", "other"])["clear"]
    assert clear.to_dict() == {
        ("ours", "svm"): False,
        ("ours", "dummy"): True,
        ("svm", "dummy"): True,
    }


def test_ensembles_of_pipelines_named_weights_and_frozen_classifiers():
    size = np.random.default_rng(0).uniform(1, 100, 400)
    frame = pd.DataFrame({"size": size, "label": np.where(size > 50, "dos", "normal")})
    pipeline = make_pipeline(
        make_column_transformer(("passthrough", ["size"])), LogisticRegression()
    )
    models = {
        "vote": VotingClassifier([("one", pipeline)]),
        "weighted": LogisticRegression(class_weight={"dos": 1, "normal": 0}),
        "frozen": FrozenEstimator(LogisticRegression().fit(size[:, None], size < 50)),
    }
    result = hettui.compare(frame, model=models)
    assert result.runs["vote"].metrics["accuracy"] > 0.95
    assert result.runs["weighted"].metrics["false_alarm_rate"] == 1
    assert "frozen classifier" in result.failures["frozen"]


def test_an_outside_classifier_is_seeded_and_cannot_be_saved(tmp_path):
    frame = table().assign(label=np.random.default_rng(1).choice(["normal", "attack"], 400))
    first, again = (
        hettui.compare(frame, model=ExtraTreesClassifier(3)).runs["ExtraTreesClassifier"]
        for _ in range(2)
    )
    assert first.confusion.equals(again.confusion)
    with pytest.raises(hettui.InputError, match="holds no code"):
        first.save(tmp_path / "model")


def test_models_are_ranked_over_datasets_and_a_useless_dataset_costs_only_itself():
    datasets = {f"day {n}": table(seed=n) for n in range(3)}
    datasets["bare"] = table().drop(columns="label")
    result = hettui.compare(datasets, model=[DummyClassifier(), "forest"], **QUICK)
    assert result.ranks.table["mean_rank"].to_dict() == {"forest": 1, "DummyClassifier": 2}
    assert len(result.models) == 6
    assert "needs labels" in result.failures["bare"]


def test_the_command_takes_outside_classifiers_and_each_path_alone(cli, tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for seed, path in enumerate(paths):
        table(seed=seed).to_csv(path, index=False)
    tree = "sklearn.tree:DecisionTreeClassifier(max_depth=1)"
    words = ["compare", *paths, "--model", "forest", "--model", tree, "--trees", 5]
    words += ["--model", f"{__name__}:Broken"]
    together = json.loads(cli(*words, "--format", "json").out)
    assert together["training_rows"] + together["held_out_rows"] == 800
    assert all(one["intervals"].keys() == one["metrics"].keys() for one in together["models"])
    apart = json.loads(cli(*words, "--each", "--format", "json").out)
    assert [one["dataset"] for one in apart["models"]] == ["a.csv"] * 2 + ["b.csv"] * 2
    assert [one["model"] for one in apart["ranks"]] == ["forest", tree]
    assert "Ranks by macro F1 over 2 datasets" in cli(*words, "--each").out
