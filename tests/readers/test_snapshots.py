"""Zeek's logs of connections that are still open."""

import pandas as pd
import pytest

import hettui
from tests.engine.portable.logs import random_log, write_zeek

ENDED = random_log(0, 12).assign(duration=9000.0)
STILL_OPEN = random_log(1, 1).assign(uid="Copen")


def snapshots(*hours):
    both = pd.concat([ENDED[:2], STILL_OPEN])
    return pd.concat([both.assign(duration=3600.0 * n, orig_bytes=n) for n in hours])


def write_table(log, path, kind):
    text = write_zeek(log, path).read_text()
    path.write_text(text.replace("#path\tconn", f"#path\t{kind}"))


def write_json(log, path, kind):
    log.to_json(path.with_name(f"{kind}.{path.name}"), orient="records", lines=True)


def check(flows):
    rows = flows.frame().set_index("uid")
    assert sorted(rows.index) == sorted([*ENDED["uid"], "Copen"])
    assert rows.loc["Copen", ["duration", "orig_bytes"]].tolist() == [3 * 3600, 3]
    assert (rows.drop("Copen")["duration"] == 9000).all()


@pytest.mark.parametrize("write", [write_table, write_json])
def test_each_connection_is_kept_once_as_it_was_last_seen(tmp_path, write):
    write(snapshots(3, 1), tmp_path / "1.log", "conn_long")
    write(ENDED.assign(_node_name="worker"), tmp_path / "2.log", "conn")
    write(snapshots(2), tmp_path / "3.log", "open_conn")
    write(snapshots(1)[:2], tmp_path / "4.log", "open_conn")
    for _ in ("parsed", "from the cache"):
        flows = hettui.load(tmp_path)
        check(flows)
        assert flows.column("_node_name")
        assert [repair.count for repair in flows.origin.repairs] == [10]


def test_logs_that_share_one_stream(tmp_path):
    log = pd.concat([snapshots(1, 3, 2).assign(_path="open_conn"), ENDED.assign(_path="conn")])
    log.to_json(tmp_path / "all.json", orient="records", lines=True)
    check(hettui.load(tmp_path / "all.json"))


def test_repeats_in_the_conn_log_itself_stay(tmp_path):
    write_table(pd.concat([ENDED, ENDED]), tmp_path / "conn.log", "conn")
    write_table(snapshots(1)[:2], tmp_path / "open_conn.log", "open_conn")
    assert len(hettui.load(tmp_path)) == 24


def test_a_real_archive_gains_the_session_that_never_closed(shared):
    flows = hettui.load(shared / "data/hunts/server_3days")
    assert len(flows) == 105_918 + 1
    longest = flows.frame(columns=["id.orig_h", "id.resp_p", "duration"]).nlargest(1, "duration")
    assert longest.to_numpy().tolist() == [["73.54.23.243", 22, 270001.331436]]
    assert len(hettui.load(shared / "cases/zeek_long")) == 20


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize(("label", "kept"), [("", [3, 4, 5]), (",label", [1, 2, 3, 4, 5])])
def test_a_sessions_start_gives_way_to_its_end_unless_rows_are_labelled(load, label, kept):
    records = ["start,7,40000", "start,8,200", "end,7,40000", "end,8,200", "start,7,40001"]
    lines = [f"{one},192.0.2.1,{n}{label and ',dos'}\n" for n, one in enumerate(records, 1)]
    flows = load(f"Subtype,Session ID,Source Port,Source address,n{label}\n{''.join(lines)}")
    assert flows.frame()["n"].tolist() == kept


def reports(sizes, session="{n}", every=0):
    rows = [
        f"{1_700_000_000 + every * step},{session.format(n=n)},192.0.2.1,40000,{10 * step},{size}\n"
        for step, size in enumerate(sizes, 1)
        for n in range(1, 4)
    ]
    return "ts,session_id,src,sport,duration,bytes\n" + "".join(rows)


@pytest.mark.parametrize("every", [0, 10], ids=["dated by start", "dated by end"])
def test_running_totals_give_way_to_the_last(load, every):
    flows = load(reports([100, 900, 900, 950], every=every))
    assert flows.frame()[["duration", "bytes"]].to_numpy().tolist() == [[40, 950]] * 3


@pytest.mark.parametrize(
    "text",
    [
        reports([100, 900, 300]),
        reports([100, 100, 100]),
        reports([1, 2, 3], session="-"),
        reports([1, 2, 3], every=60),
    ],
)
def test_records_that_are_no_running_totals_of_a_session_stay(load, text):
    assert len(load(text)) == 9


def test_a_session_whose_start_equals_its_end_is_kept_once_among_running_totals(load):
    head, *rows = reports([100, 900]).split()
    ends = [f"1700000000,9,192.0.2.1,40000,0,60,{kind}" for kind in ("end", "start")]
    flows = load("\n".join([f"{head},type", *(f"{row},update" for row in rows), *ends, ""]))
    assert flows.frame()["bytes"].tolist() == [900, 900, 900, 60]


def test_an_alert_among_its_sessions_running_totals_stays(load):
    assert len(load(reports([100, 900]) + "1700000000,1,192.0.2.1,40000,,\n")) == 4


@pytest.mark.parametrize(("session", "other"), [("", 2), ("0", 2), ("-1", 2), ("7", 3)])
def test_a_start_stays_if_no_record_is_of_its_session(load, session, other):
    rows = f"open,{session},192.0.2.1,123,192.0.2.2\ndrop,{session},192.0.2.1,123,192.0.2.{other}\n"
    assert len(load(f"action,session_id,src,sport,dst\n{rows}")) == 2
