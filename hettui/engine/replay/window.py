"""One window up close: its clusters, its flagged flows, and why each is noise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.errors import InputError
from hettui.engine.replay.dbscan import squared_radius
from hettui.engine.replay.result import ReplayResult
from hettui.engine.replay.sliding import window_noise

_MOST_CLUSTERED = 5_000  # scikit-learn's memory grows with the square of the window
_NEIGHBOURS_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Window:
    """One window's flows, their z-scores, and which are noise."""

    run: ReplayResult
    index: int
    rows: Ints
    """Positions in `run.flows`."""
    points: Floats
    noise: Bools

    @property
    def flagged(self) -> Ints:
        """The places in this window of the noise that counts: in collective mode, the new."""
        places = np.flatnonzero(self.noise)
        if self.run.settings.mode == "collective":
            return places[places >= len(self.rows) - self.run.layout.batch]
        return places

    def flagged_place(self, input_row: int) -> int:
        """Where in this window a flagged flow is, given its row in the input."""
        found = self.flagged[self.run.flows.input_rows(self.rows[self.flagged]) == input_row]
        if not len(found):
            cause = f"row {input_row:,} is not flagged in window {self.index + 1:,}"
            raise InputError(cause, "Leave out --why to list those that are")
        return int(found[0])

    def clusters(self) -> Ints:
        """A number for each flow's cluster, or -1 for noise. A huge window has only cluster 0."""
        from sklearn.cluster import DBSCAN

        numbers = np.zeros(len(self.rows), np.int64)
        if len(self.rows) <= _MOST_CLUSTERED:
            eps, min_pts = self.run.settings.density
            numbers = DBSCAN(eps, min_samples=min_pts).fit_predict(self.points)
        # At a tie scikit-learn's rounding may differ, and the flags must agree with the counts.
        return np.where(self.noise, -1, np.maximum(numbers, 0))


@dataclass(frozen=True, eq=False)
class WhyNoise:
    """Why DBSCAN leaves one flow out of every cluster."""

    row: int
    """The flow's input row."""
    within_eps: int
    """Other flows within eps. None of them is core, and with it they are fewer than minPts."""
    neighbours: pd.DataFrame
    """Its nearest flows: `position`, `row`, `distance` and, with labels, `class`."""
    features: pd.DataFrame
    """Features by their `share` of the squared distance to the flows that would make it core."""


def open_window(run: ReplayResult, index: int) -> Window:
    """Cluster the window of this index, from 0, by itself."""
    if not 0 <= index < run.layout.count:
        cause = f"there is no window {index + 1:,}"
        raise InputError(cause, f"Choose one from 1 to {run.layout.count:,}")
    span = run.layout.rows(index)
    rows = np.arange(span.start, span.stop)
    if run.noise_on_arrival is not None and index:
        batch = rows[-run.layout.batch :]
        normal = np.flatnonzero(~run.noise_on_arrival[: batch[0]])
        rows = np.concatenate([normal[len(batch) - len(rows) :], batch])
    points = run.space.points(run.flows, rows)
    return Window(run, index, rows, points, window_noise(points, run.settings.density))


def why_noise(window: Window, place: int) -> WhyNoise:
    """Explain the flow at this place in the window."""
    flows = window.run.flows
    settings = window.run.settings
    squares = np.square(window.points - window.points[place])
    distance2 = squares.sum(axis=1)
    nearest = np.argsort(distance2, kind="stable")
    nearest = nearest[nearest != place]
    shown = window.rows[nearest[:_NEIGHBOURS_SHOWN]]
    neighbours = pd.DataFrame({"position": shown, "row": flows.input_rows(shown)})
    neighbours["distance"] = np.sqrt(distance2[nearest[:_NEIGHBOURS_SHOWN]])
    if flows.labelled:
        neighbours["class"] = np.array(flows.classes.names)[flows.labels(shown)]

    needed = nearest[: max(settings.min_pts - 1, 1)]
    apart = squares[needed].sum(axis=0)
    features = pd.DataFrame(
        {
            "feature": window.run.features,
            "share": apart / (apart.sum() or 1),
            "z": window.points[place],
            "neighbours_z": window.points[needed].sum(axis=0) / max(len(needed), 1),
        }
    ).sort_values("share", ascending=False, kind="stable", ignore_index=True)
    within = int(np.count_nonzero(distance2 <= squared_radius(settings.eps))) - 1
    return WhyNoise(int(flows.input_rows(window.rows[[place]])[0]), within, neighbours, features)
