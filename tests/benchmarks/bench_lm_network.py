"""`lm-network` beside scikit-learn's 8–10–1 tanh MLP: training time, and MSE on held-out rows.

All get the same eight inputs and the same 75% of the rows, to tell attack from normal. The MLP's
inputs are scaled beforehand, and outputs are clipped to 0..1. Means over three seeds.
"""

import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

import hettui
from hettui.core.progress import silent
from hettui.engine.models.classifiers.lm_network import paper_inputs
from hettui.engine.models.classifiers.scaling import UnitScale
from hettui.engine.transfer.detectors import Trainer, TrainingSet
from hettui.engine.transfer.networks import prepare_networks
from hettui.engine.transfer.settings import TransferSettings
from tests.benchmarks.harness import best_of, compare
from tests.real_data import IOT23, NSL_TRAIN, SHARED, UNSW

SOLVERS = {
    "adam": {"early_stopping": True, "validation_fraction": 1 / 3},
    "lbfgs": {},
}


def run(seeds=3):
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name, file in {"NSL-KDD": NSL_TRAIN, "UNSW": UNSW, "IoT-23": IOT23}.items():
        flows = hettui.load(SHARED / file)
        (seconds, mse), *peers = np.mean([trial(flows, seed) for seed in range(seeds)], axis=0)
        for solver, (peer_seconds, peer_mse) in zip(SOLVERS, peers, strict=True):
            note = f"MSE {mse:.4f} against {peer_mse:.4f}"
            compare(f"lm-network, {name}", seconds, f"MLPRegressor, {solver}", peer_seconds, note)


def trial(flows, seed):
    """Seconds and MSE, for lm-network and then for each solver."""
    settings = TransferSettings(model="lm-network", seed=seed)
    (network,), features = prepare_networks({"": flows}, settings, silent)
    train, test = network.train, network.test
    columns = paper_inputs([feature.name for feature in features])
    scale = UnitScale.fit(train.x[:, columns])
    x, held_out = (2 * scale(part.x[:, columns]) - 1 for part in (train, test))

    def measured(fit, rows):
        fitted = []
        seconds = best_of(1, lambda: fitted.append(fit()))
        return seconds, np.square(np.clip(fitted[0](rows), 0, 1) - test.is_attack).mean()

    def mlp(solver):
        shape = {"hidden_layer_sizes": (10,), "activation": "tanh", "max_iter": settings.lm_epochs}
        model = MLPRegressor(solver=solver, random_state=seed, **shape, **SOLVERS[solver])
        return model.fit(x, train.is_attack.astype(float)).predict

    def ours():
        return Trainer(features, settings, silent).fit([TrainingSet.of(train, "", None)])[0]

    return [measured(ours, test.x), *(measured(partial(mlp, s), held_out) for s in SOLVERS)]
