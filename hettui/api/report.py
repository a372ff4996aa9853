"""A dataset's findings as one page."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from hettui.api.detect import Known, baseline_files, baseline_stamps, open_baseline
from hettui.api.loading import Data, PathName, open_flows, sort_options
from hettui.api.options import LoadOptions, with_options
from hettui.api.provenance import noting_inputs
from hettui.core.kernels import warm_up
from hettui.core.progress import Progress, silent
from hettui.core.saving import check_targets
from hettui.engine.report.analysis import LeftOut, Report, ReportPlan, build_report
from hettui.engine.report.settings import ReportSettings
from hettui.flows.table import Flows
from hettui.views.formats.registry import report_type
from hettui.views.formats.saving import save_pieces
from hettui.views.notebook import displayed
from hettui.views.report import report_pieces, report_view
from hettui.views.results.audit import audit_view
from hettui.views.results.detect import detect_view
from hettui.views.results.mapping import mapping_view
from hettui.views.results.replay import replay_view


@noting_inputs
@with_options(ReportSettings)
def report(
    data: Data,
    output: PathName | None = None,
    *,
    baseline: Known = None,
    progress: Progress = silent,
    **options: Any,
) -> Report:
    """Audit, map, replay and detect, and write the page to `output` (.html or .md) if given.

    `baseline` is as for `detect`.
    """
    settings, loading = sort_options(ReportSettings, options)
    file = None if output is None else Path(output)
    kind = report_type(file)
    inputs = [*_paths_in(data), *_paths_in(baseline), loading.profile]
    check_targets([file], inputs)
    warm_up()
    flows = open_flows(data, loading, progress)
    result = run_report(flows, settings, loading, baseline, progress)
    if isinstance(data, Flows):  # how they were read is not known
        result = replace(result, plan=replace(result.plan, loading=None))
    if file:
        save_pieces(file, report_pieces(result, kind), flows.origin.paths)
    return _displayed(result)


def run_report(
    flows: Flows,
    settings: ReportSettings,
    loading: LoadOptions,
    baseline: Known,
    progress: Progress,
) -> Report:
    """Open the baseline, and run a report's parts."""
    files = baseline_files(baseline)
    as_given = (str(file.path) for file in files)
    stamps = dict(zip(as_given, baseline_stamps(files).values(), strict=False))
    known = open_baseline(baseline, loading, progress, flows)
    return build_report(flows, ReportPlan.of(settings, loading, known, stamps), progress)


def _paths_in(data: object) -> list[PathName]:
    if isinstance(data, Flows):
        return list(data.origin.paths)
    several = data if isinstance(data, list | tuple) else [data]
    return [one for one in several if isinstance(one, str | os.PathLike)]


def _displayed(result: Report) -> Report:
    """Each part shows in a notebook, as it does when it comes from its own call."""
    displayed(result.audit, audit_view)
    if not isinstance(result.mapping, LeftOut):
        displayed(result.mapping, mapping_view)
    if not isinstance(result.replay, LeftOut):
        displayed(result.replay, replay_view)
    if not isinstance(result.detect, LeftOut):
        displayed(result.detect, detect_view)
    return displayed(result, report_view)
