"""Figures with block-bootstrap intervals. Rows are counted by block once, and not per resample."""

import numpy as np
import pandas as pd

BLOCKS, RESAMPLES, BINS = 32, 1000, 256
FALSE_ALARMS = 0.01


def resampled_counts(cells, size):
    """By resample, the rows in each of `size` cells."""
    block = np.arange(len(cells)) * BLOCKS // len(cells)
    counts = np.bincount(block * size + cells, minlength=BLOCKS * size).reshape(BLOCKS, size)
    draws = np.random.default_rng(0).multinomial(BLOCKS, [1 / BLOCKS] * BLOCKS, RESAMPLES)
    return draws.astype(float) @ counts


def interval(resampled):
    return np.quantile(resampled, [0.025, 0.975], axis=0)


def judge_scores(labels, scores):
    """For all attacks and then each: exact figures, and intervals from binned scores.

    `labels` are numbers, and 0 is normal.
    """
    values, place = np.unique(-np.asarray(scores), return_inverse=True)
    labels, classes = np.asarray(labels, int), max(np.max(labels) + 1, 2)
    exact = np.bincount(labels * len(values) + place, minlength=classes * len(values))
    exact = exact.reshape(classes, -1)
    bins = (exact.sum(axis=0).cumsum() - 1) * BINS // len(labels)
    drawn = resampled_counts(labels * BINS + bins[place], classes * BINS).reshape(-1, classes, BINS)
    groups = [slice(1, None), *(slice(one, one + 1) for one in range(1, classes) if classes > 2)]
    return [
        (
            _ranking(exact[0], exact[group].sum(axis=0)),
            interval(_ranking(drawn[:, 0], drawn[:, group].sum(axis=1))),
        )
        for group in groups
    ]


def judge_classes(labels, given, classes):
    """The intervals of each class's precision, recall and F1, and of accuracy."""
    cells = np.asarray(labels, int) * classes + given
    confusion = resampled_counts(cells, classes**2).reshape(-1, classes, classes)
    hits, true, called = confusion.diagonal(0, 1, 2), confusion.sum(axis=2), confusion.sum(axis=1)
    shares = [hits / rows.clip(1) for rows in (called, true, (called + true) / 2)]
    return interval(np.column_stack([*shares, hits.sum(axis=1) / true.sum(axis=1)]))


def class_numbers(labels):
    """Normal is 0."""
    codes, names = pd.factorize(labels)
    return np.argsort(np.argsort(names != "normal", kind="stable"))[codes]


def _ranking(normal, attacks):
    """Average precision, ROC-AUC and recall, from the rows at each score, highest first."""
    alarms, caught = normal.cumsum(axis=-1), attacks.cumsum(axis=-1)
    shares = attacks / caught[..., -1:].clip(1)
    rates = alarms / alarms[..., -1:].clip(1)
    above = rates - normal / alarms[..., -1:].clip(1) / 2
    parts = (caught / (caught + alarms).clip(1), 1 - above, rates <= FALSE_ALARMS)
    return np.stack([(shares * part).sum(axis=-1) for part in parts], axis=-1)
