"""A replay's timeline, one window's flows, and a sweep's grid and k-distance curves."""

import math
from collections.abc import Iterator

import numpy as np

from hettui.core.wording import capitalised
from hettui.engine.replay.result import ReplayResult
from hettui.engine.replay.sweep import SweepResult
from hettui.engine.replay.window import Window
from hettui.flows.labels import NORMAL
from hettui.views.chart import Bars, Chart, Line, Plot, Points, Strips
from hettui.views.results.charts.bars import largest, share_bars

_STRETCHES = 200
_TIMELINE = {"attacks": "attacks", "tp": "caught", "fn": "missed", "fp": "false alarms"}
_SWEPT = {
    "mcc": ("mcc", "MCC"),
    "caught_share": ("caught", "share of attacks caught"),
    "flagged_share": ("flagged", "share of flows flagged"),
    "accuracy": ("accuracy", "accuracy"),
}


def replay_charts(run: ReplayResult) -> Iterator[Chart]:
    """The counts along the replay, and the share of each class that is flagged."""
    yield _timeline(run)
    if len(run.classes):
        classes, cut = largest(run.classes)
        flagged = share_bars("flagged, %", classes["flagged_share"])
        yield Bars("classes", "Flags in each class", list(classes["class"]), [flagged], note=cut)


def window_charts(window: Window) -> Iterator[Chart]:
    """The window's flows on the first two principal axes, and its place in the replay."""
    run = window.run
    places = run.space.projected(window.points).round(3)
    noise = window.noise
    attack = (run.flows.labels(window.rows) != NORMAL) & run.scored
    kinds = (
        ("normal, clustered" if run.scored else "clustered", ~attack & ~noise, "dot"),
        ("normal, noise" if run.scored else "noise", ~attack & noise, "ring"),
        ("attack, clustered", attack & ~noise, "cross"),
        ("attack, noise", attack & noise, "solid"),
    )
    points = []
    for name, chosen, mark in kinds:
        if chosen.any():
            x, y = np.unique(places[chosen], axis=0).T
            points.append(Points(f"{name} ({chosen.sum():,})", x, y, mark))  # type: ignore[arg-type]
    title = f"Window {window.index + 1:,} of {run.layout.count:,}"
    axes = (f"{which} principal axis (arsinh)" for which in ("first", "second"))
    yield Plot("window", title, next(axes), next(axes), points=points)
    yield _timeline(run, cursor=window.index + 1)


def sweep_charts(result: SweepResult) -> Iterator[Chart]:
    """Each measure by eps, and the k-distance curves with their knees."""
    table = result.table.sort_values(["min_pts", "eps"])
    has_attacks = result.runs[0].scored and table["caught_share"].notna().any()
    for measure in _SWEPT if has_attacks else ["flagged_share"]:
        name, axis = _SWEPT[measure]
        lines = [
            Line(f"minPts {size}", runs["eps"], runs[measure], has_marks=True)
            for size, runs in table.groupby("min_pts")
        ]
        if measure == "accuracy":
            nothing = table.sort_values("eps")
            guide = Line(
                "flag nothing", nothing["eps"], nothing["flag_nothing_accuracy"], None, True
            )
            lines.append(guide)
        yield Plot(name, f"{capitalised(axis)} by eps and minPts", "eps", axis, lines)

    curves = result.k_distances
    if len(curves.columns):
        lines = [Line(f"minPts {size}", curves.index, curves[size]) for size in curves]
        knees = {k: eps for k, eps in result.suggested_eps.items() if not math.isnan(eps)}
        across = np.array([(curves[size] >= eps).idxmax() for size, eps in knees.items()])
        marks = [Points("suggested eps", across, list(knees.values()), "solid")] * bool(knees)
        axes = "percentile of flows", "eps at which a flow becomes core"
        yield Plot("k-distance", "The k-distance curves", *axes, lines, marks)


def _timeline(run: ReplayResult, cursor: int | None = None) -> Strips:
    lines = _TIMELINE if run.scored else {"flagged": "flagged"}
    counts = run.windows[list(lines)].to_numpy(float)
    stretches = min(len(counts), _STRETCHES)
    # The highest in each stretch, so that a short burst in a long file still shows.
    heights = np.maximum.reduceat(counts, np.arange(stretches) * len(counts) // stretches).T
    note = "Each line has its own scale. On the right is its peak, in flows a window."
    if run.scored and run.settings.mode == "collective":
        note += " All but attacks count batches."
    return Strips(
        "timeline",
        "Along the replay",
        labels=list(lines.values()),
        heights=heights,
        texts=[f"{peak:,.0f}" for peak in heights.max(axis=1)],
        span=(0.5, len(counts) + 0.5),
        axis="window",
        cursor=cursor,
        note=note + (f" The dashes mark window {cursor:,}." if cursor else ""),
    )
