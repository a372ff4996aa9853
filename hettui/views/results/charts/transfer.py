"""Transfer, as heat maps of what was trained on by what was tested on."""

import math
from collections.abc import Iterator

import pandas as pd

from hettui.views.chart import Chart, Heat

_COIN = "The darkest is no better than a coin."


def transfer_charts(auc: pd.DataFrame, mse: pd.DataFrame) -> Iterator[Chart]:
    """A darker cell is a worse one, in both."""
    for name, measure, cells, scale, places in (
        ("auc", "ROC-AUC", auc, (1.0, 0.5), 2),
        ("mse", "MSE", mse, (0.0, 0.25), 3),
    ):
        texts = [
            ["" if math.isnan(cell) else f"{cell:.{places}f}".removeprefix("0") for cell in line]
            for line in cells.to_numpy(float)
        ]
        values = cells.rename_axis(index="trained on", columns="tested on")
        yield Heat(name, f"Transfer, by {measure}", values, texts, measure, scale, note=_COIN)
