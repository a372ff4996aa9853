"""Run every detector on every dataset, side by side."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any

from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.core.runners import side_by_side
from hettui.core.wording import first_few
from hettui.engine.grid.cell import Cell, run_cell
from hettui.engine.grid.detectors.base import GridDetector
from hettui.engine.grid.detectors.given import GivenScores
from hettui.engine.grid.detectors.registry import BUILT_IN, SLOW
from hettui.engine.grid.result import Attack, EvaluateResult, JudgedDataset
from hettui.engine.grid.settings import FLOORS, EvaluateSettings
from hettui.engine.grid.task import NothingToJudge, Task
from hettui.engine.mapping.analysis import map_attacks
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.order import check_order
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

GridColumn = GridDetector | Mapping[str, GivenScores]
"""A detector to run, or its scores for each dataset."""
CellKey = tuple[str, str]
"""The names of a dataset and of a detector."""

_LARGE_ROWS = 5_000_000  # a floor is quick but holds 16 bytes a row, so above this it runs alone


def evaluate(
    datasets: Mapping[str, Flows],
    detectors: Mapping[str, GridColumn],
    settings: EvaluateSettings,
    progress: Progress = silent,
) -> EvaluateResult:
    """Judge `detectors` and the two floors."""
    return Grid.of(datasets, detectors, settings, progress).fill({}, progress)


@dataclass(frozen=True, eq=False)
class Grid:
    """Datasets and detectors that are checked, and ready to run."""

    empty: EvaluateResult
    """The result before any cell has finished."""
    runs: Mapping[CellKey, tuple[Task, GridDetector]]

    @classmethod
    def of(
        cls,
        datasets: Mapping[str, Flows],
        detectors: Mapping[str, GridColumn],
        settings: EvaluateSettings,
        progress: Progress,
    ) -> "Grid":
        """Add the floors, and refuse scores that do not fit their rows."""
        floors = {name: BUILT_IN[name] for name in FLOORS if name not in detectors}
        columns = {**detectors, **floors}
        tasks, skipped = _tasks(datasets, settings, progress)
        runs = {
            (dataset, name): (task, _detector_for(column, dataset, datasets[dataset], task))
            for dataset, task in tasks.items()
            for name, column in columns.items()
        }
        judged = {name: _described(datasets[name], task, progress) for name, task in tasks.items()}
        outside = tuple(name for name, one in columns.items() if one is not BUILT_IN.get(name))
        return cls(EvaluateResult(settings, judged, tuple(columns), outside, {}, skipped), runs)

    def fill(
        self,
        known: Mapping[CellKey, Cell],
        progress: Progress,
        on_change: Callable[[EvaluateResult], object] = lambda result: None,
    ) -> EvaluateResult:
        """Run the cells that are not `known`. `on_change` hears of each, from any thread."""
        datasets = self.empty.datasets
        cells = dict(known)
        changing = Lock()

        def run(dataset: str, name: str, report: Progress) -> None:
            def tell(stage: str, done: int, total: int) -> None:
                place = f"{name} on {dataset}" if len(datasets) > 1 else name
                report(place, len(cells), len(self.runs))

            tell("", 0, 0)
            cell = datasets[dataset].whole.runner.long_job(run_cell, self.runs[dataset, name], tell)
            with changing:
                cells[dataset, name] = cell
                on_change(replace(self.empty, cells=dict(cells)))

        quickest_first = sorted(self.runs, key=lambda key: key[1] in SLOW)
        waiting = [key for key in quickest_first if key not in known]
        large = {name for name, one in datasets.items() if len(one.scored) > _LARGE_ROWS}
        alone = [(name, floor) for name, floor in waiting if name in large and floor in FLOORS]
        together = [key for key in waiting if key not in alone]
        runner = next(iter(datasets.values())).whole.runner
        side_by_side([partial(run, *key) for key in together], progress, runner.long_jobs_at_once)
        side_by_side([partial(run, *key) for key in alone], progress, at_once=1)
        return replace(self.empty, cells=cells)


def _tasks(
    datasets: Mapping[str, Flows], settings: EvaluateSettings, progress: Progress
) -> tuple[dict[str, Task], dict[str, str]]:
    """A dataset with nothing to judge is skipped, unless all are such."""
    tasks = {}
    refusals = {}
    for name, flows in datasets.items():
        try:
            tasks[name] = Task.of(flows, settings, progress)
        except NothingToJudge as refusal:
            refusals[name] = refusal
    if not tasks:
        raise next(iter(refusals.values()))
    return tasks, {name: refusal.cause for name, refusal in refusals.items()}


def _detector_for(column: GridColumn, dataset: str, flows: Flows, task: Task) -> GridDetector:
    if not isinstance(column, Mapping):
        return column
    if dataset not in column:
        source = next(iter(column.values())).source
        cause = f"has no scores for the dataset {dataset}, only for {first_few(list(column))}"
        raise InputError(cause, "Score every dataset, under its name", source)
    return column[dataset].for_rows(flows, task.scored)


def _described(flows: Flows, task: Task, progress: Progress) -> JudgedDataset:
    return JudgedDataset(
        whole=flows,
        scored=task.scored,
        normal_rows=len(task.bootstrap.strata[NORMAL].rows),
        attacks=tuple(_attacks(flows, task, progress)),
        order=check_order(flows, progress),
    )


def _attacks(flows: Flows, task: Task, progress: Progress) -> Iterator[Attack]:
    """Types are those that `map` gives the whole dataset."""
    labels = [label for label in task.bootstrap.strata if label != NORMAL]
    types: dict[str, tuple[Any, ...]] = {}
    if flows.class_counts[labels].max() >= MapSettings.min_rows:
        mapped = map_attacks(flows, MapSettings(), progress).attacks
        columns = ["attack", "type", "kept", "fragile", "passes_by_chance"]
        types = {
            name: (kind, kept, fragile, tuple(by_chance))
            for name, kind, kept, fragile, by_chance in mapped[columns].itertuples(index=False)
        }
    conversations = task.conversations.bootstrap.strata if task.conversations else {}
    for label in labels:
        name = flows.classes.names[label]
        count = len(conversations[label].rows) if conversations else None
        yield Attack(
            label, name, len(task.bootstrap.strata[label].rows), count, *types.get(name, ())
        )
