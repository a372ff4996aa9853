from dataclasses import dataclass
from pathlib import Path

from hettui.api.options import LoadOptions
from hettui.cli.output import Output, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting


@dataclass(frozen=True)
class Files(Settings):
    load: Path | None = setting(None, "The model, from `train --save`. Required.", metavar="FILE")
    predictions: Path | None = setting(
        None, "Write each flow's row and predicted labels here, as CSV.", metavar="FILE"
    )


def command(paths: Paths, files: Files, options: LoadOptions, output: Output) -> None:
    """Label flows with a saved model, and measure it where they have labels of their own."""
    if files.load is None:
        raise SettingError("Name the model with --load FILE. `hettui train --save FILE` makes one.")
    from hettui.engine.models.analysis import predict
    from hettui.engine.models.storage import load_model
    from hettui.views.formats.streaming import save_csv
    from hettui.views.results.models import predict_view

    trained = load_model(files.load)
    flows = load(paths, options, [output.file, files.predictions], [files.load])
    with terminal_progress() as progress:
        result = predict(flows, trained, progress)
        if files.predictions:
            save_csv(files.predictions, result.lines, len(flows), flows, progress)
    output.show(predict_view(result), flows.origin.paths)
