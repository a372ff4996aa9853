"""A confusion matrix as a PDF, against scikit-learn's display. matplotlib draws both."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay

import hettui
from tests.benchmarks.harness import WORK, best_of, compare


def run(classes=10):
    labels = np.arange(300 * classes) % classes
    values = labels + np.random.default_rng(0).normal(size=len(labels))
    result = hettui.train(pd.DataFrame({"a": values, "label": [f"class {n}" for n in labels]}))
    confusion = result.confusion
    path = WORK / "confusion.pdf"

    def theirs():
        figure = Figure((3.4, 3.4), layout="constrained")
        display = ConfusionMatrixDisplay(confusion.to_numpy(), display_labels=confusion.index)
        display.plot(ax=figure.add_subplot(), xticks_rotation="vertical")
        figure.savefig(path)

    ours = best_of(3, lambda: hettui.save(result, path, figure="confusion"))
    compare(f"confusion.pdf, {classes} synthetic classes", ours, "scikit-learn", best_of(3, theirs))
    path.unlink()
