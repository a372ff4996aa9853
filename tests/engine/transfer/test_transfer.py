import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.core.progress import silent
from hettui.engine.transfer.detectors import Trainer, TrainingSet
from hettui.engine.transfer.networks import prepare_networks
from hettui.engine.transfer.remedies import Adaptation
from hettui.engine.transfer.settings import TransferSettings
from tests import real_data
from tests.engine.portable.logs import random_log
from tests.engine.transfer.networks import network

QUICK = {"model": "forest", "trees": 10}
PLAIN = {**QUICK, "no_remedies": True}


def mse(result):
    return result.cells.set_index(["train", "test"])["mse"]


@pytest.fixture(scope="module")
def moved():
    """All of the second network is larger, so that its normal flows look like attacks."""
    networks = {"lab": network(0, scan=10), "field": network(1, normal=20, flood=30)}
    return hettui.transfer(networks, local=[100, 10_000], **QUICK)


def test_a_detector_fails_where_the_traffic_has_moved(moved):
    assert mse(moved)["field", "field"] < 0.01 < 0.5 < mse(moved)["lab", "field"]
    assert moved.networks["external_mse"].tolist() == [
        mse(moved)["field", "lab"],
        mse(moved)["lab", "field"],
    ]
    assert moved.drift.loc[0, ["feature", "shift"]].tolist() == ["size", 1]


def test_retraining_and_ranks_mend_a_plain_shift(moved):
    closed = moved.remedies.set_index(["remedy", "local_labels"])["gap_closed"]
    assert closed["retraining"].index.tolist() == [0, 100, moved.networks.loc[1, "train_rows"]]
    assert closed["retraining", 0] == 0
    assert min(closed["retraining", 100], closed["ranked features", 0]) > 0.8


def test_adaptation_reads_no_local_label():
    datasets = {"a": hettui.load(network(0, scan=5)), "b": hettui.load(network(1, normal=1, x=5))}
    settings = TransferSettings(local=(50,), **QUICK)
    (source, target), features = prepare_networks(datasets, settings, silent)
    trainer = Trainer(features, settings, silent)
    (detectors,) = trainer.fit_each([partial(TrainingSet.of, source.train, "")], [None])
    lied_to = replace(target, train=replace(target.train, labels=1 - target.train.labels))
    honest, misled = (
        [
            line[2]["mse"].value
            for line in Adaptation(source, one, detectors, detectors, trainer).remedies([50])
        ]
        for one in (target, lied_to)
    )
    assert honest[0] != misled[0]
    assert honest[1:] == misled[1:]


def test_near_duplicates_never_stand_on_both_sides():
    rows = network(rows=100, scan=5).assign(copy_of=2.0 ** np.arange(100))
    copies = [rows.assign(size=rows["size"] + 1e-6 * n) for n in range(3)]
    (one,), _ = prepare_networks(
        {"one": hettui.load(pd.concat(copies))}, TransferSettings(), silent
    )
    assert len(one.train) + len(one.test) == 300
    assert len(one.test) == pytest.approx(75, abs=3)
    assert not set(one.train.rows % 100) & set(one.test.rows % 100)


def test_every_figure_lies_in_its_interval(moved):
    for table in (moved.cells, moved.networks, moved.remedies):
        names = [name.removesuffix("_low") for name in table if name.endswith("_low")]
        assert len(names) >= 3
        for name in names:
            assert table[name].between(table[f"{name}_low"], table[f"{name}_high"]).all()


def test_alarm_rates_and_the_baseline(moved):
    cells = moved.cells.set_index(["train", "test"])
    assert cells.loc[("lab", "field"), ["detection_rate", "false_alarm_rate"]].tolist() == [1, 1]
    share = moved.networks["attack_share"]
    np.testing.assert_allclose(moved.networks["baseline_mse"], share * (1 - share))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ([network(0, scan=2), network(1, scan=1)], {"local": 50}),
        (network(0, a=2, b=1), {"across": "attacks"}),
    ],
)
def test_repeats_give_the_mean_of_their_seeds(data, options):
    each = [hettui.transfer(data, seed=seed, **options, **QUICK).cells["mse"] for seed in (3, 4)]
    pooled = hettui.transfer(data, seed=3, repeats=2, **options, **QUICK).cells["mse"]
    np.testing.assert_allclose(pooled, np.mean(each, axis=0))


def test_shared_classes_get_a_detector_each_and_their_errors_are_averaged():
    pair = [network(0, up=10, down=-10), network(1, up=10, down=0)]
    both = hettui.transfer(pair, **PLAIN)
    assert both.detectors == ("down", "up")
    assert both.cells.loc[1, "auc"] == pytest.approx(0.75, abs=0.06)


def test_a_class_that_only_one_network_has_is_not_dropped_unless_asked():
    pair = [network(0, up=10), network(1, up=10, new=-10)]
    assert hettui.transfer(pair, **PLAIN).cells.loc[1, "mse"] > 0.1
    asked = hettui.transfer(pair, detectors="per-class", **PLAIN)
    assert asked.cells.loc[1, "mse"] < 0.01
    assert asked.cautions[0].endswith("of them: new.")


def test_text_is_matched_by_value_and_columns_by_name():
    first = network(0, scan=0)
    first["proto"] = np.where(first["label"] == "scan", "icmp", first["proto"])
    second = first.sort_values("proto", ascending=False).iloc[:, ::-1]
    assert mse(hettui.transfer([first, second], **PLAIN)).max() < 0.05


@pytest.mark.parametrize("elsewhere", [np.nan, "-", "text"])
def test_a_column_of_numbers_survives_a_network_that_types_it_otherwise(elsewhere):
    numbered = network(1, scan=0).assign(port=lambda f: np.where(f["label"] == "scan", 23, 80))
    pair = {"other": network(0, scan=0).assign(port=elsewhere), "numbered": numbered}
    assert mse(hettui.transfer(pair, **PLAIN))["numbered", "numbered"] < 0.05


def test_a_model_is_told_which_columns_name_things():
    _, features = prepare_networks(
        {"one": hettui.load(network(scan=5))}, TransferSettings(), silent
    )
    assert [feature.name for feature in features if feature.categorical] == ["proto"]


def test_periods_follow_time_and_show_ageing():
    log = pd.concat([network(0, scan=10), network(1, normal=20, scan=30)], ignore_index=True)
    log["timestamp"] = 1_600_000_000 + log.index
    result = hettui.transfer(log.sample(frac=1, random_state=0), periods=2, **PLAIN)
    assert mse(result)["period 2", "period 2"] < 0.01 < 0.5 < mse(result)["period 1", "period 2"]


def test_a_network_without_attacks_is_only_tested():
    result = hettui.transfer({"quiet": network(0), "busy": network(1, scan=10)}, **QUICK)
    assert mse(result)["quiet"].isna().all()
    assert mse(result)["busy", "quiet"] < 0.01
    assert set(result.remedies["train"]) == {"busy"}
    assert "quiet has no attack rows" in result.cautions[0]


def test_different_formats_meet_on_portable_features():
    zeek = random_log(0, 200).assign(label=["normal", "scan"] * 100)
    result = hettui.transfer([hettui.sample_file(), zeek], **PLAIN)
    assert result.portable
    assert "host_flows_2s" in result.features


def test_attacks_detect_their_own_kind():
    data = network(0, 900, big=20, bigger=25, small=-20)
    result = hettui.transfer(data, across="attacks", **QUICK)
    auc = result.cells.set_index(["train", "test"])["auc"]
    assert auc["big", "bigger"] == 1
    assert auc["big", "small"] < 0.7
    assert result.attacks["type"].tolist() == hettui.map(data).attacks["type"].tolist()


def test_seeded_runs_repeat_and_can_be_cancelled():
    pair = [network(0, scan=2), network(1, scan=1)]
    first, again, other = (hettui.transfer(pair, seed=seed, **PLAIN).cells for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)

    def cancel(stage, done, total):
        if stage.startswith("Retraining"):
            raise hettui.Cancelled

    with pytest.raises(hettui.Cancelled):
        hettui.transfer(pair, progress=cancel, model="lm-network")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([network()], {}, "takes 2 to 24 datasets"),
        ([network(), network()], {"periods": 2}, "takes one dataset"),
        ([network(), network()], {}, "no network has both"),
        ([network(a=1), network().drop(columns="label")], {}, "needs labels"),
        ([network(a=1), network(a=1).head(1)], {}, "too few distinct rows"),
        ([network(a=1).drop(columns="proto"), hettui.sample_file()], {}, "no feature in common"),
        (network(a=1), {"across": "attacks"}, "there are 1"),
        (network(a=1).head(3), {"periods": 4}, "cannot make 4 periods"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(hettui.HettuiError, match=message):
        hettui.transfer(data, **options, **PLAIN)


def test_the_command(cli, tmp_path):
    for seed, name in enumerate(["[red]a.csv", "b.csv"]):
        network(seed, scan=10).to_csv(tmp_path / name, index=False)
    words = ["transfer", *sorted(tmp_path.glob("*.csv")), "--model", "lm-network"]
    cells = json.loads(cli(*words, "--format", "json").out)["cells"]
    assert [list(cell)[:4] for cell in cells] == [["train", "test", "mse", "auc"]] * 4
    assert "Remedies from [red]a.csv to b.csv" in cli(*words).out
    assert cli(*words, "--format", "csv").out.startswith("train,test,mse,auc,")
    assert cli(*words, "-o", tmp_path / "b.csv").code == 1
    assert cli("transfer", tmp_path / "b.csv").code == 2


def test_the_papers_effect_on_real_networks(shared):
    paths = [shared / real_data.UNSW, shared / real_data.IOT23]
    result = hettui.transfer(paths, no_remedies=True, max_rows=4000, rounds=40)
    assert result.networks.loc[1, "ratio"] > 5
