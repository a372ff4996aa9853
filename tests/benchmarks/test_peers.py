"""A ratio means little unless the peer does the same job, so those that are exact must agree."""

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.engine.mapping.bootstrap import draw_weights
from tests.benchmarks.peers import firmness, mapping, overlap
from tests.real_data import UNSW


@pytest.fixture(scope="module")
def flows():
    return hettui.load(hettui.sample_file())


def as_pandas(flows):
    features = pd.DataFrame(flows.read(slice(None), flows.features).T, columns=flows.features)
    return features, pd.Series(pd.Categorical.from_codes(flows.labels(), flows.classes.names))


def test_the_mapping_peer_gives_the_same_scores(flows):
    theirs = dict(mapping.scores(*as_pandas(flows)))
    ours = hettui.map(flows).attacks.set_index("attack")[["point", "collective", "contextual"]]
    np.testing.assert_allclose(ours.loc[list(theirs)], list(theirs.values()))


def test_the_polars_peer_gives_the_same_scores(shared):
    pytest.importorskip("polars")
    from tests.benchmarks.peers import unsw_polars

    theirs = dict(unsw_polars.scores(unsw_polars.read(shared / UNSW)))
    ours = hettui.map(shared / UNSW).attacks.set_index("attack")
    expected = [theirs[attack] for attack in ours.index]
    np.testing.assert_allclose(ours[["point", "collective", "contextual"]], expected)


def test_the_evidence_peer_gives_the_same_table(flows):
    theirs, *_ = mapping.evidence(*as_pandas(flows), "Backdoor")
    ours = hettui.explain(flows, "Backdoor").features.set_index("feature")
    np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns], theirs, 1e-5)


def test_the_firmness_peer_keeps_the_same_types(flows):
    _, trials = firmness.types_kept(*as_pandas(flows), draw_weights(firmness.BLOCKS, 1, 0))
    assert hettui.firmness(flows).sensitivity["kept"].tolist() == trials.ravel().tolist()


def test_the_overlap_peer_gives_the_same_figures(flows):
    coarse = flows.exclude(set(flows.features) - {"proto", "service", "state"})
    ours = hettui.overlap(coarse)
    figures = ours.distinct_rows, ours.multi_label_rows, ours.accuracy_ceiling
    assert ours.multi_label_rows
    assert figures == pytest.approx(overlap.figures(*as_pandas(coarse)))
