"""How good a model's predictions are. Every model is measured alike, against sets of labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.evaluation.confusion import Confusion
from hettui.engine.evaluation.roc import roc_area
from hettui.engine.models.fitting import PredictedLabels
from hettui.engine.models.sampling import sample
from hettui.engine.models.targets import Targets

MOST_SCORED_ROWS = 200_000
_BLOCK_ROWS = 1 << 20


@dataclass(frozen=True, eq=False)
class ClassificationReport:
    """A model's metrics on a test set: overall, by class, and as a confusion matrix."""

    metrics: dict[str, float]
    classes: pd.DataFrame
    """A row a class: class, rows, tpr, fpr, precision, recall, f_measure, roc_area."""
    confusion: pd.DataFrame
    """Rows of each true class (the index) that were given each class (the columns)."""
    unseen: tuple[str, ...]
    """The classes that the rows have and the model never saw."""
    _truth: Targets
    _given: Bools
    _given_of: Ints

    def places(self, actual: str, predicted: str | None = None) -> Ints:
        """The measured rows behind a cell of `confusion`, or all those of a true class."""
        true = self._truth.sets
        given = self._given
        names = self._truth.classes
        a = names.index(actual)
        if predicted is None:
            return np.flatnonzero(true[self._truth.set_of, a])
        p = names.index(predicted)
        counts = true[:, a, None] & given[:, p] & ((a == p) | ~(true[:, p, None] & given[:, a]))
        return np.flatnonzero(counts[self._truth.set_of, self._given_of])


def places_to_score(truth: Targets) -> Ints:
    """The rows that ROC areas come from: all of them, or of very many a sample by class."""
    return sample(truth.set_of, MOST_SCORED_ROWS, seed=0)


def classification_report(
    truth: Targets, predicted: PredictedLabels, scored: Ints
) -> ClassificationReport:
    """Compare predicted labels with the truth. Their probabilities are of the rows `scored`."""
    truth, places = _with_classes(truth, predicted.classes)
    sets = np.zeros((len(predicted.sets), len(truth.classes)), bool)
    sets[:, places] = predicted.sets
    true, given, own, rows = _cases(truth, sets, predicted.set_of)
    shown = np.flatnonzero((true | given).any(axis=0))
    names = [truth.classes[place] for place in shown]
    areas = _roc_areas(truth, scored, predicted.probabilities, places)
    true_shown = true[:, shown]
    given_shown = given[:, shown]
    classes = _per_class(names, true_shown, given_shown, rows).assign(roc_area=areas[shown])
    only_own = given[np.arange(len(own)), own] & (given.sum(axis=1) == 1)
    metrics = _metrics(true_shown, given_shown, only_own, rows, float(classes["f_measure"].mean()))
    confusion = pd.DataFrame(_confusion(true_shown, given_shown, rows), names, names)
    unseen = tuple(truth.classes[place] for place in np.setdiff1d(shown, places))
    return ClassificationReport(metrics, classes, confusion, unseen, truth, sets, predicted.set_of)


def _with_classes(truth: Targets, wanted: tuple[str, ...]) -> tuple[Targets, Ints]:
    """`truth`, with any of `wanted` that it lacks, and their places. Letter case may differ."""
    classes = list(truth.classes)
    spelled = {name.casefold(): name for name in classes if name not in wanted}
    own = [name if name in classes else spelled.get(name.casefold(), name) for name in wanted]
    classes += [name for name in own if name not in classes]
    sets = np.pad(truth.sets, [(0, 0), (0, len(classes) - len(truth.classes))])
    places = np.array([classes.index(name) for name in own])
    return Targets(tuple(classes), sets, truth.set_of, truth.main), places


def _cases(truth: Targets, sets: Bools, set_of: Ints) -> tuple[Bools, Bools, Ints, Ints]:
    """Each combination of true set, given set and own label that occurs, and its rows."""
    shape = (len(truth.sets), len(sets), len(truth.classes))
    tallies = []
    for start in range(0, len(truth), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        keys = np.ravel_multi_index((truth.set_of[block], set_of[block], truth.main[block]), shape)
        tallies.append(pd.Series(keys).value_counts())
    rows = pd.concat(tallies).groupby(level=0).sum()
    true, given, own = np.unravel_index(rows.index.to_numpy(), shape)
    return truth.sets[true], sets[given], own, rows.to_numpy()


def _metrics(
    true: Bools, given: Bools, only_own: Bools, rows: Ints, macro_f1: float
) -> dict[str, float]:
    hits = (true & given).sum(axis=1)
    exact = (true == given).all(axis=1)
    trues = true.sum(axis=1)
    givens = given.sum(axis=1)

    def mean(values: Floats | Bools) -> float:
        return float(np.average(values, weights=rows))

    return {
        "accuracy": mean(exact | only_own),
        "macro_f1": macro_f1,
        "example_precision": mean(hits / givens),
        "example_recall": mean(hits / trues),
        "example_f1": mean(2 * hits / (trues + givens)),
        "subset_accuracy": mean(exact),
        "hamming_loss": mean((true != given).mean(axis=1)),
    }


def _per_class(names: list[str], true: Bools, given: Bools, rows: Ints) -> pd.DataFrame:
    cells = (true & given, ~true & given, ~true & ~given, true & ~given)
    counts = [Confusion(*four) for four in np.array([rows @ cell for cell in cells]).T.tolist()]
    return pd.DataFrame(
        {
            "class": names,
            "rows": rows @ true,
            "tpr": [count.recall for count in counts],
            "fpr": [count.false_alarm_rate for count in counts],
            "precision": [count.precision for count in counts],
            "recall": [count.recall for count in counts],
            "f_measure": [count.f1 for count in counts],
        }
    )


def _confusion(true: Bools, given: Bools, rows: Ints) -> Ints:
    """Two labels that a row has and was given are two hits, and no confusion of each other."""
    hits = true & given
    matrix: Ints = (true.T * rows) @ given - (hits.T * rows) @ hits + np.diag(rows @ hits)
    return matrix


def _roc_areas(truth: Targets, scored: Ints, scores: Floats, places: Ints) -> Floats:
    """NaN for a class that the model does not know. A sampled row stands for those left out."""
    areas = np.full(len(truth.classes), np.nan)
    set_of = truth.set_of[scored]
    weights = np.bincount(truth.set_of)[set_of] / np.bincount(set_of)[set_of]
    for place, probabilities in zip(places, scores.T, strict=True):
        areas[place] = roc_area(truth.sets[set_of, place], probabilities, weights)
    return areas
