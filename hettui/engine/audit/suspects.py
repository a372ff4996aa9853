"""Suspect labels, from the out-of-fold predictions of extremely randomised trees (Geurts, 2006).

Each round halves a sample at random and grows a tree on each half, to vote on all other rows. The
votes are then weighed by how often each label is given in error, as in confident learning
(Northcutt, Jiang and Chuang, 2021).
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.audit.reasons import reasons
from hettui.engine.audit.sample import stratified_rows, weights_of
from hettui.engine.features.encoder import FeatureEncoder
from hettui.flows.table import Flows

_ROUNDS = 48  # a bit of a row's 64-bit hash each
_TRAINING_ROWS = 50_000
_LEAF_ROWS = 3
_FEATURE_SHARE = 0.25
_SETTLING_LEAD = 3.5  # votes; a label that one tree in ten gives gets there once in 6,000 times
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
    narrow = labels.astype(np.min_scalar_type(labels.max()))  # each fit sorts them anew
    training = (np.asfortranarray(_scaled(sample)), narrow, weights_of(flows, labels))
    coins = pd.util.hash_array(rows.astype(np.int64) + 1)
    halves = [coins >> np.uint64(number) & 1 == 1 for number in range(_ROUNDS)]
    rounds = [(*training, half, number) for number, half in enumerate(halves)]
    forest = list(runner.run(_grow_pair, rounds, "Growing trees", progress))
    classes = len(flows.classes.names)

    def judge(block: slice) -> tuple[pd.DataFrame, Ints]:
        own = flows.labels(block)
        places = np.full(len(own), len(rows))
        start, stop = rows.searchsorted([block.start, block.stop])
        places[rows[start:stop] - block.start] = np.arange(start, stop)
        votes = _votes(forest, _scaled(read(block)), own, places, classes)
        return _outvoted(votes, own, block.start)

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


class _Voter(NamedTuple):
    tree: Any
    unseen: Bools
    """Which of the sample's rows it did not learn from. A last entry stands for all other rows."""


def _scaled(x: Floats) -> NDArray[np.float32]:
    """A threshold is drawn evenly between a node's extremes, so long tails must be drawn in."""
    return np.arcsinh(x.astype(np.float32, order="C"))


def _grow_pair(x: Floats, labels: Ints, weights: Floats, half: Bools, seed: int) -> list[_Voter]:
    """A tree on each half that has rows. Random thresholds need no sort, and judge as well."""
    from sklearn.tree import ExtraTreeClassifier

    voters = []
    for seen in filter(np.any, (half, ~half)):
        tree = ExtraTreeClassifier(
            criterion="entropy",
            min_samples_leaf=int(np.clip(len(x) // 50, 1, _LEAF_ROWS)),
            max_features=max(_FEATURE_SHARE, x.shape[1] ** -0.5),
            random_state=seed,
        )
        tree.fit(x, labels, weights * seen, check_input=False)  # it skips the rows of no weight
        voters.append(_Voter(tree, np.append(~seen, True)))
    return voters


def _votes(
    forest: list[list[_Voter]], x: NDArray[np.float32], labels: Ints, places: Ints, classes: int
) -> Floats:
    """Rows by classes: the mean probability from the trees that did not see the row.

    `places` are the rows' in the sample. A row takes no more votes once its own label is
    `_SETTLING_LEAD` ahead of all others together, as in Wald's sequential test.
    """
    known = forest[0][0].tree.classes_
    sides = np.where(labels[:, None] == known, 1.0, -1.0)
    votes = np.zeros(sides.shape)
    totals = np.empty(sides.shape)
    rows = np.arange(len(x))
    for pair in forest:
        for tree, unseen in pair:
            votes += tree.predict_proba(x, check_input=False) * unseen[places, None]
        settled = np.einsum("rc,rc->r", votes, sides) > _SETTLING_LEAD
        if settled.any():
            totals[rows] = votes
            rows, x, places, sides, votes = (a[~settled] for a in (rows, x, places, sides, votes))
        if not len(rows):
            break
    totals[rows] = votes
    shares = np.zeros((len(totals), classes))
    shares[:, known] = totals / totals.sum(axis=1, keepdims=True)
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
