"""Training a classifier."""

from typing import TYPE_CHECKING

from hettui.api.analysis import Analysis, File
from hettui.engine.models.settings import TrainSettings

if TYPE_CHECKING:
    from hettui.engine.models.results import TrainResult

train: "Analysis[TrainResult]" = Analysis(
    "Train a classifier on distinct rows, and measure it on others that it has not seen."
    " To judge it on another file, --save it for `predict`, or use `compare --test`.",
    TrainSettings,
    "hettui.engine.models.analysis:train",
    "hettui.views.results.models:train_view",
    files=[
        File("save", "Write the model here, for `predict`.", lambda run, path, _: run.save(path))
    ],
)
