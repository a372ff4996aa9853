"""scikit-learn's own checks, and the examples in the docstrings."""

import doctest
import os
from importlib.util import find_spec

import pytest
from sklearn.utils.estimator_checks import check_estimator

from hettui import estimators
from hettui.estimators import (
    MTSC,
    EnhancedAdaBoost,
    FlowDetector,
    LMNetwork,
    MLDModel,
    PortableFeatures,
    SlidingDBSCAN,
)

needs_jax = pytest.mark.skipif(not find_spec("jax"), reason="needs the extra neural")
on_request = pytest.mark.skipif(
    "HETTUI_SLOW_TESTS" not in os.environ, reason="JAX compiles for each shape, for a minute"
)
BY_ROW_ORDER = {"check_methods_sample_order_invariance", "check_methods_subset_invariance"}


# The detectors' thresholds are lowered, since the checks want outliers among Gaussian blobs.
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "ruled_out"),
    [
        (SlidingDBSCAN(eps=0.2, min_pts=5), BY_ROW_ORDER),
        (FlowDetector(threshold=0.5), BY_ROW_ORDER),
        (PortableFeatures(columns=("duration",)), BY_ROW_ORDER),
        (MTSC(), set()),
        (EnhancedAdaBoost(trees=3, stages=3), set()),
        (LMNetwork(hidden=3, lm_epochs=15), set()),
        pytest.param(
            MLDModel(gan_steps=1, pretrain_epochs=1), set(), marks=[needs_jax, on_request]
        ),
    ],
    ids=lambda one: type(one).__name__,
)
def test_scikit_learns_checks(estimator, ruled_out):
    check_estimator(estimator, expected_failed_checks=dict.fromkeys(ruled_out, "row order counts"))


@pytest.mark.parametrize(
    "name",
    [pytest.param(one, marks=[needs_jax] * (one == "MLDModel")) for one in estimators.__all__],
)
def test_an_estimators_example(name):
    (example,) = doctest.DocTestFinder(recurse=False).find(getattr(estimators, name))
    assert example.examples
    assert not doctest.DocTestRunner().run(example).failed


def test_the_packages_example():
    assert doctest.testmod(estimators).failed == 0
