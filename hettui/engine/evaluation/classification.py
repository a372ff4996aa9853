"""Judging a classifier's labels: attack against normal, by class, and as sets of labels."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints, slices
from hettui.engine.evaluation.bootstrap import (
    UNKNOWN,
    Bootstrap,
    Estimate,
    as_columns,
    pool,
    ratio,
)
from hettui.engine.evaluation.probabilities import roc_estimate
from hettui.engine.evaluation.scores import Figures, judge_flags
from hettui.flows.labels import NORMAL

_SET_MEASURES = (
    "accuracy",
    "example_precision",
    "example_recall",
    "example_f1",
    "subset_accuracy",
    "hamming_loss",
)
_CHUNK = 1 << 20


class Labels(Protocol):
    """A set of labels for each row, of which one is its main label."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels' names."""

    @property
    def sets(self) -> Bools:
        """Label sets by classes."""

    @property
    def set_of(self) -> Ints:
        """Each row's place in `sets`."""

    @property
    def main(self) -> Ints:
        """Each row's own label, or its likeliest."""


class RocSample(NamedTuple):
    """The rows that ROC areas come from, each weighted by the rows that it stands for."""

    labels: Ints
    weights: Floats
    bootstrap: Bootstrap
    probabilities: Floats
    """Rows by the model's classes."""

    def area(self, column: int, label: int) -> Estimate:
        """How well one of the model's outputs tells a class from the rest."""
        scores = self.probabilities[:, column]
        return roc_estimate(scores, self.labels, self.bootstrap, [label], self.weights)


@dataclass(frozen=True, eq=False)
class ClassificationReport:
    """A model's figures on a test set: overall, by class, and as a confusion matrix."""

    figures: Figures
    by_class: dict[str, Figures]
    confusion: pd.DataFrame
    """Rows of each true class (the index) that were given each class (the columns)."""
    unseen: tuple[str, ...]
    """The classes that the rows have and the model never saw."""
    _names: list[str]
    _own: Ints
    _counted: Ints

    @classmethod
    def pooled(
        cls, runs: Sequence["ClassificationReport"], holdout: float
    ) -> "ClassificationReport":
        """Several runs as one. The counts of rows are the first run's."""
        by_class = {
            name: pool([run.by_class[name] for run in runs if name in run.by_class], holdout)
            for name in runs[0].by_class
        }
        figures = pool([run.figures for run in runs], holdout)
        return replace(runs[0], figures=figures, by_class=by_class)

    def without_rows(self) -> "ClassificationReport":
        """Without what `places` needs, which takes memory for each row."""
        return replace(self, _own=self._own[:0].copy(), _counted=self._counted[:0].copy())

    @property
    def metrics(self) -> dict[str, float]:
        """Each figure's value."""
        return {name: figure.value for name, figure in self.figures.items()}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Each figure's 95% interval."""
        return {name: figure.interval for name, figure in self.figures.items()}

    @cached_property
    def classes(self) -> pd.DataFrame:
        """A row a class: class, rows, tpr, fpr, precision, recall, f_measure, roc_area.

        Then each figure's interval, as in `recall_low` and `recall_high`.
        """
        rows = self.confusion.sum(axis=1)
        return pd.DataFrame(
            {"class": name, "rows": rows[name], **as_columns(figures)}
            for name, figures in self.by_class.items()
        )

    def places(self, actual: str, predicted: str | None = None) -> Ints:
        """The measured rows behind a cell of `confusion`, or all those of a true class."""
        if actual not in self._names:
            return np.zeros(0, int)
        wanted = self._own == self._names.index(actual)
        if predicted is not None:
            wanted &= self._counted == self._names.index(predicted)
        return np.flatnonzero(wanted)


def classification_report(
    truth: Labels, predicted: Labels, bootstrap: Bootstrap, scored: RocSample | None = None
) -> ClassificationReport:
    """Compare predicted labels with the truth, whose first class is the normal one.

    `bootstrap` resamples the rows by their own labels.
    """
    names, places = _aligned(truth.classes, predicted.classes)
    true = np.pad(truth.sets, [(0, 0), (0, len(names) - len(truth.classes))])
    given = np.zeros((len(predicted.sets), len(names)), bool)
    given[:, places] = predicted.sets
    counted = np.empty(len(truth.main), np.min_scalar_type(len(names)))
    for rows in slices(len(counted), _CHUNK):
        own = truth.main[rows]
        likeliest = places[predicted.main[rows]]
        # A model that gives a row's own label is not wrong to prefer that of an identical row.
        both_right = given[predicted.set_of[rows], own] & true[truth.set_of[rows], likeliest]
        counted[rows] = np.where(both_right, own, likeliest)

    matrix, by_class, macro_f1 = _by_class(counted, len(names), bootstrap)
    for column, label in enumerate(places):
        if scored and label in bootstrap.strata:
            by_class[label]["roc_area"] = scored.area(column, label)
    as_sets = _set_figures(true, truth.set_of, given, predicted.set_of, bootstrap)
    figures = {"accuracy": as_sets["accuracy"], "macro_f1": macro_f1} | as_sets
    if NORMAL in bootstrap.strata or NORMAL in places:
        alarms = given.sum(axis=1) > given[:, NORMAL]
        figures |= attack_against_normal(alarms[predicted.set_of], bootstrap)

    shown = [names[label] for label in by_class]
    confusion = pd.DataFrame(matrix[np.ix_(list(by_class), list(by_class))], shown, shown)
    unseen = tuple(names[label] for label in by_class if label not in places)
    named = dict(zip(shown, by_class.values(), strict=True))
    return ClassificationReport(figures, named, confusion, unseen, names, truth.main, counted)


def attack_against_normal(flagged: Bools, bootstrap: Bootstrap) -> Figures:
    """The share flagged of the attacks and of the normal rows, where there are any."""
    figures = judge_flags(flagged, bootstrap)[0]
    names = {"detection_rate": "own_recall", "false_alarm_rate": "own_false_alarms"}
    return {name: figures[own] for name, own in names.items() if own in figures}


def _aligned(classes: Sequence[str], wanted: Sequence[str]) -> tuple[list[str], Ints]:
    """`classes`, with any of `wanted` that it lacks, and their places. Letter case may differ."""
    spelled = {name.casefold(): name for name in classes if name not in wanted}
    own = [name if name in classes else spelled.get(name.casefold(), name) for name in wanted]
    names = [*classes, *(name for name in own if name not in classes)]
    return names, np.array([names.index(name) for name in own])


def _by_class(
    counted: Ints, classes: int, bootstrap: Bootstrap
) -> tuple[Ints, dict[int, Figures], Estimate]:
    """The confusion matrix, the figures of each class that occurs or is given, and macro F1."""
    matrix = np.zeros((classes, classes), np.int64)
    resamples = len(next(iter(bootstrap.strata.values())).draws)
    hits, actual, given = np.zeros((3, classes, resamples))
    for label, stratum in bootstrap.strata.items():
        counts = np.array([np.bincount(counted[b], minlength=classes) for b in stratum.blocks()])
        matrix[label] = counts.sum(axis=0)
        used = np.flatnonzero(matrix[label])
        given[used] += stratum.resampled(counts[:, used]).T
        hits[label] = stratum.resampled(counts[:, label])
        actual[label] = stratum.resampled(stratum.sizes)
    others = actual.sum(axis=0) - actual
    whole = bootstrap.estimate(0, actual[0], list(bootstrap.strata))
    random = np.random.default_rng(zlib.crc32(matrix.tobytes()))

    by_class = {}
    for label in np.flatnonzero(matrix.any(axis=0) | matrix.any(axis=1)).tolist():
        like = whole
        hit, miss = np.zeros((2, resamples))
        if own := bootstrap.strata.get(label):
            like = bootstrap.estimate(0, actual[label], [label])
            # A few rows that are all right, or all wrong, would seem certain. So each resample
            # also draws half a hit and half a miss, which is Jeffreys's prior.
            hit[1:], miss[1:] = random.gamma(0.5, len(own.rows) / own.cases, (2, resamples - 1))
        found = hits[label] + hit
        wrong = given[label] - hits[label]
        answers = replace(like, rows=min(like.rows, int(given[label, 0])))
        rest = replace(whole, rows=whole.rows - (own.cases if own else 0))
        recall = _share(like, hits[label], actual[label])
        by_class[label] = {
            "tpr": recall,
            "fpr": _share(rest, wrong, others[label]),
            "precision": _share(answers, hits[label], given[label]),
            "recall": recall,
            "f_measure": _shaped(
                like, ratio(2 * found, found + actual[label] + hit + miss + wrong)
            ),
            "roc_area": UNKNOWN,
        }
    return matrix, by_class, Estimate.mean([one["f_measure"] for one in by_class.values()])


def _shaped(like: Estimate, resampled: Floats) -> Estimate:
    """A figure that rests on the same rows as `like`."""
    return replace(like, value=float(resampled[0]), resampled=resampled[1:])


def _share(like: Estimate, part: Floats, whole: Floats) -> Estimate:
    return replace(_shaped(like, ratio(part, whole)), trials=like.rows)


def _set_figures(
    true_sets: Bools, true_of: Ints, given_sets: Bools, given_of: Ints, bootstrap: Bootstrap
) -> Figures:
    """The means over rows of how each one's predicted set matches its true set."""
    totals = []
    occurs = np.zeros(true_sets.shape[1], bool)
    for label, stratum in bootstrap.strata.items():
        sums = []
        for rows in stratum.blocks():
            pairs = true_of[rows].astype(np.int64) * len(given_sets) + given_of[rows]
            pairs, counts = np.unique(pairs, return_counts=True)
            true = true_sets[pairs // len(given_sets)]
            given = given_sets[pairs % len(given_sets)]
            occurs |= (true | given).any(axis=0)
            sums.append(_set_measures(true, given, label) @ counts)
        totals.append(stratum.resampled(np.column_stack([sums, stratum.sizes])))
    *measures, sizes = np.sum(totals, axis=0).T
    means = ratio(np.array(measures), sizes)
    means[_SET_MEASURES.index("hamming_loss")] /= occurs.sum()
    like = bootstrap.estimate(0, sizes, list(bootstrap.strata))
    figures = {name: _shaped(like, mean) for name, mean in zip(_SET_MEASURES, means, strict=True)}
    shares = ("accuracy", "subset_accuracy")
    return figures | {name: replace(figures[name], trials=like.rows) for name in shares}


def _set_measures(true: Bools, given: Bools, own: int) -> Floats:
    """`_SET_MEASURES` by rows, with the count of wrong decisions for the Hamming loss."""
    hits = (true & given).sum(axis=1)
    trues = true.sum(axis=1)
    givens = given.sum(axis=1)
    wrong = trues + givens - 2 * hits
    right = (wrong == 0) | (given[:, own] & (givens == 1))
    f1 = 2 * hits / (trues + givens)
    return np.array([right, hits / givens, hits / trues, f1, wrong == 0, wrong])
