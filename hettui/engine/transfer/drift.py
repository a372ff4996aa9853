"""How far each feature's distribution moved from one network to another."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats
from hettui.engine.features.encoder import Feature
from hettui.engine.transfer.networks import SplitNetwork


def drift(source: SplitNetwork, target: SplitNetwork, features: Sequence[Feature]) -> pd.DataFrame:
    """A row per feature, those that moved most first.

    `normal_shift` is over normal rows alone, where a different mix of attacks has no part.
    """
    before = source.train
    after = target.train
    normal_before = before.x[~before.is_attack]
    normal_after = after.x[~after.is_attack]
    table = pd.DataFrame(
        {
            "train": source.name,
            "test": target.name,
            "feature": feature.name,
            "shift": distance(before.x[:, at], after.x[:, at], feature.is_text),
            "normal_shift": distance(normal_before[:, at], normal_after[:, at], feature.is_text),
            "typical_train": _typical(before.x[:, at], feature),
            "typical_test": _typical(after.x[:, at], feature),
        }
        for at, feature in enumerate(features)
    )
    return table.sort_values("shift", ascending=False, kind="stable", ignore_index=True)


def distance(first: Floats, second: Floats, is_text: bool) -> float:
    """From 0 to 1: Kolmogorov–Smirnov for numbers, and total variation for text."""
    if not len(first) or not len(second):
        return math.nan
    _, places = np.unique(np.append(first, second), return_inverse=True)
    signed = np.repeat([1 / len(first), -1 / len(second)], [len(first), len(second)])
    gaps = np.bincount(places, signed)
    return round(float(np.abs(gaps).sum() / 2 if is_text else np.abs(gaps.cumsum()).max()), 10)


def _typical(cells: Floats, feature: Feature) -> float | str:
    """The median, or the commonest text."""
    if not feature.is_text:
        return float(np.median(cells))
    return (*feature.categories, "(rare)")[np.bincount(cells.astype(int)).argmax()]
