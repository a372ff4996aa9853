from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hettui
from hettui.core.errors import InputError, SettingError
from hettui.core.progress import silent
from hettui.engine.mapping.evidence import explain_attack, rows_in_bin
from hettui.engine.mapping.positions import class_rows, with_neighbours
from hettui.engine.mapping.settings import ExplainSettings
from tests.engine.blocks import in_blocks
from tests.engine.mapping.naive import Naive, flows_of, moments, root, tables

pytestmark = pytest.mark.filterwarnings("error")

WITH_ATTACK = tables().filter(lambda frame: "a" in set(frame["label"]))


@settings(max_examples=20)
@given(WITH_ATTACK, st.sampled_from([1, 5, None]), st.sampled_from([2, 3, 12]))
def test_the_evidence_equals_a_naive_count(frame, block_rows, bins):
    chosen = ExplainSettings(attack="a", min_rows=1, bins=bins)
    evidence = explain_attack(in_blocks(hettui.load(frame), block_rows), chosen)
    naive = Naive(frame, chosen)
    assert sorted(evidence.features["feature"]) == list(naive.columns)
    for row in evidence.features.to_dict("records"):
        name, cells = row["feature"], naive.columns[row["feature"]]
        own = evidence.distributions.query("feature == @name")
        assert len(own) <= bins
        assert row["deviating_share"] == naive.outlying_share("a", name)
        assert [row["prior_z"], row["post_z"]] == pytest.approx(naive.mean_z("a", name))
        for group, label in [("normal", "normal"), ("attack", "a")]:
            values = [cells[place] for place in naive.of(label)]
            centre, variance = moments(values)
            assert row[f"{group}_mean"] == pytest.approx(float(centre), abs=1e-9 * root(variance))
            assert row[f"{group}_std"] == pytest.approx(root(variance), rel=1e-9, abs=0)
            assert own[f"{group}_rows"].sum() == len(values)
            for held in own.to_dict("records"):
                if held["value"] is not None:
                    texts = frame[name][naive.of(label)].tolist()
                    assert held[f"{group}_rows"] == texts.count(held["value"])
                elif not row["is_text"]:
                    assert held[f"{group}_rows"] == sum(
                        held["low"] <= v <= held["high"] for v in values
                    )
    lengths = [len(list(run)) for label, run in groupby(frame["label"]) if label == "a"]
    assert evidence.runs["runs"].sum() == len(lengths)
    for band in evidence.runs.itertuples():
        assert band.rows == sum(n for n in lengths if band.shortest <= n <= band.longest)


@given(WITH_ATTACK, st.sampled_from([2, 15]))
def test_neighbours_are_the_nearest_normal_rows_on_each_side(frame, context):
    flows, normal = hettui.load(frame), np.flatnonzero(frame["label"] == "normal")
    rows = class_rows(flows, flows.classes.names.index("a"))
    expected = set(np.flatnonzero(frame["label"] == "a"))
    for row in rows:
        expected |= {*normal[normal < row][-context:], *normal[normal > row][:context]}
    assert with_neighbours(flows, rows, context).tolist() == sorted(expected)


@pytest.mark.parametrize("cells", [["tcp", None, None, "udp", "arp"], [1, 5, np.nan, np.inf, -2]])
def test_the_rows_found_in_a_bin_are_as_many_as_it_counts(cells):
    flows = flows_of(".a" * 15, x=cells * 6)
    bins, rows = hettui.explain(flows, "a", bins=3).distributions, class_rows(flows, 1)
    found = [len(rows_in_bin(flows, rows, bins, place, silent)) for place in range(3)]
    assert found == bins["attack_rows"].tolist()


def test_point_features_come_first_and_then_contextual_ones():
    drift = np.arange(200.0)
    drift[100] += 60
    flows = flows_of("." * 100 + "a" + "." * 99, idle=[1] * 200, drift=drift, odd=drift == 160)
    features = hettui.explain(flows, "A", min_rows=1, context_sigmas=1).features
    assert features["feature"].tolist() == ["odd", "drift", "idle"]
    assert features["counts_as"].tolist() == ["point", "contextual", ""]


def test_a_common_value_has_a_bin_to_itself():
    values = [*range(-20, 0), *[0] * 100, *range(1, 21)]
    bins = hettui.explain(flows_of(".a" * 70, x=values), "a").distributions
    assert len(bins.query("low == 0 and high == 0")) == 1


@pytest.mark.parametrize(
    ("attack", "error", "message"),
    [
        ("scna", InputError, "nearest is scan"),
        ("normal", InputError, "attacks are: scan"),
        ("scan", InputError, "Lower --min-rows"),
        (None, SettingError, "--attack"),
    ],
)
def test_an_attack_that_cannot_be_explained_gets_a_way_on(attack, error, message):
    with pytest.raises(error, match=message):
        hettui.explain(pd.DataFrame({"x": [1, 2], "label": ["normal", "scan"]}), attack)
