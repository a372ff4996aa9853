"""`evaluate`'s table for scikit-learn's four detectors and the floors, as a researcher's script.

`python -m tests.benchmarks.peers.evaluate RESAMPLES FILE...` takes prepared CSV files. Cells run on
every core. Each resample weights the rows, so that nothing is copied or fitted again.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

from tests.benchmarks.peers.intervals import BLOCKS, FALSE_ALARMS, class_numbers, judge_scores
from tests.benchmarks.peers.mapping import scores as type_scores
from tests.benchmarks.peers.tables import NOT_BEHAVIOUR, numbers

FIT_ROWS = 25_000
FLOORS = ("random", "best-column")
DETECTORS = ("isolation-forest", "lof", "knn", "pca", *FLOORS)


def evaluate(data, detector):
    """For `wide`: one detector and the floors, with each attack's type."""
    labels, fitted = class_numbers(data.frame.label), fitted_rows(len(data.frame))
    x = matrix(data.frame.drop(columns=["label", *NOT_BEHAVIOUR]), fitted)
    dict(type_scores(numbers(data.frame), data.frame.label))
    for name in (detector, *FLOORS):
        judge_scores(labels, scores_of(name, x, fitted, labels > 0))


def fitted_rows(rows):
    return np.sort(np.random.default_rng(0).choice(rows, min(rows, FIT_ROWS), replace=False))


def matrix(frame, fitted):
    sizes = frame.select_dtypes("number").fillna(0)
    logs = np.sign(sizes) * np.log1p(sizes.abs())
    scaled = (logs - logs.iloc[fitted].mean()) / logs.iloc[fitted].std(ddof=0).replace(0, 1)
    indicators = [
        frame[name] == value
        for name in frame.columns.difference(sizes.columns, sort=False)
        for value in frame[name].iloc[fitted].value_counts().index[:32]
    ]
    return np.column_stack([scaled, *indicators]).astype(float)


def scores_of(name, x, fitted, attack):
    rest = np.delete(np.arange(len(x)), fitted)
    scores = np.empty(len(x))
    if name == "isolation-forest":
        return -IsolationForest(random_state=0).fit(x[fitted]).score_samples(x)
    if name == "lof":
        lof = LocalOutlierFactor(novelty=True).fit(x[fitted])
        scores[fitted] = -lof.negative_outlier_factor_
        scores[rest] = -lof.score_samples(x[rest]) if len(rest) else []
        return scores
    if name == "knn":
        index = NearestNeighbors().fit(x[fitted])
        scores[fitted] = index.kneighbors()[0][:, -1]
        scores[rest] = index.kneighbors(x[rest])[0][:, -1] if len(rest) else []
        return scores
    if name == "pca":
        kept = PCA(0.95).fit(x[fitted]).n_components_
        rank = np.linalg.matrix_rank(np.cov(x[fitted].T))
        pca = PCA(min(kept, rank - 1)).fit(x[fitted])
        return np.square(x - pca.inverse_transform(pca.transform(x))).sum(axis=1)
    if name == "random":
        return np.random.default_rng(0).random(len(x))
    areas = np.array([roc_auc_score(attack[fitted], column) for column in x[fitted].T]) - 0.5
    best = np.abs(areas).argmax()
    return np.sign(areas[best]) * x[:, best]


def figures(labels, scores, weights=None):
    """ROC-AUC and recall, for all attacks and then for each; and average precision."""
    weights = np.ones(len(labels)) if weights is None else weights
    found = [average_precision_score(labels > 0, scores, sample_weight=weights)]
    for wanted in (labels > 0, *(labels == label for label in range(1, labels.max() + 1))):
        rows = wanted | (labels == 0)
        if weights[wanted].any():
            alarms, caught, _ = roc_curve(wanted[rows], scores[rows], sample_weight=weights[rows])
            found += [np.trapezoid(caught, alarms), np.interp(FALSE_ALARMS, alarms, caught)]
        else:
            found += [np.nan, np.nan]
    return found


def block_weights(rows, resamples):
    random = np.random.default_rng(0)
    block = np.arange(rows) * BLOCKS // rows
    return (random.multinomial(BLOCKS, [1 / BLOCKS] * BLOCKS)[block] for _ in range(resamples))


def cell(name, x, fitted, labels, resamples):
    scores = scores_of(name, x, fitted, labels > 0)
    values = figures(labels, scores)
    resampled = [figures(labels, scores, one) for one in block_weights(len(labels), resamples)]
    return values, np.nanquantile([values, *resampled], [0.025, 0.975], axis=0)


def grid(frame, resamples, jobs=-1):
    """By detector. `frame` has the features that detectors may use, and `label`."""
    classes = ["normal", *sorted(set(frame["label"]) - {"normal"})]
    labels = pd.Categorical(frame["label"], classes).codes
    fitted = fitted_rows(len(frame))
    x = matrix(frame.drop(columns="label"), fitted)
    cells = Parallel(jobs)(delayed(cell)(name, x, fitted, labels, resamples) for name in DETECTORS)
    return dict(zip(DETECTORS, cells, strict=True))


if __name__ == "__main__":
    for path in sys.argv[2:]:
        print(grid(pd.read_csv(path), int(sys.argv[1])))
