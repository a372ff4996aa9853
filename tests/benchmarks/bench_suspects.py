"""Suspect labels against cleanlab, on real rows with planted label noise.

cleanlab gets a cross-validated pipeline: one-hot text, five-fold `cross_val_predict` of
scikit-learn's histogram boosting, and every row ranked by self-confidence. Precision is the share
of planted rows among as many top suspects. Both start from the same DataFrame.
"""

import time
import warnings

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_predict

import hettui
from tests.benchmarks.harness import compare
from tests.engine.test_suspects import planted
from tests.real_data import KDD, NSL_TRAIN, SHARED, UNSW_PARTITION

DATASETS = {"KDD 10%": KDD, "NSL-KDD": NSL_TRAIN, "UNSW partition": UNSW_PARTITION}
NOISE = {"attacks to normal": True, "any class to any": False}


def ours(frame):
    return hettui.info(frame, check_labels=True).suspects.table.index


def cleanlab(frame):
    labels = pd.factorize(frame["label"])[0]
    x = pd.get_dummies(frame.drop(columns="label"), dtype=float)
    # Without the penalty, boosting diverges on classes of a few rows. Early stopping needs two.
    early = bool(np.bincount(labels).min() > 2) and "auto"
    model = HistGradientBoostingClassifier(
        l2_regularization=1, early_stopping=early, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # of classes with fewer rows than folds
        probabilities = cross_val_predict(model, x, labels, cv=5, method="predict_proba")
    return np.argsort(get_label_quality_scores(labels, probabilities), kind="stable")


def run(rows=40_000, wrong=500, seed=2):
    for name, path in DATASETS.items():
        for noise, to_normal in NOISE.items():
            frame, places = planted(SHARED / path, rows, wrong, to_normal, seed)
            seconds, precisions = [], []
            for rank in (ours, cleanlab):
                start = time.perf_counter()
                top = rank(frame)[:wrong]
                seconds.append(time.perf_counter() - start)
                precisions.append(np.isin(top, places).sum() / wrong)
            note = "precision {:.1%} against {:.1%}".format(*precisions)
            compare(f"{name}, {noise}", seconds[0], "cleanlab", seconds[1], note)
