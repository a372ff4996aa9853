"""A classifier's figures against scikit-learn's, and their intervals against the truth."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as oracle

from hettui.engine.evaluation.bootstrap import Bootstrap, Estimate
from hettui.engine.evaluation.classification import RocSample, classification_report
from hettui.engine.evaluation.probabilities import roc_estimate
from hettui.engine.models.targets import Targets

CLASSES = ("normal", "a", "b", "c")
ALL_SETS = (np.arange(1, 16)[:, None] >> np.arange(4) & 1).astype(bool)
SINGLE = np.eye(4, dtype=bool)


def labels_of(sets, set_of):
    return Targets(CLASSES, sets, set_of, sets[set_of].argmax(axis=1))


def case(seed, sets, rows=300):
    random = np.random.default_rng(seed)
    true, wrong = random.integers(len(sets), size=(2, rows))
    given = np.where(random.random(rows) < 0.6, true, wrong)
    return labels_of(sets, true), labels_of(sets, given)


def report(truth, given, groups=None):
    return classification_report(truth, given, Bootstrap.of(truth.main, groups=groups))


@pytest.mark.parametrize("seed", range(3))
def test_with_one_label_a_row_every_figure_is_the_usual_one(seed):
    truth, given = case(seed, SINGLE)
    scores = (truth.matrix + np.random.default_rng(seed).normal(size=(300, 4))).round(1)
    bootstrap = Bootstrap.of(truth.main)
    scored = RocSample(truth.main, np.ones(300), bootstrap, scores)
    result = classification_report(truth, given, bootstrap, scored)
    pair = truth.main, given.main
    assert np.array_equal(result.confusion, oracle.confusion_matrix(*pair))
    expected = {
        "accuracy": oracle.accuracy_score(*pair),
        "macro_f1": oracle.f1_score(*pair, average="macro"),
        "detection_rate": oracle.recall_score(truth.main > 0, given.main > 0),
        "false_alarm_rate": 1 - oracle.recall_score(truth.main == 0, given.main == 0),
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    by_class = result.classes[["precision", "recall", "f_measure", "rows"]].to_numpy().T
    np.testing.assert_allclose(by_class, oracle.precision_recall_fscore_support(*pair))
    negatives = oracle.multilabel_confusion_matrix(*pair)[:, 0]
    np.testing.assert_allclose(result.classes["fpr"], negatives[:, 1] / negatives.sum(axis=1))
    areas = oracle.roc_auc_score(truth.matrix, scores, average=None)
    np.testing.assert_allclose(result.classes["roc_area"], areas)


@pytest.mark.parametrize("seed", range(3))
def test_measures_of_label_sets(seed):
    truth, given = case(seed, ALL_SETS)
    pair = truth.matrix, given.matrix
    precision, recall, f1, _ = oracle.precision_recall_fscore_support(*pair, average="samples")
    only_own = (given.matrix == SINGLE[truth.main]).all(axis=1)
    expected = {
        "accuracy": ((pair[0] == pair[1]).all(axis=1) | only_own).mean(),
        "example_precision": precision,
        "example_recall": recall,
        "example_f1": f1,
        "subset_accuracy": oracle.accuracy_score(*pair),
        "hamming_loss": oracle.hamming_loss(*pair),
    }
    metrics = report(truth, given).metrics
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)


def test_each_row_counts_once_and_each_cell_opens_as_many_rows_as_it_counts():
    truth, given = case(0, ALL_SETS)
    result = report(truth, given)
    assert result.classes["rows"].tolist() == np.bincount(truth.main).tolist()
    opened = [[len(result.places(true, said)) for said in CLASSES] for true in CLASSES]
    assert opened == result.confusion.to_numpy().tolist()


def test_exact_label_sets_are_no_confusion_whichever_label_comes_first():
    truth, _ = case(0, ALL_SETS)
    last = 3 - truth.matrix[:, ::-1].argmax(axis=1)
    result = report(truth, Targets(CLASSES, ALL_SETS, truth.set_of, last))
    assert np.array_equal(result.confusion, np.diag(np.bincount(truth.main)))


def test_without_a_normal_class_there_are_no_alarm_rates():
    labels = np.arange(60) % 3
    result = report(Targets.single(labels + 1, CLASSES), Targets.single(labels, CLASSES[1:]))
    assert result.metrics["accuracy"] == 1
    assert "detection_rate" not in result.metrics


def test_weights_undo_a_sample_that_favours_rare_classes():
    labels = np.repeat([0, 1, 2], 100)
    weights = np.array([200.0, 5, 5])[labels]
    area = roc_estimate(labels / 2, labels, Bootstrap.of(labels), [1], weights)
    assert area.value == pytest.approx(20_000 / 20_500)


def test_copies_add_no_certainty():
    truth, given = case(0, SINGLE)
    rows = np.arange(3000) % 300
    once = report(truth, given).intervals["accuracy"]
    assert report(truth.take(rows), given.take(rows), rows).intervals["accuracy"] == once


def test_blocks_that_agree_by_chance_leave_a_share_as_unsure_as_its_rows_make_it():
    truth = np.repeat([0, 1], [500, 10])
    given = np.append(np.zeros(500, int), np.arange(10) % 2)
    result = report(Targets.single(truth, CLASSES), Targets.single(given, CLASSES))
    wilson = binomtest(5, 10).proportion_ci(method="wilson")
    assert result.intervals["detection_rate"] == pytest.approx(wilson)
    assert result.by_class["a"]["recall"].interval == pytest.approx(wilson)


def test_a_class_that_is_always_missed_may_still_have_an_f_measure_but_no_high_one():
    truth = Targets.single(np.arange(1000) % 80 == 0, CLASSES)
    result = report(truth, Targets.single(np.zeros(1000), CLASSES))
    assert 0.2 < result.by_class["a"]["f_measure"].high < 0.5


def test_intervals_cover_the_truth_when_errors_come_in_bursts():
    """Runs of 10 rows share a class and an answer. One in five is given the next class."""
    random = np.random.default_rng(0)
    shares = np.array([0.7, 0.15, 0.1, 0.05])
    f1 = 1.6 * shares / (1.8 * shares + 0.2 * np.roll(shares, 1))
    expected = {"accuracy": 0.8, "false_alarm_rate": 0.2, "macro_f1": f1.mean()}
    covered = []
    for _ in range(100):
        true = random.choice(4, 300, p=shares)
        given = (true + (random.random(300) < 0.2)) % 4
        ends = report(*(labels_of(SINGLE, one.repeat(10)) for one in (true, given))).intervals
        covered.append(
            [ends[name][0] <= value <= ends[name][1] for name, value in expected.items()]
        )
    assert np.mean(covered, axis=0).min() >= 0.9


def test_more_splits_of_the_same_rows_narrow_an_interval_only_so_far():
    figure = report(*case(0, SINGLE)).figures["accuracy"]
    pooled = Estimate.over_splits([figure] * 10, holdout=0.3)
    narrowed = (pooled.high - pooled.low) / (figure.high - figure.low)
    assert narrowed == pytest.approx((1 / 10 + 3 / 7) ** 0.5, abs=0.02)
