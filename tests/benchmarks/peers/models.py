"""scikit-learn's classifiers, as large as hettui's and on as many of the distinct rows."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    AdaBoostClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.metrics import classification_report, confusion_matrix
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from tests.benchmarks.peers.intervals import judge_classes, judge_scores
from tests.benchmarks.peers.tables import near_duplicate_keys

MOST_ROWS = 200_000
"""The most that ROC areas come from."""


def boosting():
    shape = {"max_iter": 150, "learning_rate": 0.07, "max_leaf_nodes": 48, "min_samples_leaf": 5}
    return HistGradientBoostingClassifier(
        **shape, max_features=0.5, l2_regularization=1, early_stopping=False, random_state=0
    )


def train(data, max_rows):
    known, (x, y) = split(coded(data.frame, texts_of(data.frame)), 0.3, max_rows)
    measure(y, boosting().fit(*known).predict_proba(x))


def compare(data, max_rows):
    """Boosting, a forest, and the vote of AdaBoost with a second forest on a log scale."""
    known, (x, y) = split(coded(data.frame, texts_of(data.frame)), 0.3, max_rows)
    weights, logs = compute_sample_weight("balanced", known[1]), (np.log1p(known[0]), known[1])
    forest = RandomForestClassifier(100, n_jobs=-1, random_state=0)
    stage = DecisionTreeClassifier(max_depth=8, max_features="sqrt")
    adaboost = AdaBoostClassifier(stage, n_estimators=50, learning_rate=0.2, random_state=0)
    voters = [
        forest.fit(*logs, np.sqrt(weights)).predict_proba(np.log1p(x)),
        adaboost.fit(*logs, weights).predict_proba(np.log1p(x)),
    ]
    alone = forest.fit(*known, np.sqrt(weights)).predict_proba(x)
    for chances in (boosting().fit(*known).predict_proba(x), sum(voters) / 2, *voters, alone):
        measure(y, chances)


def save_model(frame, path):
    texts = texts_of(frame)
    table = coded(frame, texts).drop_duplicates()
    path.write_bytes(pickle.dumps((boosting().fit(*_parts(table)), texts)))


def predict(data, load, predictions=None):
    model, texts = pickle.loads(Path(load).read_bytes())
    x, y = _parts(coded(data.frame, texts))
    chances = model.predict_proba(x)
    measure(y, chances)
    if predictions:
        given = pd.Categorical.from_codes(chances.argmax(axis=1), texts["label"])
        pd.DataFrame({"row": x.index + 1, "predicted": given}).to_csv(predictions, index=False)


def texts_of(frame):
    return {name: pd.Index(frame[name].unique()) for name in frame.select_dtypes(exclude="number")}


def coded(frame, texts):
    codes = {}
    for name, known in texts.items():
        own, values = pd.factorize(frame[name])
        codes[name] = known.get_indexer(values)[own]
    return frame.assign(**codes)


def split(table, holdout, most):
    """Features and labels of at most `most` distinct rows to train on, and of those held out.

    Near-duplicates stay on one side.
    """
    table = table.drop_duplicates()
    keys = near_duplicate_keys(table.drop(columns="label"))
    first = ~keys.duplicated()
    _, held = train_test_split(
        keys[first], test_size=holdout, stratify=table.label[first], random_state=0
    )
    is_held = keys.isin(held)
    known = table[~is_held]
    return map(_parts, (known.sample(min(most, len(known)), random_state=0), table[is_held]))


def measure(labels, chances):
    given, step = chances.argmax(axis=1), -(-len(labels) // MOST_ROWS)
    classification_report(labels, given, zero_division=0), confusion_matrix(labels, given)
    judge_classes(labels, given, max(chances.shape[1], labels.max() + 1))
    for label, column in enumerate(chances.T):
        judge_scores(labels.to_numpy()[::step] == label, column[::step])


def _parts(table):
    return table.drop(columns="label"), table.label
