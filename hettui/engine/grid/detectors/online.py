"""Detectors that learn row by row, as River's do."""

import copy
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.progress import Progress
from hettui.engine.grid.detectors.base import Scores, reader
from hettui.engine.grid.task import Task
from hettui.flows.table import Flows

_BLOCK_ROWS = 500


def online_scores(given: Any, task: Task, seed: int, progress: Progress) -> Scores:
    """Alone, each row is scored and then learnt. With a baseline, only that is learnt."""
    model, seeded = _seeded(copy.deepcopy(given), seed)

    def records(flows: Flows, stage: str) -> Any:
        read = reader(given, task, flows)
        for start in range(0, len(flows), _BLOCK_ROWS):
            progress(stage, start, len(flows))
            block = read(slice(start, start + _BLOCK_ROWS))
            if isinstance(block, np.ndarray):
                block = pd.DataFrame(block, columns=task.standardiser.names)
            yield from block.to_dict("records")

    if task.baseline:
        for record in records(task.fitted, "Fitting"):
            model.learn_one(record)
    values = np.empty(len(task.scored))
    for row, record in enumerate(records(task.scored, "Scoring")):
        values[row] = model.score_one(record)
        if not task.baseline:
            model.learn_one(record)
    return Scores(values, notes=task.sampling_note if task.baseline else (), seeded=seeded)


def _seeded(model: Any, seed: int) -> tuple[Any, bool]:
    """The model with each open seed set, in a pipeline or a filter too, and whether it had one."""
    if getattr(model, "seed", 0) is None and hasattr(model, "clone"):
        return model.clone({"seed": seed}), True
    if hasattr(model, "anomaly_detector"):
        model.anomaly_detector, seeded = _seeded(model.anomaly_detector, seed)
        return model, seeded
    steps = {name: _seeded(step, seed) for name, step in getattr(model, "steps", {}).items()}
    if any(seeded for _, seeded in steps.values()):
        return type(model)(*((name, step) for name, (step, _) in steps.items())), True
    return model, False
