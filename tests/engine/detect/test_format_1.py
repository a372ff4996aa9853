"""The first release's files must always open whole. `night` is the sample's first 600 flows."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import hettui
from hettui.engine.detect.baseline import Baseline
from tests.engine.detect import traffic as t

STORED = Path(__file__).parent / "format_1"


def test_a_stored_baseline_scores_much_as_a_fresh_one_and_can_be_saved_again(tmp_path):
    night = pd.read_csv(hettui.sample_file(), nrows=600).query("label == 'normal'")
    stored, fresh = (
        hettui.detect(hettui.sample_file(), baseline=baseline)
        for baseline in (STORED / "night.baseline", night)
    )
    assert stored.baseline.flows == len(night)
    assert (stored.baseline.fitted.tallies == fresh.baseline.fitted.tallies).all()
    assert stored.scores["point"].corr(fresh.scores["point"]) > 0.95
    stored.baseline.save(tmp_path / "again")
    assert hettui.detect(hettui.sample_file(), baseline=tmp_path / "again").scores.equals(
        stored.scores
    )


def test_a_stored_baseline_keeps_its_rates_and_its_mutes():
    """It was learnt from `office` and `burst`, and then a scan and a rarity were muted."""
    burst = t.flows_of(400, 900, 20, src_ip="10.0.0.9", dst_bytes=900, dst_packets=3)
    rarity = t.flows_of(1, 3500, 1, src_ip="10.0.0.8", src_bytes=9e9, src_packets=1e7)
    table = t.table(t.office(seed=2), burst, rarity, t.port_scan(), t.guessing())
    baseline = Baseline.load(STORED / "muted.baseline")

    def sources(known):
        return {one.source for one in hettui.detect(table, baseline=known).shown[:4]}

    shown = hettui.detect(table, baseline=baseline).shown
    assert [one.behaviour for one in shown if one.source == "10.0.0.66"] == ["password guessing"]
    assert {"10.0.0.8", "10.0.0.9"} <= sources(None)
    assert "10.0.0.8" in sources(baseline.with_mutes([])) - sources(baseline)
    assert "flood" not in [one.behaviour for one in shown]


def test_tries_that_a_stored_baseline_had_are_no_news():
    table = t.table(t.office(seed=2), t.port_scan().assign(src_ip="10.0.0.9"))
    network = hettui.detect(table, baseline=STORED / "muted.baseline").table.explanation.network
    had = network["flows"] > 1  # the office's conversations, but not the scan's
    assert (network.known.are_habits("port scan", network.table) == had).mean() > 0.99
    assert not network.known.are_habits("password guessing", network.table).any()


def watch_on(cli, monkeypatch, path, table, *words):
    table.to_csv(path, index=False)
    with path.open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        done = cli("watch", "-", *words)
    assert done.code == 0, done.err
    return done


def test_stored_watch_state_goes_on_with_its_rows_and_frequencies(cli, tmp_path, monkeypatch):
    later = pd.read_csv(hettui.sample_file())[600:1200]
    shutil.copy(STORED / "night.state", tmp_path / "stored")
    for state in "stored", "none":
        words = "--state", tmp_path / state, "--scores", tmp_path / f"{state}.csv"
        watch_on(cli, monkeypatch, tmp_path / "piped", later, *words)
    stored, cold = (pd.read_csv(tmp_path / f"{state}.csv") for state in ("stored", "none"))
    assert stored["row"].tolist() == list(range(601, 1201))
    assert not np.allclose(stored["point"], cold["point"])
    assert (
        "after 1,200"
        in watch_on(cli, monkeypatch, tmp_path / "piped", later, "--state", tmp_path / "stored").err
    )


def test_a_stored_watchs_incident_goes_on(cli, tmp_path, monkeypatch):
    """It watched `office(600)` and `guessing(900)` against that baseline: incident 1, 56 flows."""
    shutil.copy(STORED / "guessing.state", tmp_path / "state")
    words = "--state", tmp_path / "state", "--baseline", STORED / "muted.baseline"
    done = watch_on(cli, monkeypatch, tmp_path / "piped", t.guessing(2000), *words)
    (line,) = map(json.loads, done.out.splitlines())
    assert (line["behaviour"], line["flows"], line["absorbed"]) == ("password guessing", 116, [1])
