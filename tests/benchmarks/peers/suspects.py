"""Suspect labels, from a forest with as many votes as hettui's, on a sample as large."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from tests.benchmarks.peers.audit import info
from tests.benchmarks.peers.intervals import class_numbers
from tests.benchmarks.peers.tables import NOT_BEHAVIOUR, numbers, stratified_rows

TRAINING_ROWS = 50_000


def suspects(data):
    x = numbers(data.frame, NOT_BEHAVIOUR).to_numpy(np.float32)
    labels = class_numbers(data.frame.label)
    rows = stratified_rows(labels, TRAINING_ROWS)
    forest = RandomForestClassifier(
        48, min_samples_leaf=5, max_features=0.25, oob_score=True, n_jobs=-1, random_state=0
    )
    votes = forest.fit(x[rows], labels[rows]).predict_proba(x)
    votes[rows] = forest.oob_decision_function_
    doubt = votes.max(axis=1) - votes[np.arange(len(x)), labels]
    data.frame.assign(doubt=doubt)[doubt > 0].sort_values("doubt", ascending=False)


def info_with_suspects(data):
    info(data)
    suspects(data)
