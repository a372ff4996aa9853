"""`hettui watch`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from hettui.api.options import LoadOptions
from hettui.cli.commands.detect import ScoreFiles
from hettui.cli.output import note, terminal_progress, write_out
from hettui.engine.detect.settings import WatchSettings

Log = Annotated[
    Path,
    typer.Argument(
        metavar="PATH", help="A log, its folder, or - for standard input.", readable=False
    ),
]


def command(path: Log, files: ScoreFiles, settings: WatchSettings, options: LoadOptions) -> None:
    """Follow a growing log, and print a JSON line for each incident as it opens or changes."""
    from hettui.api.detect import open_baseline
    from hettui.api.watch.watcher import Watcher
    from hettui.core.kernels import warm_up
    from hettui.views.results.detect import drift_text, json_lines

    warm_up()
    with terminal_progress() as progress:
        baseline = open_baseline(files.baseline or None, options, progress)
    watcher = Watcher(path, settings, options, baseline, note)
    watcher.resume(files.scores, files.baseline)
    drifted = False
    with closing(watcher.follow()) as reads:
        for changes in reads:
            write_out(json_lines(changes))
            changes.clear()
            drift = watcher.monitor.drift if watcher.monitor else None
            if drift and drift.drifted and not drifted:
                note(drift_text(drift))
            drifted = bool(drift and drift.drifted)
