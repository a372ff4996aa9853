"""Replaying sliding-window DBSCAN."""

from typing import TYPE_CHECKING

from hettui.api.analysis import Analysis
from hettui.engine.replay.settings import ReplaySettings, SweepSettings

if TYPE_CHECKING:
    from hettui.engine.replay.result import ReplayResult
    from hettui.engine.replay.sweep import SweepResult

replay: "Analysis[ReplayResult]" = Analysis(
    "Run DBSCAN on every sliding window, call noise an attack, and count the hits and misses.",
    ReplaySettings,
    "hettui.engine.replay.analysis:replay",
    "hettui.views.results.replay:replay_view",
)
sweep: "Analysis[SweepResult]" = Analysis(
    "Replay every pair of --eps and --min-pts. With neither, replay the paper's four settings.",
    SweepSettings,
    "hettui.engine.replay.sweep:sweep",
    "hettui.views.results.replay:sweep_view",
)
