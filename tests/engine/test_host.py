import json

import pandas as pd
import pytest

import hettui
from hettui.views.results.host import host_view

SERVER = "10.0.0.1"
LOG = pd.DataFrame(
    [
        (0, "8.8.8.8", 40_000, SERVER, 80, 10, 500, "SF", "www.example"),
        (10, "8.8.8.8", 40_001, SERVER, 80, 20, 700, "SF", "www.example"),
        (20, "9.9.9.9", 40_002, SERVER, 23, 0, 0, "REJ", None),
        (90, SERVER, 40_003, "8.8.8.8", 443, 5, 6, "SF", "dns.example"),
        (95, "10.0.0.2", 40_004, "2001:db8::1", 443, 1, 1, "SF", None),
    ],
    columns=[
        "ts",
        "id.orig_h",
        "id.orig_p",
        "id.resp_h",
        "id.resp_p",
        "orig_bytes",
        "resp_bytes",
        "conn_state",
        "domain",
    ],
).assign(ts=lambda log: log["ts"] + 1.7e9, proto="tcp")


def lines(frame, names):
    return list(frame[names.split()].itertuples(index=False, name=None))


def test_a_hosts_page():
    page = hettui.host(LOG, SERVER)
    assert lines(page.peers, "direction peer connections sent received") == [
        ("inbound", "8.8.8.8", 2, 1200, 30),
        ("inbound", "9.9.9.9", 1, 0, 0),
        ("outbound", "8.8.8.8", 1, 5, 6),
    ]
    assert lines(page.services, "role port") == [("serves", 80), ("uses", 443), ("refuses", 23)]
    named = [("inbound", "www.example"), ("outbound", "dns.example")]
    assert lines(page.names, "direction domain") == named
    assert page.peers["domain"].fillna("").tolist() == ["", "", "dns.example"]
    assert len(page.traffic) == 91
    assert page.traffic[["inbound", "outbound", "sent"]].sum().tolist() == [3, 1, 1205]
    activity = page.activity
    assert activity.rows_of(activity.peers, 0).tolist() == [0, 1]
    assert activity.rows_of(activity.names, 1).tolist() == [3]
    assert hettui.host(LOG, "2001:DB8:0::1").activity.rows().tolist() == [4]


@pytest.mark.parametrize("address", ["0.0.0.0", "255.255.255.255", "ff02::1"])
def test_an_address_of_no_host_is_called_so(address):
    page = host_view(hettui.host(LOG.replace("10.0.0.2", address), address))
    assert page.facts["Host"] == f"{address}, no single host's address"


def test_a_reply_in_a_one_way_log_is_no_call():
    rows = []
    for n in range(30):
        client = f"8.8.8.{n % 3}", 40_000 + n
        rows.append((1.7e9 + 100 * n, 1.0, *client, SERVER, 443, "tcp", 5, 100))
        rows.append((1.7e9 + 100 * n + 0.01, 1.0, SERVER, 443, *client, "tcp", 5, 900))
    names = [
        "time",
        "duration",
        "src_ip",
        "src_port",
        "dst_ip",
        "dst_port",
        "proto",
        "packets",
        "bytes",
    ]
    page = hettui.host(pd.DataFrame(rows, columns=names), SERVER)
    assert lines(page.services, "role port connections peers sent received") == [
        ("serves", 443, 30, 3, 27_000, 3_000)
    ]
    assert len(page.activity.rows_of(page.activity.peers, 0)) == 20


def test_its_incidents_are_those_of_its_rows(cli):
    sample = hettui.sample_file()
    flows = pd.read_csv(sample)
    scores = hettui.detect(sample).scores
    own = scores["incident"][(flows["src_ip"] == "10.0.0.3") | (flows["dst_ip"] == "10.0.0.3")]
    page = json.loads(cli("host", sample, "--address", "10.0.0.3", "--format", "json").out)
    found = {int(one["id"]): one["host_flows"] for one in page["incidents"]}
    assert found == own[own > 0].value_counts().to_dict() != {}


@pytest.mark.parametrize(
    "dropped", [[], ["ts"], ["id.resp_p", "proto", "orig_bytes", "resp_bytes"]]
)
def test_any_log_with_addresses_has_pages(cli, tmp_path, dropped):
    LOG.drop(columns=dropped).to_csv(tmp_path / "log.csv", index=False)
    run = cli("host", tmp_path / "log.csv", "--address", "10.0.0.2")
    assert run.code == 0
    assert "2001:db8::1" in run.out


@pytest.mark.parametrize(
    ("address", "words"),
    [("10.9.9.9", "none of the 5"), ("www.example", "no address"), ("10.0.0.0/8", "one host")],
)
def test_no_such_host(address, words):
    with pytest.raises(hettui.HettuiError, match=words):
        hettui.host(LOG, address)
