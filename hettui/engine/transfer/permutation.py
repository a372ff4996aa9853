"""Do attacks of one anomaly type detect each other better than attacks of different types?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Floats
from hettui.core.progress import Progress, silent
from hettui.engine.evaluation.settings import SIGNIFICANCE

_CELLS_AT_ONCE = 1 << 20
_ROUNDING = 1e-9  # sums this close are a tie


@dataclass(frozen=True)
class TypeTest:
    """A permutation test of same-type pairs against the others."""

    same_type_pairs: int
    other_pairs: int
    same_type_auc: float
    other_auc: float
    p_value: float
    """How often shuffled types do at least as well. One-sided."""
    least_p_value: float
    """The p-value of the best shuffle drawn. Few classes cannot give a small one."""
    permutations: int

    @property
    def significant(self) -> bool:
        """Whether p is below `SIGNIFICANCE`."""
        return self.p_value < SIGNIFICANCE


def compare_types(
    auc: Floats, types: Sequence[str], permutations: int, seed: int, progress: Progress = silent
) -> TypeTest | None:
    """`auc` is classes trained on by classes tested on. None if all pairs are of one kind.

    Pairs that share a class are not independent, so it is the classes' types that are shuffled.
    """
    kinds = np.unique(types, return_inverse=True)[1]
    apart = ~np.eye(len(kinds), dtype=bool)
    same = (kinds[:, None] == kinds) & apart
    if not 0 < same.sum() < apart.sum():
        return None
    # Every shuffle has as many same-type pairs, so their sum serves as the statistic.
    random = np.random.default_rng(seed)
    sums = []
    step = max(_CELLS_AT_ONCE // auc.size, 1)
    for done in range(0, permutations, step):
        progress("Shuffling the types", done, permutations)
        draws = random.permuted(np.tile(kinds, (min(step, permutations - done), 1)), axis=1)
        sums.append((draws[:, :, None] == draws[:, None, :])[:, apart] @ auc[apart])
    observed = auc[same].sum()
    shuffled = np.append(np.concatenate(sums), observed)
    other = apart & ~same
    return TypeTest(
        same_type_pairs=int(same.sum()),
        other_pairs=int(other.sum()),
        same_type_auc=float(auc[same].mean()),
        other_auc=float(auc[other].mean()),
        p_value=float(np.mean(shuffled >= observed - _ROUNDING)),
        least_p_value=float(np.mean(shuffled >= shuffled.max() - _ROUNDING)),
        permutations=permutations,
    )
