import json

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.views.document import Table, View
from hettui.views.results.side_by_side import side_by_side_view

COMMANDS = [
    ["map"],
    ["replay", "--window=100"],
    ["train", "--rounds=5"],
    ["compare", "--model=boosted", "--rounds=5"],
    ["transfer", "--periods=2", "--rounds=5"],
    ["evaluate", "--detector=pca"],
]


@pytest.fixture
def planted():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.lognormal(3, 1, (400, 3)), columns=["a", "b", "c"])
    frame["label"] = random.choice(["normal", "dos", "scan"], 400, p=[0.6, 0.2, 0.2])
    return frame.assign(mode=frame["label"].map({"normal": 5, "dos": 900, "scan": 1}))


def timeless(text):
    return json.loads(text, object_hook=lambda one: one | {"seconds": None})


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])
def test_a_result_names_its_shortcut_and_reruns_as_exclude_does(cli, tmp_path, planted, words):
    planted.to_csv(path := tmp_path / "flows.csv", index=False)
    plain, excluded, both = (
        timeless(cli(*words, path, "--format=json", *more).out)
        for more in ([], ["--exclude=mode"], ["--without-shortcuts"])
    )
    assert "shortcut in mode" in plain["cautions"][-1]
    assert (plain["shortcut_columns"], excluded.pop("shortcut_columns")) == (["mode"], [])
    shared = {key: both[key] for key in ("version", "inputs")}
    assert shared | both.pop("without_shortcuts") == excluded
    assert both | {"cautions": None} == plain | {"cautions": None}


def test_the_score_that_a_shortcut_gave_is_lost_without_it(planted):
    result = hettui.train(planted, rounds=10)
    assert "shortcut in mode" in result._repr_html_()
    rerun = hettui.without_shortcuts(result)
    assert rerun.columns == ("mode",)
    assert rerun.result.metrics["macro_f1"] > 0.95 > 0.5 > rerun.without.metrics["macro_f1"]
    with pytest.raises(hettui.SettingError, match="Give a result of"):
        hettui.without_shortcuts(planted)


def test_a_model_is_not_blamed_for_a_column_that_it_never_reads(planted):
    frame = planted.assign(src_ip=planted["mode"].map("10.0.0.{}".format)).drop(columns="mode")
    assert hettui.without_shortcuts(hettui.map(frame)).columns == ("src_ip",)
    assert hettui.without_shortcuts(hettui.train(frame, rounds=2)).columns == ()


def test_nothing_to_run_on_is_said(cli, tmp_path, planted):
    planted[["mode", "label"]].to_csv(path := tmp_path / "flows.csv", index=False)
    finished = cli("map", path, "--without-shortcuts")
    assert (finished.code, "every feature holds a shortcut" in finished.err) == (1, True)


def test_cells_are_matched_by_their_row_and_only_changes_are_listed():
    def view(*rows):
        return View("T", {}, (Table("", pd.DataFrame(rows, columns=["set", "model", "f1"])),), {})

    kept = view(("x", "a", 1), ("x", "b", 2), ("y", "a", 3))
    without = view(("x", "b", 2), ("x", "a", 7), ("z", "a", 4))
    assert side_by_side_view(kept, without, ["mode"]).tables[0].rows == [
        ["x", "a", "f1", "1", "7"],
        ["y", "a", "f1", "3", ""],
        ["z", "a", "f1", "", "4"],
    ]
