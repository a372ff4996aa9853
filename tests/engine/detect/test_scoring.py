import numpy as np
import pytest

import hettui
from hettui.engine.detect.analysis import detect, scores_of
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.detect.tables import _faded
from hettui.engine.detect.tokens import number_token, token_range
from tests.engine.blocks import in_blocks
from tests.engine.detect import naive
from tests.engine.detect import traffic as t


@pytest.mark.parametrize("seed", range(2))
def test_scores_match_the_naive_recipe(seed):
    attacks = [t.port_scan(500)[:60], t.host_scan(600)[:40], t.spoofed_flood(700)[:50]]
    table = t.table(t.office(400, seed), t.guessing(300), *attacks)
    np.testing.assert_allclose(scores_of(hettui.load(table)), naive.scores(table), atol=0.01)


def test_a_token_is_the_sign_and_power_of_two():
    numbers = [1, 1.99, 2, -2, 0.3, 5e9, 0, -0.0, np.nan, np.inf]
    tokens = [number_token(float(number)) for number in numbers]
    lows = [token_range(token)[0] for token in tokens[:6]]
    assert lows == [1, 1, 2, -2, 0.25, 2**32]
    assert tokens[6:] == [0] * 4


@pytest.mark.parametrize("rows", [1, 7, 999])
def test_batch_size_changes_nothing(rows):
    flows = t.loaded(t.office(300), t.block_scan(200)[:300], t.guessing(400))
    whole = detect(flows, DetectSettings())
    parts = detect(in_blocks(flows, rows), DetectSettings())
    assert whole.scores.equals(parts.scores)
    assert whole.shown == parts.shown != []


def test_only_the_past_is_read():
    table = t.table(t.office(), t.port_scan(3000))
    early, whole = scores_of(hettui.load(table[:1200])), scores_of(hettui.load(table))
    assert early.tolist() == whole[:1200].tolist()


def test_labels_column_order_and_empty_columns_change_no_score():
    table = t.table(t.office(), t.guessing())
    other = table[table.columns[::-1]].drop(columns="label").assign(unused=0)
    assert scores_of(hettui.load(table)).tolist() == scores_of(hettui.load(other)).tolist()


def test_quiet_traffic_raises_few_alerts_whatever_the_budget():
    small, large = (hettui.detect(t.office(), budget=budget) for budget in (1, 1000))
    assert small.flagged.mean() < 0.02
    assert small.scores.equals(large.scores)


def test_one_wild_flow_is_a_point_anomaly():
    sizes = {"src_bytes": 9e9, "dst_bytes": 3e8, "src_packets": 7e6, "dst_packets": 4e6}
    top = hettui.detect(
        t.table(t.office(), t.flows_of(1, 3500, 1, src_ip="10.0.0.3", **sizes))
    ).shown[0]
    assert (top.source, top.flows, top.type) == ("10.0.0.3", 1, "point")
    assert "new among earlier signatures" in top.reasons[0]


def test_a_common_flow_out_of_its_place_is_contextual():
    day, night = t.office(1500), t.office(1500, 1, start=3000, scale=200)
    stray = day.iloc[[700]].assign(time=t.START + 5001, label="attack")
    result = hettui.detect(t.table(day, night, stray))
    found = result.incidents.query("label == 'attack'")
    assert found["type"].tolist() == ["contextual"]
    assert found["reasons"].iloc[0][0].startswith("out of place")


def test_a_steady_rate_becomes_usual():
    steady = t.flows_of(30_000, 0, 30_000, src_bytes=t.office(30_000)["src_bytes"], dst_packets=9)
    collective = hettui.detect(steady).scores["collective"]
    assert collective[300:600].mean() > collective[-300:].mean() + 0.3


def test_late_and_absurd_cells_give_finite_scores():
    table = t.table(t.office(300), t.guessing(100)).sample(frac=1, random_state=0)
    table.iloc[:4, table.columns.get_loc("src_bytes")] = [np.inf, np.nan, -1e308, 1e-320]
    table.iloc[4:6, 0] = [np.nan, 4e9]
    assert np.isfinite(hettui.detect(table, threshold=0.1).scores["score"]).all()


def test_counts_fade_exponentially():
    for spans in np.geomspace(0.005, 34.99, 500).tolist():
        assert _faded.function(spans) == pytest.approx(np.exp(-spans), rel=1e-14, abs=0)
    assert _faded.function(1e30) == 0
