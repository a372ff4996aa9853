"""One cell of the grid: a detector run on a dataset, and judged."""

import re
import time
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats
from hettui.core.errors import Cancelled, HettuiError, InputError
from hettui.core.progress import Progress, silent
from hettui.engine.evaluation.scores import Judgement, judge
from hettui.engine.grid.detectors.base import GridDetector, Scores
from hettui.engine.grid.task import Task
from hettui.engine.grid.time_limit import OutOfTime, within

_LONGEST_ERROR = 300
_AS_A_FRAME = re.compile(
    r"only integers, slices|ndarray' object has no attribute '(columns|i?loc)'"
)
_NO_FRAME = "it read its matrix as a DataFrame. To get one, set its attribute wants_frame = True."


@dataclass(frozen=True, eq=False)
class Cell:
    """How a detector did on a dataset, pooled over seeds, or why it has no result."""

    flows: Judgement | None = None
    conversations: Judgement | None = None
    """None where the dataset has no addresses."""
    error: str | None = None
    notes: tuple[str, ...] = ()
    seeds: int = 0
    seconds: float = 0.0
    """The mean time of a run: fitting and scoring, without the judging."""
    alerts: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8), repr=False)
    """A bit for each scored row that the first run put above the threshold of `flows`."""

    def flagged(self, rows: int) -> Bools:
        """`alerts` for so many rows, unpacked."""
        return np.unpackbits(self.alerts, count=rows).view(bool)


def run_cell(task: Task, detector: GridDetector, progress: Progress = silent) -> Cell:
    """Run the detector with each seed. Whatever goes wrong in it is the cell's `error`."""
    settings = task.settings
    runs = []
    for seed in range(settings.seed, settings.seed + settings.repeats):
        try:
            scores, seconds = within(
                settings.time_limit, partial(_timed, detector, task, seed), progress
            )
        except OutOfTime:
            return Cell(error=f"it ran past the time limit of {settings.time_limit:g} s.")
        except _DetectorFailed as failure:
            return Cell(error=str(failure))
        progress("Judging", 0, 0)
        runs.append(_judged(task, scores, seconds))
        if not scores.seeded:
            break
    by_conversation = [run.conversations for run in runs if run.conversations]
    return Cell(
        flows=Judgement.pooled([run.flows for run in runs if run.flows]),
        conversations=Judgement.pooled(by_conversation) if by_conversation else None,
        notes=runs[0].notes,
        seeds=len(runs),
        seconds=float(np.mean([run.seconds for run in runs])),
        alerts=runs[0].alerts,
    )


class _DetectorFailed(Exception):
    """An error from inside a detector, as opposed to one from whoever waits for it."""


def _timed(
    detector: GridDetector, task: Task, seed: int, progress: Progress
) -> tuple[Scores, float]:
    started = time.perf_counter()
    try:
        scores = detector(task, seed, progress)
        _require_finite(scores.values, task)
    except Cancelled:
        raise
    except BaseException as error:
        ours = isinstance(error, HettuiError)
        message = str(error) if ours else f"{type(error).__name__}: {error}"
        if _AS_A_FRAME.search(message):
            message = _NO_FRAME
        raise _DetectorFailed(" ".join(message.split())[:_LONGEST_ERROR]) from error
    return scores, time.perf_counter() - started


def _require_finite(values: Floats, task: Task) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        row = task.scored.input_rows(bad[:1])[0]
        raise InputError(f"{len(bad):,} of its scores are not finite, the first at row {row:,}")


def _judged(task: Task, scores: Scores, seconds: float) -> Cell:
    false_alarms = task.settings.false_alarms
    by_flow = judge(scores.values, task.bootstrap, false_alarms, scores.flagged)
    by_conversation = None
    if task.conversations:
        highest = task.conversations.scores(scores.values)
        by_conversation = judge(highest, task.conversations.bootstrap, false_alarms)
    alerts = np.packbits(scores.values > by_flow.threshold)
    return Cell(by_flow, by_conversation, None, scores.notes, 1, seconds, alerts)
