import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.engine.audit import suspects
from hettui.engine.audit.suspects import find_suspects
from tests.engine.blocks import in_blocks
from tests.real_data import KDD


def planted(path, rows, wrong, to_normal=True, seed=0):
    """So many distinct real rows, some with a wrong label, and the places of those."""
    random = np.random.default_rng(seed)
    flows = hettui.load(path)
    frame = flows.frame(columns=flows.behaviour)
    frame["label"] = np.array(flows.classes.names, object)[flows.labels()]
    frame = frame.drop_duplicates(list(flows.behaviour))
    frame = frame.iloc[random.permutation(len(frame))[:rows]].reset_index(drop=True)
    labels = frame["label"]
    places = random.choice(
        np.flatnonzero(labels != "normal" if to_normal else labels), wrong, False
    )
    names = np.unique(labels)
    frame.loc[places, "label"] = [
        "normal" if to_normal else random.choice(names[names != own]) for own in labels[places]
    ]
    return frame, places


@pytest.fixture
def mislabelled():
    random = np.random.default_rng(0)
    labels = np.array(["normal", "dos", "scan"] * 100, object)
    frame = pd.DataFrame({"size": random.normal(size=300), "flag": labels + "!", "label": labels})
    frame.loc[[10, 200], "label"] = "normal"
    return frame


def test_the_file_ranks_the_wrong_labels_and_says_why(cli, tmp_path, mislabelled):
    mislabelled.to_csv(path := tmp_path / "flows.csv", index=False)
    finished = cli("info", path, "--where", "row>5", "--suspects", out := tmp_path / "out.csv")
    assert (finished.code, "Suspect labels" in finished.out) == (0, True)
    found = pd.read_csv(out)
    assert found["score"].is_monotonic_decreasing
    assert found.drop(columns="score").sort_values("row").to_numpy().tolist() == [
        [11, "normal", "dos", "flag is dos! in 100.0% of dos, 1.0% of normal"],
        [201, "normal", "scan", "flag is scan! in 100.0% of scan, 1.0% of normal"],
    ]


def test_blocks_change_nothing(mislabelled):
    flows = hettui.load(mislabelled)
    tables = [find_suspects(one).table for one in (flows, in_blocks(flows, 70))]
    pd.testing.assert_frame_equal(*tables)


def test_no_tree_votes_on_a_row_that_it_saw():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(90), "label": random.choice(["normal", "dos"], 90)})
    assert len(find_suspects(hettui.load(frame)).table) > 30


def test_rows_beyond_the_sample_are_judged_too(monkeypatch, mislabelled):
    monkeypatch.setattr(suspects, "_TRAINING_ROWS", 300)
    frame = pd.concat([mislabelled] * 10, ignore_index=True)
    flows = hettui.load(frame.assign(size=np.random.default_rng(0).normal(size=len(frame))))
    tables = [find_suspects(one).table for one in (flows, in_blocks(flows, 700))]
    pd.testing.assert_frame_equal(*tables)
    assert sorted(tables[0].index) == [n for n in range(3000) if n % 300 in (10, 200)]


def test_settling_rows_early_loses_none_of_the_likeliest_suspects(monkeypatch):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2000, 3)), columns=list("abc"))
    is_attack = frame["a"] + random.normal(size=len(frame)) / 2 > 0
    flows = hettui.load(frame.assign(label=np.where(is_attack, "dos", "normal")))
    early = find_suspects(flows).table
    monkeypatch.setattr(suspects, "_SETTLING_LEAD", np.inf)
    full = find_suspects(flows).table
    assert set(full.index[:100]) < set(early.index) <= set(full.index)


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        ("a,b\n1,2\n", 1, "needs labels"),
        ("a,label\n1,normal\n2,normal\n", 1, "needs two classes"),
        ("a,label\n1,normal\n2,dos\n", 0, ""),
        ("a,label\n" + "1,normal\n2,dos\n" * 40, 0, ""),
    ],
)
def test_small_and_unfit_files(cli, tmp_path, text, code, said):
    (path := tmp_path / "flows.csv").write_text(text)
    finished = cli("info", path, "--suspects", out := tmp_path / "out.csv")
    assert (finished.code, said in finished.err, out.exists()) == (code, True, not code)


def test_attacks_relabelled_as_normal_lead_the_list_on_kdd(shared):
    frame, places = planted(shared / KDD, 40_000, 500, seed=1)
    top = hettui.info(frame, check_labels=True).suspects.table.index[:500]
    assert np.isin(top, places).mean() >= 0.9
