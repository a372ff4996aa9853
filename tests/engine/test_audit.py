import json
import operator

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from tests.engine.blocks import in_blocks
from tests.real_data import IOT23

TESTS = {">": operator.gt, "<=": operator.le, "=": operator.eq, "!=": operator.ne}
FRAME = pd.DataFrame(
    {
        "ttl": [31, 31, 31, 31, 254, 254],
        "size": [1, 1, 2, 3, 2, None],
        "flat": 7,
        "label": ["normal"] * 4 + ["dos", "scan"],
    }
)


def mcc(picked, attack):
    return np.corrcoef(picked, attack)[0, 1] if picked.any() and not picked.all() else 0


@given(st.lists(st.tuples(st.integers(-3, 6), st.booleans()), max_size=30), st.booleans())
def test_the_best_split_is_the_best_of_all(rows, as_text):
    cells, attack = map(np.array, zip((0, True), (1, False), *rows, strict=True))
    cells = np.array([f"v{cell}" for cell in cells]) if as_text else cells
    split = hettui.info(pd.DataFrame({"x": cells, "label": attack})).leaks.iloc[0]
    tests = ["=", "!="] if as_text else [">", "<="]
    best = max(mcc(TESTS[test](cells, value), attack) for test in tests for value in cells)
    assert split["mcc"] == pytest.approx(best)
    assert mcc(TESTS[split["test"]](cells, split["value"]), attack) == pytest.approx(best)


@pytest.mark.parametrize("block_rows", [1, 4, 100])
def test_the_audit(block_rows):
    result = hettui.info(in_blocks(hettui.load(FRAME), block_rows))
    assert (result.duplicate_rows, result.constant_columns) == (1, ["flat"])
    assert result.attack_share == pytest.approx(1 / 3)
    assert result.leaks.iloc[0].tolist() == ["ttl", ">", 31, 1, True]
    assert result.spread.loc["dos"].tolist() == [0, 0, 0, 0, 1, 0]
    assert result.repairs[["column", "count", "line"]].to_numpy().tolist() == [["size", 1, 6]]


def test_without_a_normal_class_splits_seek_the_largest():
    result = hettui.info(FRAME.replace("normal", "adware"))
    assert (result.leak_target, result.attack_share) == ("adware", None)


@pytest.mark.parametrize("format", ["table", "csv", "json"])
@pytest.mark.parametrize("labelled", [True, False])
def test_info_shows_files_with_and_without_labels(cli, tmp_path, format, labelled):
    FRAME.iloc[:, : 3 + labelled].to_csv(path := tmp_path / "flows.csv", index=False)
    finished = cli("info", path, "--format", format)
    assert (finished.code, "flat" in finished.out) == (0, True)
    assert "missing number, counted as 0: 1" in finished.err
    if format == "json":
        found = json.loads(finished.out)
        assert (found["format"], found["rows"], found["features"]) == ("CSV", 6, list(FRAME)[:3])
        assert found["labels"] == ({"normal": 4, "dos": 1, "scan": 1} if labelled else {})


def test_a_flow_is_no_new_one_for_its_time_or_address():
    frame = pd.DataFrame(
        {
            "src_ip": [f"10.0.0.{n}" for n in range(6)],
            "size": [1000, 1000, 1004, 5000, 1000, 7000],
            "label": ["normal"] * 4 + ["dos"] * 2,
        }
    )
    result = hettui.info(frame)
    assert (result.distinct_rows, result.duplicate_rows, result.near_duplicate_rows) == (4, 2, 3)
    assert result.classes[["distinct", "different"]].to_numpy().tolist() == [[3, 2], [2, 2]]


def test_iot23_has_the_distinct_rows_that_train_finds(shared, cli):
    found = json.loads(cli("info", shared / IOT23, "--format", "json").out)
    assert found["distinct_rows"] == 4691
    assert found["near_duplicate_rows"] >= found["duplicate_rows"] == 23145 - 4691
    cannot = "; ".join(found["cannot_support"])
    assert ("a random split" in cannot, "scores for DDoS" in cannot) == (True, True)
