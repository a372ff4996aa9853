import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import hettui
from hettui.views.results.detect import detect_view
from tests.benchmarks import detect_sets as sets
from tests.engine.detect import traffic as t


@pytest.mark.parametrize(
    ("attack", "name", "words"),
    [
        (t.port_scan, "10.0.0.66 > 10.0.1.1 *", "10.0.0.66 tried 1,000 ports of 10.0.1.1 in 4.0 s"),
        (t.host_scan, "10.0.0.66 > * tcp/445", "10.0.0.66 tried tcp/445 on 500 hosts in 10.0 s"),
        (t.block_scan, "10.0.0.66 > * *", "10.0.0.66 tried 40 ports of 30 hosts"),
        (t.spoofed_flood, "* > 10.0.1.1 tcp/80", "2,000 hosts sent 2,000 flows to 10.0.1.1:80"),
        (t.guessing, "10.0.0.66 > 10.0.1.1 tcp/22", "10.0.0.66 opened 60 sessions of about 2.7 kB"),
    ],
)
def test_an_attack_is_one_incident_and_the_top_one(attack, name, words):
    result = hettui.detect(t.table(t.office(), attack()), budget=4000)
    top = result.shown[0]
    assert (top.name, top.repeated, top.flows) == (name, True, len(attack()))
    assert top.summary.startswith(words)
    assert top.bytes == attack()[["src_bytes", "dst_bytes"]].to_numpy().sum()
    assert (result.incidents["label"] != "normal").sum() == 1
    for incident in result.incidents.itertuples():
        assert len(result.rows_of(incident.id)) == incident.flows == sum(incident.timeline)
    assert result.incidents["flows"].sum() == result.flagged.sum()
    assert result.incidents["score"].is_monotonic_decreasing


def test_an_incident_that_recurs_is_one_row_and_keeps_its_id():
    table = t.table(t.office(), t.guessing(1000), t.guessing(3000))
    tops = [hettui.detect(table, gap=gap).shown[0] for gap in (600, 3000)]
    assert [(one.flows, one.times) for one in tops] == [(120, 2), (120, 1)]
    assert hettui.detect(table[:700]).shown[0].id == tops[0].id


def test_a_log_that_is_too_short_says_so(cli, tmp_path):
    t.office(50).to_csv(tmp_path / "short.csv", index=False)
    done = cli("detect", tmp_path / "short.csv")
    assert "too short to judge" in done.out + done.err


def test_a_missing_address_is_no_host():
    blank = t.port_scan().assign(src_ip=None)
    assert "port scan" not in hettui.detect(t.table(t.office(), blank)).incidents.values


def test_guessing_is_not_lost_in_the_scan_before_it():
    result = hettui.detect(t.table(t.office(), t.port_scan(2000), t.guessing(2030)))
    assert [one.service for one in result.shown[:2]] == ["*", "tcp/22"]


def test_rare_and_repeated_are_shown_apart():
    flows = t.loaded(t.office(), t.guessing(), t.flows_of(1, 3500, 1, src_bytes=9e9, proto="gre"))
    every, rare, repeated = (
        hettui.detect(flows, show=s).shown for s in ("all", "rare", "repeated")
    )
    assert [one.service for one in repeated] == ["tcp/22"]
    assert rare == [one for one in every if not one.repeated] != []


def test_flows_without_hosts_or_times_still_give_incidents():
    table = t.table(t.office(), t.spoofed_flood()).drop(columns=["time", "src_ip", "dst_ip"])
    top = hettui.detect(table).shown[0]
    assert (top.source, top.service) == (None, "tcp/80")
    assert 1000 < top.start < top.end <= 3010


@pytest.mark.parametrize("seed", range(3))
def test_the_evaluation_matches_scikit_learn(seed):
    random = np.random.default_rng(seed)
    actual = random.random(300) < 0.3
    size = (random.normal(size=300) - actual).round(1)
    result = hettui.detect(pd.DataFrame({"size": size, "label": np.where(actual, "dos", "normal")}))
    ours, *_, column = result.evaluation.detectors.to_dict("records")
    for found, scores in (ours, result.scores["score"]), (column, -size):
        assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(actual, scores))
        expected = metrics.average_precision_score(actual, scores)
        assert found["average_precision"] == pytest.approx(expected)
    best = max(metrics.matthews_corrcoef(actual, size <= cut) for cut in np.unique(size))
    assert column["mcc"] == pytest.approx(best)


def test_without_attacks_only_false_alarms_are_measured():
    unknown = t.guessing(1000).assign(label="unknown")
    result = hettui.detect(t.table(t.office(), unknown))
    ours = result.evaluation.detectors.iloc[0].dropna().to_dict()
    alarms = result.flagged[result.flows.labels() == 0].mean()
    assert ours == {"detector": "hettui", "false_alarm_rate": pytest.approx(alarms)}


def test_the_evaluation_counts_classes_and_episodes():
    hidden = t.office(1, 5, start=100).assign(label="guessing")
    result = hettui.detect(t.table(t.office(), t.guessing(1000), t.guessing(3500), hidden))
    (line,) = result.evaluation.classes.to_dict("records")
    caught = result.flagged[result.flows.labels() > 0].mean()
    assert line == {
        "attack": "guessing",
        "flows": 121,
        "recall": caught,
        "incidents": 3,
        "incident_recall": 2 / 3,
    }
    detectors = result.evaluation.detectors.set_index("detector")
    assert detectors.loc["flag everything"].tolist() == pytest.approx([0.5, 121 / 2121, 0, 1, 1])
    assert result.evaluation.best_column == "dst_port"


@pytest.mark.parametrize(("file", "who"), sets.ATTACKS.items())
def test_real_attacks_come_first_alone_and_mixed(shared, file, who):
    attack = hettui.load(shared / file)
    suricata = hettui.load(shared / "data/flows/suricata_eve.json")
    unsw = sets.benign(sets.labelled_set("UNSW"))
    for flows in attack, sets.mixed(attack, suricata), sets.mixed(attack, unsw):
        # UNSW's normal rows include sessions of its attacking hosts.
        top = next(one for one in hettui.detect(flows).shown if "175.45." not in one.source)
        assert (top.source, top.destination, top.service) == who


def test_the_labelled_families_are_detected(shared):
    aucs = {
        family: np.mean([hettui.detect(one).evaluation.detectors["roc_auc"][0] for one in logs])
        for family, logs in sets.families().items()
    }
    assert np.mean(list(aucs.values())) >= 0.93
    assert min(aucs.values()) >= 0.85


def test_a_beacon_lists_every_address_of_its_domain():
    addresses = ["203.0.113.7", "203.0.113.8", "203.0.113.8"]
    calls = t.beacon(60, 0.2, 120).assign(dst_ip=addresses * 40, domain="c2.example")
    top, *others = hettui.detect(t.named(t.office(), calls)).shown
    assert top.addresses == ["203.0.113.8", "203.0.113.7"]
    assert (top.destination, top.name.split()[2]) == ("*", "c2.example")
    assert "c2.example was at 203.0.113.8, 203.0.113.7" in top.reasons
    assert not any(one.addresses for one in others)


def test_a_lead_beside_no_flagged_flow_is_explained():
    result = hettui.detect(t.beacon(60, 0.1, 120).drop(columns="label"))
    assert detect_view(result).facts["Flagged"].endswith("(0.0%) above 2.75, but 1 lead to check")
    assert "only a lead" in result.shown[0].reasons[-1]
    assert "lead" not in str(hettui.detect(t.table(t.office(), t.guessing())).shown[0].reasons)


@pytest.mark.parametrize(
    ("source", "is_host"),
    [
        *((one, False) for one in ("0.0.0.0", "255.255.255.255", "10.0.0.255", "::", "224.0.0.1")),
        *((one, True) for one in ("10.0.0.66", "203.0.113.255", "fe80::")),
    ],
)
def test_dhcp_from_no_hosts_address_is_no_outlier(source, is_host):
    leases = t.flows_of(2, 100, 3000, src_ip=source, proto="udp", dst_port=67, src_bytes=3e6)
    result = hettui.detect(t.table(t.office(), leases), budget=4000)
    assert (source in result.incidents["source"].tolist()) == is_host
    assert result.incidents["flows"].sum() == result.flagged.sum()


@pytest.mark.parametrize(("sent", "is_beacon"), [(0, False), (200, True)])
def test_a_broadcast_that_was_logged_backwards_is_no_beacon(sent, is_beacon):
    cells = {"src_ip": "10.0.0.255", "proto": "udp", "src_bytes": sent, "dst_bytes": 200}
    found = hettui.detect(t.table(t.office(), t.beacon(60, 0.1, 120).assign(**cells)), budget=4000)
    assert ("10.0.0.255" in found.incidents["source"].tolist()) == is_beacon


def test_an_attack_from_no_hosts_address_is_still_told():
    top = hettui.detect(t.table(t.office(), t.port_scan().assign(src_ip="0.0.0.0"))).shown[0]
    assert top.summary.startswith("An unknown sender, as 0.0.0.0, tried 1,000 ports")


def test_the_first_of_several_guessers_names_the_others_and_the_background_its_busiest():
    sources = t.hosts(15)
    each = [
        t.at_random(t.flows_of(300 - 9 * at, 0, 1, src_ip=one, dst_port=22, **t.SESSION), 4000, at)
        for at, one in enumerate(sources)
    ]
    found = hettui.detect(t.table(t.office(), *each), find="behaviour=password guessing").shown
    assert [one.source for one in found] == [*sources[:12], "*"]
    assert f"11 more hosts did the same: {', '.join(sources[1:12])}" in found[0].reasons
    assert "did the same" not in str([one.reasons for one in found[1:]])
    assert f"by flows: {sources[12]} (192), {sources[13]} (183)" in found[-1].reasons[-1]


def test_behaviours_beyond_the_budget_are_counted():
    table = t.table(t.guessing(), t.beacon(60, 0.1, 120)).drop(columns="label")
    view = detect_view(hettui.detect(table, budget=1))
    assert view.facts["Behaviours"] == "password guessing 1, beacon 1"
    listed, stories = view.tables
    assert (len(listed.frame), listed.note) == (1, "")
    assert stories.note == "Collective is odd as a group."


def test_an_indicator_that_only_failed_reads_as_a_sentence(tmp_path):
    (tmp_path / "ioc.txt").write_text(t.FAR)
    table = t.table(t.office(), t.flows_of(1, 9, 1, dst_ip=t.FAR))
    top = hettui.detect(table, indicators=tmp_path / "ioc.txt").shown[0]
    assert f"made 1 flow to {t.FAR}:80, 100% unanswered or refused, and" in top.summary
