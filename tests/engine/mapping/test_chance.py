from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

import hettui
from hettui.core.errors import SettingError
from hettui.engine.mapping import chance
from hettui.engine.mapping.analysis import map_attacks
from hettui.engine.mapping.chance import pairs_by_chance, sample_ranks
from hettui.engine.mapping.settings import MapSettings
from tests.engine.blocks import in_blocks
from tests.engine.mapping.naive import Naive, flows_of, tables
from tests.real_data import IOT23, UNSW

pytestmark = pytest.mark.filterwarnings("error")


@hypothesis_settings(max_examples=20)
@given(tables(), st.sampled_from([1, 4, None]))
def test_a_stand_in_deviates_as_it_would_if_it_alone_were_an_attack(frame, block_rows):
    settings = MapSettings(min_rows=1, context_window=3)
    stand_ins = map_attacks(in_blocks(hettui.load(frame), block_rows), settings).measures.stand_ins
    whole = Naive(frame, settings)
    normal = whole.of("normal")
    for place, rank in enumerate(sample_ranks(len(normal), 0)[:6]):
        labels = frame["label"].mask(frame.index == normal[rank], "alone")
        naive = Naive(frame.assign(label=labels), settings)
        z = np.transpose([naive.mean_z("alone", name) for name in naive.columns])
        found = stand_ins.means(np.full((8, 1), place), 1)[0, 1:]
        np.testing.assert_allclose(found, np.minimum(z, 4 * len(normal)), 1e-9, 1e-9)


@pytest.mark.parametrize(("rows", "reach"), [(9, 1), (9, 3), (6, 4), (5, 100), (3, 1)])
def test_the_moments_of_near_pairs_are_those_of_every_shuffle(rows, reach):
    for size in range(1, rows + 1):
        pairs = [
            sum(b - a <= reach for a, b in combinations(places, 2))
            for places in combinations(range(rows), size)
        ]
        assert pairs_by_chance(size, rows, reach) == pytest.approx((np.mean(pairs), np.var(pairs)))


def test_real_placebos_score_their_chance_level_and_real_attacks_beat_it(shared):
    flows = hettui.load(shared / UNSW)
    labels = np.array(flows.classes.names, object)[flows.labels()]
    frame = flows.frame(columns=flows.features)
    placebos = []
    for seed in range(8):
        dealt = labels.copy()
        normal = np.flatnonzero(labels == "normal")
        dealt[np.random.default_rng(seed).choice(normal, 500, replace=False)] = "Placebo"
        attacks = hettui.map(frame.assign(label=dealt)).attacks.set_index("attack")
        assert {"point", "contextual"} <= set(attacks.loc["Exploits", "above_chance"])
        placebos.append(attacks.loc["Placebo"])
    placebos = pd.DataFrame(placebos)
    assert placebos["above_chance"].map(bool).sum() <= 2
    assert placebos["contextual"].mean() == pytest.approx(
        placebos["contextual_chance"].mean(), abs=2
    )


@pytest.mark.parametrize("block_rows", [None, 5])
@pytest.mark.parametrize("line", ["..a.bbbb.aa.bb.a", "bbbbbb.a.a.a..bb", "aa...a.a"])
def test_the_collective_level_is_that_of_every_deal_among_normal_and_own_rows(line, block_rows):
    flows = in_blocks(flows_of([*line], x=np.arange(len(line)) % 3), block_rows)
    result = map_attacks(flows, MapSettings(collective_window=2, min_rows=2))
    places = [place for place, label in enumerate(line) if label != "b"]
    pairs = [
        sum(b - a <= 2 for a, b in combinations(dealt, 2))
        for dealt in combinations(places, line.count("a"))
    ]
    level = result.attacks["collective_chance"][0]
    assert level == pytest.approx(2 * np.mean(pairs) / line.count("a"))
    assert result.measures.dealt_pairs[0, 1] >= np.var(pairs) - 1e-9


def test_a_placebo_is_no_more_collective_than_chance_where_normal_rows_clump(shared):
    flows = hettui.load(shared / IOT23)
    labels = np.array(flows.classes.names, object)[flows.labels()]
    frame = flows.frame(columns=["orig_pkts", "resp_pkts"])
    normal = np.flatnonzero(labels == "normal")
    for seed in range(5):
        dealt = labels.copy()
        dealt[np.random.default_rng(seed).choice(normal, 500, replace=False)] = "Placebo"
        above = hettui.map(frame.assign(label=dealt)).attacks.set_index("attack")["above_chance"]
        assert [name for name in above.index if "collective" not in above[name]] == ["Placebo"]


def test_a_placebo_far_larger_than_the_sample_does_not_beat_chance_by_its_size(monkeypatch):
    monkeypatch.setattr(chance, "_SAMPLED", 400)
    random = np.random.default_rng(0)
    rare_spikes = 1e5 * (random.random((12, 20_000)) < 0.0005)
    columns = {f"f{n}": line + random.random(20_000) for n, line in enumerate(rare_spikes)}
    row = hettui.map(flows_of(random.choice([*"..a"], 20_000), **columns)).attacks.iloc[0]
    assert row["contextual"] > 50
    assert row["passes_by_chance"][-1] == "contextual"


def test_a_pass_that_is_no_better_than_chance_is_shown_as_that(shared, cli):
    attacks = hettui.map(shared / IOT23).attacks.set_index("attack")
    assert attacks.loc["DDoS", ["type", "passes_by_chance"]].tolist() == [
        "polyform",
        ["contextual"],
    ]
    assert "DDoS is no more contextual than chance" in cli("map", shared / IOT23).out


def noise(random, labels):
    return {f"f{n}": random.lognormal(sigma=n / 3 + 0.1, size=len(labels)) for n in range(12)}


def test_labels_dealt_at_random_pass_about_as_seldom_as_alpha_allows():
    random = np.random.default_rng(1)
    labels = random.choice([*"." * 40, *"abcdefghijklmnopqrst"], 2_400)
    flows = flows_of(labels, **noise(random, labels))
    assert hettui.map(flows, rule="permutation", permutations=39).passes.sum() <= 5  # of 60, at 5%


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(2)
    labels = np.array([*"." * 900])
    labels[400:430], labels[5::45] = "f", "p"
    columns = noise(random, labels)
    columns["f0"][labels == "p"] += 5
    return flows_of(labels, **columns)


def test_planted_traits_pass_and_passing_means_p_within_alpha(planted):
    result = hettui.map(planted, rule="permutation", permutations=39)
    assert result.type_names == ["collective", "point"]
    assert (result.passes == (result.by_score("{}_p") <= 0.05)).all()
    assert result.attacks["collective_p"][0] == 1 / 40


def test_the_draws_follow_the_seed_and_not_the_block_size(planted):
    def draws(seed, block_rows):
        attacks = map_attacks(in_blocks(planted, block_rows), MapSettings(seed=seed)).attacks
        return attacks.filter(regex="_chance$|_p$|^kept$").to_dict("list")

    assert draws(0, 333) == draws(0, None)
    assert draws(1, None) != draws(0, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"permutations": 18}, "cannot reach alpha"), ({"point_threshold": 5}, "paper's rule")],
)
def test_settings_that_the_rule_cannot_honour_are_refused(options, message):
    with pytest.raises(SettingError, match=message):
        MapSettings(rule="permutation", **options)
