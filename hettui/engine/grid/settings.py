"""The protocol by which detectors are judged."""

import os
from dataclasses import dataclass

from hettui.core.settings import Settings, setting
from hettui.engine.evaluation.settings import UNKNOWN_CLASSES

BASELINE_SHARE = 0.3
MOST_BASELINE_ROWS = 10_000
EVERY_BUILT_IN = "built-in"
FLOORS = ("random", "best-column")


@dataclass(frozen=True)
class EvaluateSettings(Settings):
    """Which detectors to judge, and how."""

    SECTION = "evaluate"

    detector: tuple[str, ...] = setting(
        (),
        "A built-in name, module:Class(option=value), or a file of scores. By default, "
        "built-in: all of those. The two floors are always added.",
        metavar="DETECTOR",
    )
    with_baseline: bool = setting(
        False, "Fit on the first 30% of the normal rows, 10,000 at most, and score the rest."
    )
    false_alarms: float = setting(
        0.01,
        "The share of normal rows that may be flagged, for recall.",
        least=0,
        most=0.5,
        metavar="SHARE",
    )
    repeats: int = setting(
        1, "Run each detector that draws random numbers with this many seeds.", least=1, most=100
    )
    seed: int = setting(0, "The first seed.", least=0, most=2**31)
    fit_rows: int = setting(
        25_000, "Fit an estimator on a random sample of this many rows at most.", least=10
    )
    time_limit: float = setting(
        600.0, "Give up a detector's run on a dataset after this long.", above=0, metavar="SECONDS"
    )
    unjudged: tuple[str, ...] = setting(
        UNKNOWN_CLASSES, "A class that is scored, but not judged.", metavar="CLASS"
    )


def is_scores_file(detector: str) -> bool:
    """Whether a detector's name is a path: a file, or what reads as one before any parameters."""
    name = detector.partition("(")[0] if detector.endswith(")") else detector
    reads_as_path = ":" not in name and ("." in name or "/" in name)
    return reads_as_path or os.path.isfile(detector)  # noqa: PTH113  (Path's raises if too long)
