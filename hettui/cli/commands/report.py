from hettui.api.options import LoadOptions
from hettui.cli.commands.detect import BaselineFiles
from hettui.cli.output import Output, terminal_progress, write_out
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.engine.report.settings import ReportSettings
from hettui.views.formats.registry import report_type


def command(
    paths: Paths,
    files: BaselineFiles,
    settings: ReportSettings,
    options: LoadOptions,
    output: Output,
) -> None:
    """Write the audit, mapping, replay and incidents as one page, with settings and checksums.

    Give -o FILE.html or -o FILE.md. With no -o, Markdown goes to stdout.
    """
    from hettui.api.report import run_report
    from hettui.views.formats.saving import save_pieces
    from hettui.views.report import report_pieces, report_text

    kind = report_type(output.file, output.format)
    flows = load(paths, options, [output.file], files.baseline)
    with terminal_progress() as progress:
        result = run_report(flows, settings, options, files.baseline or None, progress)
    if output.file:
        save_pieces(output.file, report_pieces(result, kind), flows.origin.paths)
    else:
        write_out(report_text(result, kind.format))
