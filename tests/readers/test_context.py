"""Domains, logins and alerts from a sensor's other records, and those records themselves."""

import gzip
import json
import random
import zipfile

import pandas as pd
import pytest

import hettui
from hettui import related_records
from hettui.flows.columns import CONTEXT, Role
from tests.readers import samples
from tests.readers.samples import START, ZEEK_FIELDS, json_lines, repairs

ENDS = {"ts": "time", "uid": "string", "id.orig_h": "addr", "id.resp_h": "addr"}
FIELDS = {
    "conn": ZEEK_FIELDS,
    "dns": ENDS | {"trans_id": "count", "query": "string", "answers": "vector[string]"},
    "ssl": ENDS | {"server_name": "string", "established": "bool"},
    "http": ENDS | {"method": "string", "host": "string", "uri": "string"},
    "ssh": ENDS | {"auth_success": "bool", "auth_attempts": "count"},
    "weird": ENDS | {"name": "string"},
}
ADDRESSES = ["192.0.2.1", "192.0.2.2", "192.0.2.3", "2001:db8::1"]
# How each is written, and the domain that it means.
NAMES = {
    "A.Example": "a.example",
    "b.example.": "b.example",
    "c.example:8080": "c.example",
    "x[/bold]'--": "x[/bold]'--",
    "192.0.2.7:80": None,
    "[2001:db8::7]:443": None,
    "2001:db8::7": None,
    None: None,
}


def record(uid, ts=START, **fields):
    ends = {"ts": ts, "uid": uid, "id.orig_h": "10.0.0.1", "id.resp_h": "10.0.0.2"}
    return ends | {name: value for name, value in fields.items() if value is not None}


def as_table(name, records):
    def cell(value):
        return ",".join(value) if isinstance(value, list) else "F" if value is False else value

    rows = [{field: cell(value) for field, value in one.items()} for one in records]
    return samples.zeek(rows, name, FIELDS[name])


def as_json(_, records):
    return json_lines(records)


def random_logs(seed, rows=60):
    rng = random.Random(seed)
    conns = [one | {"id.resp_h": rng.choice(ADDRESSES)} for one in samples.zeek_records(rows)]
    times = iter(rng.sample(range(START + 50, START + 10 * rows), 4 * 30))
    logs = {"conn": conns, "dns": [], "ssl": [], "http": [], "ssh": []}
    for _ in range(30):
        name, host, target, asked = rng.choices(list(NAMES), k=4)
        uids = [rng.choice(conns)["uid"] for _ in range(3)]
        answers = ["alias.example", *rng.sample(ADDRESSES[1:], rng.randrange(3))]
        method = rng.choice(["GET", "CONNECT"])
        login = {"auth_success": rng.choice([True, False, None]), "auth_attempts": rng.randrange(4)}
        logs["dns"].append(record("D", next(times), trans_id=1, query=asked, answers=answers))
        logs["ssl"].append(record(uids[0], next(times), server_name=name, established=True))
        logs["http"].append(record(uids[1], next(times), method=method, host=host, uri=target))
        logs["ssh"].append(record(uids[2], next(times), **login))
    return logs


def naive_context(conn, logs):
    def own(name):
        return sorted((r for r in logs[name] if r["uid"] == conn["uid"]), key=lambda r: r["ts"])

    names = [one.get("server_name") for one in own("ssl")]
    for one in own("http"):
        names += [one.get("uri") if one["method"] == "CONNECT" else None, one.get("host")]
    for one in sorted(logs["dns"], key=lambda one: -one["ts"]):
        if one["ts"] <= conn["ts"] and conn["id.resp_h"] in one["answers"]:
            names.append(one.get("query"))
    outcomes = {one.get("auth_success") for one in own("ssh")}
    login = "success" if True in outcomes else "failure" if False in outcomes else None
    attempts = max((one["auth_attempts"] for one in own("ssh")), default=None)
    return [next(filter(None, map(NAMES.get, names)), None), login, attempts]


def context_of(flows):
    names = [column.name for column in flows.columns if column.role in CONTEXT]
    frame = flows.frame(columns=names).sort_index().astype(object)
    return frame.where(frame.notna(), None).to_numpy().tolist()


@pytest.fixture
def folder(write):
    def written(logs, spell=as_table):
        for name, records in logs.items():
            half = len(records) // 2
            if half:
                write(gzip.compress(spell(name, records[:half]).encode()), f"z/{name}.1.log.gz")
            path = write(spell(name, records[half:]), f"z/{name}.2.log")
        return path.parent

    return written


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize(("seed", "spell"), [(0, as_table), (1, as_json), (2, as_table)])
def test_context_equals_a_naive_search(folder, seed, spell):
    logs = random_logs(seed)
    path = folder(logs, spell)
    expected = [naive_context(conn, logs) for conn in logs["conn"]]
    assert context_of(hettui.load(path)) == expected
    assert context_of(hettui.load(path)) == expected  # from the cache


def test_logs_may_share_one_stream(load):
    logs = random_logs(3)
    flows = load(json_lines(one for records in logs.values() for one in records))
    assert context_of(flows) == [naive_context(conn, logs) for conn in logs["conn"]]


def test_context_is_filtered_and_converted_but_is_no_feature(folder, tmp_path):
    path = folder(random_logs(0))
    flows = hettui.load(path)
    assert samples.content(flows) == samples.content(hettui.load(sorted(path.glob("conn.*"))))
    frame = flows.frame()
    chosen = frame[(frame["domain"] == "a.example") | (frame["login"] == "success")]
    where = "domain=a.example or login=success"
    pd.testing.assert_frame_equal(hettui.load(path, where=where).frame(), chosen)
    hettui.convert(path, tmp_path / "parts")
    converted = hettui.load(tmp_path / "parts")
    assert converted.features == flows.features
    assert converted.frame()["domain"].tolist() == frame["domain"].tolist()


def test_a_damaged_side_log_costs_only_its_own_records(folder, write):
    ssl = [record("C0x", server_name="a.example")]
    path = folder({"conn": list(samples.zeek_records(2)), "ssl": ssl})
    many = [record(f"U{n}", host="b.example", method="GET") for n in range(30_000)]
    write(gzip.compress(as_table("http", many).encode(), 1)[:-99], "z/http.log.gz")
    flows = hettui.load(path, no_cache=True)
    assert context_of(flows) == [["a.example"], [None]]
    assert ("rest of a damaged log of context, left out", "") in repairs(flows)


@pytest.mark.parametrize("spell", [as_table, as_json])
def test_any_log_opens_as_a_table(write, spell):
    path = write(spell("weird", [record("C1", START + 1, name="b"), record("C2")]), "weird.log")
    flows = hettui.load(path, no_cache=True)
    assert (flows.origin.format, flows.origin.repairs) == ("Zeek weird", ())
    assert flows.frame()["uid"].tolist() == ["C2", "C1"]


@pytest.mark.parametrize("spell", [as_table, as_json])
def test_related_records_are_those_with_the_uid(folder, tmp_path, spell):
    http = [record("C1x", method="GET", uri="/C2x"), record("C2x", method="PUT")]
    logs = {"conn": list(samples.zeek_records(3)), "http": http, "weird": [record("C2x", name="n")]}
    path = folder(logs, spell)
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        for file in path.iterdir():
            archive.write(file, file.name)
    for flows in (hettui.load(path), hettui.load(tmp_path / "z.zip", where="row=1")):
        put, weird = related_records(flows, 3)
        assert (put.log, put.fields["method"], weird.log) == ("http", "PUT", "weird")
        assert put.file.endswith("http.2.log")
        assert put.line == (7 if spell is as_table else 1)
        assert "host" not in put.fields
        assert related_records(flows, 1) == []
    with pytest.raises(hettui.SettingError, match="no row 4"):
        related_records(flows, 4)


@pytest.mark.parametrize("wrap", [dict, lambda event: {"event": event}])
@pytest.mark.parametrize(
    "dns",
    [
        {"rrname": "d.example", "rdata": "10.0.0.2"},
        {"rrname": "d.example", "answers": [{"rrname": "x.example", "rdata": "10.0.0.2"}]},
        {"rrname": "d.example", "grouped": {"A": ["10.0.0.9", "10.0.0.2"]}},
        {"answers": [{"rrname": "x", "rdata": "10.0.0.2"}], "queries": [{"rrname": "d.example"}]},
    ],
)
def test_suricatas_events_give_context(load, dns, wrap):
    def event(number, kind, second=0, **fields):
        stamp = samples.stamp(START + second, "%Y-%m-%dT%H:%M:%S.000000+0100")
        return {"timestamp": stamp, "flow_id": 2**53 + number, "event_type": kind, kind: fields}

    events = [one for one in samples.suricata_events(6) if one["event_type"] == "flow"]
    events += [
        event(2, "http", hostname="h.example", http_method="GET"),
        event(2, "tls", sni="S.example"),
        event(3, "http", hostname="h.example", http_method="GET"),
        event(3, "alert", signature="mild", severity=3),
        event(3, "alert", 1, signature="grave", severity=1),
        event(9, "dns", 2, **dns),
    ]
    flows = load(json_lines(map(wrap, events)))
    expected = [[None, None], ["s.example", None], ["h.example", "grave"], ["d.example", None]]
    assert context_of(flows) == expected
    assert not flows.with_role(Role.LOGIN)
    records = related_records(flows, 3)
    assert [one.log for one in records] == ["http", "alert", "alert"]
    assert records[2].fields["alert.signature"] == "grave"


def test_real_browsing_through_a_proxy_is_named_by_its_connect_targets(shared):
    folder = shared / "data/hunts/proxy_browsing"
    http = hettui.load(sorted(folder.glob("http.*"))).frame()
    tunnels = http[http["method"] == "CONNECT"].drop_duplicates("uid").set_index("uid")["uri"]
    domains = hettui.load(folder).frame().set_index("uid")["domain"]
    both = tunnels.index.intersection(domains.index)
    assert len(both) > 1_000
    assert domains[both].tolist() == tunnels[both].str.rpartition(":")[0].tolist()


def test_real_suricata_alerts_reach_their_flows(shared):
    path = shared / "data/flows/suricata_eve.json"
    events = map(json.loads, path.read_text().splitlines())
    alerted = {str(event["flow_id"]) for event in events if event["event_type"] == "alert"}
    frame = hettui.load(path).frame()
    assert frame["alert"].notna().tolist() == frame["flow_id"].isin(alerted).tolist()
