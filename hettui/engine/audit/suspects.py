"""Suspect labels, from the out-of-fold predictions of a random forest.

Each round halves the rows at random and grows a tree on each half, to vote on the other. The votes
are then weighed by how often each label is given in error, as in confident learning (Northcutt,
Jiang and Chuang, 2021).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.audit.reasons import reasons
from hettui.engine.audit.sample import stratified_rows, weights_of
from hettui.engine.features.encoder import FeatureEncoder
from hettui.flows.table import Flows

_ROUNDS = 48  # a bit of a row's 64-bit hash each
_TRAINING_ROWS = 50_000
_LEAF_ROWS = 5
_FEATURE_SHARE = 0.25
_SURE = 0.85
_FLOOR = 0.001  # so few votes cannot show that a probability is any lower


@dataclass(frozen=True, eq=False)
class Suspects:
    """The rows for which another label is likelier than their own."""

    flows: Flows
    table: pd.DataFrame
    """`row`, `label`, `suggested`, `score` and `why`, most suspect first. The index is the
    position in `flows`."""


def find_suspects(flows: Flows, progress: Progress = silent) -> Suspects:
    """Rank the rows by the estimated probability that their label is wrong."""
    flows.require_labels("Checking the labels")
    if np.count_nonzero(flows.class_counts) < 2:
        raise InputError("checking the labels needs two classes", "Give data with more classes")
    if not flows.behaviour:
        raise InputError("no column describes what the flows did", "Exclude fewer columns")
    runner = flows.runner.here
    rows = stratified_rows(flows, _TRAINING_ROWS, progress)
    encoder = FeatureEncoder.fit(flows, rows, flows.behaviour)
    read = encoder.reader(flows)
    sample = read(rows)
    labels = flows.labels(rows)
    weights = weights_of(flows, labels)
    training = (sample.astype(np.float32), labels, weights, rows)
    rounds = [(*training, number) for number in range(_ROUNDS)]
    forest = list(runner.run(_grow_pair, rounds, "Growing trees", progress))
    classes = len(flows.classes.names)

    def judge(block: slice) -> tuple[pd.DataFrame, Ints]:
        votes = _votes(forest, read(block), np.arange(block.start, block.stop), classes)
        return _outvoted(votes, flows.labels(block), block.start)

    jobs = [(block,) for block in runner.blocks(len(flows), len(flows.behaviour) + classes)]
    parts, sure_counts = zip(*runner.run(judge, jobs, "Checking labels", progress), strict=True)
    found = _ranked(pd.concat(parts), np.sum(sure_counts, axis=0))
    names = np.array(flows.classes.names, object)
    table = {
        "row": flows.input_rows(found.index.to_numpy()),
        "label": names[found["label"]],
        "suggested": names[found["suggested"]],
        "score": found["score"],
        "why": reasons(flows, encoder, sample, labels, found, progress),
    }
    return Suspects(flows, pd.DataFrame(table, found.index))


def _in_second_half(rows: Ints, number: int) -> Bools:
    """A round's coin for each position."""
    coins: Bools = pd.util.hash_array(rows.astype(np.int64) + 1) >> np.uint64(number) & 1 == 1
    return coins


def _grow_pair(x: Floats, labels: Ints, weights: Floats, rows: Ints, number: int) -> list[Any]:
    """A tree for each half, grown on the other. None where the other has no rows."""
    from sklearn.tree import DecisionTreeClassifier

    second = _in_second_half(rows, number)
    trees = []
    for others in (second, ~second):
        tree = DecisionTreeClassifier(
            criterion="entropy",
            min_samples_leaf=int(np.clip(len(rows) // 50, 1, _LEAF_ROWS)),
            max_features=max(_FEATURE_SHARE, x.shape[1] ** -0.5),
            random_state=number,
        )
        trees.append(tree.fit(x[others], labels[others], weights[others]) if others.any() else None)
    return trees


def _votes(forest: list[list[Any]], x: Floats, rows: Ints, classes: int) -> Floats:
    """Rows by classes: the mean probability from the trees that did not see the row."""
    singles = x.astype(np.float32, order="C")
    votes = np.zeros((len(rows), classes))
    for number, pair in enumerate(forest):
        second = _in_second_half(rows, number)
        for tree, own in zip(pair, map(np.flatnonzero, (~second, second)), strict=True):
            if tree is not None and len(own):
                votes[np.ix_(own, tree.classes_)] += tree.predict_proba(singles[own])
    shares: Floats = votes / votes.sum(axis=1, keepdims=True)
    return shares


def _outvoted(votes: Floats, labels: Ints, start: int) -> tuple[pd.DataFrame, Ints]:
    """The rows with a likelier label, and by class: sure rows, and those that carry it wrongly."""
    likeliest = votes.argmax(axis=1)
    best = votes.max(axis=1)
    own = votes[np.arange(len(labels)), labels]
    sure = best > _SURE
    counted = (likeliest[sure], labels[sure & (own < best)])
    counts = np.array([np.bincount(one, minlength=votes.shape[1]) for one in counted])
    rows = np.flatnonzero(own < best)
    cells = {"label": labels[rows], "suggested": likeliest[rows], "own": own[rows]}
    return pd.DataFrame(cells, rows + start), counts


def _ranked(found: pd.DataFrame, sure_counts: Ints) -> pd.DataFrame:
    """Bayes' rule: the odds against a label, times the rate at which other classes get it."""
    sure, wrong = sure_counts
    error_rates = (wrong + 0.5) / (sure.sum() - sure + 1)
    odds = error_rates[found["label"]] * (1 - found["own"]) / (found["own"] + _FLOOR)
    return found.assign(score=odds / (1 + odds)).sort_values(
        "score", ascending=False, kind="stable"
    )
