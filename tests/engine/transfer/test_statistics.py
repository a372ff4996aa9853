from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn.metrics import brier_score_loss, roc_auc_score

from hettui.engine.transfer.drift import distance
from hettui.engine.transfer.measuring import figures_of
from hettui.engine.transfer.networks import Subset
from hettui.engine.transfer.permutation import compare_types

cells = st.lists(st.integers(0, 6), min_size=1, max_size=30).map(lambda v: np.array(v, float))


@given(cells, cells)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_shift_of_numbers_is_kolmogorov_smirnov(first, second):
    assert distance(first, second, False) == pytest.approx(ks_2samp(first, second).statistic)


def test_the_shift_of_text_ignores_the_order_of_codes():
    assert distance(np.array([0.0, 2]), np.array([1.0, 3]), True) == 1


@given(cells, cells)
def test_auc_with_ties_and_mse_leave_out_other_attacks(normal, attacks):
    labels = np.repeat([0, 1, 2], [len(normal), len(attacks), 2])
    scores = np.concatenate([normal, attacks, [0, 6]]) / 6
    rows = np.arange(len(labels))
    test = Subset(rows, scores[:, None], labels, ("normal", "a", "b"), rows)
    figures = figures_of(test, frozenset("a"), scores)
    assert figures["auc"].value == pytest.approx(roc_auc_score(labels[:-2], scores[:-2]))
    assert figures["mse"].value == pytest.approx(brier_score_loss(labels[:-2], scores[:-2]))


@pytest.mark.parametrize("seed", range(3))
def test_the_p_value_is_near_that_of_every_permutation(seed):
    auc, types = np.random.default_rng(seed).random((6, 6)), list("aaabbc")

    def difference(kinds):
        pairs = [(a, b) for a in range(6) for b in range(6) if a != b]
        same = [auc[pair] for pair in pairs if kinds[pair[0]] == kinds[pair[1]]]
        return np.mean(same) - np.mean([auc[a, b] for a, b in pairs if kinds[a] != kinds[b]])

    exact = np.mean([difference(k) >= difference(types) - 1e-12 for k in set(permutations(types))])
    test = compare_types(auc, types, 9999, seed)
    assert test.p_value == pytest.approx(exact, abs=0.02)
    assert test.same_type_auc - test.other_auc == pytest.approx(difference(types))


def test_a_planted_effect_is_found_and_its_opposite_is_not():
    types = np.array(list("aaabbbccc"))
    same = (types[:, None] == types).astype(float)
    assert compare_types(0.5 + 0.3 * same, types, 999, 0).significant
    assert compare_types(0.8 - 0.3 * same, types, 999, 0).p_value == 1


@pytest.mark.parametrize("types", ["aaa", "abc"])
def test_nothing_to_compare(types):
    assert compare_types(np.ones((3, 3)), list(types), 99, 0) is None
