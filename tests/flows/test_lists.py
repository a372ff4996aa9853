import ipaddress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hettui
from hettui.flows.filters import FilterError, matching
from hettui.flows.indicators import read_indicators

LOG = pd.DataFrame(
    {
        "ts": 1.7e9 + np.arange(6),
        "id.orig_h": ["10.0.0.1", "10.0.0.2", "8.8.4.4", "fe80::1", "130.1.1.1", None],
        "id.resp_h": ["203.0.113.7", "1.1.1.1", "10.0.0.1", "2001:db8::7", "9.9.9.9", "224.0.0.1"],
        "id.resp_p": [443, 443, 22, 443, 53, 5353],
        "proto": ["tcp", "tcp", "tcp", "tcp", "udp", "udp"],
        "service": ["ssl", "ssl", "ssh", "ssl", "dns", "dns"],
        "local_orig": ["T", "F", "F", "F", "T", "F"],
        "domain": [None, "cdn.Evil.example", None, "notevil.example", "abuse.ch", None],
    }
)


@pytest.fixture(scope="module")
def log():
    return hettui.load(LOG)


@pytest.mark.parametrize(
    "content",
    [
        "203.0.113.7\nevil.example",
        "\ufeff# feed\r\n\r\n 203.0.113.7 # scanner, seen by abuse.ch\r\nEVIL.example.\r\n",
        "203.0.113.7\revil.example\r",
        "203.0.113.7\r\nevil.example\r\n".encode("utf-16"),
        "# caf\xe9\n203.0.113.7\nevil.example".encode("cp1252"),
        "203[.]0[.]113[.]7\nhxxps://evil[dot]example:8443/a?b=1",
        "203.0.113.0/24 ; SBL1\n*.evil.example",
        "203.000.113.007:443\n||evil.example^",
        "203.0.113.5 - 203.0.113.9\n127.0.0.1 localhost\n0.0.0.0 evil.example",
        "- 203.0.113.*\n- evil.example seen by abuse.ch\n" + "ab" * 32,
        "IP address\n203.0.113.7\nevil.example",
        "type,indicator,source\nip,203.0.113.7,abuse.ch\ndomain,evil.example,abuse.ch",
        'sep=;\nip;domain;note\n203.0.113.7;;"a; b"\n;evil.example;abuse.ch\n;;',
        '# id,url,urlhaus_link\n"1","http://203.0.113.7/x","https://abuse.ch/1"\n'
        '"2","http://evil.example/","https://abuse.ch/2"',
        "#fields\tindicator\tindicator_type\tmeta.source\n203.0.113.7\tIntel::ADDR\tabuse.ch\n"
        "evil.example\tIntel::DOMAIN\tabuse.ch",
        "2024-03-04 10:00:00,203.0.113.7,443,botnet\n2024-03-04,evil.example,80,",
        "# ip list, updated daily\n5.5.5.5,203.0.113.7\nother.example,evil.example",
        "ip,hostname\n203.0.113.7,laptop\n-,evil.example",
        "5.5.5.5, 203.0.113.7\nother.example evil.example",
        "5.5.5.5 and 203.0.113.7\nevil.example",
        '["203.0.113.7", "5.5.5.5"]\n[\n  "evil.example",\n  "other.example"\n]',
        "224.0.0.1 ip6-allnodes\n127.0.0.1\tlocalhost\n0.0.0.0\tevil.example\n203.0.113.7",
    ],
)
def test_a_list_as_people_save_it(log, tmp_path, content):
    path = tmp_path / "my list.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert matching(log, f'dst=@"{path}"').tolist() == [0, 1]
    assert matching(log, f'host!=@"{path}"').tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize(
    "content",
    [
        "10.1.2.0 255.255.255.0",
        "10.1.2.0 mask 255.255.255.0",
        "10.1.2.0 0.0.0.255",
        "10.1.2.0 /24",
        "10.1.2.0 / 24 the lab",
        "10.1.2.0 to 10.1.2.255",
        "10.1.2.0 \u2013 10.1.2.255",
        "010.001.002.000\t010.001.002.255\t24\t300",
        "Start\tEnd\tNetmask\temail\n10.1.2.0\t10.1.2.255\t24\tabuse@x.example",
        "start_ip,end_ip,country\n10.1.2.0,10.1.2.255,US",
        "ip,prefix\n10.1.2.0,24",
        "network,netmask\n10.1.2.0,255.255.255.0",
    ],
)
def test_a_network_in_two_parts_is_one_entry(tmp_path, content):
    (tmp_path / "list").write_text(content, encoding="utf-8")
    listed = read_indicators(tmp_path / "list")
    found = listed.find(pa.array(["10.1.1.255", "10.1.2.0", "10.1.2.99", "10.1.2.255", "10.1.3.0"]))
    assert (len(listed.entries), found.tolist()) == (1, [-1, 0, 0, 0, -1])


@pytest.mark.parametrize(
    "line",
    [
        "203.0.113.700",
        "10.0.0",
        "10.0.0.0/33",
        "evil",
        "1.1.1.1,abuse.ch",
        "evil.example,malware,abuse.ch",
        "1.1.1.1 1.1.1.999",
        "1.1.1.1,2.2.2.222.2",
        "C2: 1.1.1.1, 2.2.2.2",
        '{"ips": ["1.1.1.1", "2.2.2.2", "3.3.3.3"]}',
    ],
)
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "list").write_text(f"# list\r\n\r\n{line}\r\n1.1.1.1\r\n")
    with pytest.raises(hettui.InputError, match="list, line 3: "):
        read_indicators(tmp_path / "list")


def test_lists_agree_with_a_search_of_every_entry(tmp_path):
    random = np.random.default_rng(0)
    bases = [(ipaddress.IPv4Address("10.0.0.0"), 32), (ipaddress.IPv6Address("2001:db8::"), 128)]
    networks = [
        ipaddress.ip_network((base + int(at), bits - int(random.integers(7))), strict=False)
        for base, bits in bases
        for at in random.integers(0, 1000, 40)
    ]
    (tmp_path / "list").write_text("\n".join(map(str, networks)))
    addresses = [base + at for base, _ in bases for at in range(0, 1000, 3)]
    found = read_indicators(tmp_path / "list").find(pa.array([a.exploded for a in addresses]))
    for address, place in zip(addresses, found, strict=True):
        assert address in networks[place] if place >= 0 else all(address not in n for n in networks)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("src=internal", [0, 1, 3, 4]),
        ("src=External", [2]),
        ("src!=internal", [2, 5]),
        ("dst=internal,1.1.1.1", [1, 2, 5]),
        ("host=external", [0, 1, 2, 3, 4]),
        ("host=evil.example", [1]),
        ("dst=evil.example,9.9.9.9", [1, 4]),
        ('domain="evil.example"', []),
        ("domain=*evil.example", [1, 3]),
        ("host~evil", [1, 3]),
        ("proto=arp", []),
        ("src=10.9.9.9", []),
    ],
)
def test_words_for_hosts(log, text, rows):
    assert matching(log, text).tolist() == rows


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("src!=intrenal", "Did you mean internal"),
        ("src!=evil.example", "goes with dst"),
        ("dst!=ioc.txt", "dst=@list.txt"),
        ("host!=laptop", "no address"),
        ('src!="10.0.0"', "no address"),
        ("src!=10.0.0.1-10.0.0.9", "Write a range"),
        ("src!~laptop", "no address"),
        ("proto!=tpc", "Did you mean tcp"),
        ("port!=70000", "0 to 65535"),
        ("dport!=1.5", "whole numbers"),
        ("service!=10.0.0.0/8", "holds no addresses"),
        ("domain!=http://evil.example/", "no domain"),
    ],
)
def test_a_value_that_cannot_match_is_a_fault(log, text, words):
    with pytest.raises(FilterError, match=words):
        matching(log, text)


def test_local_networks_are_inside():
    flows = hettui.load(LOG, local="8.8.0.0/16", where="src=internal dst=internal")
    assert flows.input_rows().tolist() == [3]
    with pytest.raises(hettui.SettingError, match="must be a network"):
        hettui.load(LOG, local="8.8")


def test_names_need_flows_that_have_some(log, tmp_path):
    (tmp_path / "names").write_text("evil.example")
    nameless = hettui.load(LOG.drop(columns="domain"))
    for text in ("host=evil.example", f"dst!=@{tmp_path}/names", f"dport=@{tmp_path}/names"):
        with pytest.raises(FilterError):
            matching(nameless, text)
    named = hettui.load(LOG.drop(columns="domain").replace("1.1.1.1", "www.evil.example"))
    assert matching(named, f"dst=@{tmp_path}/../{tmp_path.name}/names").tolist() == [1]


def test_a_list_is_an_input(cli, tmp_path):
    LOG.to_csv(tmp_path / "conn.csv", index=False)
    listed = tmp_path / "ioc.csv"
    listed.write_text("1.1.1.1\n")
    run = cli("flows", tmp_path / "conn.csv", "--where", f"dst=@{listed}", "-o", listed)
    assert (run.code, listed.read_text()) == (1, "1.1.1.1\n")
    assert "is an input" in run.err
    assert "cannot be read" in cli("flows", tmp_path / "conn.csv", "--where", "dst=@none").err


def test_a_count_after_a_host_is_no_prefix(tmp_path):
    (tmp_path / "list").write_text("10.1.2.3 / 3 hits", encoding="utf-8")
    assert list(read_indicators(tmp_path / "list").find(pa.array(["10.1.2.3", "10.1.2.4"]))) == [
        0,
        -1,
    ]
