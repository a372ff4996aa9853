import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui.core.runners import Runner
from hettui.engine.features.portable.derive import made_equal, portable, supplying
from hettui.engine.features.portable.settings import Windows
from hettui.engine.features.portable.windows import _spans
from hettui.flows.columns import Role
from tests import real_data
from tests.engine.portable.logs import random_log, write_zeek
from tests.engine.portable.naive import naive_features


def features_of(flows):
    return flows.frame(columns=flows.features).sort_index().reset_index(drop=True)


@given(
    seed=st.integers(0, 1000),
    rows=st.integers(1, 90),
    hosts=st.sampled_from([1, 3, 200]),
    span=st.sampled_from([0, 5, 100]),
    seconds=st.sampled_from([0.5, 2.0, 1000.0]),
    recent=st.sampled_from([1, 7, 100]),
    block=st.sampled_from([1, 5, 1000]),
    order=st.sampled_from(["file", "time"]),
)
def test_equals_the_naive_version(seed, rows, hosts, span, seconds, recent, block, order):
    log = random_log(seed, rows, hosts, span)
    windows, runner = Windows(seconds, recent), Runner(block_rows=block)
    flows = portable(replace(hettui.load(log, order=order), runner=runner), windows=windows)
    pd.testing.assert_frame_equal(features_of(flows), naive_features(log, seconds, recent))


def test_counts_outgrow_a_byte_in_a_later_block():
    log = random_log(0, 700, hosts=1, span=0)
    flows = portable(replace(hettui.load(log), runner=Runner(block_rows=100)))
    assert features_of(flows)["host_flows_2s"].tolist() == list(range(1, 701))


def test_work_stays_linear_when_every_flow_starts_together():
    spans = list(_spans(np.zeros(100_000), 2.0, 100, 10))
    assert sum(stop - first for first, _, stop in spans) < 300_000


def test_a_filter_comes_after_the_windows_and_can_name_any_column(tmp_path):
    log = random_log(1, 80)
    where = "src=10.0.0.1 host_flows_2s>1"
    flows = hettui.load(write_zeek(log, tmp_path / "conn.log"), features="portable", where=where)
    expected = naive_features(log)
    expected = expected[(log["id.orig_h"] == "10.0.0.1") & (expected["host_flows_2s"] > 1)]
    assert sorted(flows.input_rows()) == (expected.index + 1).tolist() != []
    pd.testing.assert_frame_equal(features_of(flows), expected.reset_index(drop=True))


def test_keeps_labels_and_endpoints_but_not_as_features():
    log = random_log(2, 30).assign(label=["normal", "scan"] * 15)
    plain = hettui.load(log)
    flows = hettui.load(plain, features="portable", exclude="mean_payload")
    assert flows.labels().tolist() == plain.labels().tolist()
    assert flows.with_role(Role.SOURCE).name == "id.orig_h"
    assert set(flows.features) == set(naive_features(log)) - {"mean_payload"}
    assert flows.behaviour == flows.features
    assert "out_of_sequence" in flows.notes[0]


def test_survives_pickling_and_is_derived_once():
    flows = hettui.load(random_log(3, 30), features="portable")
    assert portable(flows) is flows
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(flows)).frame(), flows.frame())


def test_supplying_derives_only_for_portable_names():
    flows = hettui.load(random_log(4, 10))
    assert supplying(flows, ["duration"]) is flows
    assert supplying(flows, ["host_flows_2s", "sttl"]) is flows
    assert "host_flows_2s" in supplying(flows, ["duration", "host_flows_2s"]).features


def test_supplying_reads_the_windows_from_the_names():
    flows = hettui.load(random_log(4, 10))
    names = portable(flows, windows=Windows(0.5, 7)).features
    assert supplying(flows, names).features == names
    assert supplying(flows, ["host_flows_0s", "host_flows_1.2.3s"]) is flows


def test_datasets_are_made_equal_only_when_portable():
    own = [hettui.load(random_log(0, 9)), hettui.load(random_log(0, 9).drop(columns="history"))]
    assert made_equal(own) == own
    first, second = made_equal([portable(flows) for flows in own])
    assert first.features == second.features
    assert first.excluded == {"unusual_flags"}


def test_refusals():
    with pytest.raises(hettui.InputError, match="portable features need"):
        hettui.load(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), features="portable")
    with pytest.raises(hettui.SettingError, match="needs --features portable"):
        hettui.load(random_log(0, 5), recent_flows=5)


def test_whole_minutes_are_pointed_out():
    log = random_log(5, 20).assign(ts=1_600_000_020 + 60 * np.arange(20))
    assert "whole minutes" in hettui.load(log, features="portable").notes[-1]


def test_kdd_supplies_the_traffic_features_that_it_publishes(shared):
    own = hettui.load(shared / real_data.NSL_TEST)
    flows = portable(own)
    assert "client_flows_last100" in flows.notes[0]
    ours = flows.read(slice(None), ["duration", "source_bytes", "host_flows_2s", "reject_rate_2s"])
    assert (ours == own.read(slice(None), ["duration", "src_bytes", "count", "rerror_rate"])).all()


@pytest.mark.parametrize("file", [real_data.UNSW, real_data.IOT23, real_data.ARGUS])
def test_real_logs_lack_only_what_their_sensors_do_not_record(shared, file):
    flows = hettui.load(shared / file, features="portable")
    assert len(flows.features) == 25
    rates = flows.read(slice(None), [name for name in flows.features if "_rate_" in name])
    assert (rates.min(), rates.max()) == (0, 1)


def test_a_capture_and_zeeks_log_of_it_agree(shared):
    capture, log = (
        hettui.load(shared / f"data/pcap/zeek_wikipedia.{end}", features="portable")
        for end in ("pcap", "conn.log")
    )
    ours, zeeks = (flows.read(slice(None), capture.features) for flows in (capture, log))
    np.testing.assert_allclose(ours, zeeks, atol=1e-3)


def test_a_model_trained_on_them_derives_them_for_new_data(cli, tmp_path):
    model, log = tmp_path / "model", write_zeek(random_log(0, 30), tmp_path / "conn.log")
    assert cli("train", hettui.sample_file(), "--model", "lm-network", "--save", model).code == 0
    assert cli("predict", log, "--load", model, "--predictions", tmp_path / "out.csv").code == 0
    assert len(pd.read_csv(tmp_path / "out.csv")) == 30
