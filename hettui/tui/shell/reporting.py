"""The key that writes a report, with the settings that are on screen."""

from collections.abc import Iterator
from pathlib import Path

from hettui.core.progress import Progress
from hettui.engine.audit.settings import AuditSettings
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.replay.settings import ReplaySettings
from hettui.tui.panels.base import Panel
from hettui.tui.panels.saving import ask_where_to_save
from hettui.tui.shell.sharing import write
from hettui.views.formats.registry import report_type


def write_report(panel: Panel) -> None:
    """Ask for a name, and write the report there."""
    flows = panel.flows
    options = panel.dataset.source.options
    settings = panel.workbench.preferences.settings
    audit = settings(AuditSettings)
    mapping = settings(MapSettings)
    replay = settings(ReplaySettings)
    known = panel.dataset.active_baseline
    alerts = known.usable(settings(DetectSettings))
    baseline = known.baseline
    files = known.stamps

    def save(path: Path) -> None:
        def page(progress: Progress) -> Iterator[bytes]:
            from hettui.engine.report.analysis import ReportPlan, build_report
            from hettui.views.report import report_pieces

            plan = ReportPlan(audit, mapping, replay, alerts, options, baseline, files)
            return report_pieces(build_report(flows, plan, progress), report_type(path))

        write(panel, path, page)

    note = (
        "End it in .html or .md. It holds the audit, mapping, replay and incidents."
        f" {panel.workbench.key_of('app.export')} exports any one panel."
    )
    ask_where_to_save(panel, "Write a report", "report.html", save, note, report_type)
