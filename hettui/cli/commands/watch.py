from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hettui.api.options import LoadOptions
from hettui.cli.commands.detect import ScoreFiles
from hettui.cli.output import note, terminal_progress, write_out
from hettui.core.errors import InputError
from hettui.core.saving import check_target
from hettui.engine.detect.settings import WatchSettings

if TYPE_CHECKING:
    from hettui.api.watch.watcher import Arrival, Watcher

Log = Annotated[
    Path, typer.Argument(metavar="PATH", help="A log, or - for standard input.", readable=False)
]


def command(path: Log, files: ScoreFiles, settings: WatchSettings, options: LoadOptions) -> None:
    """Follow a growing log, and print a JSON line for each incident as it opens or changes."""
    from hettui.api.detect import open_baseline
    from hettui.api.watch.watcher import Watcher
    from hettui.views.results.detect import drift_text, json_lines

    with terminal_progress() as progress:
        baseline = open_baseline(files.baseline or None, options, progress)
    watcher = Watcher(path, settings, options, baseline, note)
    watcher.resume()
    drifted = False
    if files.scores:
        check_target(files.scores, [path, *files.baseline])
        _write_scores(files.scores, None, watcher)
    for arrival in watcher.arrivals():
        write_out(json_lines(arrival.changes))
        if files.scores and arrival.steps:
            _write_scores(files.scores, arrival, watcher)
        drift = watcher.monitor.drift if watcher.monitor else None
        if drift and drift.drifted and not drifted:
            note(drift_text(drift))
        drifted = bool(drift and drift.drifted)


def _write_scores(path: Path, arrival: Arrival | None, watcher: Watcher) -> None:
    """Go on from where the saved state left the file, so that each flow is there once."""
    from hettui.views.formats.csv import frame_as_csv

    key = str(path.resolve())
    written = min(watcher.kept.get(key, 0), path.stat().st_size if path.exists() else 0)
    lines = frame_as_csv(arrival.scores, header=not written).encode() if arrival else b""
    try:
        with path.open("ab") as file:
            file.truncate(written)
            file.write(lines)
    except OSError as error:
        raise InputError(
            f"cannot be written ({error.strerror})", "Name a file", str(path)
        ) from error
    watcher.kept[key] = written + len(lines)
