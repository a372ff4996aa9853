"""Behaviours as real tools vary them, beside what might hide them, and more look-alikes."""

import numpy as np
import pandas as pd
import pytest

import hettui
from tests.engine.detect import traffic as t
from tests.engine.detect.traffic import FAR, SESSION, at_random, behaviours, hosts, peers


def draws(low, high, count):
    return np.random.default_rng(1).integers(low, high, count)


def harmless(table):
    return table.assign(label="normal")


def browsing(**cells):
    sizes = {"src_bytes": draws(500, 5000, 300), "dst_bytes": draws(1000, 900_000, 300)}
    visits = t.flows_of(300, 0, 1, dst_ip=hosts(300), dst_port=443, **SESSION | sizes)
    return harmless(at_random(visits, 4000).assign(**cells))


def fetch_and_post():
    calls = t.beacon(60, 0.2, 100)
    return pd.concat([calls, calls.assign(time=calls["time"] + 2, src_bytes=5000)])


def half_failing():
    calls = t.beacon(60, 0.2, 200)
    calls.loc[draws(0, 100, 200) < 40, ["src_bytes", "dst_bytes", "dst_packets"]] = 60, 0, 0
    return calls


def upload(to, size=4e7):
    return t.flows_of(len(to), 50, 90, dst_ip=to, **SESSION | {"src_bytes": size})


def lookups(server, sources):
    cells = {"proto": "udp", "dst_port": 53, "dst_bytes": 120, "dst_packets": 1}
    return t.beacon(60, 0.1, 100).assign(src_ip=sources, dst_ip=server, **cells)


SWEEP = t.flows_of(40, 0, 60, dst_ip=hosts(40, "10.7"), dst_port=22)
VARIANTS = {
    "a fetch and then a post": ("beacon", fetch_and_post()),
    "padded replies": ("beacon", t.beacon(60, 0.3, 100).assign(dst_bytes=draws(0, 9000, 100))),
    "failed calls mixed in": ("beacon", half_failing()),
    "silent UDP": ("beacon", t.beacon(60, 0.2, 99).assign(proto="udp", dst_bytes=0, dst_packets=0)),
    "IPv6": ("beacon", t.beacon(60, 0.2, 99).assign(src_ip="fd00::6", dst_ip="2001:db8::9")),
    "a source port that passes SSDP's": (
        "beacon",
        t.beacon(60, 0.2, 100).assign(dst_port=4444, src_port=range(1850, 1950)),
    ),
    "DNS round the resolver": (
        "beacon",
        lookups(FAR, "10.0.0.66"),
        harmless(lookups("10.0.1.53", ["10.0.0.66", *hosts(99, "10.3")])),
    ),
    "every port answers": (
        "port scan",
        t.port_scan()[:50].assign(dst_port=range(901, 951), **SESSION),
    ),
    "spraying": (
        "password guessing",
        t.flows_of(90, 0, 900, dst_ip=hosts(30, "10.7") * 3, dst_port=22, **SESSION),
    ),
    "guessing at a database": ("password guessing", t.guessing(dst_port=1433)),
    "a burst at a file share": (
        "password guessing",
        t.guessing(dst_port=445, dst_bytes=draws(0, 9000, 60)),
    ),
    "guessing after a sweep": ("password guessing", t.guessing(), harmless(SWEEP)),
    "an upload after a scan": (
        "upload",
        upload([FAR]),
        harmless(t.flows_of(30, 0, 9, dst_ip=FAR, dst_port=range(1, 31))),
    ),
    "a sweep by a host that browses": ("sweep", SWEEP.assign(dst_port=443), browsing()),
    "a sweep by a peer": ("sweep", SWEEP.assign(dst_port=3389), harmless(peers())),
    "an upload beside a backup": (
        "upload",
        upload([FAR]),
        harmless(upload(["10.0.1.9"], 5e10)),
        browsing(),
    ),
    "an upload to many addresses": ("upload", upload(hosts(30, "198.51")), browsing()),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_is_one_incident_with_its_own_flows(name):
    behaviour, attack, *others = VARIANTS[name]
    (found,) = behaviours(attack, *others).query("attack_share > 0").itertuples()
    assert (found.behaviour, found.flows, found.attack_share) == (behaviour, len(attack), 1)


def queries():
    sizes = {"src_bytes": draws(300, 1500, 3000), "dst_bytes": draws(1500, 4000, 3000)[::-1]}
    return at_random(t.flows_of(3000, 0, 1, dst_port=5432, **SESSION | sizes), 4000)


LOOK_ALIKES = {
    "a busy client of an API": at_random(t.flows_of(8000, 0, 1, dst_ip=FAR, **SESSION), 4000),
    "a program and its database": queries(),
    "a workstation and its file server": at_random(t.guessing(dst_port=445), 4000),
    "a media server's late packets": t.flows_of(
        40, 0, 4000, proto="udp", src_port=3478, dst_port=draws(49_152, 65_535, 40)
    ),
    "a server's unpaired replies": upload([FAR]).assign(src_port=443, dst_port=51_000),
    "all clients on all servers": t.flows_of(
        200, 0, 4000, src_ip=np.repeat(hosts(10, "10.3"), 20), dst_ip=hosts(20, "10.7") * 10
    ).assign(dst_port=22, **SESSION),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_is_no_incident(name):
    assert behaviours(LOOK_ALIKES[name]).query("behaviour != 'new conversation'").empty


def test_calls_at_random_are_no_beacons_at_any_rate():
    random = np.random.default_rng(0)
    gaps = random.exponential(np.geomspace(0.3, 3000, 200)[:, None], (200, 40))
    calls = t.flows_of(gaps.size, 0, 1, dst_ip=np.repeat(hosts(200), 40), **SESSION)
    found = behaviours(calls.assign(time=t.START + gaps.cumsum(axis=1).ravel()))
    assert "beacon" not in found["behaviour"].values


def test_the_order_of_rows_changes_no_behaviour():
    table = t.table(t.office(), t.beacon(60, 0.2, 60), t.guessing(), t.spoofed_flood())
    ordered, shuffled = (
        hettui.detect(rows).incidents.query("behaviour != 'outlier'")["summary"].tolist()
        for rows in (table, table.sample(frac=1, random_state=0))
    )
    assert len(ordered) == 3
    assert shuffled == ordered


def test_a_beacon_through_a_shared_proxy_is_outbound_and_rare():
    proxy = {"dst_ip": "10.0.1.8", "dst_port": 3128}
    others = browsing(src_ip=hosts(30, "10.3") * 10, domain=[f"{n}.example" for n in range(300)])
    calls = t.beacon(5, 0.2, 600).assign(domain="c2.example")
    top = hettui.detect(t.named(t.office(), pd.concat([others, calls]).assign(**proxy))).shown[0]
    assert (top.behaviour, top.domain) == ("beacon", "c2.example")
    assert (top.direction, top.severity) == ("outbound", "medium")


def test_a_network_of_public_addresses_is_known_by_its_block():
    campus = browsing(src_ip=hosts(300, "147.32"))
    scans = [
        t.port_scan()[:20].assign(src_ip=source, dst_ip=f"147.32.0.{number}")
        for number, source in enumerate([*hosts(20, "198.51"), "147.32.9.9"])
    ]
    first, *noise = hettui.detect(t.table(campus, *scans)).incidents.itertuples()
    assert (first.source, first.direction, first.severity) == ("147.32.9.9", "internal", "high")
    assert [(one.direction, one.severity) for one in noise] == [("inbound", "low")] * 2


def test_a_new_beacon_is_called_a_beacon_and_flagged():
    known, later = (t.office(seed=seed).assign(src_ip="10.0.0.1") for seed in (1, 0))
    result = hettui.detect(t.table(later, t.beacon(200, 0.1, 15)), baseline=known)
    top = result.shown[0]
    assert (top.behaviour, top.reasons[-1]) == ("beacon", "also shows new conversation")
    assert result.flagged[result.rows_of(top.id)].all()


def test_a_beacon_that_the_baseline_began_is_only_a_lead():
    calls = t.beacon(600, 0.1, 100).assign(dst_port=5223)
    found = behaviours(calls[4:], baseline=t.table(t.office(seed=1), calls[:4]))
    assert found.query("behaviour == 'beacon'")["severity"].tolist() == ["low"]


def test_a_burst_in_the_baseline_hides_no_far_greater_flood():
    known = t.table(t.office(seed=1), t.flows_of(100, 1000, 10, **SESSION))
    found = behaviours(t.flows_of(5000, 1000, 10, **SESSION), baseline=known)
    assert "flood" in found["behaviour"].values


def test_nothing_is_new_to_a_baseline_that_shares_nothing():
    known, later = (t.office(seed=seed).assign(dst_ip="10.0.1.1") for seed in (1, 0))
    found = hettui.detect(later.drop(columns="dst_port"), baseline=known).incidents
    assert "new conversation" not in found["behaviour"].values


def test_a_client_outside_is_no_guesser_where_all_clients_do_the_same():
    clients = np.repeat(hosts(8), 15)
    mail = at_random(t.flows_of(120, 0, 1, src_ip=clients, dst_port=110, **SESSION), 4000)
    web = [mail[::15].assign(dst_port=port) for port in (80, 443)]
    assert behaviours(mail, *web).empty


def test_a_sentence_gives_no_size_that_the_log_lacks():
    table = t.table(t.office(), t.guessing()).filter(regex="time|_ip|port|proto")
    assert hettui.detect(table).shown[0].reasons[0] == "opened 60 sessions to 10.0.1.1:22 in 30 s"


def test_an_upload_in_pieces_among_ordinary_visits_flags_only_the_pieces():
    table = t.table(t.office(), browsing(), upload(hosts(20), 3e6).assign(dst_port=443))
    result = hettui.detect(table)
    top = result.shown[0]
    assert top.summary.endswith(
        "sent 60 MB to 203.0.0.1:443 and 19 more, in pieces of 1 MB or more"
    )
    rows = result.rows_of(top.id)
    assert result.flagged[rows].tolist() == (table["label"][rows] == "attack").tolist()


def test_a_scan_is_found_in_a_log_that_tells_no_outcomes():
    scan = t.flows_of(80, 0, 80, dst_port=range(8000, 8080))
    table = t.table(t.office(), scan).filter(regex="time|_ip|port|proto")
    assert hettui.detect(table).shown[0].reasons[0] == "tried 80 ports of 10.0.1.1 in 79 s"


@pytest.mark.parametrize("name", ["T", "IPv4-TCP", "TCP (6)"])
def test_tcp_has_many_spellings(name):
    table = t.table(t.office(), SWEEP).replace({"proto": {"tcp": name}})
    assert hettui.detect(table).shown[0].behaviour == "sweep"


def test_a_rare_value_is_told_with_its_true_share():
    odd = t.flows_of(4, 500, 3000, src_ip=hosts(4, "10.3"), proto="gre", src_bytes=9e5)
    found = hettui.detect(t.table(t.office(1996), odd)).incidents.query("label == 'attack'")
    assert all("(1 in 500)" in " ".join(reasons) for reasons in found["reasons"])
    assert len(found) == 4


def test_a_lead_adds_nothing_to_the_rate_that_a_baseline_names():
    calls = t.beacon(10, 0.1, 400).assign(dst_ip="10.0.1.1", src_ip="203.0.113.5")
    known = t.table(t.office(seed=1), calls[:3])
    result = hettui.detect(t.table(t.office(), calls), baseline=known, false_alarms=0.05)
    assert "beacon" in result.incidents["behaviour"].values
    assert not result.scores["collective"].any()
