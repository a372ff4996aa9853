import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui.core.errors import Cancelled, InputError
from hettui.engine.mapping.analysis import map_attacks
from hettui.engine.mapping.settings import MapSettings
from tests.engine.blocks import in_blocks
from tests.engine.mapping.naive import Naive, flows_of, tables
from tests.real_data import IOT23, KDD, UNSW

pytestmark = pytest.mark.filterwarnings("error")

SETTINGS = st.builds(
    MapSettings,
    context_window=st.sampled_from([2, 5, 15]),
    collective_window=st.sampled_from([1, 4, 100]),
    collective_threshold=st.just(2.0),
    min_rows=st.sampled_from([1, 3]),
    trim=st.sampled_from([0.01, 0.25]),
    count_constant=st.booleans(),
)


@pytest.mark.parametrize(("name", "file"), [("unsw20k", UNSW), ("kdd10", KDD), ("iot23", IOT23)])
def test_real_data_maps_as_an_independent_implementation_does(shared, cli, name, file):
    expected = json.loads((shared / f"expected/map_{name}.json").read_text())
    found = json.loads(cli("map", shared / file, "--format", "json").out)
    assert found["thresholds"] == pytest.approx(expected["thresholds"], rel=1e-12)
    for ours, theirs in zip(found["attacks"], expected["attacks"], strict=True):
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs, rel=1e-12)


def test_the_iot23_flood_is_polyform_only_by_its_highest_z(shared):
    attacks = hettui.map(shared / IOT23).attacks.set_index("attack")
    assert "serriform without each feature's top 1% of z" in attacks.loc["DDoS", "fragile_causes"]


@given(tables(), SETTINGS)
def test_every_measure_equals_the_naive_one_for_every_block_size(frame, settings):
    naive, flows = Naive(frame, settings), hettui.load(frame)

    def each(measure):
        return [[measure(attack, name) for name in naive.columns] for attack in naive.attacks]

    def flat(attack, name):
        windows = [naive.windows(row, name) for row in naive.of(attack)]
        return np.sum([[len(set(window)) < 2 for window in pair] for pair in windows], axis=0)

    expected = {
        "outlying_share": each(naive.outlying_share),
        "out_of_context_share": each(lambda *at: np.mean(np.min(naive.z(*at), axis=0) >= 2)),
        "mean_z": each(naive.mean_z),
        "trimmed_z": each(lambda *at: naive.mean_z(*at, trimmed=True)),
        "flat_windows": each(flat),
        "repetition": [naive.repetition(attack) for attack in naive.attacks],
    }
    types = naive.types()
    trials = [naive.types(trimmed=True), naive.types(features=naive.numeric)]
    fragile = [any(trial[name] != types[name] for trial in trials) for name in types]
    for size in [1, 2, 3, 7, 16, None]:
        result = map_attacks(in_blocks(flows, size), settings)
        for name, wanted in expected.items():
            found = getattr(result.measures, name)
            found = found.swapaxes(1, 2) if found.ndim == 3 else found
            np.testing.assert_allclose(found.ravel(), np.ravel(wanted), 1e-9, 1e-12, err_msg=name)
        assert dict(zip(result.attacks["attack"], result.type_names, strict=True)) == types
        shaky = result.attacks["kept"] < 0.8
        assert result.attacks["fragile"].tolist() == (shaky | np.array(fragile, bool)).tolist()


def test_a_flood_takes_its_context_from_many_blocks_away():
    flows = flows_of(".." + "a" * 40 + "..", x=[0, 2] + [7] * 40 + [3, 5])
    for size in range(1, 45):
        result = map_attacks(in_blocks(flows, size), MapSettings())
        assert result.measures.mean_z.ravel().tolist() == [6, 3]


@pytest.mark.parametrize(("value", "score"), [(0.3, 100), (0.2999, 0), (-0.1, 100)])
def test_exactly_two_sigmas_is_a_deviation(value, score):
    flows = flows_of("..a", x=[0, 0.2, value])
    assert hettui.map(flows, min_rows=1).attacks["point"].item() == score


def test_exactly_half_of_the_rows_is_no_majority():
    flows = flows_of("..aaaa", half=[0, 2, 9, 9, 1, 1], more=[0, 2, 9, 9, 9, 1])
    assert hettui.map(flows, min_rows=1).attacks["point_features"].item() == ["more"]


def test_a_constant_column_counts_only_when_asked():
    flows = flows_of("...a", same=[0.1] * 4, other=[0.1, 0.1, 0.1, 0.2])
    for asked, names in [(False, ["other"]), (True, ["same", "other"])]:
        result = hettui.map(flows, min_rows=1, count_constant=asked)
        assert result.attacks["point_features"].item() == names


def test_a_skipped_class_keeps_its_place_in_the_order():
    result = hettui.map(flows_of(".aabaa", x=range(6)), min_rows=2, collective_window=1)
    assert result.measures.skipped == {"b": 1}
    assert result.attacks["collective"].item() == 1


@pytest.mark.parametrize("reach", [1, 3, 100])
def test_the_chance_level_is_the_mean_over_every_shuffle(reach):
    scores = []
    for places in itertools.combinations(range(7), 3):
        scores += [sum(0 < abs(a - b) <= reach for b in places) for a in places]
    result = hettui.map(flows_of("aaa....", x=range(7)), min_rows=1, collective_window=reach)
    assert result.attacks["chance"].item() == pytest.approx(np.mean(scores))


def test_a_type_that_hangs_on_one_row_or_on_text_is_fragile():
    labels, wobble = "..a" * 20 + "..", [0, 1, 0.5] * 20 + [0, 1]
    wobble[32] = 500
    causes = hettui.map(flows_of(labels, x=wobble)).attacks["fragile_causes"].item()
    assert causes[0].endswith("% of resamples")
    assert causes[1:] == ["contextual by default without each feature's top 1% of z"]
    causes = (
        hettui.map(flows_of(labels, x=[1] * 62, proto=list(labels)))
        .attacks["fragile_causes"]
        .item()
    )
    assert causes == ["contextual by default without the text features"]


def test_only_a_change_to_the_rule_is_remapped_without_the_data():
    flows = flows_of("..aaa.", x=[0, 1, 5, 5, 5, 1])
    result = hettui.map(flows, min_rows=1)
    again = result.remapped(replace(result.settings, collective_threshold=1))
    assert (result.type_names, again.type_names) == (["point"], ["serriform"])
    assert result.remapped(replace(result.settings, sigmas=3)) is None


def test_data_without_normal_rows_is_refused():
    with pytest.raises(InputError, match="needs normal rows"):
        hettui.map(flows_of("ab", x=[1, 2]))


def test_cancelling_stops_the_mapping():
    def cancel(stage, done, total):
        if stage == "Scoring attacks":
            raise Cancelled

    with pytest.raises(Cancelled):
        hettui.map(flows_of(".a", x=[1, 2]), progress=cancel)
