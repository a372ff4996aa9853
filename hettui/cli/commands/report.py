"""`report`."""

from hettui.api.options import LoadOptions
from hettui.cli.commands.detect import BaselineFiles
from hettui.cli.output import PlainOutput, terminal_progress, write_out
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.engine.report.settings import ReportSettings
from hettui.views.formats.registry import FileType, report_type


class ReportOutput(PlainOutput):
    """`--format` and `-o`, for the formats that a report has."""

    @property
    def kind(self) -> FileType:
        """What is to be written."""
        return report_type(self.file, self.format)


def command(
    paths: Paths,
    files: BaselineFiles,
    settings: ReportSettings,
    options: LoadOptions,
    output: ReportOutput,
) -> None:
    """Write the audit, mapping, replay and incidents as one page, with settings and checksums.

    Give -o FILE.html or -o FILE.md. With no -o, Markdown goes to stdout.
    """
    from hettui.api.precompile import compiling_beside
    from hettui.api.report import run_report
    from hettui.core.kernels import warm_up
    from hettui.views.formats.saving import save_pieces
    from hettui.views.report import report_pieces, report_text

    warm_up()
    flows = load(paths, options, [output.file], files.baseline)
    with compiling_beside(), terminal_progress() as progress:
        result = run_report(flows, settings, options, files.baseline or None, progress)
    if output.file:
        save_pieces(output.file, report_pieces(result, output.kind), flows.origin.paths)
    else:
        write_out(report_text(result, output.kind.format))
