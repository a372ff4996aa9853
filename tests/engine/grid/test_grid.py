"""The grid's tables, against scikit-learn and pandas on the same scores."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hettui
from hettui.engine.grid.cell import run_cell
from hettui.engine.grid.detectors.registry import BUILT_IN
from hettui.engine.grid.type_effect import TypeEffect
from tests.engine.grid import made_up

FRAME = made_up.traffic()
PACKAGE = {"PYTHONPATH": str(Path(hettui.__file__).parent.parent)}
ATTACK = FRAME["label"] != "normal"
SCORES = pd.DataFrame({"row": FRAME.index + 1, "score": FRAME["size"]})


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("log.csv", index=False)
    SCORES.sample(frac=1, random_state=0).to_csv("mine.csv", index=False)


def test_types_are_those_of_map_and_count_each_attack_once():
    flows = hettui.load(hettui.sample_file())
    frame = flows.frame().sort_index()
    scores = np.random.default_rng(0).random(len(frame)) + (frame["label"] != "normal") / 3
    result = hettui.evaluate(flows, detector={"mine": scores.to_numpy()})
    attacks = result.attacks.query("detector == 'mine'").set_index("attack")
    mapped = hettui.map(flows).attacks.set_index("attack")["type"]
    assert attacks["type"].dropna().to_dict() == mapped.to_dict()
    for attack, area in attacks["auc"].items():
        rows = frame["label"].isin([attack, "normal"])
        assert area == pytest.approx(roc_auc_score(frame["label"][rows] == attack, scores[rows]))
    types = result.types.query("detector == 'mine'").set_index("type")["recall"]
    assert types.to_dict() == pytest.approx(attacks.groupby("type")["recall"].mean().to_dict())


def test_a_flood_is_one_conversation_and_its_highest_score_counts():
    result = hettui.evaluate(FRAME, detector={"mine": SCORES})
    cases = FRAME.groupby(["src_ip", "dst_ip", "proto", "label"])["size"].max().reset_index()
    expected = roc_auc_score(cases["label"] != "normal", cases["size"])
    assert result.results["conversation_auc"][0] == pytest.approx(expected)
    assert result.attacks.set_index(["detector", "attack"])["conversations"]["mine", "flood"] == 1


def test_missed_flows_and_false_alarms():
    result = hettui.evaluate(FRAME, detector={"mine": SCORES}, false_alarms=0.02)
    highest = FRAME["size"][~ATTACK].nlargest(11)
    assert set(result.false_alarms("mine").input_rows() - 1) == set(highest.index[:10])
    missed = FRAME.index[(FRAME["label"] == "flood") & (FRAME["size"] <= highest.min())]
    assert (result.missed("mine", attack="flood").input_rows() - 1).tolist() == missed.tolist()


def test_unknown_rows_are_scored_but_not_judged():
    frame = FRAME.assign(label=FRAME["label"].replace("flood", "Unknown"))
    known = frame["label"] != "Unknown"
    found = hettui.evaluate(frame, detector={"mine": SCORES}).results["auc"][0]
    assert found == pytest.approx(roc_auc_score(ATTACK[known], frame["size"][known]))


def test_scores_follow_input_rows_through_a_sort_and_a_filter():
    frame = FRAME.assign(timestamp=1.7e9 - FRAME.index)
    kept = frame["proto"] == "udp"
    expected = roc_auc_score(ATTACK[kept], frame["size"][kept])
    given = {
        "all": frame["size"].to_numpy(),
        "kept": frame["size"][kept].tolist(),
        "rows": SCORES[kept],
    }
    results = hettui.evaluate(frame, detector=given, order="time", where="proto=udp").results
    assert results["auc"][:3].tolist() == pytest.approx([expected] * 3)


def test_a_large_table_runs_its_floors_last_and_alone(monkeypatch):
    expected = hettui.evaluate(FRAME, ["random", "pca"]).results.drop(columns="seconds")
    steps = []

    def noting(task, detector, progress):
        steps.append(detector)
        cell = run_cell(task, detector, progress)
        steps.append(detector)
        return cell

    monkeypatch.setattr("hettui.engine.grid.analysis.run_cell", noting)
    monkeypatch.setattr("hettui.engine.grid.analysis._LARGE_ROWS", len(FRAME) - 1)
    assert hettui.evaluate(FRAME, ["random", "pca"]).results[expected.columns].equals(expected)
    assert steps == [BUILT_IN[name] for name in ("pca", "random", "best-column") for _ in range(2)]


def test_the_command_gives_the_documented_keys_and_the_same_json_twice(cli, files):
    words = ["evaluate", "log.csv", "--detector", "mine.csv", "--format", "json"]
    words += ["--detector", "tests.engine.grid.made_up:Largest", "--mistakes", "mistakes.csv"]
    first, second = (json.loads(cli(*words).out) for _ in range(2))
    mine, largest, *floors = first["results"]
    assert [one["detector"] for one in floors] == ["random", "best-column"]
    assert mine["auc_low"] < mine["auc"] < mine["auc_high"]
    assert mine["auc"] == largest["auc"] == pytest.approx(roc_auc_score(ATTACK, FRAME["size"]))
    assert {"attack", "type", "auc", "recall"} <= set(mine["attacks"][0])
    assert {"type", "recall"} <= set(mine["types"][0])
    for one in first["results"] + second["results"]:
        del one["seconds"]
    assert first == second
    mistakes = pd.read_csv("mistakes.csv").query("detector == 'mine.csv'")
    assert mistakes["label"].tolist() == FRAME["label"][mistakes["row"] - 1].tolist()
    assert (mistakes["mistake"] == "false alarm").sum() == 5


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        (SCORES.drop([4, 8]), "the score is missing for row 5 and 1 more"),
        (SCORES[:-2], "the score is missing for row 599 and 1 more"),
        (pd.concat([SCORES, SCORES[-1:] + 1]), "row 601, and the rows run from 1 to 600"),
        (SCORES.assign(row=SCORES["row"].astype(str).replace("3", "x")), "of score 3 is missing"),
        (pd.concat([SCORES, SCORES[6:7]]), "has repeated scores for row 7"),
        (
            SCORES.assign(score=SCORES["score"].mask(SCORES["row"] == 3, np.inf)),
            "finite number for row 3",
        ),
        (SCORES.assign(score=SCORES["score"].mask(SCORES["row"] == 3)), "finite number for row 3"),
        (SCORES.assign(score="high"), "finite number for row 1 and 599 more"),
        (SCORES.assign(row=SCORES["row"] - 1), "row 0, and the rows run from 1 to 600"),
        (SCORES.assign(row=SCORES["row"] / 2), "not a whole number"),
        (SCORES.rename(columns={"score": "value"}), "has no column score"),
        (SCORES[["score"]], "the columns row (the place in the input, from 1) and score"),
        (pd.concat([SCORES, -SCORES["score"]], axis=1), "two columns called score"),
    ],
)
def test_a_bad_scores_file_is_refused_with_the_cause(cli, files, scores, cause):
    scores.to_csv("bad.csv", index=False)
    done = cli("evaluate", "log.csv", "--detector", "bad.csv")
    assert (done.code, done.out) == (1, "")
    assert "bad.csv" in done.err
    assert cause in done.err


@pytest.mark.parametrize(
    ("detector", "cause"),
    [
        ("forest", "There is no detector 'forest'"),
        ("no_such:Thing", "cannot be imported"),
        ("sklearn.svm:OneClassSVM(nu=open('x'))", "names and plain values"),
        ("math:pi", "neither an estimator nor a function"),
        ("sklearn.svm.OneClassSVM(nu=0.1)", "write sklearn.svm:OneClassSVM"),
        ("mine.py", "as in mine.py:MyDetector"),
    ],
)
def test_an_unknown_detector_is_bad_usage(cli, files, detector, cause):
    done = cli("evaluate", "log.csv", "--detector", detector)
    assert done.code == 2
    assert cause in " ".join(done.err.split())


def test_the_scores_file_is_an_input(cli, files):
    done = cli("evaluate", "log.csv", "--detector", "mine.csv", "-o", "mine.csv")
    assert done.code == 1
    assert len(pd.read_csv("mine.csv")) == len(FRAME)


@pytest.mark.parametrize("detector", ["guarded.py:score", "guarded:score(k=0)"])
@pytest.mark.parametrize("option", ["-o", "--mistakes"])
def test_a_detectors_code_is_an_input(cli, files, tmp_path, detector, option):
    code = "def score(x, k=0): return x[:, k]"
    (tmp_path / "guarded.py").write_text(code)
    (tmp_path / "out.csv").symlink_to("guarded.py")
    assert cli("evaluate", "log.csv", "--detector", detector, option, "out.csv").code == 1
    assert (tmp_path / "guarded.py").read_text() == code


def test_what_a_library_prints_from_c_stays_out_of_the_result(files):
    words = ["evaluate", "log.csv", "--detector", "sklearn.svm:OneClassSVM(verbose=True)"]
    command = [sys.executable, "-m", "hettui", *words, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | PACKAGE)
    assert json.loads(done.stdout)["results"][0]["auc"]
    assert "optimization finished" in done.stderr


def test_a_series_follows_its_index(files):
    def area(data, scores):
        return hettui.evaluate(data, detector=scores).results["auc"][0]

    expected = pytest.approx(roc_auc_score(ATTACK, FRAME["size"]))
    shuffled = FRAME.sample(frac=1, random_state=0)
    assert area(FRAME, shuffled["size"]) == expected
    assert area(shuffled, shuffled["size"]) == expected
    assert area(shuffled, FRAME["size"]) == expected
    with pytest.raises(hettui.InputError, match="index that is out of order"):
        area("log.csv", shuffled["size"])


def test_scores_may_be_true_or_false_and_name_datasets_loosely(files):
    FRAME.to_csv("other.csv", index=False)
    flags = SCORES.assign(score=SCORES["score"] > 1000)
    pd.concat(flags.assign(dataset=one) for one in ("log", "a/other.csv")).to_csv("flags (1)")
    results = hettui.evaluate(["log.csv", "other.csv"], detector="flags (1)").results
    areas = results.query("detector == 'flags (1)'")["auc"].tolist()
    assert areas == pytest.approx([roc_auc_score(ATTACK, flags["score"])] * 2)


def test_our_detector_equals_its_own_scores_file(cli, tmp_path):
    sample = hettui.sample_file()
    cli("detect", sample, "--scores", tmp_path / "ours.csv")
    results = hettui.evaluate(sample, detector=["hettui", tmp_path / "ours.csv"]).results
    assert results["auc"][0] == pytest.approx(results["auc"][1], abs=1e-6)
    assert results["mcc"][0] == results["mcc"][1]


@pytest.mark.parametrize("with_baseline", [False, True])
def test_every_built_in_runs_on_several_datasets(cli, files, with_baseline):
    FRAME[~ATTACK].to_csv("benign.csv", index=False)
    words = ["evaluate", "log.csv", "benign.csv", hettui.sample_file(), "--format", "json"]
    found = json.loads(cli(*words, *["--with-baseline"] * with_baseline).out)
    assert [one["error"] for one in found["results"]] == [None] * 24
    assert len(found["ranks"]) == 12
    assert any("benign" in caution and "left out" in caution for caution in found["cautions"])


def test_a_majority_of_attacks_draws_a_caution_unless_there_is_a_baseline(cli, files):
    pd.concat([FRAME[~ATTACK][:100], *[FRAME[ATTACK]] * 5]).to_csv("flood.csv", index=False)

    def cautioned(*words):
        return "Most rows are attacks" in cli("evaluate", *words, "--detector", "pca").out

    assert cautioned("flood.csv")
    assert not cautioned("flood.csv", "--with-baseline")
    assert not cautioned("log.csv")


def test_scores_for_several_datasets_must_name_them():
    datasets = {"a": FRAME, "b": FRAME[::-1]}
    with pytest.raises(hettui.InputError, match="Add a column dataset"):
        hettui.evaluate(datasets, detector={"mine": SCORES})
    both = pd.concat(
        [SCORES.assign(dataset="a"), SCORES.assign(dataset="b", row=601 - SCORES["row"])]
    )
    areas = hettui.evaluate(datasets, detector={"mine": both}).results.query("detector == 'mine'")
    assert areas["auc"].tolist() == pytest.approx([roc_auc_score(ATTACK, FRAME["size"])] * 2)


@pytest.mark.parametrize("matters", [True, False])
def test_type_predicts_the_winner_only_where_it_does(matters):
    index = pd.MultiIndex.from_product(
        [range(4), ["point", "collective"], range(3)], names=["dataset", "type", "attack"]
    )
    areas = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 0.7, (24, 2)), index)
    is_point = index.get_level_values("type") == "point"
    areas += 0.3 * matters * np.column_stack([is_point, ~is_point])
    effect = TypeEffect.of(areas, seed=0)
    assert (effect.p < 0.05) == matters
    assert (effect.by_type > effect.overall + 0.1) == matters


def test_the_file_of_mistakes_shows_no_absolute_path(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def score(x):\n    return x[:, 0]\n")
    words = ["--detector", f"{tmp_path}/mine.py:score", "--mistakes", tmp_path / "m.csv"]
    assert cli("evaluate", hettui.sample_file(), *words).code == 0
    assert set(pd.read_csv(tmp_path / "m.csv")["detector"]) == {"mine.py:score"}
