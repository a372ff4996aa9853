"""`evaluate` against a scikit-learn script, its intervals against resampling, and 25M scores."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.metrics import roc_auc_score

import hettui
from hettui.engine.evaluation.bootstrap import RESAMPLES, Bootstrap
from hettui.engine.evaluation.scores import judge
from tests.benchmarks.harness import (
    HETTUI,
    WORK,
    best_of,
    compare,
    own_memory,
    varied_unsw,
    whole_command,
)
from tests.benchmarks.peers.evaluate import DETECTORS, block_weights
from tests.real_data import IOT23, SHARED, UNSW

PEER_RESAMPLES = 100


def prepared(path):
    """The features that detectors may use, and the class, so that the peer need not choose."""
    flows = hettui.load(path)
    labels = np.array(flows.classes.names)[flows.labels()]
    return flows.frame(columns=flows.behaviour).assign(label=labels)


def whole_grid():
    files = [WORK / "evaluate-unsw.csv", WORK / "evaluate-iot23.csv"]
    for file, name in zip(files, (UNSW, IOT23), strict=True):
        prepared(SHARED / name).to_csv(file, index=False)
    named = [f"--detector={name}" for name in DETECTORS]
    ours = whole_command(*HETTUI, "evaluate", *files, *named, "--no-cache", runs=2).seconds
    for resamples in (PEER_RESAMPLES, 0):
        peer = whole_command(
            sys.executable, "-m", "tests.benchmarks.peers.evaluate", resamples, *files
        )
        note = f"{RESAMPLES} resamples against {resamples}"
        compare("6 detectors on 2 datasets", ours, "scikit-learn script", peer.seconds, note)


def intervals(rows):
    random = np.random.default_rng(0)
    labels = (random.random(rows) < 0.1).astype(np.int16)
    scores = random.normal(labels)
    ours = best_of(3, lambda: judge(scores, Bootstrap.of(labels), 0.01).overall["auc"].interval)
    tried = max(min(2_000_000 // rows, RESAMPLES), 3)
    weights = list(block_weights(rows, tried))
    peer = best_of(1, lambda: [roc_auc_score(labels, scores, sample_weight=w) for w in weights])
    note = f"the peer scaled up from {tried} resamples"
    compare(f"intervals, {rows:,} rows", ours, "roc_auc_score", peer * RESAMPLES / tried, note)


def many_scores(rows):
    data = varied_unsw(rows)
    scores = WORK / f"scores-{rows}.parquet"
    values = np.random.default_rng(0).random(rows)
    pq.write_table(pa.table({"row": np.arange(1, rows + 1), "score": values}), scores)
    own_memory([*HETTUI, "flows", data])
    cost = own_memory([*HETTUI, "evaluate", data, "--detector", scores])
    print(f"{rows:,} scores:", f"{cost[0]:.1f} s, {cost[1]:,.0f} MB" if cost else "FAILED")


def run(sizes=(2_500_000, 25_000_000)):
    whole_grid()
    for rows in (20_000, 2_000_000):
        intervals(rows)
    for rows in sizes:
        many_scores(rows)
