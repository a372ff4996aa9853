import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import hettui
from tests.benchmarks import detect_sets as sets
from tests.engine.detect import traffic as t


@pytest.mark.parametrize(
    ("attack", "name", "reason"),
    [
        (t.port_scan, "10.0.0.66 > 10.0.1.1 *", "1,000 ports on one host in 4 s"),
        (t.host_scan, "10.0.0.66 > * tcp/445", "500 silent hosts on one port in 10 s"),
        (t.block_scan, "10.0.0.66 > * *", "40 ports on one host"),
        (t.spoofed_flood, "* > 10.0.1.1 tcp/80", "2,000 unanswered sources to one service"),
        (t.guessing, "10.0.0.66 > 10.0.1.1 tcp/22", "60 flows to one service of one host"),
    ],
)
def test_an_attack_is_one_incident_and_the_top_one(attack, name, reason):
    result = hettui.detect(t.table(t.office(), attack()), budget=4000)
    top = result.shown[0]
    assert (top.name, top.repeated) == (name, True)
    assert any(words.startswith(reason) for words in top.reasons)
    assert top.flows > 0.9 * len(attack())
    assert (result.incidents["label"] != "normal").sum() == 1
    for incident in result.shown:
        assert len(result.rows_of(incident.id)) == incident.flows == sum(incident.timeline)
    assert result.incidents["flows"].sum() == result.flagged.sum()


def test_a_gap_ends_an_incident():
    table = t.table(t.office(), t.guessing(1000), t.guessing(3000))
    counts = [
        len(hettui.detect(table, gap=gap).incidents.query("flows > 30")) for gap in (600, 3000)
    ]
    assert counts == [2, 1]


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


def test_a_full_ledger_keeps_the_worst_incident():
    count = 3 * 16_384
    hosts = [f"host{number}" for number in range(count)]
    noise = t.flows_of(count, 4000, count, src_ip=hosts, dst_ip=hosts, dst_port=np.arange(count))
    result = hettui.detect(t.table(t.office(), t.guessing(), noise), threshold=0.01, gap=30)
    assert len(result.tracker) > 16_384
    assert result.shown[0].name == "10.0.0.66 > 10.0.1.1 tcp/22"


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
        top = hettui.detect(flows).shown[0]
        assert (top.source, top.destination, top.service) == who


def test_the_targets_hold_on_the_six_sets(shared):
    data = [sets.labelled_set(name) for name in sets.FILES]

    def auc(flows, **options):
        scores = hettui.detect(flows, **options).components[:, 0]
        return metrics.roc_auc_score(flows.labels() > 0, scores)

    assert np.mean([auc(flows) for flows in data]) >= 0.9
    assert np.mean([auc(sets.thinned(flows, seed)) for flows in data for seed in range(3)]) >= 0.9
    assert max(hettui.detect(sets.benign(flows)).flagged.mean() for flows in data) <= 0.05
    evaluation = [
        hettui.detect(rest, baseline=first).evaluation
        for first, rest in map(sets.baseline_and_rest, data)
    ]
    assert np.mean([one.detectors["roc_auc"][0] for one in evaluation]) >= 0.97
    assert np.mean([one.detectors["mcc"][0] for one in evaluation]) >= 0.8
