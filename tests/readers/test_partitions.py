"""What `convert` writes is read back as the same dataset, through the cache or directly."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.core.progress import silent
from hettui.core.runners import LOCAL
from hettui.flows.table import ALL
from hettui.readers.assembly import sorting
from hettui.readers.partitions.reading import open_partitions
from tests import real_data

REAL = [real_data.UNSW, real_data.IOT23, real_data.ARGUS, real_data.CIC_WEB, real_data.NSL_TEST]
REAL += [
    "data/flows/nfdump.csv",
    "data/flows/suricata_eve.json",
    "data/cic/ids2018_shuffled_sample.csv",
]


def assert_round_trip(original, folder):
    hettui.convert(original, folder, partition_rows=len(original) // 3)
    for again in (hettui.load(folder), open_partitions([folder], LOCAL, silent)):
        assert again.columns == original.columns
        assert (again.origin.format, again.origin.label) == (
            original.origin.format,
            original.origin.label,
        )
        assert again.classes.names == original.classes.names
        assert np.array_equal(again.labels(), original.labels())
        numbers = [flows.read(ALL, original.features, raw=True) for flows in (again, original)]
        assert np.array_equal(*numbers, equal_nan=True)


@pytest.mark.parametrize("name", REAL)
def test_real_data_survives_conversion(shared, name, tmp_path):
    assert_round_trip(hettui.load(shared / name), tmp_path / "parts")


def test_a_chosen_label_and_normal_class_survive_conversion(tmp_path):
    frame = pd.DataFrame(
        {"size": [1, None, 3.5], "kind": ["ok", "Benign", "0"], "label": [0, 1, 1]}
    )
    assert_round_trip(hettui.load(frame, label="kind", normal="ok"), tmp_path / "parts")


def test_other_tools_read_the_partitions(cli, tmp_path):
    assert cli("convert", hettui.sample_file(), "-o", tmp_path, "--partition-rows", 1500).code == 0
    assert len(list(tmp_path.iterdir())) == 3
    expected = pd.read_csv(hettui.sample_file()).drop(columns="time")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path).drop(columns="time"), expected)


def test_convert_leaves_an_existing_folder_alone(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    done = cli("convert", hettui.sample_file(), "-o", tmp_path)
    assert (done.code, [path.name for path in tmp_path.iterdir()]) == (1, ["notes.txt"])
    assert "already exists" in done.err


@pytest.mark.parametrize("options", [{"features": "portable"}, {"exclude": ("ttl", "label")}])
def test_the_chosen_features_survive_conversion(tmp_path, options):
    original = hettui.load(hettui.sample_file(), where="proto=tcp", **options)
    hettui.convert(original, tmp_path)
    for again in (hettui.load(tmp_path), open_partitions([tmp_path], LOCAL, silent)):
        assert again.features == original.features
        assert np.array_equal(again.labels(), original.labels())
        found, expected = (flows.frame(ALL, flows.features) for flows in (again, original))
        assert found.set_axis(expected.index).equals(expected)


@pytest.mark.parametrize("lost", [0, 1, 2])
def test_a_missing_partition_is_named(tmp_path, lost):
    files = hettui.convert(hettui.sample_file(), tmp_path, partition_rows=1_500)
    files.pop(lost).unlink()
    for read in (hettui.load, lambda folder: open_partitions([folder], LOCAL, silent)):
        with pytest.raises(hettui.InputError, match=f"part-0000{lost}-of-00003.parquet: is miss"):
            read(tmp_path)
    assert len(hettui.load(files)) == (3_000 if lost == 2 else 2_500)


def test_wide_data_is_written_a_few_rows_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("hettui.readers.partitions.writing._GROUP_CELLS", 4_000)
    frame = pd.DataFrame(np.random.default_rng(0).random((50, 200))).add_prefix("f")
    assert_round_trip(hettui.load(frame), tmp_path / "parts")
    hettui.convert(frame, tmp_path / "one")
    assert open_partitions([tmp_path / "one"], LOCAL, silent).store.sizes == [20, 20, 10]


def test_one_flipped_bit_in_a_partition_is_noticed(tmp_path):
    (file,) = hettui.convert(pd.DataFrame({"x": np.random.default_rng(0).random(999)}), tmp_path)
    content = bytearray(file.read_bytes())
    content[1_000] ^= 1
    file.write_bytes(content)
    with pytest.raises(hettui.InputError, match=file.name):
        open_partitions([tmp_path], LOCAL, silent).read(ALL, ["x"])


@pytest.mark.parametrize(("rows", "texts"), [(10, 2), (100, 50)])
def test_a_partition_that_is_replaced_once_open_is_refused(tmp_path, rows, texts):
    for name, size, distinct in (("old", 100, 2), ("new", rows, texts)):
        frame = pd.DataFrame({"x": range(size), "proto": [f"p{n % distinct}" for n in range(size)]})
        hettui.convert(frame, tmp_path / name)
    flows = open_partitions([tmp_path / "old"], LOCAL, silent)
    for file in (tmp_path / "new").iterdir():
        file.replace(tmp_path / "old" / file.name)
    with pytest.raises(hettui.InputError, match="has changed"):
        flows.read(ALL, ["x", "proto"])


def test_a_full_disk_leaves_no_partitions(tmp_path):
    hettui.load(hettui.sample_file())
    limited = ["sh", "-c", 'ulimit -f 16 && exec "$@"', "sh", sys.executable, "-Bm", "hettui"]
    done = subprocess.run(
        [*limited, "convert", hettui.sample_file(), "-o", tmp_path / "out"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])
    assert "cannot be written (File too large)" in done.stderr


def test_a_full_disk_while_sorting_is_one_line(tmp_path):
    script = """
import resource, hettui, numpy, pandas
from hettui.readers.assembly import database, sorting
sorting.IN_MEMORY_ROWS, database._CONFIG["memory_limit"] = 10, "32MB"
frame = pandas.DataFrame({"time": numpy.random.default_rng(0).random(3_000_000) + 1.7e9})
resource.setrlimit(resource.RLIMIT_FSIZE, (9_000, 9_000))
try:
    hettui.load(frame, order="time")
except hettui.InputError as error:
    print(error)
"""
    assert "no room" in subprocess.check_output([sys.executable, "-Bc", script], text=True)


def test_sorting_on_disk_gives_the_order_of_sorting_in_memory(monkeypatch):
    times = np.random.default_rng(0).choice([np.nan, 0.5, *range(1, 50)], 5_000) + 1.7e9
    frame = pd.DataFrame({"time": times, "size": np.arange(len(times))})
    monkeypatch.setattr(sorting, "IN_MEMORY_ROWS", 10)
    rows = hettui.load(frame, order="time").input_rows()
    assert np.array_equal(rows - 1, np.argsort(times, kind="stable"))


def test_the_cache_is_shown_and_cleared(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HETTUI_CACHE_DIR", str(tmp_path))
    flows = hettui.load(hettui.sample_file())
    (entry,) = json.loads(cli("cache", "--format", "json").out)["entries"]
    assert (entry["files"], entry["rows"]) == ([str(hettui.sample_file())], 4_000)
    assert "synthetic_flows.csv" in cli("cache").out
    assert "in 0 datasets" in cli("cache", "clear").out
    assert not list(tmp_path.rglob("*.arrow"))
    assert flows.class_counts.sum() == 4_000


def test_a_flipped_bit_in_a_partition_is_refused(tmp_path):
    (path,) = hettui.convert(hettui.sample_file(), tmp_path / "parts")
    data = bytearray(path.read_bytes())
    data[2_000] ^= 1
    path.write_bytes(data)
    with pytest.raises(hettui.InputError, match="checksum"):
        hettui.load(path)


def test_open_partitions_can_be_made_portable(tmp_path):
    hettui.convert(hettui.sample_file(), tmp_path, partition_rows=1_500)
    sources = open_partitions([tmp_path], LOCAL, silent), hettui.sample_file()
    direct, cached = (hettui.load(source, features="portable") for source in sources)
    assert np.array_equal(direct.read(ALL, direct.features), cached.read(ALL, cached.features))
