import json

import pandas as pd
import pytest

from hettui.cli.registry import COMMANDS
from tests.engine.models.made_up import overlapping, table

QUICK = ("--rounds", 20, "--trees", 5, "--stages", 5)


@pytest.fixture
def folder(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    overlapping().to_csv("flows.csv", index=False)
    assert cli("train", "flows.csv", "--save", "model", *QUICK).code == 0
    return tmp_path


def test_train_gives_the_same_json_each_time(folder, cli):
    first, second = (cli("train", "flows.csv", "--format", "json", *QUICK).out for _ in range(2))
    assert first == second
    document = json.loads(first)
    assert document["model"] == "boosted"
    assert min(document["metrics"][key] for key in ("accuracy", "macro_f1", "example_f1")) > 0.95


def test_predict_writes_a_line_a_flow_and_measures_only_what_has_labels(folder, cli):
    fresh = table(seed=1)
    fresh.drop(columns="label").to_csv("fresh.csv", index=False)
    words = ("--load", "model", "--format", "json")
    assert "metrics" not in json.loads(
        cli("predict", "fresh.csv", *words, "--predictions", "p").out
    )
    written = pd.read_csv("p")
    assert written["row"].tolist() == list(range(1, 401))
    assert written["predicted"].tolist() == fresh["label"].replace("flood", "flood+fuzz").tolist()
    assert json.loads(cli("predict", "flows.csv", *words).out)["metrics"]["accuracy"] == 1


def test_compare_lists_each_model(folder, cli):
    table(seed=1).to_csv("test.csv", index=False)
    words = ("flows.csv", "--model", "forest", "--model", "enhanced-adaboost", "--test", "test.csv")
    models = json.loads(cli("compare", *words, "--format", "json", *QUICK).out)["models"]
    assert [one["model"] for one in models] == ["forest", "enhanced-adaboost"]
    assert all(one["seconds"] > 0 and one["metrics"]["accuracy"] > 0.95 for one in models)
    assert "Each voter of enhanced-adaboost alone" in cli("compare", *words, *QUICK).out


def test_many_classes_show_their_commonest_confusions(folder, cli):
    table().assign(label=[f"[/c{n % 15}]" for n in range(400)]).to_csv("many.csv", index=False)
    shown = cli("train", "many.csv", "--model", "forest", *QUICK).out
    assert "Commonest confusions" in shown
    assert "[/c14]" in shown


@pytest.mark.parametrize(
    ("line", "code", "complaint"),
    [
        ("predict flows.csv", 2, "--load"),
        ("predict flows.csv --load nothing", 1, "cannot be read"),
        ("predict flows.csv --load flows.csv", 1, "not a model file"),
        ("predict flows.csv --load model --predictions model", 1, "is an input"),
        ("predict flows.csv --load model --predictions flows.csv", 1, "is an input"),
        ("predict flows.csv --load model --predictions x -o x", 2, "same file"),
        ("predict flows.csv --load model --exclude noise", 1, "noise"),
        ("train flows.csv --save flows.csv", 1, "is an input"),
        ("train flows.csv --save x -o x", 2, "same file"),
        ("train flows.csv --model oracle", 2, "boosted"),
        ("compare flows.csv --model oracle", 2, "boosted"),
        ("compare flows.csv --holdout 0", 1, "no rows are left"),
    ],
)
def test_bad_use_is_refused_and_harms_no_file(line, code, complaint, folder, cli):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    finished = cli(*line.split())
    assert (finished.code, finished.out) == (code, "")
    assert complaint in finished.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_compare_does_not_write_over_a_classifiers_code(folder, cli):
    code = "from sklearn.dummy import DummyClassifier as Mine\n"
    (folder / "mine.py").write_text(code)
    words = ("--model", "mine.py:Mine", "--format", "json", "-o", "mine.py")
    assert "is an input" in cli("compare", "flows.csv", *words).err
    assert (folder / "mine.py").read_text() == code


def test_predict_names_the_shortcuts_that_its_model_reads(folder, cli):
    frame = table()
    frame.assign(tag="is " + frame["label"].eq("normal").astype(str)).to_csv(
        "tagged.csv", index=False
    )
    cli("train", "tagged.csv", "--save", "tagged", *QUICK)

    def marked(model):
        finished = cli("predict", "tagged.csv", "--load", model, "--format", "json")
        return json.loads(finished.out)["shortcut_columns"]

    assert "tag" in marked("tagged")
    assert "tag" not in marked("model")


@pytest.mark.parametrize(
    "command", [name for name in COMMANDS if name not in ("cache", "sample", "run")]
)
def test_no_command_drops_a_repeated_option(command, cli):
    finished = cli(command, "flows.csv", "--label", "a", "--label=b")
    assert finished.code == 2
    assert "--label takes one value" in finished.err


def test_a_repeated_seed_points_to_repeats(cli):
    assert "Use --repeats N" in cli("compare", "flows.csv", "--seed", 1, "--seed", 2).err
