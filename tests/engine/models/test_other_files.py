"""Every model, trained on one file and applied to files of other sizes and vocabularies.

Counts pass 127, 255 and 32,767, where a narrow integer would raise or silently wrap round.
"""

import functools

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.engine.models.registry import MODELS
from tests.engine.models.made_up import probabilities, table

TINY = {"rounds": 3, "trees": 3, "stages": 3, "base_trees": 2, "lm_epochs": 2, "epochs": 1}


def with_vocabulary(rows, words, seed, prefix="s"):
    """`service` has so many values. A few are common, so that they form frequent itemsets."""
    random = np.random.default_rng(seed)
    word = np.where(random.random(rows) < 0.4, 0, np.arange(rows) % words)
    flags = {f"flag{n}": random.choice(["a", "b", "c"], rows, p=[0.5, 0.4, 0.1]) for n in range(5)}
    return table(rows, seed).assign(service=[f"{prefix}{n}" for n in word], **flags)


# The ablations of `mld` predict as it does, and this one trains soonest.
@pytest.fixture(params=[name for name in MODELS if name not in ("mld", "mld-no-gan")])
def name(request):
    for package in MODELS[request.param].extra:
        pytest.importorskip(package)
    return request.param


@functools.cache
def trained(name, words):
    return hettui.train(with_vocabulary(900, words, 0), model=name, holdout=0, **TINY).model


@functools.cache
def large_file():
    """Rows with known words, then rows with hundreds of unseen words and classes."""
    unseen = with_vocabulary(600, 600, 2, "new").assign(label=[f"c{n % 300}" for n in range(600)])
    return pd.concat([with_vocabulary(600, 300, 1), unseen], ignore_index=True)


@pytest.mark.parametrize("words", [3, 300])
def test_a_row_gets_the_same_probabilities_in_any_file(name, words):
    model = trained(name, words)
    frame = large_file()
    expected = probabilities(model, hettui.load(frame))
    for rows in ([0], [1199], [5, 700] * 130, range(127), range(128), range(600, 857)):
        found = probabilities(model, hettui.load(frame.iloc[list(rows)]))
        np.testing.assert_allclose(found, expected[list(rows)], atol=1e-4)


def test_hundreds_of_unseen_classes_are_counted_and_always_wrong(name):
    frame = large_file()
    result = hettui.predict(frame, trained(name, 300))
    assert dict(zip(result.classes["class"], result.classes["rows"], strict=True)) == dict(
        frame["label"].value_counts()
    )
    right = result.predictions["predicted"].astype(str) == frame["label"]
    assert result.metrics["accuracy"] == pytest.approx(right.mean())


@pytest.mark.parametrize("model", ["boosted", "enhanced-adaboost"])
def test_more_than_32_767_words_and_repeats_of_one_row(model):
    words = with_vocabulary(33_000, 1, 3).assign(service=[f"new{n}" for n in range(33_000)])
    frame = pd.concat([words, words.iloc[[0] * 33_000]], ignore_index=True)
    result = hettui.predict(frame, trained(model, 300))
    predicted = result.predictions["predicted"].astype(str)
    alone = hettui.predict(words.tail(50), trained(model, 300)).predictions["predicted"]
    assert predicted[32_950:33_000].tolist() == alone.tolist()
    assert result.confusion.to_numpy().sum() == len(frame)
    assert result.metrics["accuracy"] == pytest.approx((predicted == frame["label"]).mean())


def test_more_than_127_classes_keep_their_own_names(name):
    if name == "calibrated-label-ranking":
        pytest.skip("it takes 50 classes")
    place = np.arange(130).repeat(3)
    frame = pd.DataFrame({"size": place + np.tile([0, 0.1, 0.2], 130)})
    frame["label"] = [f"c{n:03}" for n in place]
    model = hettui.train(frame, model=name, holdout=0, **TINY | {"rounds": 1}).model
    assert model.classes == tuple(frame["label"].unique())
    last = frame.tail(6)
    likeliest = probabilities(model, hettui.load(frame)).argmax(axis=1)[-6:]
    result = hettui.predict(last, model)
    for labels, place in zip(result.predictions["predicted"], likeliest, strict=True):
        assert model.classes[place] in labels.split("+")
    assert result.classes.set_index("class")["rows"][["c128", "c129"]].tolist() == [3, 3]


def test_a_model_that_took_a_time_for_a_feature_says_so(tmp_path):
    frame = table(200, 0).assign(time_ms=np.arange(200) % 50 * 7)
    (tmp_path / "plain.toml").write_text('roles = { none = "time_ms" }')
    trained = hettui.train(frame, profile=tmp_path / "plain.toml", rounds=3).model
    assert "reads a time (time_ms)" in " ".join(hettui.predict(frame, trained).cautions)
