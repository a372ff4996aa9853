"""A model's answers for many rows, gathered a block at a time in a few bytes a row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints, Rows
from hettui.core.progress import Progress
from hettui.engine.models.fitting import Trained
from hettui.flows.table import Flows

_NO_PLACES = np.zeros(0, int)


@dataclass(frozen=True, eq=False)
class Answers:
    classes: tuple[str, ...]
    sets: Bools
    """Label sets by classes: each class alone, then the larger sets that were given."""
    set_of: Ints
    scores: Floats
    """The probabilities of only the rows that were asked for."""

    def names(self, places: Rows = slice(None)) -> "pd.Series[str]":
        """Each row's labels, joined by `+`."""
        classes = np.array(self.classes, object)
        codes, names = pd.factorize(np.array(["+".join(classes[line]) for line in self.sets]))
        return pd.Series(pd.Categorical.from_codes(codes[self.set_of[places]], pd.Index(names)))


def answer(
    trained: Trained,
    flows: Flows,
    rows: Ints | None,
    progress: Progress,
    scored: Ints = _NO_PLACES,
) -> Answers:
    """Label `rows`, or all rows, and keep the probabilities at the rising places `scored`."""
    width = len(trained.classes)
    number_of = {line.tobytes(): place for place, line in enumerate(np.eye(width, dtype=bool))}
    set_of = np.empty(len(flows if rows is None else rows), np.int32)
    scores = np.empty((len(scored), width))
    for block, (probabilities, chosen) in trained.predictions(flows, rows, progress):
        numbers = chosen.argmax(axis=1)
        for row in np.flatnonzero(chosen.sum(axis=1) > 1):
            numbers[row] = number_of.setdefault(chosen[row].tobytes(), len(number_of))
        set_of[block] = numbers
        wanted = slice(*scored.searchsorted([block.start, block.stop]))
        scores[wanted] = probabilities[scored[wanted] - block.start]
    sets = np.frombuffer(b"".join(number_of), bool).reshape(-1, width)
    return Answers(trained.classes, sets, set_of, scores)
