import json
import zipfile

import pytest

import hettui
from hettui.engine.detect.analysis import relearn
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.learning import learn
from hettui.engine.detect.mutes import Mute
from tests.engine.detect import traffic as t


@pytest.fixture(scope="module")
def known():
    return learn(t.loaded(t.office(seed=1)))


def muting_the_top(table, baseline):
    top = hettui.detect(table, baseline=baseline).shown[0]
    loud = top.behaviour == "password guessing"
    return baseline.with_mutes([Mute(top.name, top.who, top.repeated, loud)])


def test_a_burst_that_the_baseline_holds_is_normal(known):
    table = t.table(t.office(), t.guessing())
    backups = t.table(t.office(seed=1), *map(t.guessing, (500, 1500, 2500, 3500)))
    news, habit = (
        hettui.detect(table, baseline=b).scores["collective"].max() for b in (known, backups)
    )
    assert news > 4
    assert habit < 0.5


def test_a_saved_baseline_scores_alike_and_keeps_its_mutes(known, tmp_path):
    table = t.table(t.office(), t.guessing(), t.port_scan())
    muted = muting_the_top(table, known)
    muted.save(tmp_path / "b")
    again = hettui.detect(table, baseline=tmp_path / "b")
    assert again.baseline.mutes == muted.mutes
    assert again.scores.equals(hettui.detect(table, baseline=muted).scores)
    assert again.shown[0].service == "tcp/22"


def test_a_mute_covers_its_own_hosts_only():
    table = t.table(t.office(), t.guessing(1000), t.guessing(2000, src_ip="10.0.0.67")[:40])
    shown = hettui.detect(table, baseline=muting_the_top(table, Baseline())).shown
    assert [one.source for one in shown if one.service == "tcp/22"] == ["10.0.0.67"]


def test_muting_a_rarity_does_not_hide_a_flood():
    rarity = t.table(t.office(), t.flows_of(1, 3500, 1, src_bytes=9e9, src_packets=1e7))
    muted = muting_the_top(rarity, Baseline())
    assert muted.mutes[0].name not in [
        one.name for one in hettui.detect(rarity, baseline=muted).shown
    ]
    flood = hettui.detect(t.table(t.office(), t.flows_of(500, 3500, 5)), baseline=muted)
    assert flood.shown[0].name == muted.mutes[0].name


def test_one_bad_conversation_does_not_taint_its_source(known):
    table = t.table(t.office(), t.guessing(1000, src_ip="10.0.0.7"))
    flagged = hettui.detect(table, baseline=known).flagged
    is_its_own = table["src_ip"] == "10.0.0.7"
    assert flagged[is_its_own & (table["label"] != "normal")].all()
    assert flagged[is_its_own & (table["label"] == "normal")].mean() < 0.05


@pytest.mark.parametrize("share", [0.01, 0.1])
def test_false_alarms_calibrates_the_threshold(known, share):
    flagged = hettui.detect(t.office(6000, 2), baseline=known, false_alarms=share).flagged
    assert flagged.mean() / share == pytest.approx(1, abs=0.5)
    with pytest.raises(hettui.SettingError, match="needs a baseline"):
        hettui.detect(t.office(), false_alarms=0.1)


def test_drift_names_its_columns_and_relearning_ends_it(known):
    later = t.office(3000, 3, start=4000)
    flows = t.loaded(t.office(), later.assign(dst_bytes=later["dst_bytes"] * 64))
    result = hettui.detect(flows, baseline=known)
    ((column, _, since, still),) = result.drift.columns.itertuples(index=False)
    assert (column, still) == ("dst_bytes", True)
    assert since == pytest.approx(t.START + 4000, abs=450)
    after = hettui.detect(flows, baseline=relearn(flows, known))
    assert not after.drift.drifted
    assert after.flagged.mean() < result.flagged.mean() / 2


def test_a_flood_is_not_drift(known):
    assert not hettui.detect(t.table(t.office(), t.spoofed_flood()), baseline=known).drift.drifted


def test_unfit_baselines_are_refused(known):
    with pytest.raises(hettui.InputError, match="lack or leave out: src_bytes"):
        hettui.detect(t.office().drop(columns="src_bytes"), baseline=known)
    with pytest.raises(hettui.InputError, match="at least 20 flows"):
        hettui.detect(t.office(), baseline=t.office(5))


def test_damaged_and_newer_files_are_refused(known, tmp_path):
    known.save(tmp_path / "cut")
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:2000])
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("hettui-baseline.json", json.dumps({"version": 2}))
    for name, words in ("cut", "is damaged"), ("newer", "version 2"):
        with pytest.raises(hettui.InputError, match=words):
            hettui.detect(t.office(), baseline=tmp_path / name)
