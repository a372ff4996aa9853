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
    from hettui.api.detect import baseline_files, baseline_stamps, open_baseline
    from hettui.engine.report.analysis import Plan, build_report
    from hettui.views.formats.saving import save_pieces
    from hettui.views.report import report_pieces, report_text

    kind = report_type(output.file, output.format)
    known_files = baseline_files(files.baseline)
    stamps = baseline_stamps(known_files)
    flows = load(paths, options, [output.file], [file.path for file in known_files])
    with terminal_progress() as progress:
        baseline = open_baseline(files.baseline or None, options, progress, flows)
        result = build_report(flows, Plan.of(settings, options, baseline, stamps), progress)
    if output.file:
        save_pieces(output.file, report_pieces(result, kind), flows.origin.paths)
    else:
        write_out(report_text(result, kind.format))
