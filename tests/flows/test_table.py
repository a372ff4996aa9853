"""`Flows` as other programs use it: positions, the Arrow stream and added columns."""

import pickle
import subprocess
import sys
from datetime import datetime

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui import Flows

HEADER = "time,proto,size,rate,label\n"
FILES = (
    "2024-03-04 10:00:03.25,tcp,300,0.5,BENIGN\n2024-03-04 10:00:01,udp,,inf,dos\n",
    "2024-03-04 10:00:02,,70000,,dos\n2024-03-04 10:00:00,tcp,-5,2,BENIGN\n",
)


@pytest.fixture(scope="module")
def flows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flows")
    for number, rows in enumerate(FILES):
        (folder / f"{number}.csv").write_text(HEADER + rows)
    return hettui.load(folder, order="time")


@given(rows=st.lists(st.integers(0, 3)))
def test_any_positions_can_be_read(flows, rows):
    expected = np.array([[-5, 0, 70000, 300], [2, 0, 0, 0.5], [0, 1, 2, 0]])[:, rows]
    assert flows.read(np.array(rows, int), ["size", "rate", "proto"]).tolist() == expected.tolist()
    assert flows.places(np.array(rows, int))["line"].tolist() == [[3, 3, 2, 2][r] for r in rows]


def test_the_stream_is_typed_sorted_and_has_the_class(flows):
    table = pa.table(flows)
    assert table.schema == flows.schema
    assert table.schema.types[:4] == [pa.timestamp("us"), pa.string(), pa.int64(), pa.float64()]
    assert table["time"][-1].as_py() == datetime.fromisoformat("2024-03-04 10:00:03.25")
    assert table.drop_columns("time").to_pydict() == {
        "proto": ["tcp", "udp", None, "tcp"],
        "size": [-5, None, 70000, 300],
        "rate": [2, np.inf, None, 0.5],
        "label": ["BENIGN", "dos", "dos", "BENIGN"],
        "class": ["normal", "dos", "dos", "normal"],
    }


def test_duckdb_and_polars_scan_filtered_flows_again_and_again(flows):
    kept = hettui.load(flows, where="size>0")
    with duckdb.connect(config={"autoinstall_known_extensions": "false"}) as db:
        relation = db.sql("SELECT class, size, second(time) FROM kept")
        assert relation.fetchall() == [("dos", 70000, 2), ("normal", 300, 3)]
        assert relation.aggregate("count(*)").fetchall() == [(2,)]
        assert db.sql("SELECT count(*) FROM kept a, kept b").fetchall() == [(4,)]
    assert pl.DataFrame(kept)["size"].to_list() == [70000, 300]


def test_the_stream_reads_one_block_at_a_time(monkeypatch):
    flows = hettui.load(pd.DataFrame({"size": np.arange(600_000)}))
    blocks = []
    batch = Flows.batch
    monkeypatch.setattr(Flows, "batch", lambda *given: blocks.append(given[1]) or batch(*given))
    stream = pa.RecordBatchReader.from_stream(flows)
    assert len(stream.read_next_batch()) < len(flows) / 2
    assert len(blocks) == 1


def test_added_columns_are_like_any_other(flows, tmp_path):
    kept = hettui.load(flows, where="proto!=udp").with_columns(
        {"seen at": pd.to_datetime(["2024-01-01 00:00:01.5", None, "2024-01-02 00:00:00.0"])},
        score=[0.5, None, 2],
        site=["b", "a", None],
        alert=np.array([True, False, True]),
    )
    assert kept.features[-3:] == ("score", "site", "alert")
    assert flows.features == kept.features[:-4]
    assert kept.read(slice(None), ["score", "site", "alert"]).tolist() == [
        [0.5, 0, 2],
        [0, 1, 2],
        [1, 0, 1],
    ]
    for text, rows in [("score>1", [1]), ("site=a", [3]), ("seen_at=2024-01-01 alert=1", [4])]:
        assert hettui.load(kept, where=text).frame().index.tolist() == rows
    assert "site" in hettui.info(kept).leaks["column"].tolist()
    hettui.convert(kept, tmp_path / "parts")
    names = ["seen at", "score", "site", "alert"]
    for again in (pickle.loads(pickle.dumps(kept)), hettui.load(tmp_path / "parts")):
        assert pa.table(again).select(names) == pa.table(kept).select(names)
    assert pa.table(kept)["site"].to_pylist() == ["b", "a", None]


def test_a_series_from_frame_is_matched_by_row_and_can_be_replaced(flows):
    doubled = 2 * flows.frame()["size"].sort_values().dropna()
    added = flows.with_columns(twice=[1, 2, 3, 4]).with_columns(twice=doubled)
    assert pa.table(added)["twice"].to_pylist() == [-10, None, 140000, 600]


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("SIZE", [1, 2, 3, 4], "already a column"),
        ("new", [1, 2], "2 values for 4 flows"),
        ("new", [1, "a", 2, 3], "no column of one type"),
        ("new", 5, "no column of one type"),
        ("new", "four", "one text"),
        ("new", [[1]] * 4, "Give numbers"),
        ("", [1, 2, 3, 4], "cannot name"),
    ],
)
def test_a_bad_added_column_is_refused(flows, name, values, cause):
    with pytest.raises(hettui.SettingError, match=cause):
        flows.with_columns({name: values})


@pytest.mark.parametrize("command", ["info", "flows"])
def test_looking_at_flows_imports_no_compiler(command):
    arguments = [command, str(hettui.sample_file()), "--no-cache"]
    script = f"""
import atexit, sys
atexit.register(lambda: print({{"numba", "llvmlite"}} & set(sys.modules)))
from hettui.cli.main import main
main({arguments!r})
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines()[-1] == "set()"
