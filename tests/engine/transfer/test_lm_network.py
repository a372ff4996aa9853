from dataclasses import replace

import numpy as np
import pytest

from hettui.engine.features.encoder import Feature
from hettui.engine.models.classifiers import lm_network, marquardt
from hettui.engine.models.classifiers.lm_network import _merged, _parted, fit_lm_network
from hettui.engine.models.classifiers.marquardt import WeightedRows
from hettui.engine.models.contract import Examples, TrainingLog
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.targets import Targets


def examples(x, labels, classes, names=None):
    names = names or [f"f{at}" for at in range(x.shape[1])]
    return Examples(tuple(map(Feature, names)), x, Targets.single(labels, classes))


def test_the_normal_equations_match_a_numerical_jacobian():
    random = np.random.default_rng(0)
    x, y, counts = random.random((1500, 3)), random.random(1500), random.integers(1, 4, 1500)
    weights = marquardt.first_weights(3, 4, random)
    every = np.repeat(x, counts, axis=0)
    steps = np.eye(len(weights)) * 1e-6
    moved = [
        marquardt.outputs(weights + s, every) - marquardt.outputs(weights - s, every) for s in steps
    ]
    jacobian = np.column_stack(moved) / 2e-6
    errors = marquardt.outputs(weights, every) - np.repeat(y, counts)
    hessian, gradient = marquardt.normal_equations(weights, WeightedRows.of(x, y, counts))
    np.testing.assert_allclose(hessian, jacobian.T @ jacobian / len(every), atol=1e-5)
    np.testing.assert_allclose(gradient, jacobian.T @ errors / len(every), atol=1e-7)


def test_a_smooth_function_is_learned_in_a_few_epochs():
    random = np.random.default_rng(0)
    x = random.random((300, 2))
    rows = WeightedRows.of(x, np.sin(3 * x[:, 0]) * x[:, 1], np.ones(300))
    trained = marquardt.train(
        marquardt.first_weights(2, 10, random), rows, rows, 40, lambda _: None
    )
    assert rows.error(trained) < 1e-5


def test_noise_stops_early_with_the_best_validation_weights():
    random = np.random.default_rng(0)
    training, validation = (
        WeightedRows.of(random.random((150, 8)), random.random(150), np.ones(150)) for _ in range(2)
    )
    errors = []
    start = marquardt.first_weights(8, 10, random)
    trained = marquardt.train(start, training, validation, 320, errors.append)
    assert len(errors) < 20
    assert validation.error(trained) == min(errors) < errors[-1]


def test_a_third_validates_and_equal_rows_stay_together():
    distinct = np.random.default_rng(0).random((90, 2))
    training, validation = _parted(*_merged(np.tile(distinct, (3, 1))), np.arange(270) % 2 == 0, 0)
    assert (len(training.y), len(validation.y)) == (60, 30)
    assert not set(training.x[0]) & set(validation.x[0])


@pytest.mark.parametrize(
    ("classes", "networks"), [(("normal", "dos", "scan"), 2), (("a", "b", "c"), 3)]
)
def test_one_8_10_1_network_for_each_attack(classes, networks):
    labels = np.arange(300) % 3
    x = np.random.default_rng(0).random((300, 12)) + 5 * (labels[:, None] == np.arange(12) % 3)
    model = fit_lm_network(examples(x, labels, classes), ModelSettings(), TrainingLog())
    assert model.weights.shape == (networks, (8 + 1) * 10 + 10 + 1)
    assert (model.predict(x).chosen.argmax(axis=1) == labels).mean() > 0.98
    with pytest.raises(ValueError, match="weights"):
        replace(model, weights=model.weights[:, 1:])


def test_the_papers_inputs_are_found_by_name_whatever_their_window():
    names = [
        "duration",
        "count",
        "reject_rate_0.5s",
        "service_reject_rate_2s",
        "client_flows_last9",
    ]
    assert lm_network.paper_inputs(names) == [2, 1, 4]


def test_the_critical_eigenvalue_passes_over_a_constant_and_a_lone_column():
    random = np.random.default_rng(0)
    shared = random.normal(size=(500, 1)) + 0.1 * random.normal(size=(500, 120))
    x = np.column_stack([np.ones(500), random.normal(size=500), shared])
    ranked = lm_network.by_critical_eigenvalue(x).tolist()
    assert 0 not in ranked
    assert ranked[-1] == 1


def test_pca_selection_says_what_it_chose():
    x, log = np.random.default_rng(0).random((60, 3)), TrainingLog()
    given = examples(x, np.arange(60) % 2, ("normal", "dos"), ["count", "b", "c"])
    fit_lm_network(given, ModelSettings(select="pca"), log)
    assert log.notes[0].startswith("lm-network chose by critical eigenvalue")
