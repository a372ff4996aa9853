"""Figures against scikit-learn's, resamples against resampled rows, and intervals against truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import norm
from sklearn import metrics

from hettui.engine.evaluation.bootstrap import Bootstrap, Estimate
from hettui.engine.evaluation.scores import judge


def naive(labels, scores, rate, weights=None):
    """scikit-learn's figures. Ties broken at random follow the ROC curve's straight pieces."""
    attack = labels > 0
    alarms, caught, _ = metrics.roc_curve(attack, scores, sample_weight=weights)
    return {
        "auc": metrics.roc_auc_score(attack, scores, sample_weight=weights),
        "ap": metrics.average_precision_score(attack, scores, sample_weight=weights),
        "recall": np.interp(rate + 1e-12, alarms, caught),
    }


def made_up(seed, rows, levels):
    random = np.random.default_rng(seed)
    labels = random.choice(3, rows, p=[0.7, 0.2, 0.1])
    labels[:3] = 0, 1, 2
    return labels, np.floor(levels * (random.random(rows) + 0.2 * labels))


def dependent(random, rows, correlation, burst, gap):
    """Attacks in bursts, and scores that drift. Their true ROC-AUC and recall are known."""
    runs = random.geometric(np.tile([0.1 / burst, 1 / burst], rows))
    labels = np.repeat(np.arange(len(runs[:rows])) % 2, runs[:rows])[:rows]
    noise = random.normal(size=rows + 200) * np.sqrt(1 - correlation**2)
    return labels, lfilter([1], [1, -correlation], noise)[200:] + gap * labels


@given(
    st.integers(0, 99),
    st.sampled_from([3, 10, 143, 2000]),
    st.sampled_from([0, 1, 3, 40, 10**9]),
    st.sampled_from([0, 0.01, 0.29, 0.5]),
)
def test_figures_equal_scikit_learns(seed, rows, levels, rate):
    labels, scores = made_up(seed, rows, levels)
    flagged = scores > np.median(scores)
    found = judge(scores, Bootstrap.of(labels, 20), rate, flagged)
    expected = naive(labels, scores, rate) | {
        "mcc": metrics.matthews_corrcoef(labels > 0, flagged),
        "own_recall": flagged[labels > 0].mean(),
        "own_false_alarms": flagged[labels == 0].mean(),
    }
    assert {k: e.value for k, e in found.overall.items()} == pytest.approx(expected, abs=1e-8)
    for label in (1, 2):
        rows = np.isin(labels, [0, label])
        expected = naive(labels[rows], scores[rows], rate)
        for name in ("auc", "recall"):
            assert found.attacks[label][name].value == pytest.approx(expected[name], abs=1e-8)
    assert all(e.least <= e.low <= e.value <= e.high <= 1 for e in found.overall.values())
    normal = scores[labels == 0]
    assert (normal > found.threshold).mean() <= rate < (normal >= found.threshold).mean()


@pytest.mark.parametrize(("levels", "tolerance"), [(5, 1e-8), (10**9, 0.012)])
def test_a_resample_is_the_figure_of_its_rows(levels, tolerance):
    labels, scores = made_up(1, 4000, levels)
    labels[100:130] = 3  # too few blocks, so it gets its own
    bootstrap = Bootstrap.of(labels, 8)
    found = judge(scores, bootstrap, 0.05).overall
    for resample in range(8):
        weights = np.zeros(len(labels))
        for stratum in bootstrap.strata.values():
            weights[stratum.rows] = np.repeat(stratum.draws[resample + 1], stratum.sizes)
        ours = {name: estimate.resampled[resample] for name, estimate in found.items()}
        assert ours == pytest.approx(naive(labels, scores, 0.05, weights), abs=tolerance)


@pytest.mark.parametrize(("correlation", "burst"), [(0, 1), (0.9, 10)])
def test_intervals_cover_the_truth_in_95_percent(correlation, burst):
    random = np.random.default_rng(5)
    truth = [norm.cdf(1 / 2**0.5), norm.sf(norm.isf(0.05) - 1), 0]
    covered = []
    for _ in range(150):
        labels, scores = dependent(random, 4000, correlation, burst, gap=1)
        rival = dependent(random, 4000, correlation, burst, gap=0)[1] + labels
        bootstrap = Bootstrap.of(labels, 100)
        one, other = (judge(each, bootstrap, 0.05).overall for each in (scores, rival))
        found = [one["auc"], one["recall"], one["auc"] - other["auc"]]
        covered.append([e.low <= true <= e.high for e, true in zip(found, truth, strict=True)])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.04)


def test_a_paired_difference_cancels_what_two_detectors_share():
    random = np.random.default_rng(0)
    labels, scores = dependent(random, 5000, 0.9, 10, gap=1)
    bootstrap = Bootstrap.of(labels)
    worse, better = (judge(scores + gain * labels, bootstrap, 0.01).overall for gain in (0, 0.05))
    assert better["auc"].low < worse["auc"].value
    assert (better["auc"] - worse["auc"]).low > 0


def test_a_perfect_figure_from_three_rows_is_not_certain():
    labels = np.repeat([0, 1], [500, 3])
    recall = judge(labels.astype(float), Bootstrap.of(labels), 0.01).overall["recall"]
    assert (recall.value, recall.high) == (1, 1)
    assert recall.low == pytest.approx(0.2924, abs=1e-4)


def test_seeds_that_disagree_widen_the_interval():
    labels, scores = made_up(0, 3000, 10**9)
    bootstrap = Bootstrap.of(labels)
    runs = [judge(s, bootstrap, 0.01).overall["auc"] for s in (scores, scores + 2e8 * labels)]
    pooled = Estimate.pooled(runs)
    assert pooled.low < runs[0].value < pooled.value < runs[1].value < pooled.high


def test_rows_of_a_negative_class_are_not_judged():
    labels, scores = made_up(2, 500, 40)
    labels[200:300] = -1
    found = judge(scores, Bootstrap.of(labels, 5), 0.01).overall["auc"].value
    assert found == pytest.approx(naive(labels[labels >= 0], scores[labels >= 0], 0.01)["auc"])
