import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.engine.duplicates import group_rows
from hettui.engine.near_duplicates import TOLERANCE, near_duplicates


def groups_of(frame):
    flows = hettui.load(frame)
    return near_duplicates(flows, group_rows(flows, flows.features), flows.features)


def far_apart(rows, random):
    cells = random.lognormal(6, 3, size=(rows, 5))
    return pd.DataFrame(cells).add_prefix("f").assign(kind=random.choice(["x", "y"], rows))


def test_numbers_within_one_percent_agree_and_text_must_be_equal():
    frame = pd.DataFrame({"size": [1000, 2000, 1005, 1000, 1030, 1000], "kind": list("xxxyxx")})
    groups = groups_of(frame)
    assert groups.of_row.tolist() == [0, 1, 0, 2, 3, 0]
    assert groups.first_rows.tolist() == [0, 1, 3, 4]


@pytest.mark.parametrize("jitter", [1e-12, 1e-6, 3e-3])
@pytest.mark.parametrize("moved", [["f0"], ["f0", "f1", "f2", "f3", "f4"]])
def test_jittered_copies_join_their_row_wherever_they_lie(jitter, moved):
    random = np.random.default_rng(0)
    source = random.permutation(np.arange(2000) % 400)
    frame = far_apart(400, random).iloc[source].reset_index(drop=True)
    frame[moved] *= 1 + random.uniform(-jitter, jitter, (len(frame), len(moved)))
    assert groups_of(frame).of_row.tolist() == pd.factorize(source)[0].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_no_chain_of_small_steps_joins_rows_that_are_far_apart(seed):
    cells = np.random.default_rng(seed).uniform(100, 110, size=(600, 2))
    groups = groups_of(pd.DataFrame(cells).add_prefix("f"))
    scaled = pd.DataFrame(np.arcsinh(cells)).groupby(groups.of_row)
    assert 1 < len(groups) < 600
    assert (scaled.max() - scaled.min() <= TOLERANCE).all(axis=None)


def test_a_crowd_of_copies_is_one_group():
    random = np.random.default_rng(0)
    source = np.arange(3000) % 20
    frame = far_apart(20, random).iloc[source].reset_index(drop=True)
    frame.iloc[:, :5] *= 1 + random.uniform(-3e-3, 3e-3, (3000, 5))
    assert groups_of(frame).of_row.tolist() == source.tolist()


def test_a_table_in_tiny_units_is_not_one_group():
    cells = np.random.default_rng(0).uniform(size=(1000, 5)) * 1e-7
    assert groups_of(pd.DataFrame(cells).add_prefix("f")).sizes.max() <= 250


@pytest.mark.parametrize("tolerance", [TOLERANCE, 0.1])
@pytest.mark.parametrize("sign", [1, -1])
def test_two_integers_agree_exactly_when_the_formula_says_so(tolerance, sign):
    lows = sign * np.random.default_rng(0).permutation(130)
    frame = pd.DataFrame({"size": [*lows, *(lows + sign)], "pair": [f"p{n}" for n in lows] * 2})
    flows = hettui.load(frame)
    exact = group_rows(flows, flows.features)
    groups = near_duplicates(flows, exact, flows.features, tolerance=tolerance).of_row
    agree = np.abs(np.arcsinh(lows + sign) - np.arcsinh(lows)) <= tolerance
    assert (groups[:130] == groups[130:]).tolist() == agree.tolist()


@pytest.mark.parametrize("repeats", [1, 20])
def test_the_size_of_a_chunk_changes_no_group(monkeypatch, repeats):
    random = np.random.default_rng(0)
    cells = {"a": random.integers(95, 130, 900), "b": random.uniform(10, 11, 900)}
    frame = pd.DataFrame(cells).iloc[np.arange(900).repeat(repeats)].reset_index(drop=True)
    whole = groups_of(frame).of_row.tolist()
    monkeypatch.setattr("hettui.engine.near_duplicates._CHUNK", 64)
    monkeypatch.setattr("hettui.engine.duplicates._CHUNK", 640)
    assert groups_of(frame).of_row.tolist() == whole
