"""`evaluate`."""

from dataclasses import dataclass
from pathlib import Path

from hettui.api.options import LoadOptions, ShortcutOptions
from hettui.cli.output import Output, printing_to_stderr, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.settings import Settings, setting
from hettui.engine.grid.settings import EvaluateSettings
from hettui.views.formats.registry import table_type


@dataclass(frozen=True)
class EvaluateFiles(Settings):
    """The extra file that `evaluate` writes."""

    mistakes: Path | None = setting(
        None, "Write each detector's missed flows and false alarms, a line each.", metavar="FILE"
    )


def command(
    paths: Paths,
    settings: EvaluateSettings,
    files: EvaluateFiles,
    shortcuts: ShortcutOptions,
    options: LoadOptions,
    output: Output,
) -> None:
    """Judge detectors by attack and by anomaly type, with 95% intervals.

    Each PATH is one labelled dataset. Built in: isolation-forest, lof, knn, pca, dbscan, mtsc,
    hettui, hettui-point, hettui-contextual, hettui-collective, and the floors random and
    best-column. A file of scores has the columns row and score, high for anomalies.
    """
    table_type(files.mistakes)
    from hettui.api.evaluate import by_name, detector_files, grid_columns
    from hettui.api.experiments import evaluating
    from hettui.api.loading import named_datasets
    from hettui.core.kernels import warm_up
    from hettui.views.results.evaluate import save_mistakes

    named = named_datasets(paths)
    inputs = [*paths, *detector_files(settings.detector)]
    with printing_to_stderr():
        with terminal_progress() as progress:
            columns = grid_columns(by_name(settings.detector), named, progress)
        warm_up()
        targets = [output.file, files.mistakes]
        datasets = {name: load(one, options, targets, inputs) for name, one in named.items()}
        experiment = evaluating(datasets, columns, settings)
        with terminal_progress() as progress:
            result = experiment.start(progress)
            if files.mistakes:
                save_mistakes(result, files.mistakes, progress)
            view = experiment.shown(result, progress, rerun=shortcuts.without_shortcuts)
    output.show(view)
