import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hettui
from hettui.engine.mapping import bootstrap
from hettui.engine.mapping.bootstrap import draw_weights, resampled_ranges
from hettui.engine.mapping.firmness import assess_firmness
from hettui.engine.mapping.settings import FirmnessSettings
from hettui.engine.moments import Moments
from hettui.views.results.mapping import mapping_view
from tests.engine.blocks import in_blocks
from tests.engine.mapping.naive import Naive, flows_of, tables
from tests.real_data import UNSW

pytestmark = pytest.mark.filterwarnings("error")

SMALL = {"min_rows": 2, "context_window": 4, "collective_window": 4, "collective_threshold": 2}
BLOCK_ROWS = st.sampled_from([1, 5, None])


@given(tables(), BLOCK_ROWS, st.booleans())
def test_the_bootstrap_equals_mapping_each_resample_naively(frame, block_rows, count_constant):
    chosen = FirmnessSettings(**SMALL, resamples=5, blocks=4, count_constant=count_constant)
    result = assess_firmness(in_blocks(hettui.load(frame), block_rows), chosen)
    count, own = min(4, len(frame)), Naive(frame, chosen).types()
    blocks = [range(n * len(frame) // count, (n + 1) * len(frame) // count) for n in range(count)]
    types, scores = {name: Counter() for name in own}, {name: [] for name in own}
    for weights in draw_weights(count, 5, 0):
        rows = [
            row for block, times in zip(blocks, weights, strict=True) for row in [*block] * times
        ]
        naive = Naive(frame, chosen, rows)
        naive.attacks = [name for name in naive.attacks if name in own and naive.of("normal")]
        for name, found in naive.types().items():
            types[name][found] += 1
            scores[name].append(naive.scores(name))
    assert result.attacks["attack"].tolist() == list(own)
    for row in result.attacks.to_dict("records"):
        name, counted = row["attack"], types[row["attack"]]
        assert row["resamples"] == counted.total()
        assert row["blocks"] == sum(name in set(frame["label"][list(block)]) for block in blocks)
        if counted:
            shares = {own[name]: 0} | {kind: n / counted.total() for kind, n in counted.items()}
            assert {own[name]: row["kept"], **row["other_types"]} == shares
            highs = [row["point_high"], row["collective_high"], row["contextual_high"]]
            assert highs == pytest.approx(np.percentile(scores[name], 95, axis=0))


@settings(max_examples=15)
@given(tables(), BLOCK_ROWS)
def test_each_sensitivity_row_is_what_map_gives_with_that_setting(frame, block_rows):
    flows, chosen = hettui.load(frame), FirmnessSettings(**SMALL, resamples=1, blocks=3)
    result = assess_firmness(in_blocks(flows, block_rows), chosen)
    assert len(result.sensitivity) == 15 * len(result.attacks)
    for (name, value), rows in result.sensitivity.groupby(["setting", "value"]):
        change = {name: value, "context_sigmas": value} if name == "sigmas" else {name: int(value)}
        mapped = hettui.map(flows, **SMALL | change)
        assert rows["type"].tolist() == mapped.type_names
        assert rows[["point", "collective", "contextual"]].values == pytest.approx(
            mapped.by_score()
        )


def test_a_clear_type_is_firm_and_one_at_its_threshold_is_not():
    labels = np.array([*"....a....b" * 60])
    values = np.tile([0.0, 1.0], 300)
    values[labels == "a"] = 50
    values[labels == "b"] = [3, 0.5] * 29 + [3, 3]
    kept = hettui.firmness(flows_of(labels, x=values), blocks=60).attacks["kept"]
    assert kept[0] == 1
    assert 0.3 < kept[1] < 0.8


def test_a_mapping_made_with_other_settings_is_not_reused():
    flows = flows_of("..aaa.", x=[0, 1, 5, 5, 5, 1])
    chosen, other = FirmnessSettings(min_rows=1), hettui.map(flows, min_rows=1, sigmas=50)
    assert assess_firmness(flows, chosen, mapping=other).attacks["type"].item() == "point"
    reused = assess_firmness(flows, replace(chosen, sigmas=50), mapping=other)
    assert reused.mapping.measures is other.measures


def test_a_resamples_limits_are_not_rounded_inwards_at_a_huge_offset():
    normal = Moments.of(1.7e15 + np.array([[0.0, 2.0]]))
    low, high = resampled_ranges([normal], np.array([[1]]), FirmnessSettings(sigmas=2.1))
    values = 1.7e15 + np.arange(-2.0, 5)
    assert ((values <= low) | (values >= high)).sum() == 2


def test_very_many_attacks_get_fewer_resamples_and_are_told_so(monkeypatch):
    monkeypatch.setattr(bootstrap, "MOST_CELLS", 60)
    result = hettui.map(flows_of(".ab" * 40, x=range(120)))
    assert result.resampled.shape == (30, 2, 3)
    assert mapping_view(result).facts["Resamples"].startswith("30, of 30 blocks")


def test_map_says_what_firmness_does_of_real_types(shared, cli):
    found = json.loads(cli("map", shared / UNSW, "--format", "json").out)["attacks"]
    kept = {one["attack"]: one["kept"] for one in found}
    assert (kept["DoS"], kept["Reconnaissance"]) == (0.255, 0.445)
    assert [one["attack"] for one in found if not one["fragile"]] == ["Exploits", "Shellcode"]
    assert hettui.firmness(shared / UNSW).attacks["kept"].tolist() == list(kept.values())
