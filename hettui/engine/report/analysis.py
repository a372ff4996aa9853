"""Run what a report holds. A part that the data cannot give is replaced by the reason."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import pandas as pd

from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.settings import Settings
from hettui.engine.audit.analysis import AuditResult, audit
from hettui.engine.audit.settings import AuditSettings
from hettui.engine.detect.analysis import NO_BASELINE, DetectResult, detect
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.mapping.analysis import MapResult, map_attacks
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.replay.analysis import replay
from hettui.engine.replay.result import ReplayResult
from hettui.engine.replay.settings import ReplaySettings
from hettui.engine.report.inputs import checksums, with_short_names
from hettui.engine.report.settings import ReportSettings
from hettui.flows.origin import Stamps
from hettui.flows.table import Flows

T = TypeVar("T")


@dataclass(frozen=True)
class LeftOut:
    """Stands for a part that the data cannot give."""

    reason: str


@dataclass(frozen=True)
class ReportPlan:
    """The settings and the baseline that a report is made with."""

    audit: AuditSettings
    mapping: MapSettings
    replay: ReplaySettings
    detect: DetectSettings
    loading: Settings | None = None
    """The options that the flows were read with, where they are known."""
    baseline: Baseline = NO_BASELINE
    baseline_files: Stamps = field(default_factory=dict)
    """Those that it can be read from, if any."""

    @classmethod
    def of(
        cls,
        given: ReportSettings,
        loading: Settings | None,
        baseline: Baseline,
        baseline_files: Stamps,
    ) -> "ReportPlan":
        """Split one set of options among the parts."""
        return cls(
            audit=AuditSettings.of(given),
            mapping=MapSettings.of(given),
            replay=ReplaySettings.of(given),
            detect=DetectSettings.of(given),
            loading=loading,
            baseline=baseline,
            baseline_files=baseline_files,
        )


@dataclass(frozen=True, eq=False)
class Report:
    """The result of each part, the inputs' checksums, and the plan that repeats them."""

    audit: AuditResult
    mapping: MapResult | LeftOut
    replay: ReplayResult | LeftOut
    detect: DetectResult | LeftOut
    inputs: pd.DataFrame | LeftOut
    plan: ReportPlan
    names: tuple[str, ...]
    """Of the files and folders that the user gave."""


def build_report(flows: Flows, plan: ReportPlan, progress: Progress) -> Report:
    """Run every part. It names no file by its absolute path."""
    named = with_short_names(flows)
    return Report(
        # First, so that a setting which needs a baseline is refused at once.
        detect=_incidents(named, plan, progress),
        inputs=_unless_refused(lambda: _inputs(flows, plan, progress)),
        audit=audit(named, plan.audit, progress),
        mapping=_unless_refused(lambda: map_attacks(named, plan.mapping, progress)),
        replay=_unless_refused(lambda: replay(named, plan.replay, progress)),
        plan=plan,
        names=tuple(Path(one).name for one in flows.origin.given or flows.origin.files),
    )


def _incidents(flows: Flows, plan: ReportPlan, progress: Progress) -> DetectResult | LeftOut:
    """A fault in a safelist, a list or the verdicts is the user's to mend, and stops the report."""
    try:
        return detect(flows, plan.detect, progress, plan.baseline)
    except InputError as error:
        if error.file and error.file not in flows.origin.files:
            raise
        return LeftOut(str(error))


def _inputs(flows: Flows, plan: ReportPlan, progress: Progress) -> pd.DataFrame:
    sums = checksums(flows.origin.stamps, progress, flows.origin.files)
    if not plan.baseline_files:
        return sums
    known = checksums(plan.baseline_files, progress).assign(use="baseline")
    return pd.concat([sums.assign(use="flows"), known], ignore_index=True)


def _unless_refused(work: Callable[[], T]) -> T | LeftOut:
    try:
        return work()
    except InputError as error:
        return LeftOut(str(error))
