"""What a model learns to give: each row's set of labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Ints, Rows


@dataclass(frozen=True, eq=False)
class Targets:
    classes: tuple[str, ...]
    sets: Bools
    """Label sets by classes. Few sets occur, so rows point at them."""
    set_of: Ints
    """Each row's place in `sets`."""
    main: Ints
    """Each row's commonest label, which is all that a single-label model learns."""

    @classmethod
    def single(cls, labels: Ints, classes: Sequence[str]) -> "Targets":
        """One label a row, as a place in `classes`."""
        labels = np.asarray(labels, np.int32)
        return cls(tuple(classes), np.eye(len(classes), dtype=bool), labels, labels)

    def __len__(self) -> int:
        return len(self.set_of)

    @property
    def matrix(self) -> Bools:
        """Rows by classes."""
        return self.sets[self.set_of]

    @property
    def overlaps(self) -> bool:
        return bool((self.sets.sum(axis=1) > 1)[self.set_of].any())

    def take(self, rows: Rows) -> "Targets":
        return Targets(self.classes, self.sets, self.set_of[rows], self.main[rows])

    def compact(self) -> "Targets":
        """Without the sets and classes that no row has."""
        used, set_of = np.unique(self.set_of, return_inverse=True)
        present = self.sets[used].any(axis=0)
        classes = tuple(self.classes[place] for place in np.flatnonzero(present))
        main = (np.cumsum(present) - 1)[self.main]
        return Targets(classes, self.sets[used][:, present], set_of, main)
