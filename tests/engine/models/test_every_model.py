"""One set of checks, which every registered model must pass."""

import functools
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.core.runners import Runner
from hettui.engine.models.registry import MODELS
from hettui.engine.models.storage import load_model
from tests.engine.models.made_up import QUICK, overlapping, probabilities, table

SINGLE_LABEL = {"single-label", "enhanced-adaboost", "adaboost", "forest", "lm-network"}
FRESH = table(150, seed=1)


# The ablations are `mld` with a phase left out, and `test_methods` runs them.
@pytest.fixture(params=[name for name in MODELS if not name.startswith("mld-")])
def name(request):
    for package in MODELS[request.param].extra:
        pytest.importorskip(package)
    return request.param


def train(name, frame, **options):
    return hettui.train(frame, model=name, **QUICK | options)


@functools.cache
def trained(name):
    return train(name, table())


def chances(model, frame):
    return probabilities(model, hettui.load(frame))


def test_learns_a_plain_rule(name):
    assert trained(name).metrics["accuracy"] > 0.95
    assert hettui.predict(FRESH, trained(name).model).metrics["macro_f1"] > 0.95


def test_gives_probabilities_and_at_least_one_label_even_far_from_its_training(name):
    odd = FRESH.assign(kind="never seen", count=-1e300, src_bytes=np.inf, noise=np.nan)
    flows = hettui.load(pd.concat([FRESH, odd]))
    [(_, (probabilities, chosen))] = trained(name).model.predictions(flows)
    assert probabilities.shape == chosen.shape == (300, 3)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert chosen.any(axis=1).all()


def test_ignores_the_order_of_columns_and_rows_and_the_size_of_blocks(name):
    model = trained(name).model
    turned = hettui.load(FRESH.iloc[::-1, ::-1].assign(extra=1))
    in_blocks = probabilities(model, replace(turned, runner=Runner(block_rows=64)))
    np.testing.assert_allclose(in_blocks[::-1], chances(model, FRESH), atol=1e-5)


def test_a_seed_repeats_to_the_byte(name, tmp_path):
    trained(name).save(tmp_path / "first")
    train(name, table()).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_its_file_holds_plain_data_and_gives_the_same_answers(name, tmp_path):
    trained(name).save(path := tmp_path / "model")
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("model.json"))["format_version"] == 1
        for member in set(archive.namelist()) - {"model.json"}:
            assert np.load(archive.open(member), allow_pickle=False).dtype.kind in "biuf"
    assert np.array_equal(chances(load_model(path), FRESH), chances(trained(name).model, FRESH))


def test_gives_sets_of_labels_if_and_only_if_it_is_multi_label(name):
    frame = overlapping()
    result = hettui.predict(frame, train(name, frame).model)
    floods = result.predictions["predicted"][frame["label"] == "flood"]
    assert floods.mode()[0] == ("flood" if name in SINGLE_LABEL else "flood+fuzz")


def test_copes_with_classes_of_one_row_and_no_normal_class(name):
    frame = table(40).replace("normal", "adware")
    frame.loc[0, "label"] = "lonely"
    result = train(name, frame)
    assert result.model.classes == ("adware", "flood", "lonely", "scan")
    assert "Too few distinct rows to hold any out: lonely." in result.cautions


def test_copes_when_every_row_has_every_label(name):
    frame = pd.concat([table(40).assign(label=label) for label in ("normal", "flood")])
    given = hettui.predict(frame, train(name, frame).model).predictions["predicted"]
    assert set(given) <= ({"normal", "flood"} if name in SINGLE_LABEL else {"normal+flood"})


def test_can_be_cancelled_while_it_fits(name):
    stages = []

    def progress(stage, done, total):
        stages.append(stage)
        if "Encoding" in stages[:-1]:
            raise hettui.Cancelled

    with pytest.raises(hettui.Cancelled):
        train(name, table(), progress=progress)
    assert stages[-1] != "Predicting"
