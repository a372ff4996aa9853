"""The measures against scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics as oracle

from hettui.engine.models.fitting import PredictedLabels
from hettui.engine.models.metrics import classification_report
from hettui.engine.models.sampling import sample
from hettui.engine.models.targets import Targets

CLASSES = ("normal", "a", "b", "c")
ALL_SETS = (np.arange(1, 16)[:, None] >> np.arange(4) & 1).astype(bool)


def case(seed, sets, rows=300):
    random = np.random.default_rng(seed)
    true, wrong = random.integers(len(sets), size=(2, rows))
    given = np.where(random.random(rows) < 0.6, true, wrong)
    scores = (sets[true] + random.normal(size=(rows, 4))).round(1)
    truth = Targets(CLASSES, sets, true, sets[true].argmax(axis=1))
    return truth, PredictedLabels(CLASSES, sets, given, scores), np.arange(rows)


@pytest.mark.parametrize("seed", range(3))
def test_multi_label_measures(seed):
    truth, answers, scored = case(seed, ALL_SETS)
    result, pair = (
        classification_report(truth, answers, scored),
        (truth.matrix, ALL_SETS[answers.set_of]),
    )
    precision, recall, f1, _ = oracle.precision_recall_fscore_support(*pair, average="samples")
    only_own = (pair[1] == np.eye(4, dtype=bool)[truth.main]).all(axis=1)
    assert result.metrics == pytest.approx(
        {
            "accuracy": ((pair[0] == pair[1]).all(axis=1) | only_own).mean(),
            "macro_f1": oracle.f1_score(*pair, average="macro"),
            "example_precision": precision,
            "example_recall": recall,
            "example_f1": f1,
            "subset_accuracy": oracle.accuracy_score(*pair),
            "hamming_loss": oracle.hamming_loss(*pair),
        }
    )
    by_class = result.classes[["precision", "recall", "f_measure", "rows"]].to_numpy().T
    np.testing.assert_allclose(by_class, oracle.precision_recall_fscore_support(*pair))
    negatives = oracle.multilabel_confusion_matrix(*pair)[:, 0]
    np.testing.assert_allclose(result.classes["fpr"], negatives[:, 1] / negatives.sum(axis=1))
    areas = oracle.roc_auc_score(truth.matrix, answers.probabilities, average=None)
    np.testing.assert_allclose(result.classes["roc_area"], areas)


def test_with_one_label_a_row_the_confusion_matrix_and_accuracy_are_the_usual_ones():
    truth, answers, scored = case(0, np.eye(4, dtype=bool))
    result = classification_report(truth, answers, scored)
    assert np.array_equal(result.confusion, oracle.confusion_matrix(truth.main, answers.set_of))
    assert result.metrics["accuracy"] == pytest.approx((truth.main == answers.set_of).mean())


def test_each_cell_opens_as_many_rows_as_it_counts():
    result = classification_report(*case(0, ALL_SETS))
    opened = [[len(result.places(true, given)) for given in CLASSES] for true in CLASSES]
    assert opened == result.confusion.to_numpy().tolist()
    assert [len(result.places(name)) for name in CLASSES] == result.classes["rows"].tolist()


def test_exact_label_sets_are_no_confusion():
    truth, answers, scored = case(0, ALL_SETS)
    result = classification_report(
        truth, PredictedLabels(CLASSES, ALL_SETS, truth.set_of, answers.probabilities), scored
    )
    assert np.array_equal(result.confusion, np.diag(truth.matrix.sum(axis=0)))


def test_a_sample_that_favours_rare_classes_does_not_bend_the_roc_area():
    labels = np.repeat([0, 1, 2], [20_000, 500, 500])
    scores = np.tile(np.array([0.0, 0.5, 1.0])[labels, None], 3)
    truth = Targets.single(labels, CLASSES[:3])
    scored = sample(labels, 1000, seed=0)
    result = classification_report(
        truth, PredictedLabels(CLASSES[:3], truth.sets, labels, scores[scored]), scored
    )
    assert result.classes["roc_area"][1] == pytest.approx(20_000 / 20_500)
