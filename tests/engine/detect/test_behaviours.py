"""Each behaviour on real traffic, on synthetic traffic, and on its harmless look-alikes."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import hettui
from tests.engine.detect import traffic as t
from tests.engine.detect.traffic import DAY, FAR, SESSION, at_random, behaviours, hosts, peers


@cache
def real(path):
    return hettui.detect(path, budget=4000).incidents


@pytest.mark.parametrize(
    ("file", "behaviour", "source", "words"),
    [
        ("hunts/small_scans.binetflow", "port scan", "10.8.0.69", "tried 20 ports"),
        ("flows/suricata_eve.json", "port scan", "193.46.255.92", "tried 482 ports"),
        ("hunts/small_scans.binetflow", "sweep", "10.8.0.69", "pinged 21 hosts"),
        ("hunts/port81_sweep.binetflow", "sweep", "192.168.2.12", "tcp/81"),
        ("networks/ctu_normal_42.csv.gz", "probing", "*", "147.32.83.234"),
        ("hunts/server_3days", "password guessing", "170.64.237.193", "64.225.56.201:22"),
        ("flows/zeek_ssh-bruteforce_conn.log", "password guessing", "192.168.64.6", "61 sessions"),
        ("flows/iot23_conn.log.labeled", "flood", "192.168.1.195", "14,260 flows"),
        ("hunts/server_3days", "beacon", "73.54.23.243", "every 273 s ± 16% for 3 days"),
        ("hunts/https_beacon.pcap", "beacon", "147.32.80.37", "141.193.213.21"),
        ("networks/iot23_8-1.csv.gz", "retrying", "192.168.100.113", "4,112 times"),
        ("hunts/server_3days", "long connection", "73.54.23.243", "open for 3 days"),
        ("networks/iot23_20-1.csv.gz", "long connection", "192.168.100.103", "66.85.157.90:443"),
        ("networks/iot23_44-1.csv.gz", "upload", "192.168.1.199", "sent 1.78 GB"),
        ("networks/westermo_right.csv.gz", "new conversation", "198.18.134.41", "198.18.134.99"),
    ],
)
def test_a_real_story_is_in_the_top_ten(shared, file, behaviour, source, words):
    top = real(shared / "data" / file)[:10]
    found = top[(top["behaviour"] == behaviour) & (top["source"] == source)]
    assert any(words in sentence for sentence in found["summary"])


def test_a_public_servers_noise_folds_into_a_few_rows(shared):
    incidents = real(shared / "data/hunts/server_3days")
    serious = incidents[incidents["severity"] != "low"]
    assert len(serious) <= 30
    assert len(incidents) <= 60
    assert (serious["behaviour"] == "password guessing").sum() == 10


@pytest.mark.parametrize(
    "file",
    [
        "networks/benign_ctu_normal7_p2p.csv.gz",  # peer-to-peer, a resolver and traceroute
        "networks/benign_iot23_hue_4-1.csv.gz",  # NTP, SSDP and keep-alives
        "hunts/proxy_browsing",
        "pcap/zeek_wikipedia.pcap",
    ],
)
def test_real_benign_logs_have_few_incidents_above_low(shared, file):
    assert (real(shared / "data" / file)["severity"] != "low").sum() <= 3


def test_real_ssdp_replies_are_no_scan(shared):
    incidents = real(shared / "data/flows/suricata_eve.json")
    assert "192.168.1.132" not in incidents.query("behaviour == 'port scan'")["source"].tolist()


def test_real_polling_is_no_flood(shared):
    assert "flood" not in real(shared / "data/networks/westermo_bottom.csv.gz")["behaviour"].values


ATTACKS = {
    "port scan": t.flows_of(40, 0, 3 * DAY, dst_port=np.arange(1, 41)),
    "sweep": t.flows_of(40, 0, DAY, dst_ip=hosts(40, "10.7"), dst_port=3389),
    "probing": at_random(t.flows_of(90, 0, 1, src_ip=hosts(90), dst_port=np.arange(90) + 20), DAY),
    "password guessing": at_random(t.guessing(src_ip=FAR), DAY),
    "flood": t.flows_of(900, 1000, 20, **SESSION),
    "beacon": t.beacon(300, 0.5, 200),
    "retrying": at_random(t.flows_of(150, 0, 1, dst_ip=FAR, dst_port=6667), DAY),
    "long connection": t.flows_of(1, 0, 1, dst_ip=FAR, duration=DAY, **SESSION),
    "upload": t.flows_of(3, 50, 90, src_ip="10.0.0.3", dst_ip=FAR, **SESSION | {"src_bytes": 4e7}),
}


@pytest.mark.parametrize("name", ATTACKS)
def test_an_attack_is_one_incident_with_all_its_flows(name):
    (found,) = behaviours(ATTACKS[name]).itertuples()
    assert (found.behaviour, found.flows, found.attack_share) == (name, len(ATTACKS[name]), 1)


def lookups(count, seconds):
    sizes = np.random.default_rng(0).integers([[60], [80]], [[110], [900]], (2, count))
    cells = {"proto": "udp", "dst_port": 53, "src_bytes": sizes[0], "dst_bytes": sizes[1]}
    return t.flows_of(count, 1000, seconds, dst_packets=1, **cells)


LOOK_ALIKES = {
    "NTP": t.flows_of(1300, 0, DAY, dst_ip=FAR, dst_port=123, proto="udp", dst_packets=1),
    "a dead NTP pool": t.flows_of(60, 0, DAY, dst_ip=hosts(60), dst_port=123, proto="udp"),
    "keep-alives": t.beacon(60, 0, 1000).assign(src_port=50_000, state="OTH"),
    "polling": t.flows_of(16_000, 0, 4000, dst_port=502, **SESSION),
    "monitoring by SSH": t.flows_of(60, 0, 3600, dst_port=22, **SESSION),
    "SSDP replies": t.flows_of(80, 0, 900, proto="udp", src_port=1900, dst_port=range(2000, 2080)),
    "traceroute": t.flows_of(90, 0, 9, dst_ip=FAR, proto="udp", dst_port=range(33_434, 33_524)),
    "peer-to-peer": peers(),
    "a backup": at_random(t.flows_of(30, 0, 1, dst_port=22, **SESSION | {"src_bytes": 5e8}), 900),
    "a busy resolver": lookups(2000, 60),
    "a recursive resolver": lookups(400, 3000).assign(dst_ip=hosts(400)),
    "a server's clients": t.flows_of(300, 0, 3000, src_ip=hosts(300), **SESSION),
    "visits at random": at_random(t.beacon(300, 0, 200), DAY),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_is_no_incident(name):
    found = behaviours(LOOK_ALIKES[name])
    assert found.query("behaviour != 'beacon' or direction != 'internal'").empty
    assert (found["severity"] == "low").all()


def test_regularity_alone_is_a_lead_and_flags_nothing():
    on_the_web, elsewhere = (
        hettui.detect(t.table(t.office(), t.beacon(300, 0.1, 100).assign(dst_port=port)))
        for port in (443, 4444)
    )
    assert (on_the_web.shown[0].behaviour, on_the_web.shown[0].severity) == ("beacon", "low")
    assert on_the_web.scores["collective"].max() == 1
    assert (elsewhere.shown[0].behaviour, elsewhere.shown[0].severity) == ("beacon", "medium")
    assert elsewhere.flagged[elsewhere.rows_of(elsewhere.shown[0].id)].all()


def test_whole_connections_from_one_port_are_no_keep_alives():
    calls = t.beacon(60, 0, 100).assign(src_port=50_000, state="SF")
    assert behaviours(calls)["behaviour"].tolist() == ["beacon"]


def test_a_sweep_may_be_answered():
    greetings = ATTACKS["sweep"].assign(src_packets=4, dst_packets=3, src_bytes=250, dst_bytes=160)
    assert behaviours(greetings)["behaviour"].tolist() == ["sweep"]


def test_a_beacon_may_miss_calls_and_sleep():
    calls = t.beacon(60, 0.2, 900).sample(frac=0.85, random_state=0)
    (found,) = behaviours(calls[(calls.index < 300) | (calls.index > 600)]).itertuples()
    assert found.times == 2
    assert found.summary.startswith(f"10.0.0.66 called {FAR}:443 every 6")


def test_a_beacon_that_changes_address_under_one_domain_is_one_beacon():
    calls = t.beacon(60, 0.2, 120).assign(dst_ip=hosts(40) * 3, domain="c2.example")
    top = hettui.detect(t.named(t.office(), calls)).shown[0]
    assert (top.behaviour, top.domain, top.flows) == ("beacon", "c2.example", 120)


def test_a_conversation_is_new_only_where_few_are():
    def plant(seed):
        return t.office(seed=seed).assign(src_ip="10.0.0.1")

    visit = t.flows_of(3, 3500, 200, **SESSION)
    for baseline in None, plant(1):
        top = hettui.detect(t.table(plant(0), visit), baseline=baseline).shown[0]
        assert (top.behaviour, top.source, top.flows) == ("new conversation", "10.0.0.66", 3)
    browsing = plant(0).assign(dst_ip=hosts(2000))
    assert "new conversation" not in hettui.detect(pd.concat([browsing, visit])).incidents.values


def test_background_noise_never_buries_an_inside_host():
    scans = [
        t.flows_of(300, 9 * n, 9, src_ip=ip, dst_port=range(300)) for n, ip in enumerate(hosts(30))
    ]
    found = behaviours(*scans, t.flows_of(12, 500, 900, dst_ip="10.0.1.2", dst_port=range(1, 13)))
    assert (found["source"].iloc[0], found["severity"].iloc[0]) == ("10.0.0.66", "high")
    assert len(found) <= 6
    assert found["flows"].sum() == 30 * 300 + 12


def test_direction_follows_local_networks_and_zeeks_flags():
    scan = t.port_scan().assign(src_ip="198.51.100.7")
    table = t.table(t.office(), scan)
    flagged = table.assign(local_orig="T", local_resp="T")
    assert behaviours(scan)["direction"].tolist() == ["inbound"]
    assert behaviours(scan, local="198.51.100.0/24")["direction"].tolist() == ["internal"]
    assert hettui.detect(flagged).shown[0].direction == "internal"
    with pytest.raises(hettui.SettingError, match="must be a network"):
        hettui.detect(table, local="office")
