from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.core.runners import Runner
from hettui.engine.detect.analysis import score_flows
from hettui.engine.detect.conversations import Conversations
from hettui.engine.detect.facts import FACT
from tests.engine.detect import naive
from tests.engine.detect import traffic as t


@pytest.mark.parametrize("seed", range(4))
def test_a_conversations_totals_are_the_naive_ones(seed):
    random = np.random.default_rng(seed)
    table = t.office(400, seed).assign(
        time=t.START + random.exponential(random.choice([0.1, 3, 80], 400)).cumsum(),
        src_ip=random.choice(["10.0.0.1", "10.0.0.2"], 400),
        dst_ip="10.0.1.1",
        duration=random.exponential(20, 400),
        dst_packets=random.choice([0, 5], 400),
    )
    flows = replace(hettui.load(table), runner=Runner(block_rows=37))
    found = hettui.detect(flows, gap=100).table.explanation.network.table
    groups = table.groupby(["src_ip", "dst_port"], sort=False)
    expected = pd.DataFrame(naive.totals(rows, 100) for _, rows in groups)
    for field in expected:
        assert found[field] == pytest.approx(expected[field].to_numpy(float), rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("has_hosts", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_outlier_scores_are_the_naive_ones(seed, has_hosts):
    table = t.office(530, seed).drop(columns="label")
    table.loc[250:380, ["src_bytes", "dst_bytes", "src_packets", "dst_packets"]] = 9e4, 7, 70, 3
    table.loc[[100, 300], "dst_bytes"] = -3, 9e4
    table = table if has_hosts else table.drop(columns=["src_ip", "dst_ip"])
    flows = hettui.load(table)
    found = score_flows(flows)
    expected = naive.outlier_components(table, list(flows.behaviour), table["dst_port"], has_hosts)
    assert (found.explanation.behaviour < 0).all()
    assert found.components() == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("block_rows", [200, 777])
def test_the_size_of_blocks_changes_nothing(block_rows, monkeypatch):
    monkeypatch.setattr("hettui.engine.detect.outliers.sample.SAMPLE_FLOWS", 700)
    flows = t.loaded(t.office(), t.port_scan(), t.guessing())
    whole = hettui.detect(flows, threshold=1)
    parts = hettui.detect(replace(flows, runner=Runner(block_rows=block_rows)), threshold=1)
    pd.testing.assert_frame_equal(parts.scores, whole.scores)
    pd.testing.assert_frame_equal(parts.incidents, whole.incidents)


def test_a_large_table_of_conversations_is_not_copied_again(monkeypatch):
    monkeypatch.setattr("hettui.engine.detect.conversations._LARGE", 300)
    conversations = Conversations(60)
    tables = []
    for block, sources in enumerate(np.arange(2400).reshape(24, 100), 1):
        facts = np.zeros(100, FACT)
        facts["source"] = sources
        conversations.add(facts, done=block / 24)
        tables.append(conversations.table)
    assert tables[-1]["source"].tolist() == list(range(2400))
    assert np.shares_memory(tables[7], tables[-1])


def test_a_flow_that_starts_at_time_zero_has_its_length():
    table = t.office(200).assign(time=np.arange(200.0))
    table["end_time"] = table["time"] + 7
    found = score_flows(hettui.load(table))
    assert (found.facts.read(slice(None))["seconds"] == 7).all()


def test_labels_play_no_part():
    table = t.table(t.office(), t.guessing())
    plain = hettui.detect(table.drop(columns="label"))
    assert hettui.detect(table).scores.equals(plain.scores)


def test_a_long_run_of_ordinary_values_is_found_without_addresses():
    run = t.office(1, 3).loc[[0] * 900].assign(label="flood")
    table = pd.concat([t.office(1500), run, t.office(1500, 1)])
    result = hettui.detect(table.drop(columns=["time", "src_ip", "dst_ip"]))
    assert result.evaluation.detectors["roc_auc"][0] > 0.85


@pytest.mark.parametrize("cell", [np.nan, np.inf, -1e308, 1e308])
@pytest.mark.parametrize("column", ["time", "src_bytes", "dst_port", "dst_packets"])
def test_absurd_cells_give_finite_results(column, cell):
    table = t.table(t.office(300), t.guessing(100)).astype({column: float})
    table.loc[::7, column] = cell
    result = hettui.detect(table)
    assert np.isfinite(result.scores["score"]).all()
    assert result.shown[0].source == "10.0.0.66"
