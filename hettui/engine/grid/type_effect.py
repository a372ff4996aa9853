"""Does an attack's type tell which detector will find it? (Riddell et al., 2022, section 6.1.)"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints

_PERMUTATIONS = 999


@dataclass(frozen=True)
class TypeEffect:
    """Mean ROC-AUC over attacks, with each attack's detector chosen on the other datasets."""

    attacks: int
    by_type: float
    """With the detector that did best there on attacks of the same type."""
    overall: float
    """With the detector that did best there on all attacks."""
    p: float
    """The chance of doing as well by type, were the types shuffled within each dataset."""

    @classmethod
    def of(cls, areas: pd.DataFrame, seed: int) -> "TypeEffect | None":
        """From ROC-AUCs with a column for each detector, indexed by dataset, type and attack.

        A detector that lacks one is left out. None, unless two detectors and datasets remain.
        """
        areas = areas.dropna(axis="columns")
        datasets = pd.factorize(areas.index.get_level_values("dataset"))[0]
        types = pd.factorize(areas.index.get_level_values("type"))[0]
        if areas.shape[1] < 2 or datasets.max(initial=0) < 1:
            return None
        matrix = areas.to_numpy(float)
        random = np.random.default_rng(seed)
        by_dataset = datasets.argsort(kind="stable")
        shuffled = np.empty_like(types)
        found = _held_out_mean(matrix, datasets, types)
        as_good = 0
        for _ in range(_PERMUTATIONS):
            shuffled[by_dataset] = types[np.lexsort([random.random(len(types)), datasets])]
            as_good += _held_out_mean(matrix, datasets, shuffled) >= found - 1e-12
        overall = _held_out_mean(matrix, datasets, np.zeros_like(types))
        return cls(len(types), found, overall, (as_good + 1) / (_PERMUTATIONS + 1))


def _held_out_mean(areas: Floats, datasets: Ints, types: Ints) -> float:
    """A type that no other dataset has takes the detector that is best overall."""
    elsewhere = datasets[:, None] != datasets
    alike = elsewhere & (types[:, None] == types)
    advisers = np.where(alike.any(axis=1, keepdims=True), alike, elsewhere)
    chosen = (advisers @ areas).argmax(axis=1)
    return float(areas[np.arange(len(areas)), chosen].mean())
