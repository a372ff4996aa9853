"""Folders, archives and profile files."""

import gzip
import zipfile

import pytest

import hettui
from hettui import InputError
from hettui.core.paths import config_dir
from hettui.flows.columns import Role
from hettui.readers.io.files import natural_key
from tests.readers import samples
from tests.readers.samples import START, clean, content, csv, repairs, table, zeek, zeek_records

PROFILE = """
name = "Border router"
match = ["when", "who", "outcome"]
columns = ["when", "who", "took", "outcome"]
text = "who"
label = "outcome"
normal = "fine"
order = "time"
roles = { time = "when", source = "who", duration = "took" }
seconds = { took = 0.001 }
"""


def test_names_sort_naturally():
    names = ["a2", "a10", "Monday", "Friday-Morning", "Friday-Afternoon"]
    assert sorted(names[1::-1], key=natural_key) == names[:2]
    assert sorted(names[:1:-1], key=natural_key) == names[2:]


def test_files_may_differ_in_column_order_case_and_separator(write):
    late = write(csv(table().iloc[10:, ::-1].rename(columns=str.upper), sep="|"), "day10.csv")
    early = write(csv(table()[:10], index=True), "day9.csv")
    flows = hettui.load([late, early])
    assert content(flows) == clean()
    assert flows.places(slice(10, 11)).to_numpy().tolist() == [[str(late), 2]]


def test_a_column_that_some_files_lack_is_left_out(write, tmp_path):
    write(csv(table()[:10]), "1.csv")
    write(csv(table()[10:].assign(extra=1)), "2.csv")
    flows = hettui.load(tmp_path)
    assert content(flows) == clean()
    assert list(repairs(flows)) == [("column that some files lack, left out", "extra")]


def test_files_of_two_datasets_are_refused(write):
    with pytest.raises(InputError, match="only the files of one dataset"):
        hettui.load([write(csv()), write(zeek(), "conn.log")])
    with pytest.raises(InputError, match="lacks the column 'label'"):
        hettui.load([write(csv()), write(csv(table().drop(columns="label")), "b.csv")])


def test_a_dated_zeek_folder_gives_its_conn_logs(write, tmp_path):
    dns = zeek(path="dns", fields={"ts": "time", "id.orig_h": "addr"})
    write(gzip.compress(zeek().encode()), "2024-03-14/conn.08:00:00-09:00:00.log.gz")
    write(gzip.compress(dns.encode()), "2024-03-14/dns.08:00:00-09:00:00.log.gz")
    write(samples.json_lines(zeek_records(start=START + 86_400)), "2024-03-15/conn.log")
    write('{"ts": 1, "peer": "zeek", "mem": 5}\n', "2024-03-15/stats.log")
    write("", "2024-03-15/stderr.log")
    flows = hettui.load(tmp_path)
    assert (len(flows), flows.values("local_orig").to_pylist()) == (48, ["T"])
    assert repairs(flows) == {("file of another kind, left out", ""): (3, 1)}


def test_a_zip_is_read_in_place_whatever_its_members_are_called(tmp_path):
    (inner := tmp_path / "inner").mkdir()
    with zipfile.ZipFile(inner / "flows.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../2.csv", csv(table()[10:]))
        archive.writestr("1.csv.gz", gzip.compress(csv(table()[:10]).encode()))
        archive.writestr("README", "Made up.\n")
        archive.writestr("__MACOSX/._1.csv", b"\0\5")
    assert content(hettui.load(inner / "flows.zip")) == clean()
    assert [path.name for path in tmp_path.rglob("*")] == ["inner", "flows.zip"]


def test_a_profile_describes_a_private_layout(write, load):
    flows = load("20,7,5,scan\n10,8,6,fine\n", profile=write(PROFILE, "router.toml"))
    assert (flows.origin.format, flows.labels().tolist()) == ("Border router", [0, 1])
    assert flows.values(flows.with_role(Role.SOURCE).name).to_pylist() == ["8", "7"]
    assert flows.with_role(Role.DURATION).seconds == 0.001


def test_a_profile_in_the_config_folder_applies_by_itself(write):
    path = write("When,Who,Outcome\n1,a,fine\n")
    assert hettui.load(path).origin.format == "CSV"
    (config_dir() / "profiles").mkdir(parents=True)
    (config_dir() / "profiles" / "router.toml").write_text(PROFILE)
    assert hettui.load(path).origin.format == "Border router"


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        ("lable = 'x'", "no key 'lable'"),
        ("label = 3", "label must be quoted text"),
        ("roles = { sender = 'x' }", "no role 'sender'"),
        ("version = 2", "version must be 1"),
        ("label = ", "Invalid value"),
        ("label = 'verdict'", "no column 'verdict'"),
        ("roles = { source = 'sender' }", "no column 'sender'"),
    ],
)
def test_a_faulty_profile_is_named(write, load, profile, cause):
    with pytest.raises(InputError, match=cause):
        load(csv(), profile=write(profile, "mine.toml"))
