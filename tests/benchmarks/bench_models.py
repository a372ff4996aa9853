"""Fitting and predicting on real rows, against scikit-learn used directly."""

from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import hettui
from hettui.engine.features.encoder import FeatureEncoder
from hettui.engine.models.classifiers.forests import exported
from hettui.engine.models.classifiers.trees import Trees, as_singles
from hettui.engine.models.contract import TrainingLog
from hettui.engine.models.fitting import fit_model
from hettui.engine.models.registry import MODELS
from hettui.engine.models.sampling import split
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.targets import Targets, distinct_records
from tests.benchmarks.harness import best_of, compare
from tests.benchmarks.peers.models import boosting
from tests.real_data import SHARED, UNSW_PARTITION


def run(training_rows=200_000, rows=500_000):
    flows = hettui.load(SHARED / UNSW_PARTITION)
    records = distinct_records(flows, flows.behaviour)
    kept = split(Targets.of_records(records).set_of, 0.3, seed=0)[0][:training_rows]
    chosen, targets, settings = (
        records.groups.first_rows[kept],
        Targets.of_records(records).take(kept),
        ModelSettings(),
    )
    read = FeatureEncoder.fit(flows, chosen, flows.behaviour).reader(flows)
    x, forest = as_singles(read(chosen)), RandomForestClassifier(100, n_jobs=-1, random_state=0)

    for name, (peer_name, peer) in {
        "mld": ("100-tree forest", forest),
        "boosted": ("scikit-learn's boosting", boosting()),
    }.items():
        ours = best_of(
            1,
            partial(
                fit_model, name, MODELS[name].fit, flows, chosen, targets, settings, TrainingLog()
            ),
        )
        theirs = best_of(1, partial(peer.fit, x, targets.main))
        compare(f"Fit {name}, {len(x):,} rows", ours, peer_name, theirs)

    fresh = as_singles(read(np.arange(rows) % len(flows)))
    grown = [exported(tree, tree.tree_.value[:, 0] / 100) for tree in forest.estimators_]
    trees = Trees.of(grown, x.shape[1], np.zeros(forest.n_classes_))
    jobs = [(fresh[start : start + 8192],) for start in range(0, rows, 8192)]
    ours = best_of(2, lambda: list(flows.runner.stream(trees.sums, jobs)))
    theirs = best_of(2, lambda: forest.predict_proba(fresh))
    compare(f"Apply the same forest, {rows:,} rows", ours, "scikit-learn", theirs)
