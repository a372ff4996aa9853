"""A ratio means little unless the peer does the same job, so those that are exact must agree."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import hettui
from hettui.engine.mapping.bootstrap import draw_weights
from tests.benchmarks.peers import firmness, intervals, mapping, overlap, resampling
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
    _, trials = firmness.types_kept(*as_pandas(flows), draw_weights(resampling.BLOCKS, 1, 0))
    assert hettui.firmness(flows).sensitivity["kept"].tolist() == trials.ravel().tolist()


def test_the_mapping_peer_resamples_to_the_same_types(flows):
    draws = draw_weights(resampling.BLOCKS, resampling.RESAMPLES, 0)
    theirs = mapping.mapped(*as_pandas(flows), draws)
    ours = hettui.map(flows).attacks.set_index("attack")
    np.testing.assert_allclose(theirs["kept"], ours.loc[theirs.index, "kept"], atol=0.1)


def test_the_intervals_peer_gives_scikit_learns_figures():
    labels = np.arange(3000) % 3
    scores = np.random.default_rng(0).normal(labels).round(1)
    (figures, (low, high)), *_ = intervals.judge_scores(labels, scores)
    expected = [measure(labels > 0, scores) for measure in (average_precision_score, roc_auc_score)]
    assert figures[:2] == pytest.approx(expected)
    assert all((low < figures) & (figures < high))


def test_the_overlap_peer_gives_the_same_figures(flows):
    coarse = flows.exclude(set(flows.features) - {"proto", "service", "state"})
    ours = hettui.overlap(coarse)
    figures = ours.distinct_rows, ours.multi_label_rows, ours.accuracy_ceiling
    assert ours.multi_label_rows
    assert figures == pytest.approx(overlap.figures(*as_pandas(coarse)))
