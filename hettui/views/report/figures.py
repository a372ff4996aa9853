"""The charts that go with each result."""

import numpy as np
import pandas as pd

from hettui.engine.audit.analysis import AuditResult
from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.engine.replay.result import ReplayResult
from hettui.views.report.charts import Bars, BarSeries, Chart, Strips

_MOST_LINES = 30
_STRETCHES = 200
_TIMELINE = {"attacks": "attacks", "tp": "caught", "fn": "missed", "fp": "false alarms"}


def audit_charts(result: AuditResult) -> list[Chart]:
    """Where each class lies in the data."""
    if result.classes.empty:
        return []
    classes, cut = _largest(result.classes)
    names = list(classes["label"])
    note = f"Each line has its own scale. {cut}".strip()
    heights = result.spread.loc[names].to_numpy(float)
    ends = f"flow {result.scope.rows:,}"
    return [Strips("Where each class lies", names, heights, ("flow 1", ends), note)]


def mapping_charts(result: MapResult) -> list[Chart]:
    """Each attack's scores against their thresholds."""
    if result.attacks.empty:
        return []
    attacks, cut = _largest(result.attacks)
    series = [
        BarSeries(lens, list(attacks[lens]), result.thresholds[lens], list(attacks[f"is_{lens}"]))
        for lens in SCORE_NAMES
    ]
    note = f"A solid bar passes its threshold, and a faint one does not. {cut}".strip()
    return [Bars("Scores against their thresholds", list(attacks["attack"]), series, note)]


def replay_charts(run: ReplayResult) -> list[Chart]:
    """The counts along the replay, and the share of each class that is flagged."""
    lines = _TIMELINE if run.scored else {"flagged": "flagged"}
    counts = run.windows[list(lines)].to_numpy(float)
    stretches = np.array_split(counts, min(len(counts), _STRETCHES))
    heights = np.array([stretch.mean(axis=0) for stretch in stretches]).T
    peaks = ", ".join(
        f"{n} {top:,.1f}" for n, top in zip(lines.values(), heights.max(1), strict=True)
    )
    note = f"Means per window. Each line has its own scale, and peaks at: {peaks}."
    ends = ("window 1", f"window {len(counts):,}")
    charts: list[Chart] = [Strips("Along the replay", list(lines.values()), heights, ends, note)]
    if len(run.classes):
        classes, cut = _largest(run.classes)
        flagged = BarSeries("percent flagged", list(100 * classes["flagged_share"]), most=100)
        charts.append(Bars("Flags in each class", list(classes["class"]), [flagged], cut))
    return charts


def _largest(classes: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """As many classes as a chart can show, and a note if that is not all."""
    if len(classes) <= _MOST_LINES:
        return classes, ""
    note = f"These are the {_MOST_LINES} largest of {len(classes):,} classes."
    return classes.nlargest(_MOST_LINES, "rows").sort_index(), note
