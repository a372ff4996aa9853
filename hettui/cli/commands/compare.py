from dataclasses import dataclass
from pathlib import Path

from hettui.api.options import LoadOptions
from hettui.cli.output import Output, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.settings import Settings, setting
from hettui.engine.models.settings import CompareSettings


@dataclass(frozen=True)
class Files(Settings):
    test: tuple[Path, ...] = setting(
        (), "Train on all the rows, and measure on this file or folder.", metavar="PATH"
    )


def command(
    paths: Paths, files: Files, settings: CompareSettings, options: LoadOptions, output: Output
) -> None:
    """Train several classifiers on the same rows, and measure them on the same others."""
    from hettui.engine.models.analysis import compare
    from hettui.views.results.models import compare_view

    flows = load(paths, options, [output.file])
    test = load(files.test, options, [output.file]) if files.test else None
    with terminal_progress() as progress:
        result = compare(flows, settings, progress, test)
    output.show(compare_view(result), flows.origin.paths)
