"""Measuring two-class detectors on a network's test rows, with intervals."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from hettui.core.arrays import Floats
from hettui.engine.evaluation.bootstrap import UNKNOWN, Estimate, pool
from hettui.engine.evaluation.classification import attack_against_normal
from hettui.engine.evaluation.probabilities import brier_estimate, roc_estimate
from hettui.engine.evaluation.scores import Figures
from hettui.engine.transfer.detectors import AttackDetectors
from hettui.engine.transfer.networks import AttackClasses, Subset
from hettui.flows.labels import NORMAL

K = TypeVar("K", bound=Hashable)

UNMEASURED: Figures = dict.fromkeys(("mse", "auc", "detection_rate", "false_alarm_rate"), UNKNOWN)


def figures_of(
    test: Subset, attacks: AttackClasses, probabilities: Floats, scores: Floats | None = None
) -> Figures:
    """One detector on the normal rows and `attacks`, from its answer for each of all the rows.

    It flags a probability above a half. ROC-AUC is that of `scores`, if they are given.
    """
    kept = test.among(attacks)
    labels = np.unique(test.labels[kept]).tolist()
    if not labels:
        return UNMEASURED
    bootstrap = test.bootstrap.among(labels)
    ranking = probabilities if scores is None else scores
    return {
        **UNMEASURED,
        "mse": brier_estimate(probabilities, test.is_attack, bootstrap),
        "auc": roc_estimate(ranking, test.labels, bootstrap, set(labels) - {NORMAL}, kept),
        **attack_against_normal(probabilities > 0.5, bootstrap),
    }


def measure(detectors: AttackDetectors, test: Subset) -> Figures:
    """Each detector meets the normal rows and its own attacks."""
    each = []
    for attacks, detector in detectors.items():
        kept = test.among(attacks)
        probabilities = np.zeros(len(test))
        probabilities[kept] = detector(test.x[kept])
        each.append(figures_of(test, attacks, probabilities))
    return mean_of(each)


def trivial(tasks: Iterable[AttackClasses], test: Subset) -> Figures:
    """The best that one answer for every row can do: the share of attacks among them."""
    each = []
    for attacks in tasks:
        is_attack = test.is_attack[test.among(attacks)]
        share = is_attack.sum() / max(len(is_attack), 1)
        each.append(figures_of(test, attacks, np.full(len(test), share)))
    return mean_of(each)


def mean_of(each: Sequence[Figures]) -> Figures:
    """A scenario's figures: the mean over its detectors."""
    if len(each) == 1:
        return each[0]
    return {name: Estimate.mean([one[name] for one in each]) for name in UNMEASURED}


def pooled(seeds: Sequence[Mapping[K, Figures]], holdout: float) -> dict[K, Figures]:
    """Each cell's figures, over the seeds."""
    return {key: pool([seed[key] for seed in seeds], holdout) for key in seeds[0]}
