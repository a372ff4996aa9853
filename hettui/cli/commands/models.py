"""`predict`, `compare` and `transfer`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hettui.api.options import LoadOptions, ShortcutOptions
from hettui.cli.output import Output, printing_to_stderr, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting
from hettui.engine.models.settings import CompareSettings
from hettui.engine.transfer.settings import TransferSettings
from hettui.views.formats.registry import table_type


@dataclass(frozen=True)
class PredictFiles(Settings):
    """The model that `predict` reads, and the labels that it writes."""

    load: Path | None = setting(None, "The model, from `train --save`. Required.", metavar="FILE")
    predictions: Path | None = setting(
        None, "Write each flow's predicted labels, as CSV or as its ending says.", metavar="FILE"
    )


@dataclass(frozen=True)
class CompareFiles(Settings):
    """The data that `compare` measures on."""

    test: tuple[Path, ...] = setting(
        (), "Train on all the rows, and measure on this file or folder.", metavar="PATH"
    )
    each: bool = setting(False, "Take each PATH as a dataset of its own, and rank the models.")


def predict(paths: Paths, files: PredictFiles, options: LoadOptions, output: Output) -> None:
    """Label flows with a saved model, and measure it where they have labels of their own."""
    if files.load is None:
        raise SettingError("Name the model with --load FILE. `hettui train --save FILE` makes one.")
    table_type(files.predictions)
    from hettui.engine.models import analysis
    from hettui.engine.models.storage import load_model
    from hettui.views.formats.saving import save_table
    from hettui.views.results.models import predict_view

    trained = load_model(files.load)
    flows = load(paths, options, [output.file, files.predictions], [files.load])
    with terminal_progress() as progress:
        result = analysis.predict(flows, trained, progress)
        if files.predictions:
            save_table(files.predictions, result.lines, len(flows), flows, progress)
    output.show(predict_view(result))


def compare(
    paths: Paths,
    files: CompareFiles,
    settings: CompareSettings,
    shortcuts: ShortcutOptions,
    options: LoadOptions,
    output: Output,
) -> None:
    """Train several classifiers on the same rows, and measure them on the same others.

    Each figure has its 95% interval, and each model its paired difference from the best.
    """
    from hettui.api.experiments import comparing, comparing_each
    from hettui.api.loading import named_datasets
    from hettui.api.shortcuts import Experiment
    from hettui.core.plugins import code_files
    from hettui.engine.models.registry import named_models

    # What an outside classifier prints must not end up in the result.
    with printing_to_stderr():
        models = named_models(settings.model)
        named = named_datasets(paths) if files.each else {"": paths}
        inputs = [*paths, *files.test, *code_files(settings.model)]
        loaded = {name: load(one, options, [output.file], inputs) for name, one in named.items()}
        test = load(files.test, options) if files.test else None
        experiment: Experiment[Any] = (
            comparing_each(loaded, settings, test, models)
            if files.each
            else comparing(loaded[""], settings, test, models)
        )
        with terminal_progress() as progress:
            result: Any = experiment.start(progress)
            view = experiment.shown(result, progress, rerun=shortcuts.without_shortcuts)
    output.show(view)


def transfer(
    paths: Paths,
    settings: TransferSettings,
    shortcuts: ShortcutOptions,
    options: LoadOptions,
    output: Output,
) -> None:
    """Train on each network, or each attack, and test on each.

    Each PATH is one network, and remedies are tried from the first to each other. With --periods
    or --across attacks, the paths are read as one dataset.
    """
    from hettui.api.experiments import transferring
    from hettui.api.loading import networks

    named = networks(paths, settings)
    settings.check_count(len(named))
    loaded = {name: load(one, options, [output.file], paths) for name, one in named.items()}
    experiment = transferring(loaded, settings)
    with terminal_progress() as progress:
        result = experiment.start(progress)
        view = experiment.shown(result, progress, rerun=shortcuts.without_shortcuts)
    output.show(view)
