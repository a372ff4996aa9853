"""Synthetic stories as different sensors record them, each of which leaves something out."""

import numpy as np
import pandas as pd
import pytest

import hettui
from tests.engine.detect import traffic as t
from tests.engine.detect.traffic import DAY, FAR, SESSION, at_random, behaviours, hosts


def told(data):
    """The behaviours' incidents."""
    return [one for one in hettui.detect(data).shown if one.behaviour != "outlier"]


def ports(count):
    return 40_000 + np.arange(count)


def ends_only(table):
    return table.filter(regex="time|_ip|port|proto")


def packet_filter(folder, table, action, detail="TCP SPT={1} DPT={0.dst_port} RES=0x00 SYN URGP=0"):
    """As netfilter logs the first packet of each."""
    path = folder / "ufw.log"
    with path.open("w") as log:
        for row, port in zip(table.itertuples(), ports(len(table)), strict=True):
            time = pd.Timestamp(int(row.time), unit="s", tz="UTC").isoformat()
            log.write(f"{time} gate kernel: [UFW {action}] IN=eth0 OUT= SRC={row.src_ip} ")
            log.write(f"DST={row.dst_ip} LEN=60 PROTO={detail.format(row, port)}\n")
    return path


def argus(table, state, packets):
    """With totals alone, as CTU-13 has them."""
    names = {"time": "StartTime", "proto": "Proto", "src_ip": "SrcAddr", "src_port": "Sport"}
    names |= {"dst_ip": "DstAddr", "dst_port": "Dport"}
    cells = {"Dur": 0.0, "Dir": "->", "State": state, "TotPkts": packets}
    sizes = {"TotBytes": 60 * packets, "SrcBytes": 60}
    return table[list(names)].rename(columns=names).assign(**cells, **sizes)


BROWSING = at_random(t.flows_of(300, 0, 1, dst_ip=hosts(100) * 3, dst_port=443), 4000)


def test_what_a_packet_filter_allowed_has_not_failed(tmp_path):
    assert not told(packet_filter(tmp_path, BROWSING, "ALLOW"))
    assert told(packet_filter(tmp_path, BROWSING, "BLOCK"))[0].behaviour == "sweep"


@pytest.mark.parametrize(
    ("story", "words"),
    [
        (t.guessing(), "opened 60 sessions to 10.0.1.1:22 in 29 s"),
        (t.beacon(300, 0, 100), f"called {FAR}:443 every 300 s ± 0% for 8 h"),
        (
            t.flows_of(250, 0, 250, dst_ip=hosts(250, "10.7"), dst_port=445),
            "tried tcp/445 on 250 hosts in 249 s",
        ),
    ],
)
def test_what_a_packet_filter_allowed_is_told_without_sizes_or_outcomes(tmp_path, story, words):
    (found,) = told(packet_filter(tmp_path, story, "ALLOW"))
    assert found.reasons[0] == words


def test_a_ping_is_known_by_a_column_of_types(tmp_path):
    story = t.flows_of(40, 0, 40, dst_ip=hosts(40, "10.7"))
    (found,) = told(packet_filter(tmp_path, story, "ALLOW", "ICMP TYPE=8 CODE=0"))
    assert found.reasons[0] == "pinged 40 hosts in 39 s"
    assert not told(packet_filter(tmp_path, story, "ALLOW", "ICMP TYPE=3 CODE=1"))


def test_netflow_keeps_an_ipv6_ping_in_the_port():
    to = [f"fd00::1:{number}" for number in range(40)]
    story = t.flows_of(40, 0, 40, src_ip="fd00::6", dst_ip=to, proto="icmp6", dst_port=128 << 8)
    assert told(story)[0].reasons[0] == "pinged 40 hosts in 39 s"


def test_a_pings_identifier_is_no_service():
    calls = t.beacon(300, 0.1, 100).assign(proto="icmp", src_port=8, dst_port=ports(100))
    (found,) = told(argus(calls, "ECO", 2))
    assert (found.behaviour, found.flows) == ("beacon", 100)


def test_a_syn_flood_of_an_open_port_fails_though_it_is_answered():
    flood = t.spoofed_flood().assign(src_port=ports(2000))
    assert told(argus(flood, "S_SA", 4))[0].behaviour == "flood"
    assert told(flood.assign(state="S1", dst_packets=5, dst_bytes=220))[0].behaviour == "flood"
    assert not told(argus(flood, "SPA_SPA", 9))


def test_guessing_is_no_timer_where_times_are_whole_minutes():
    story = t.flows_of(200, 0, 1000, dst_port=22, **SESSION)
    (found,) = told(story.assign(time=story["time"] // 60 * 60))
    assert found.behaviour == "password guessing"


@pytest.mark.parametrize("proto", ["tcp", "udp"])
def test_a_connection_that_is_cut_on_a_timer_is_long_and_no_beacon(proto):
    cells = {"dst_ip": FAR, "dst_port": 4444, "proto": proto, "duration": 119.0, **SESSION}
    pieces = t.flows_of(300, 0, 36_000, src_port=50_000, **cells)
    (found,) = told(pieces)
    assert found.reasons == [f"held a connection to {FAR}:4444 open for 10 h, with 810 kB in all"]
    assert told(pieces.assign(src_port=ports(300)))[0].behaviour == "beacon"


def test_a_beacon_that_changes_its_period_is_given_no_jitter():
    fast, slow = t.beacon(60, 0, 80), t.beacon(900, 0, 20)
    (found,) = told(pd.concat([fast, slow.assign(time=slow["time"] + DAY)]))
    assert "on average, at a changing pace" in found.summary


def test_a_scanner_of_public_addresses_is_not_taken_for_the_network():
    campus = BROWSING.assign(src_ip=hosts(300, "147.32"), **SESSION)
    sweep = t.flows_of(2000, 0, 60, src_ip="198.51.100.7", dst_ip=hosts(2000, "147.32"))
    (found,) = told(t.table(campus, sweep))
    assert (found.behaviour, found.direction) == ("sweep", "inbound")


def test_a_servers_steady_clients_do_not_hide_a_crowd_that_fails():
    clients = at_random(t.flows_of(9000, 0, 1, src_ip=hosts(20) * 450, **SESSION), 600)
    found = told(t.table(clients, t.spoofed_flood(start=300)[:400]))[0]
    assert (found.behaviour, found.flows) == ("flood", 400)


def test_a_reflection_is_one_flood_from_the_reflectors_port():
    cells = {"proto": "udp", "src_port": 123, "dst_port": ports(2000)}
    (found,) = behaviours(t.spoofed_flood().assign(**cells))["summary"]
    assert found.startswith("2,000 hosts sent 2,000 flows to 10.0.1.1 from port 123 in")


STORIES = {
    "spoofed DNS queries": ("flood", t.spoofed_flood().assign(proto="udp", dst_port=53)),
    "a crowd that runs into the next minute": ("flood", t.spoofed_flood(start=2010.2)),
    "a crowd that is answered": (
        "flood",
        t.flows_of(2000, 1000, 50, src_ip=hosts(100) * 20, **SESSION),
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_a_story_has_its_name_and_all_its_flows(name):
    behaviour, story = STORIES[name]
    found = behaviours(story)
    assert (set(found["behaviour"]), found["flows"].sum()) == ({behaviour}, len(story))


SWEEP = t.flows_of(100, 0, 60, dst_ip=hosts(100, "10.7"), src_port=ports(100))
POLLS = t.flows_of(720, 0, 3600, dst_ip=hosts(60, "10.7") * 12, src_port=ports(720))
OUTAGE = pd.concat([POLLS[POLLS.index % 60 < 35], POLLS[POLLS.index % 60 >= 35].assign(**SESSION)])
VISITS = t.flows_of(1800, 1000, 50, src_ip=hosts(150) * 12, src_bytes=900, src_packets=6)
LOOK_ALIKES = {
    "an API's steady client": t.flows_of(6000, 40, 180, dst_ip=FAR, **SESSION),
    "an API's steady caller": t.flows_of(6000, 40, 180, src_ip=FAR, **SESSION),
    "what a busy NTP server leaves unanswered": t.flows_of(
        6000, 40, 180, src_ip=hosts(6000), proto="udp", dst_port=123
    ),
    "a rush of visitors, with no answers logged": t.table(t.office(), VISITS).drop(
        columns=["dst_bytes", "dst_packets"]
    ),
    "build servers that fetch over SSH": t.flows_of(
        1800, 0, 600, src_ip=hosts(6, "10.3") * 300, dst_port=22, **SESSION
    ),
    "a web monitor in an outage": OUTAGE,
    "an SNMP monitor in an outage": OUTAGE.assign(proto="udp", dst_port=161),
    "traceroute inside": SWEEP.assign(proto="udp", dst_port=33_434),
    "a monitor's pings": t.flows_of(360, 0, 3600, dst_ip=hosts(30, "10.7") * 12).assign(
        proto="icmp", src_port=8, dst_port=0, dst_packets=1, dst_bytes=60
    ),
    "a DHCP server's offers": SWEEP.assign(proto="udp", src_port=67, dst_port=68),
    "a page's requests, with no sizes": ends_only(
        t.table(t.office(), t.flows_of(90, 1000, 5, dst_ip=FAR))
    ),
    "a day of git, with no sizes": ends_only(at_random(t.guessing(), DAY)),
    "a database's client, with no sizes": ends_only(
        at_random(t.flows_of(3000, 0, 1, dst_port=5432), 3000)
    ),
    "passive FTP, with no sizes": ends_only(
        t.flows_of(80, 0, 400, dst_port=[21, *range(20_000, 20_079)])
    ),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_stays_low(name):
    assert {one.severity for one in told(LOOK_ALIKES[name])} <= {"low"}
