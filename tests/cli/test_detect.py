import json

import pandas as pd
import pytest

import hettui
from tests.engine.detect import traffic as t

TABLE = t.table(t.office(600), t.block_scan(500)[:400], t.guessing(900))
HEADER, *LINES = TABLE.to_csv(index=False).encode().splitlines(keepends=True)


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "flows.csv"
    path.write_bytes(HEADER + b"".join(LINES))
    return path


def test_detect_writes_incidents_and_scores(cli, log, tmp_path):
    finished = cli("detect", log, "--format", "json", "--scores", tmp_path / "s.csv", "--budget", 1)
    document, scores = json.loads(finished.out), pd.read_csv(tmp_path / "s.csv")
    (top,) = document["incidents"]
    assert {"rank", "source", "destination", "flows", "score", "type", "reasons"} <= set(top)
    assert scores["row"].tolist() == list(range(1, len(TABLE) + 1))
    assert (scores["flagged"] == (scores["score"] > document["threshold"])).all()
    assert (scores["incident"] == top["id"]).sum() == top["flows"]
    assert "flag nothing" in cli("detect", log).out


def test_scores_are_in_input_order_when_rows_are_sorted():
    table = TABLE.drop_duplicates("time")
    forward, backward = (hettui.detect(rows, order="time").scores for rows in (table, table[::-1]))
    assert backward["score"].tolist() == forward["score"].tolist()[::-1]


def test_scores_of_filtered_and_sorted_rows_name_their_input_rows():
    table = TABLE[::-1].reset_index(drop=True)
    scores = hettui.detect(table, order="time", where="proto=udp").scores
    assert scores["row"].tolist() == (table.index[table["proto"] == "udp"] + 1).tolist()


def test_a_saved_baseline_stands_for_its_traffic(cli, log, tmp_path):
    good, saved = tmp_path / "good.csv", tmp_path / "office.baseline"
    t.office(seed=1).drop(columns="label").to_csv(good, index=False)
    assert cli("detect", good, "--save-baseline", saved).code == 0
    first, second = (cli("detect", log, "--baseline", path) for path in (good, saved))
    assert first == second
    assert "Baseline    2,000 flows" in first.out
    assert "will not be overwritten" in cli("detect", log, "--baseline", good, "--scores", good).err
