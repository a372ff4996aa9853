import itertools

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.engine.audit.shortcuts import find_shortcuts, marked_columns
from tests.engine.blocks import in_blocks
from tests.real_data import UNSW

SHARES = {"normal": 0.7, "dos": 0.2, "scan": 0.095, "worm": 0.005}


def addresses(random, rows, prefix=None):
    octets = random.integers(1, 224, (rows, 4)).astype(str)
    return np.array([f"{prefix or '.'.join(one[:3])}.{one[3]}" for one in octets], object)


def noise(rows, seed=0):
    random = np.random.default_rng(seed)
    columns = {
        "real": random.normal(size=rows),
        "port": random.integers(65536, size=rows),
        "pairs": random.permutation(rows) // 2,
        "site": random.integers(rows // 10, size=rows).astype(str).astype(object) + "x",
        "flag": random.integers(2, size=rows),
        "src_ip": addresses(random, rows),
        "label": random.choice(list(SHARES), rows, p=list(SHARES.values())),
    }
    return pd.DataFrame(columns), random


def v6(random, rows, network):
    return [f"2001:db8:{network or random.integers(9999)}::{n % 999}" for n in range(rows)]


PLANTED = {  # the kind, the other classes' cells, and the class's own
    "value": ("value", lambda r, n: r.integers(100, size=n) * 2, lambda r, n: [77] * n),
    "missing": ("value", lambda r, n: r.normal(size=n), lambda r, n: [np.nan] * n),
    "wide": ("value", lambda r, n: 2**60 + r.integers(1, 9, n), lambda r, n: [2**60] * n),
    "text": ("value", lambda r, n: r.choice(["a", 'B"'], n), lambda r, n: ['b"'] * n),
    "range": (
        "range",
        lambda r, n: r.choice([-1, 1], n) * r.uniform(1, 9, n),
        lambda r, n: r.uniform(-1, 1, n),
    ),
    "set": (
        "set",
        lambda r, n: r.integers(500, size=n) * 2,
        lambda r, n: r.choice([11, 333, 555, 901], n),
    ),
    "subnet": ("subnet", addresses, lambda r, n: addresses(r, n, "203.0.113")),
    "ipv6": ("subnet", lambda r, n: v6(r, n, None), lambda r, n: v6(r, n, "beef")),
}


@pytest.mark.parametrize(("way", "label"), [*zip(PLANTED, itertools.cycle(["scan", "worm"]))])
def test_a_planted_column_is_found_and_its_filter_gives_the_class(way, label):
    frame, random = noise(8_000)
    kind, others, own = PLANTED[way]
    inside = (frame["label"] == label).to_numpy()
    cells = np.array(others(random, len(frame)), object)
    cells[inside] = own(random, inside.sum())
    flows = hettui.load(frame.assign(**{"my tag": list(cells)}))
    (found,) = find_shortcuts(flows, 0.8).to_dict("records")
    assert (found["column"], found["class"], found["kind"]) == ("my tag", label, kind)
    assert (hettui.load(flows, where=found["filter"]).input_rows() - 1).tolist() == [
        *np.flatnonzero(inside)
    ]
    assert marked_columns(flows, flows.features, quick=True) == ("my tag",)


@pytest.mark.parametrize(("rows", "copies"), [(12, 1), (40, 1), (300, 1), (300, 100), (25_000, 1)])
def test_chance_and_columns_of_many_values_give_none(rows, copies):
    for seed in range(1 if rows * copies > 1000 else 5):
        frame = pd.concat([noise(rows, seed)[0]] * copies, ignore_index=True)
        assert find_shortcuts(hettui.load(frame), 0.8).empty


def test_copies_with_small_changes_give_none():
    frame = pd.concat([noise(300)[0].query("label != 'worm'")] * 30, ignore_index=True)
    frame["real"] += np.random.default_rng(0).normal(0, 0.1, len(frame))
    assert find_shortcuts(hettui.load(frame), 0.8).empty


@pytest.mark.parametrize("seed", range(5))
def test_a_range_is_as_good_as_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    attack = random.random(400) < 0.3
    cells = np.where(attack, random.normal(0, 1, 400), random.normal(0, 25, 400)).round(1)
    ends = np.unique(cells[attack])
    best = max(
        np.corrcoef((cells >= low) & (cells <= high), attack)[0, 1]
        for low, high in itertools.combinations(ends, 2)
    )
    found = find_shortcuts(hettui.load(pd.DataFrame({"x": cells, "label": attack})), 0.7)
    assert found["mcc"][found["class"] != "normal"].item() == pytest.approx(best)


def test_figures_are_those_of_all_rows_whatever_the_blocks():
    frame, random = noise(25_000)
    frame["ttl"] = np.where((frame["label"] == "scan") ^ (random.random(len(frame)) < 0.01), 9, 64)
    flows = hettui.load(frame)
    found = find_shortcuts(flows, 0.8)
    pd.testing.assert_frame_equal(found, find_shortcuts(in_blocks(flows, 999), 0.8))
    picked, scan = frame["ttl"] == 9, frame["label"] == "scan"
    expected = [picked.sum(), picked[scan].mean(), scan[picked].mean(), picked.corr(scan)]
    assert found.iloc[0, 4:].tolist() == pytest.approx(expected)


def test_a_column_named_like_a_role_is_quoted():
    frame, _ = noise(500)
    frame["row"] = (frame["label"] == "dos") * 5
    assert find_shortcuts(hettui.load(frame), 0.8)["filter"][0] == '"row"=5'


def test_a_stretch_of_time_is_written_as_dates():
    frame = pd.DataFrame({"time": 1_700_000_000 + np.arange(200) / 8, "label": "normal"})
    frame.loc[81:120, "label"] = "dos"
    found = find_shortcuts(hettui.load(frame), 0.9).iloc[0]
    assert found["filter"] == "time=2023-11-14T22:13:30.125..2023-11-14T22:13:35.000"
    assert found["rows"] == 40


def test_every_unsw_attack_comes_from_one_subnet(shared):
    found = hettui.info(shared / UNSW).shortcuts.set_index(["column", "class"])
    assert found.loc["srcip", "attack"][["filter", "recall"]].tolist() == [
        "srcip=175.45.176.0/24",
        1,
    ]
