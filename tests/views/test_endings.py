"""A file holds what its name says, whole, or it is refused before any work."""

import gzip
import io
import json
import re
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import hettui
from hettui.core.runners import Runner
from hettui.views.document import Table, View
from hettui.views.formats.registry import TABLE_FORMATS, FileType, file_type, table_type
from hettui.views.formats.saving import appended, file_pieces

ROWS = 250
READERS = {
    "csv": pd.read_csv,
    "tsv": lambda file: pd.read_csv(file, sep="\t"),
    "jsonl": lambda file: pd.DataFrame(map(json.loads, file)),
    "json": lambda file: pd.DataFrame((page := json.load(file)).get("flows") or page["rows"]),
    "parquet": pd.read_parquet,
}


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    """Long enough to be streamed, in blocks of which the first holds no text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hettui.views.document.LOCAL", Runner(block_rows=100))
    names = [None] * 100 + [f'a,"b" {n % 3}' for n in range(ROWS - 100)]
    frame = pd.DataFrame({"n": range(70_000, 70_000 + ROWS), "x": 0.123456789, "name": names})
    frame.to_csv("log.csv", index=False)
    return frame


def content(name):
    data = Path(name).read_bytes()
    return gzip.decompress(data) if name.lower().endswith(".gz") else data


def read(name):
    return READERS[name.lower().split(".")[1]](io.BytesIO(content(name)))


@pytest.mark.parametrize(
    "name", ["o.csv", "o.TSV", "o.parquet", "o.json", "o.jsonl", "o.CSV.GZ", "o.json.gz"]
)
def test_every_flow_reads_back(cli, log, name):
    assert cli("flows", "log.csv", "-o", name).code == 0
    back = read(name)
    for column in log:
        assert back[column].fillna("").tolist() == log[column].fillna("").tolist()


@pytest.mark.parametrize("name", ["o.txt", "o", "o.md", "o.tex", "o.htm", "o.html.gz", "o.gz"])
def test_a_page_holds_every_flow_unless_a_limit_is_given(cli, name):
    for words, count in [((), ROWS), (("--limit=7",), 7)]:
        cli("flows", "log.csv", "-o", name, *words)
        listed = re.findall(r"\b70\d{3}\b", content(name).decode())
        assert listed == [str(70_000 + n) for n in range(count)]


@pytest.mark.parametrize(
    "name", ["o.xlsx", "o.EPS", "o.png.gz", "o.csv.zst", "o.tar.gz", "o.pq.gz"]
)
@pytest.mark.parametrize("command", ["flows", "map", "report", "detect", "sample"])
def test_a_format_that_is_not_written_is_refused_before_reading(cli, command, name):
    ran = cli(command, *([] if command == "sample" else ["absent.csv"]), "-o", name)
    assert (ran.code, name in ran.err, Path(name).exists()) == (2, True, False)


@pytest.mark.parametrize("name", ["o.PDF", "o.png", "o.svg"])
@pytest.mark.parametrize(
    "words", ["flows absent.csv -o", "sample -o", "cache -o", "detect absent.csv --scores"]
)
def test_what_never_has_a_chart_is_no_figure(cli, words, name):
    ran = cli(*words.split(), name)
    assert (ran.code, "chart" in ran.err, Path(name).exists()) == (2, True, False)


def test_an_ending_may_not_contradict_the_named_format(cli):
    ran = cli("info", "absent.csv", "--format=json", "-o", "o.csv")
    assert (ran.code, "--format json" in ran.err) == (2, True)


@pytest.mark.parametrize("name", ["o.txt", "o.out", "o", "eps-1.5", "csv"])
def test_an_ending_that_promises_nothing_takes_any_format(name):
    assert file_type(Path(name), "json") == ("json", False)
    assert table_type(Path(name)) == ("csv", False)


@pytest.mark.parametrize("name", ["s.tsv.gz", "s.parquet", "s.json"])
def test_the_sample_is_the_same_in_any_format(cli, name):
    cli("sample", "--rows=230", "-o", name)
    expected = pd.read_csv(hettui.sample_file(), nrows=230, parse_dates=["time"])
    back = read(name)
    back["time"] = pd.to_datetime(back["time"], format="ISO8601")
    assert back.to_numpy().tolist() == expected.to_numpy().tolist()


def test_a_report_may_be_compressed_but_is_no_table(cli):
    assert cli("report", "log.csv", "-o", "r.HTML.gz").code == 0
    assert content("r.HTML.gz").startswith(b"<!doctype html>")
    for name in ("r.csv", "r.pdf"):
        ran = cli("report", "log.csv", "-o", name)
        assert (ran.code, ".html" in ran.err, ".tsv" in ran.err) == (2, True, False)


@pytest.mark.parametrize("name", ["o.csv.gz", "o.tsv", "o.jsonl"])
def test_appended_blocks_make_one_table(log, name):
    kind = table_type(Path(name), appending=True)
    pieces = appended(log[:9], kind, header=True), appended(log[9:], kind, header=False)
    Path(name).write_bytes(b"".join(pieces))
    assert read(name)["n"].tolist() == log["n"].tolist()


def test_parquet_takes_cells_of_any_type():
    frame = pd.DataFrame({"mixed": [1, "=a"], "lists": [["a"], []], "none": None})
    frame["kind"] = pd.Categorical(["x", ""])
    data = b"".join(file_pieces(View("", {}, (Table("", frame),), {}), FileType("parquet")))
    assert pq.read_table(io.BytesIO(data)).to_pydict() == {
        "mixed": ["1", "=a"],
        "lists": [["a"], []],
        "none": [None, None],
        "kind": ["x", None],
    }


WIDE = {
    "signed": [-(2**63), 2**53 + 1, None, 2**63 - 1],
    "unsigned": [2**64 - 1, 2**63 + 1, 7, None],
    "either": [2**64 - 3, -(2**62) - 1, None, 5],
}


@pytest.mark.parametrize("format", TABLE_FORMATS)
@pytest.mark.parametrize("repeats", [1, 60], ids=["short", "long"])
def test_every_64_bit_integer_is_written_exactly(cli, format, repeats):
    frame = pd.DataFrame({name: cells * repeats for name, cells in WIDE.items()}, dtype=object)
    frame.to_csv("wide.csv", index=False)
    assert cli("flows", "wide.csv", "--format", format, "-o", "out").code == 0
    if format == "parquet":
        assert pq.read_table("out", columns=list(WIDE)).to_pydict() == frame.to_dict("list")
        return
    written = re.findall(r"-?\d{16,}", Path("out").read_text("utf-8"))
    cells = frame.to_numpy().flat
    assert list(map(int, written)) == [cell for cell in cells if cell and abs(cell) > 2**53]


@pytest.mark.parametrize(
    "words",
    [
        ["detect", "--scores"],
        ["replay", "--windows"],
        ["rare", "--rarity"],
        ["overlap", "--export"],
    ],
)
def test_a_side_file_holds_the_same_table_in_any_format(cli, words):
    cli("sample", "--rows=1200", "-o", "day.csv")
    command, option = words
    for name in ("t.txt", "t.parquet", "t.tsv.gz"):
        assert cli(command, "day.csv", option, name).code == 0
    expected = pd.read_csv("t.txt")
    pd.testing.assert_frame_equal(read("t.tsv.gz"), expected)
    numbers = expected.select_dtypes("number").drop(columns="time", errors="ignore")
    pd.testing.assert_frame_equal(read("t.parquet")[numbers.columns], numbers, check_dtype=False)
    assert cli(command, "absent.csv", option, "t.xlsx").code == 2
