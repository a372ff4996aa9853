"""What is particular to each method."""

from itertools import combinations

import numpy as np
import pytest

import hettui
from hettui.engine.features.encoder import Feature
from hettui.engine.models.classifiers.ml_knn import fit_ml_knn
from hettui.engine.models.classifiers.transformations import fit_chain, fit_ranking
from hettui.engine.models.contract import Examples, TrainingLog
from hettui.engine.models.registry import MODELS
from hettui.engine.models.settings import MODEL_NAMES, ModelSettings
from hettui.engine.models.targets import Targets
from tests.engine.evaluation.test_classification import ALL_SETS, CLASSES
from tests.engine.models.made_up import QUICK, table

SETTINGS = ModelSettings(neighbours=5, base_trees=3)
FRESH = np.random.default_rng(1).normal(size=(60, 4))


def noisy_examples():
    random = np.random.default_rng(0)
    set_of = random.integers(len(ALL_SETS), size=120)
    x = ALL_SETS[set_of] + random.normal(size=(120, 4)) * 0.7
    targets = Targets(CLASSES, ALL_SETS, set_of, ALL_SETS[set_of].argmax(axis=1))
    return Examples(tuple(map(Feature, "wxyz")), x, targets)


def test_ml_knn_equals_a_naive_one():
    examples, k = noisy_examples(), SETTINGS.neighbours
    model, labels = fit_ml_knn(examples, SETTINGS, TrainingLog()), examples.targets.matrix

    def votes(point, skip=0):
        order = np.argsort(np.square(model.points - point).sum(axis=1))
        return labels[order[skip : skip + k]].sum(axis=0)

    seen = np.array([votes(point, skip=1) for point in model.points])

    def joint(event, count):
        prior = (1 + event.sum(axis=0)) / (2 + len(event))
        return prior * (1 + (event & (seen == count)).sum(axis=0)) / (k + 1 + event.sum(axis=0))

    counts = map(votes, model.scaler.apply(FRESH))
    expected = [joint(labels, c) / (joint(labels, c) + joint(~labels, c)) for c in counts]
    np.testing.assert_allclose(model.predict(FRESH).probabilities, expected)


def test_label_ranking_keeps_the_labels_that_outvote_the_neutral_one():
    model = fit_ranking(noisy_examples(), SETTINGS, TrainingLog())
    relevant, first_wins = model.against_neutral.sums(FRESH) > 0.5, model.pairs.sums(FRESH) > 0.5
    for chosen, own, wins in zip(model.predict(FRESH).chosen, relevant, first_wins, strict=True):
        votes = own.astype(int)
        for pair, first_won in zip(combinations(range(4), 2), wins, strict=True):
            votes[pair[0 if first_won else 1]] += 1
        winners = votes > (~own).sum()
        if winners.any():
            assert np.array_equal(chosen, winners)
        else:
            assert votes[chosen].tolist() == [votes.max()]


def test_each_link_of_a_chain_reads_the_decisions_before_it_and_none_after():
    model = fit_chain(noisy_examples(), SETTINGS, TrainingLog())
    last_read = np.array([link.feature.max() for link in model.links])
    assert (last_read <= [3, 4, 5, 6]).all()
    assert last_read[-1] > 3
    chances = model.predict(FRESH).probabilities[:, model.order]
    last = model.links[-1].sums(np.hstack([FRESH, chances > 0.5]))[:, 0]
    np.testing.assert_allclose(chances[:, -1], last, atol=1e-6)


@pytest.fixture
def gan():
    pytest.importorskip("jax")
    from hettui.engine.models.classifiers.mld import gan

    return gan


def test_the_critics_loss_has_a_true_gradient_penalty_and_a_bounded_last_term(gan):
    critic = ((gan.jnp.array([[3.0], [4.0]]), gan.jnp.zeros(1)),)  # its slope is 5 everywhere

    def loss(others):
        batch = gan.CriticBatch(
            np.ones((2, 2)), np.full((2, 2), others), None, np.full((2, 1), 0.5)
        )
        return float(gan.critic_loss(critic, np.zeros((2, 2)), batch, gan.LossWeights(10, 0.5)))

    assert loss(others=2.0) == pytest.approx(0 - 7 + 10 * (5 - 1) ** 2 + 0.5 * 14)
    assert loss(others=-1.0) == loss(others=-1e6) == pytest.approx(0 - 7 + 10 * (5 - 1) ** 2)


def test_each_generator_imitates_its_own_class(gan):
    random = np.random.default_rng(0)
    attacks = np.repeat(np.eye(2, dtype=bool), [190, 10], axis=0)
    rows = np.where(attacks[:, :1], 0.2, 0.8) + random.normal(size=(200, 9)) * 0.03
    made = gan.generate(
        rows.astype("f4"), attacks, ModelSettings(gan_steps=150), random, TrainingLog()
    )
    assert made.reshape(2, -1).mean(axis=1) == pytest.approx([0.2, 0.8], abs=0.15)


@pytest.mark.usefixtures("gan")
def test_the_ablations_drop_their_phases_and_the_losses_fall():
    models = ["mld", "mld-no-gan", "mld-no-pretraining"]
    runs = hettui.compare(table(), model=models, **QUICK).runs.values()
    phases = ["GAN critic", "GAN generator", "Autoencoder", "Classifier"]
    assert [list(run.curves) for run in runs] == [phases, phases[2:], phases[3:]]
    assert len({tuple(run.curves["Classifier"]) for run in runs}) == 3
    for losses in list(runs)[1].curves.values():
        assert losses[-1] < losses[0] / 2


def test_a_missing_extra_is_named_before_any_training(monkeypatch):
    monkeypatch.setattr("hettui.engine.models.registry.find_spec", lambda _: None)
    with pytest.raises(hettui.InputError, match="neural"):
        hettui.compare(table(), model=["forest", "mld"])


def test_help_lists_exactly_the_registered_models():
    assert tuple(MODELS) == MODEL_NAMES
