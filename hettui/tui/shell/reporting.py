"""The key that writes a report, with the settings that are on screen."""

from pathlib import Path

from hettui.core.progress import Progress
from hettui.engine.audit.settings import AuditSettings
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.replay.settings import ReplaySettings
from hettui.engine.report.settings import report_format
from hettui.tui.panels.base import Panel
from hettui.tui.shell.sharing import ask_where_to_save, write


def write_report(panel: Panel) -> None:
    flows = panel.flows
    options = panel.dataset.source.options
    settings = panel.workbench.preferences.settings
    parts = settings(AuditSettings), settings(MapSettings), settings(ReplaySettings)
    known = panel.dataset.active_baseline
    alerts = known.usable(settings(DetectSettings))
    baseline = known.baseline
    files = known.stamps

    def save(path: Path) -> None:
        def page(progress: Progress) -> list[str]:
            from hettui.engine.report.analysis import Plan, build_report
            from hettui.views.report import report_text

            format = report_format(path)
            plan = Plan(*parts, alerts, options, baseline, files)
            return [report_text(build_report(flows, plan, progress), format)]

        write(panel, path, page)

    note = (
        "End it in .html or .md. It holds the audit, mapping, replay and incidents."
        f" {panel.workbench.key_of('app.export')} exports any one panel."
    )
    ask_where_to_save(panel, "Write a report", "report.html", save, note)
