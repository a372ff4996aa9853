"""A first read of each text format, cache written, against pandas (zat for Zeek).

Each input repeats the rows of a real sample. Peers that take over a second per 100,000 rows are
timed on that many and scaled up.
"""

import json
import shutil
from itertools import cycle, islice

import pandas as pd
from zat.json_log_to_dataframe import JSONLogToDataFrame
from zat.log_to_dataframe import LogToDataFrame

import hettui
from tests.benchmarks.harness import WORK, best_of, clear_dataset_cache, compare
from tests.real_data import ARGUS, CIC_WEB, SHARED, UNSW

NETFLOW = "data/flows/nf-bot-iot-v2_shuffled_head5000.csv"


def lines(name):
    return [f"{line}\n" for line in (SHARED / name).read_text("utf-8-sig").splitlines()]


def headed(name, head, foot=0):
    found = lines(name)
    return found[:head], found[head : len(found) - foot]


def zeek_rows():
    head, rows = headed("data/flows/iot23_conn.log.labeled", 8)
    return [[line.split("   ")[0].rstrip() + "\n" for line in part] for part in (head, rows)]


def flow_events():
    return [], [one for one in lines("data/flows/suricata_eve.json") if '_type":"flow"' in one]


def json_rows():
    return [], pd.read_csv(SHARED / ARGUS, sep="\t").to_json(
        orient="records", lines=True
    ).splitlines(True)


def read_eve(path):
    with path.open() as file:
        return pd.json_normalize([e for e in map(json.loads, file) if e["event_type"] == "flow"])


def pandas_csv(**options):
    return "pandas", lambda path: pd.read_csv(path, **options), False


# Each format's head and rows, then its peer's name, the peer, and whether that is slow.
FORMATS = {
    "UNSW-NB15": (
        lambda: headed(UNSW, 0),
        *pandas_csv(header=None, dtype={1: str, 3: str, 47: str}),
    ),
    "CIC-IDS2017": (lambda: headed(CIC_WEB, 1), *pandas_csv()),
    "NF NetFlow": (lambda: headed(NETFLOW, 1), *pandas_csv()),
    "Argus": (lambda: headed("data/flows/ctu13_slice.csv", 1), *pandas_csv(parse_dates=[0])),
    "nfdump": (lambda: headed("data/flows/nfdump.csv", 1, 3), *pandas_csv(parse_dates=[0, 1])),
    "ARFF": (lambda: headed("data/kdd/KDDTest-21.arff", 44), *pandas_csv(skiprows=44, header=None)),
    "Zeek TSV": (zeek_rows, "zat", lambda p: LogToDataFrame().create_dataframe(str(p)), False),
    "Zeek JSON": (
        lambda: headed("data/flows/zeek_conn.json.log", 0),
        "zat",
        lambda path: JSONLogToDataFrame().create_dataframe(str(path)),
        True,
    ),
    "Suricata": (flow_events, "pandas", read_eve, True),
    "JSON Lines": (json_rows, "pandas", lambda path: pd.read_json(path, lines=True), True),
}


def written(name, head, body, rows):
    path = WORK / f"readers-{name}"
    with path.open("w", encoding="utf-8") as file:
        file.writelines(head)
        file.writelines(islice(cycle(body), rows))
    return path


def first_read(path):
    def once():
        clear_dataset_cache()
        return best_of(1, lambda: hettui.load(path))

    return min(once(), once())


def small_files(format, rows, files=500):
    head, body = FORMATS[format][0]()
    whole, folder = written("whole", head, body, rows), WORK / "readers-small"
    folder.mkdir(exist_ok=True)
    source = cycle(body)
    for number in range(files):
        text = "".join([*head, *islice(source, rows // files)])
        (folder / f"{number}.log").write_text(text, "utf-8")
    name = f"Load {format}, {rows:,} rows in {files} files"
    compare(name, first_read(folder), "one file", first_read(whole), "the target is 0.5x")
    shutil.rmtree(folder)
    whole.unlink()


def run(rows=1_000_000):
    for format, (sample, peer_name, peer, slow) in FORMATS.items():
        head, body = sample()
        tenth, whole = written("tenth", head, body, rows // 10), written("whole", head, body, rows)
        small, ours = first_read(tenth), first_read(whole)
        theirs = best_of(1, lambda: peer(tenth if slow else whole)) * (10 if slow else 1)  # noqa: B023
        note = f"{ours / small:.1f}x the time for 10x the rows" + "; peer on a tenth" * slow
        compare(f"Load {format}, {rows:,} rows", ours, peer_name, theirs, note)
        tenth.unlink()
        whole.unlink()
    for format in ("UNSW-NB15", "Argus", "Zeek TSV", "Zeek JSON"):
        small_files(format, rows // 2)
    clear_dataset_cache()
