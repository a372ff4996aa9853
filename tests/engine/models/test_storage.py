"""Old, damaged and foreign model files. `test_every_model` covers new ones."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import hettui
from hettui.engine.models.storage import load_model, save_model
from tests.engine.models.made_up import QUICK, probabilities, table

# Tiny models of each kind, trained on the synthetic sample, and their answers for some of its rows.
# Users hold files like these, so never make them again: a new format gets a new folder.
FORMAT_1 = Path(__file__).with_name("format_1")
ANSWERS = json.loads((FORMAT_1 / "answers.json").read_text())


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "sound"
    hettui.train(table(), model="enhanced-adaboost", save=path, **QUICK)
    return path


def rewritten(sound, path, member, content):
    with zipfile.ZipFile(sound) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, content if name == member else old.read(name))
    return path


def as_npy(array):
    np.save(file := io.BytesIO(), array, allow_pickle=True)
    return file.getvalue()


@pytest.mark.parametrize("name", ANSWERS)
def test_a_file_of_format_1_still_gives_its_answers(name):
    flows = hettui.load(FORMAT_1 / "flows.csv")
    result = hettui.predict(flows, FORMAT_1 / f"{name}.model")
    assert result.predictions["predicted"].tolist() == ANSWERS[name]["predicted"]
    model = result.model
    means = dict(zip(model.classes, probabilities(model, model.inputs(flows)).mean(0), strict=True))
    assert means == pytest.approx(ANSWERS[name]["mean_chances"], abs=1e-5)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps({"model": 1})])
def test_another_kind_of_file_is_refused(content, tmp_path):
    (path := tmp_path / "model").write_bytes(content)
    with pytest.raises(hettui.InputError, match="not a model file"):
        load_model(path)


def test_a_changed_byte_is_refused_or_changes_nothing(sound, tmp_path):
    flows, content, refused = hettui.load(table(50)), sound.read_bytes(), 0
    expected = probabilities(load_model(sound), flows)
    for place in np.random.default_rng(0).integers(len(content), size=60):
        damaged = bytearray(content)
        damaged[place] ^= 0x55
        (path := tmp_path / "model").write_bytes(damaged)
        try:
            assert np.array_equal(probabilities(load_model(path), flows), expected)
        except hettui.InputError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize(
    "damage",
    [
        lambda array: array.astype(object),
        lambda array: array.astype(complex),
        lambda array: np.full(array.shape, np.nan),
        lambda array: array[:0],
    ],
)
def test_each_array_is_checked(damage, sound, tmp_path):
    for member, array in np.load(sound).items():
        if member != "model.json":
            path = rewritten(sound, tmp_path / "model", f"{member}.npy", as_npy(damage(array)))
            with pytest.raises(hettui.InputError, match="is damaged"):
                load_model(path)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format_version": 2}, "another version"),
        ({"name": "os:getcwd"}, "another version"),
        ({"classes": ["normal"]}, "is damaged"),
        ({"classes": "abc"}, "is damaged"),
        ({"rows": "many"}, "is damaged"),
        ({"model": None}, "is damaged"),
    ],
)
def test_the_document_is_checked(change, complaint, sound, tmp_path):
    document = json.loads(np.load(sound)["model.json"]) | change
    with pytest.raises(hettui.InputError, match=complaint):
        load_model(rewritten(sound, tmp_path / "model", "model.json", json.dumps(document)))


def test_saved_models_predict_without_scikit_learn_or_jax(sound, tmp_path):
    pytest.importorskip("jax")
    hettui.train(table(), model="mld-no-pretraining", save=tmp_path / "mld", **QUICK)
    table().to_csv(tmp_path / "flows.csv", index=False)
    script = """
import sys
sys.modules.update(sklearn=None, jax=None, optax=None)
import hettui
print(min(hettui.predict(sys.argv[1], model).metrics["accuracy"] for model in sys.argv[2:]))
"""
    words = [sys.executable, "-c", script, tmp_path / "flows.csv", sound, tmp_path / "mld"]
    assert float(subprocess.check_output(words)) > 0.95


@pytest.mark.parametrize("name", ANSWERS)
def test_stored_field_names_are_those_of_format_1(name, tmp_path):
    """A field that is renamed must keep its old name as `stored_as`."""
    save_model(load_model(FORMAT_1 / f"{name}.model"), tmp_path / "again")
    old, new = (dict(np.load(path)) for path in (FORMAT_1 / f"{name}.model", tmp_path / "again"))
    for members in (old, new):
        members["model.json"] = json.loads(members["model.json"]) | {"written_by": ""}
    np.testing.assert_equal(new, old)
