"""A window's confusion matrix, and the means up to it, as the panel shows them."""

import math

import pandas as pd
from rich.text import Text

from hettui.engine.evaluation.confusion import Confusion
from hettui.tui import look

ATTACK = "attack"
NORMAL = "normal"
FLAGGED = "flagged"
PASSED = "passed"


def confusion_matrix(counts: Confusion) -> pd.DataFrame:
    cells = [[counts.tp, counts.fn], [counts.fp, counts.tn]]
    return pd.DataFrame(cells, index=[ATTACK, NORMAL], columns=[FLAGGED, PASSED])


def running_means(means: Confusion) -> Text:
    digits = 1 if means.total > 1.5 else 3  # collective mode counts shares of batches
    counts = {"TP": means.tp, "FP": means.fp, "TN": means.tn, "FN": means.fn}
    measures = {
        "accuracy": means.accuracy,
        "flag nothing": means.flag_nothing_accuracy,
        "MCC": means.mcc,
        "recall": means.recall,
    }
    return Text("\n").join(
        Text.assemble(
            (cell, look.MUTED),
            f"{count:>9,.{digits}f}   ",
            (f"{name:<12}", look.MUTED),
            f"{look.DOT:>7}" if math.isnan(value) else f"{value:>7.3f}",
        )
        for (cell, count), (name, value) in zip(counts.items(), measures.items(), strict=True)
    )
