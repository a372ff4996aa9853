import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

import hettui
from hettui.core.errors import SettingError
from hettui.engine.mapping.analysis import map_attacks
from hettui.engine.mapping.settings import MapSettings
from tests.engine.blocks import in_blocks
from tests.engine.mapping.naive import Naive, flows_of, tables

pytestmark = pytest.mark.filterwarnings("error")


@hypothesis_settings(max_examples=20)
@given(tables(), st.sampled_from([1, 4, None]))
def test_a_draw_scores_normal_rows_under_the_same_labels(frame, block_rows):
    frame = frame.select_dtypes("number").assign(x=np.arange(len(frame)) ** 2, label=frame["label"])
    settings = MapSettings(
        rule="permutation", permutations=1, alpha=0.5, min_rows=1, context_window=3
    )
    null = map_attacks(in_blocks(hettui.load(frame), block_rows), settings).null
    normal = np.flatnonzero(frame["label"] == "normal").tolist()
    shift = np.random.default_rng(0).integers(2 * len(normal))
    walk = ((normal + normal[::-1]) * (len(frame) + 1))[shift : shift + len(frame)]
    naive = Naive(frame.iloc[walk].assign(label=frame["label"].tolist()), settings)
    expected = [[naive.mean_z(attack, name) for name in naive.columns] for attack in naive.attacks]
    np.testing.assert_allclose(
        null.mean_z[0].swapaxes(1, 2).ravel(), np.ravel(expected), 1e-9, 1e-12
    )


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
        settings = MapSettings(rule="permutation", permutations=19, seed=seed)
        null = map_attacks(in_blocks(planted, block_rows), settings).null
        return np.append(null.repetition, null.mean_z)

    assert draws(0, 333) == pytest.approx(draws(0, None))
    assert draws(1, None) != pytest.approx(draws(0, None))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"permutations": 18}, "cannot reach alpha"), ({"point_threshold": 5}, "paper's rule")],
)
def test_settings_that_the_rule_cannot_honour_are_refused(options, message):
    with pytest.raises(SettingError, match=message):
        MapSettings(rule="permutation", **options)
