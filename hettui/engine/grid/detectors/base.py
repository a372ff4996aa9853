"""What the grid asks of a detector."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hettui.core.arrays import Bools, Floats, Rows, slices
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.features.outside import frozen_columns, wants_frame
from hettui.engine.grid.task import Task
from hettui.flows.table import Flows

RowReader = Callable[[Rows], Floats | pd.DataFrame]

BLOCK_ROWS = 16_384
"""The rows scored at once, between two looks at the time limit."""


class Scores(NamedTuple):
    """A detector's answer for every scored row of a task."""

    values: Floats
    """High for anomalies."""
    flagged: Bools | None = None
    """The rows past the detector's own threshold, if it has one."""
    notes: tuple[str, ...] = ()
    seeded: bool = False
    """Whether another seed could give other scores."""


class GridDetector(Protocol):
    """Fits, if it needs to, and scores. Only the best-column floor looks at the labels."""

    def __call__(self, task: Task, seed: int, progress: Progress) -> Scores:
        """Score `task.scored`."""


def reader(detector: Any, task: Task, flows: Flows) -> RowReader:
    """A function from rows of `flows` to the input that someone else's detector gets."""
    if wants_frame(detector):
        known = [name for name in frozen_columns(detector) if name in flows.features]
        return lambda rows: flows.frame(rows, known or flows.features)
    return task.matrix_reader(flows)


def as_scores(given: ArrayLike, rows: int) -> Floats:
    """What someone else's code gave for so many rows, as a vector of floats."""
    values = np.asarray(given, float)
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(f"it gave scores of shape {values.shape} for {rows:,} rows")
    return values.reshape(rows)


def in_blocks(score: Callable[[slice], ArrayLike], rows: int, progress: Progress) -> Floats:
    """The scores of so many rows, asked for a block at a time."""
    values = np.empty(rows)
    for block in slices(rows, BLOCK_ROWS):
        progress("Scoring", block.start, rows)
        values[block] = as_scores(score(block), block.stop - block.start)
    return values
