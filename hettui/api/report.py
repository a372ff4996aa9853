"""A dataset's findings as one page."""

from pathlib import Path
from typing import Any

from hettui.api.detect import Known, baseline_files, baseline_stamps, open_baseline
from hettui.api.loading import Data, PathName, open_flows, sort_options
from hettui.core.progress import Progress, silent
from hettui.core.saving import check_target
from hettui.engine.report.analysis import Plan, Report, build_report
from hettui.engine.report.settings import ReportSettings
from hettui.flows.table import Flows
from hettui.views.formats.registry import report_type
from hettui.views.formats.saving import save_pieces
from hettui.views.report import report_pieces


def report(
    data: Data,
    output: PathName | None = None,
    *,
    baseline: Known = None,
    progress: Progress = silent,
    **options: Any,
) -> Report:
    """Audit, map, replay and detect, and write the page to `output` (.html or .md) if given.

    `options` are those of `hettui report`, and `baseline` is as for `detect`.
    """
    settings, loading = sort_options(ReportSettings, options)
    file = None if output is None else Path(output)
    kind = report_type(file)
    flows = open_flows(data, loading, progress)
    known_files = baseline_files(baseline)
    stamps = baseline_stamps(known_files)
    if file:
        check_target(file, [*flows.origin.paths, *(one.path for one in known_files)])
    known = open_baseline(baseline, loading, progress, flows)
    plan = Plan.of(settings, None if isinstance(data, Flows) else loading, known, stamps)
    result = build_report(flows, plan, progress)
    if file:
        save_pieces(file, report_pieces(result, kind), flows.origin.paths)
    return result
