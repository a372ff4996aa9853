import io
import json
import sys

import numpy as np
import pyarrow as pa
import pytest

import hettui
from hettui import InputError
from hettui.flows.columns import Role
from hettui.readers.io.json_array import ObjectLines
from hettui.readers.live.log import LiveLog
from tests.readers import samples
from tests.readers.samples import ROWS, START, clean, content, json_lines, repairs, table, zeek


def arrow_stream():
    sink, whole = io.BytesIO(), pa.table(table())
    with pa.ipc.new_stream(sink, whole.schema) as writer:
        writer.write_table(whole, max_chunksize=5)
    return sink.getvalue()


def role(flows, role):
    return flows.frame()[flows.with_role(role).name].tolist()


@pytest.mark.parametrize(
    ("format", "written"),
    [
        ("ARFF", samples.arff),
        ("ARFF", lambda: samples.arff().replace("'", '"').replace(",", ", ") + "\n% end\n"),
        ("JSON Lines", lambda: table().to_json(orient="records", lines=True)),
        ("JSON Lines", lambda: table().to_json(orient="records")),
        ("JSON Lines", lambda: table().to_json(orient="records", indent=2).encode("utf-16")),
        ("JSON Lines", lambda: table().to_json(orient="records", indent=2).encode("utf-8-sig")),
        ("Parquet", lambda: samples.binary("to_parquet", table().set_axis(np.arange(ROWS) ** 2))),
        ("Arrow", lambda: samples.binary("to_feather")),
        ("Arrow", arrow_stream),
        ("Excel", lambda: samples.binary("to_excel", engine="openpyxl")),
    ],
)
def test_a_table_reads_the_same_in_every_format(load, format, written):
    flows = load(written())
    assert (flows.origin.format, content(flows)) == (format, clean())


def test_a_sheet_may_start_anywhere(load):
    flows = load(samples.binary("to_excel", index=False, startrow=3, startcol=2, engine="openpyxl"))
    assert content(flows) == clean()
    assert flows.places(slice(1))["line"].tolist() == [5]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(samples.csv().encode())))
    assert content(hettui.load("-")) == clean()


def test_sparse_arff_takes_the_last_attribute_as_the_class(load):
    head = "@relation r\n@attribute a real\n@attribute b {0,1}\n@attribute y {ok,'x, y'}\n@data\n"
    flows = load(head + "{0 2.5}\n{1 1, 2 'x, y'}\n?,1,ok\n")
    assert flows.read(slice(None), flows.features).tolist() == [[2.5, 0, 0], [0, 1, 1]]
    assert (flows.classes.names[1:], flows.column("b").categorical) == (("ok", "x, y"), True)


@pytest.mark.usefixtures("small_pieces")
def test_zeek_is_sorted_by_start_and_coded_after_that(load):
    flows = load(zeek())
    assert flows.input_rows(slice(4)).tolist() == [1, 3, 2, 4]
    assert flows.values("id.orig_h").to_pylist()[:3] == ["10.0.0.0", "10.0.0.2", "10.0.0.1"]
    assert flows.codes(slice(4), "id.orig_h").tolist() == [0, 1, 2, 3]
    assert role(flows, Role.SOURCE_BYTES)[:3] == [60, 62, 61]
    assert not flows.origin.repairs
    assert load(zeek(), order="file").input_rows(slice(3)).tolist() == [1, 2, 3]


@pytest.mark.parametrize("iso", [False, True])
@pytest.mark.parametrize("dot", [".", "_"])
def test_zeek_json_reads_as_its_table(load, iso, dot):
    records = [{k.replace(".", dot): v for k, v in one.items()} for one in samples.zeek_records()]
    for record in records if iso else []:
        record["ts"] = samples.stamp(record["ts"], "%Y-%m-%dT%H:%M:%S.%fZ")
    flows = load(json_lines(records))
    assert flows.frame().equals(load(zeek()).frame())


def test_iot23_takes_the_detailed_label(load):
    lines = zeek().splitlines()[:9]
    tails = ["label   detailed-label", "string   string", "Benign   -", "Malicious   C&C"]
    tails.append("Malicious   -")
    text = lines[:4] + [f"{line}   {tail}" for line, tail in zip(lines[4:], tails, strict=True)]
    flows = load("\n".join([*text, "", ""]), order="file")
    assert (flows.classes.names, len(flows.features)) == (("normal", "C&C", "Malicious"), 20)


def test_suricata_keeps_flow_events(load):
    flows = load(json_lines(samples.suricata_events()))
    assert repairs(flows) == {("record that is not a flow, left out", ""): (6, 1)}
    assert role(flows, Role.TIME)[0] == START + 1.25 - 3600
    assert set(role(flows, Role.DURATION)) == {2}
    assert role(flows, Role.CONNECTION_ID)[0] == str(2**53 + 1)
    with pytest.raises(InputError, match="no flows among its 1 record"):
        load(json_lines(samples.suricata_events(1)))


@pytest.mark.usefixtures("small_pieces")
def test_json_keys_may_be_nested_or_come_late(load, monkeypatch):
    monkeypatch.setattr("hettui.readers.formats.json_lines._HEAD_RECORDS", 5)
    records = [{"a": {"b": n}, "tags": ["x", "y"]} for n in range(30)] + [{"late": 2.5}]
    frame = load(json_lines(records)).frame()
    assert frame.iloc[-2].tolist()[:2] == [29, "x,y"]
    assert (list(frame), frame["late"].iloc[-1]) == (["a.b", "tags", "late"], 2.5)


def test_bad_json_lines_are_counted(load):
    flows = load('{"n": 1}\n{"n": \n{"n": "2"}\n{"n": 3}\n{"n"')
    assert flows.frame()["n"].tolist() == [1, 2, 3]
    assert list(repairs(flows).values()) == [(1, 5), (1, 2)]


@pytest.mark.parametrize("size", [1, 2, 3, 7, 999])
def test_an_array_becomes_lines_wherever_it_is_cut(size):
    records = [{"a": text, "b": [1, {"c": 2}]} for text in ("\\", '\\"}, {', 'é ]"', "\\\\\n")]
    stream = ObjectLines(io.BytesIO(json.dumps(records, indent=1, ensure_ascii=False).encode()))
    lines = b"".join(iter(lambda: stream.read(size), b"")).splitlines()
    assert list(map(json.loads, lines)) == records


def test_an_array_cut_short_is_reported(load):
    flows = load(table().to_json(orient="records")[:-20])
    assert repairs(flows) == {("last line cut short, left out", ""): (1, ROWS)}


@pytest.mark.parametrize("orient", ["values", "columns", "index", "split", "table"])
@pytest.mark.parametrize("indent", [0, 1])
def test_a_table_in_one_json_value_is_named(load, orient, indent):
    with pytest.raises(InputError, match="one object to a line"):
        load(table().to_json(orient=orient, indent=indent))


@pytest.mark.usefixtures("small_pieces")
def test_other_zeek_logs_in_a_stream_are_not_flows(load):
    records = list(samples.zeek_records())
    dns = {"ts": START, "id.orig_h": "10.0.0.1", "id.resp_h": "10.0.0.2", "query": "a.example"}
    flows = load(json_lines([dns, *records[:9], dns, dns, dns, *records[9:]]))
    assert content(flows) == content(load(zeek()))
    assert repairs(flows) == {("record that is not a flow, left out", ""): (4, 1)}


@pytest.mark.parametrize(
    "rows",
    [
        "1,normal % it's fine\n  % a, b\n2,'5% x'\n",
        "1,normal,{5}\n  {0 2,1 '5% x'}, {0.5}\n",
        "1 normal\n2\t '5% x' \n",
    ],
    ids=["comments", "weights", "spaces"],
)
def test_arff_rows_as_weka_allows_them(load, rows):
    flows = load("@relation r\n@attribute a real\n@attribute y {normal,'5% x'}\n@data\n" + rows)
    assert flows.frame().to_numpy().tolist() == [[1, "normal"], [2, "5% x"]]


def test_arff_declares_the_order_of_its_dates(load):
    head = '@relation r\n@attribute time date "MM/dd/yyyy"\n@attribute a real\n@data\n'
    assert role(load(head + "03/04/2024,1\n03/05/2024,2\n"), Role.TIME)[0] == 1_709_510_400


def test_ndsec_takes_the_second_category(load):
    head = "start-time,end-time,srcip,srcport,dstip,dstport,protocol,label,category_1,category_2\n"
    flow = "2016-08-01 10:00:00.123,2016-08-01 10:00:01.123,10.0.0.1,999,10.0.0.2,80,6"
    flows = load(f"{head}{flow},NORMAL,,\n{flow},ATTACK,DOS,SYN-FLOOD\n")
    assert (flows.origin.format, flows.classes.names) == ("NDSec-1", ("normal", "SYN-FLOOD"))
    assert (len(flows.features), role(flows, Role.TIME)[0]) == (7, 1_470_045_600.123)


def test_argus_may_name_its_ports(load, monkeypatch):
    monkeypatch.setattr("socket.getservbyname", {"http": 80, "domain": 53}.get)
    lines = (f"{START},tcp,a,b,{port}\n" for port in ("http", "8081", "domain", "http"))
    flows = load("StartTime,Proto,SrcAddr,DstAddr,Dport\n" + "".join(lines))
    assert role(flows, Role.DESTINATION_PORT) == [80, 8081, 53, 80]


def test_argus(load):
    rows = [("man", ""), ("tcp", "flow=To-Background-DNS"), ("udp", "flow=From-Botnet-V4")]
    lines = (f"2011/08/15 16:43:2{n}.5,{p},a,0x0303,b,{l}\n" for n, (p, l) in enumerate(rows))  # noqa: E741
    flows = load("StartTime,Proto,SrcAddr,Sport,DstAddr,Label\n" + "".join(lines))
    assert (len(flows), flows.classes.names) == (2, ("normal", "From-Botnet-V4"))
    assert role(flows, Role.SOURCE_PORT) == [771, 771]


@pytest.mark.parametrize(
    "header",
    [
        "ts,pr,sa,sp,da,dp,ipkt,ibyt",
        "firstSeen,proto,srcAddr,srcPort,dstAddr,dstPort,packets,bytes",
    ],
)
@pytest.mark.parametrize("pad", ["", ",,,,,,,"])
def test_nfdump_drops_its_summary(load, header, pad):
    row = "2018-01-12 15:37:30,TCP,10.0.0.1,1,10.0.0.2,902,1,60\n"
    flows = load(f"{header}\n{row * 4}{pad}Summary\nflows,bytes,packets\n4,240,4\n")
    assert (flows.origin.format, role(flows, Role.DESTINATION_PORT)) == ("nfdump", [902] * 4)
    assert not flows.origin.repairs


def test_cic_afternoons_follow_its_mornings(load):
    head = " Timestamp, Flow Duration, Total Fwd Packets,Total Length of Fwd Packets, Flow IAT Mean"
    flows = load(f"{head}\n4/7/2017 11:59,1,1,1,1\n4/7/2017 1:00,1,1,1,1\n")
    assert samples.stamp(role(flows, Role.TIME)[1]) == "2017-07-04 13:00:00"
    assert flows.with_role(Role.DURATION).seconds == 1e-6


@pytest.mark.parametrize(
    "text",
    [
        zeek(),
        json_lines(samples.zeek_records()),
        json_lines(samples.suricata_events()),
        samples.csv(),
    ],
    ids=["Zeek", "Zeek JSON", "Suricata", "CSV"],
)
def test_a_live_log_reads_as_the_whole_file(load, text):
    lines, whole = text.encode().splitlines(keepends=True), load(text, order="file")
    log = LiveLog("live", b"".join(lines[:6]))
    batches = [log.read(b"".join(lines[at : at + 5])) for at in range(0, len(lines), 5)]
    batches += [log.read(b""), log.read(b"junk\n")]
    assert {batch.columns for batch in batches} == {whole.columns}
    assert sum((role(one, Role.TIME) for one in batches), []) == role(whole, Role.TIME)  # noqa: RUF017
    assert [(r.count, r.line) for r in batches[-1].origin.repairs] == [(1, len(lines) + 1)]
