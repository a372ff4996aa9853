"""Folders, archives and profile files."""

import gzip
import os
import zipfile

import pytest

import hettui
from hettui import InputError
from hettui.core.paths import config_dir
from hettui.flows.columns import Role
from hettui.readers.assembly import dataset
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


def test_hive_folders_give_columns(write, tmp_path):
    paths = [
        write(samples.binary("to_parquet", table(2).drop(columns="label")), name)
        for name in (
            "run=1/day=4/label=Port%20scan/0.parquet",
            "run=1/day=4/label=normal/0.parquet",
            "run=1/day=__HIVE_DEFAULT_PARTITION__/label=normal/0.parquet",
        )
    ]
    for flows in (hettui.load(tmp_path / "run=1"), hettui.load(paths)):
        assert [flows.classes.names[n] for n in flows.labels()[1:3]] == ["normal", "Port scan"]
        assert flows.frame()["day"].fillna(0).tolist() == [4, 4, 4, 4, 0, 0]
        assert "run" not in flows.features
    assert not hettui.load(paths[0]).labelled


def test_a_link_to_a_folder_is_followed_once(write, tmp_path):
    write(zeek(), "logs/2024-03-14/conn.log")
    write(zeek(zeek_records(start=START + 86_400)), "spool/zeek/conn.log")
    write(zeek(), "other/conn.log")
    for name, target in (("current", "spool/zeek"), ("last", "logs/2024-03-14"), ("up", ".")):
        (tmp_path / "logs" / name).symlink_to(tmp_path / target)
    assert len(hettui.load(tmp_path / "logs")) == 48


DNS = zeek(path="dns", fields={"ts": "time", "uid": "string", "id.orig_h": "addr"})


@pytest.mark.parametrize(
    ("good", "name", "damaged", "belongs"),
    [
        ("conn.log", "dns.1.log.gz", gzip.compress(DNS.encode())[:30], False),
        ("conn.log", "x.log.gz", gzip.compress(DNS.encode())[:-9], False),
        ("conn.log", "conn.1.log.gz", gzip.compress(zeek().encode())[:30], True),
        ("conn.log", "old.gz", gzip.compress(zeek().encode())[:-9], True),
        ("monday.csv", "notes.xlsx", b"PK\x03\x04 cut", False),
        ("monday.csv", "hosts.csv.gz", gzip.compress(b"host,room\n" + b"a,1\n" * 20)[:-9], False),
        ("monday.csv", "tuesday.csv.gz", gzip.compress(csv().encode())[:30], True),
        ("monday.csv", "rest.zip", b"PK\x03\x04 cut", True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_stops_a_folder_only_if_it_may_belong(
    write, tmp_path, good, name, damaged, belongs
):
    write(csv() if "csv" in good else zeek(), good)
    write(damaged, name)
    if belongs:
        with pytest.raises(InputError, match=f"{name}.*damaged"):
            hettui.load(tmp_path)
    else:
        assert list(repairs(hettui.load(tmp_path))) == [
            ("damaged file of another kind, left out", "")
        ]


def load_while(path, change, monkeypatch):
    """Make the change once the first piece has been read."""
    changes = [change]
    pieces_of = dataset.pieces_of

    def interrupted(readers):
        for piece in pieces_of(readers):
            yield piece
            while changes:
                changes.pop()()

    monkeypatch.setattr(dataset, "pieces_of", interrupted)
    return hettui.load(path)


@pytest.mark.parametrize(
    "changed",
    [
        lambda text: text[: len(text) * 7 // 10],
        lambda text: text.replace("tcp", "udp"),
        lambda text: text[:2000] + text[2000:].replace("tcp", "udp") + text[-60:],
    ],
    ids=["shrinks", "is rewritten", "is rewritten and longer"],
)
def test_a_file_that_changes_while_it_is_read_is_an_error(write, monkeypatch, changed):
    monkeypatch.setattr("hettui.readers.formats.reader.PIECE_BYTES", 30_000)
    text = csv(table(2_000))
    path = write(text)
    os.utime(path, (0, 0))
    with pytest.raises(InputError, match="changed while"):
        load_while(path, lambda: path.write_text(changed(text)), monkeypatch)


def test_a_log_that_grows_while_it_is_read_opens(write, monkeypatch):
    monkeypatch.setattr("hettui.readers.formats.reader.PIECE_BYTES", 30_000)
    path = write(csv(table(2_000)))
    with path.open("a") as log:
        more = csv(header=False)
        flows = load_while(path, lambda: print(more, end="", file=log, flush=True), monkeypatch)
    assert len(flows) == 2_024


SMALL_FILES = {
    "CSV": lambda n: csv(table(4 + n)),
    "no header": lambda n: csv(table(4 + n), header=False),
    "no line end": lambda n: csv(table(9 + n)).rstrip(),
    "Zeek": lambda n: zeek(zeek_records(4 + n, START - n)),
    "Zeek JSON": lambda n: samples.json_lines(zeek_records(4 + n)),
    "Suricata": lambda n: samples.json_lines(samples.suricata_events(4 + n)),
}


@pytest.mark.parametrize("format", SMALL_FILES)
def test_small_files_share_a_part_and_read_as_each_does_alone(write, monkeypatch, format):
    texts = [SMALL_FILES[format](n) for n in range(8)]
    texts[2] += "\njunk\n"
    texts[5] = texts[5][:-40]
    paths = [write(text, f"{n}.log") for n, text in enumerate(texts)]
    together = hettui.load(paths, no_cache=True)
    monkeypatch.setattr("hettui.readers.formats.reader._SMALL_FILE_BYTES", 0)
    apart = hettui.load(paths, no_cache=True)
    assert len(together.store.sizes) <= 3 < len(apart.store.sizes)
    assert together.frame().equals(apart.frame())
    assert together.places(slice(None)).equals(apart.places(slice(None)))
    assert set(together.origin.repairs) == set(apart.origin.repairs)
