"""What the panel draws from: a replay ready to play, and one frame of it. Made off screen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.evaluation.confusion import Confusion
from hettui.engine.replay.result import ReplayResult
from hettui.engine.replay.window import Window, open_window
from hettui.flows.columns import Role
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

_ROWS_FOR_SCALE = 5_000
_ROLES_SHOWN = (Role.SOURCE, Role.DESTINATION, Role.DESTINATION_PORT, Role.PROTOCOL)


@dataclass(frozen=True, eq=False)
class Frame:
    window: Window
    plot: Floats
    """Each flow's place on the two fixed axes, from 0 to 1."""
    clusters: Ints
    attack: Bools
    counts: Confusion | None
    so_far: Confusion | None
    flagged: pd.DataFrame


class Playback:
    def __init__(self, run: ReplayResult, whole: Flows) -> None:
        """`whole` is what was replayed before any sampling."""
        self.run = run
        self._whole = whole
        spread = np.arange(0, len(run.flows), len(run.flows) // _ROWS_FOR_SCALE + 1)
        projected = self._projected(run.space.points(run.flows, spread))
        self._low, high = np.quantile(projected, [0.001, 0.999], axis=0)
        self._span = np.where(high > self._low, high - self._low, 1)
        self._arrivals = _attack_arrivals(run)

    def frame(self, index: int) -> Frame:
        run = self.run
        window = open_window(self.run, index)
        labels = run.flows.labels(window.rows)
        return Frame(
            window=window,
            plot=((self._projected(window.points) - self._low) / self._span).clip(0, 1),
            clusters=window.clusters(),
            attack=(labels != NORMAL) & run.scored,
            counts=run.confusion(index, index + 1) if run.scored else None,
            so_far=run.confusion(0, index + 1) if run.scored else None,
            flagged=_flagged_table(run.flows, window.rows[window.flagged]),
        )

    def next_attack(self, index: int, direction: int) -> int | None:
        """The nearest window in that direction that takes in a new attack flow."""
        found = self._arrivals[(self._arrivals - index) * direction > 0][::direction]
        return int(found[0]) if len(found) else None

    def in_dataset(self, rows: Ints) -> Ints:
        """Positions among the replayed flows, as positions in the whole dataset."""
        sampled = self.run.flows.selection
        whole = self._whole.selection
        if sampled is None or sampled is whole:
            return rows
        return sampled[rows] if whole is None else np.searchsorted(whole, sampled[rows])

    def _projected(self, points: Floats) -> Floats:
        # On a linear scale a few huge flows would squeeze all others into one cell.
        return np.arcsinh(points @ self.run.space.axes)


def _attack_arrivals(run: ReplayResult) -> Ints:
    if not run.scored:
        return np.zeros(0, np.int64)
    first, stop = run.layout.holding(np.flatnonzero(run.flows.labels() != NORMAL))
    return np.unique(first[first < stop])


def _flagged_table(flows: Flows, rows: Ints) -> pd.DataFrame:
    columns = [column.name for role in _ROLES_SHOWN if (column := flows.with_role(role))]
    table = flows.frame(rows, columns).drop(columns=["row", "class"], errors="ignore")
    if flows.labelled:
        table.insert(0, "class", np.array(flows.classes.names)[flows.labels(rows)])
    return table.reset_index()
