"""Why a label is suspect: the cell that best tells the likelier class from the row's own."""

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints
from hettui.core.progress import Progress
from hettui.engine.features.encoder import Feature, FeatureEncoder
from hettui.flows.table import Flows

_QUANTILES = np.linspace(0, 1, 33)
_RARE = 0.01


def reasons(
    flows: Flows,
    encoder: FeatureEncoder,
    sample: Floats,
    labels: Ints,
    suspects: pd.DataFrame,
    progress: Progress,
) -> list[str]:
    """A sentence for each suspect, from the shares of a `sample` with these `labels`.

    `suspects` has the classes `label` and `suggested`, and positions in `flows` as its index.
    """
    names = flows.classes.names
    columns = [
        _Bins(feature, line, labels, len(names))
        for feature, line in zip(encoder.features, sample.T, strict=True)
    ]
    read = encoder.reader(flows)
    sentences = []
    for block in flows.runner.blocks(len(suspects), len(columns)):
        progress("Giving reasons", block.start, len(suspects))
        some = suspects.iloc[block]
        pairs = some[["suggested", "label"]].to_numpy().T
        lines = read(some.index.to_numpy()).T
        bins = [column.of(line) for column, line in zip(columns, lines, strict=True)]
        shares = np.array([one.shares[pairs, own] for one, own in zip(columns, bins, strict=True)])
        evidence = shares[:, 0] * np.log((shares[:, 0] + _RARE) / (shares[:, 1] + _RARE))
        for row, best in enumerate(evidence.argmax(axis=0).tolist()):
            likelier, given = (
                f"{share:.1%} of {names[label]}"
                for share, label in zip(shares[best, :, row], pairs[:, row], strict=True)
            )
            sentences.append(
                f"{columns[best].text(bins[best][row])} in {likelier}, {given}"
                if evidence[best, row] > 0
                else "its columns together, and none alone"
            )
    return sentences


class _Bins:
    """A column's values in bins: each quantile has one, and so has each gap around them."""

    def __init__(self, feature: Feature, line: Floats, labels: Ints, classes: int) -> None:
        self._feature = feature
        if feature.is_text:
            self._edges = np.arange(len(feature.categories), dtype=float)
        else:
            self._edges = np.unique(np.quantile(line, _QUANTILES, method="lower"))
        counts = np.zeros((classes, 2 * len(self._edges) + 1))
        np.add.at(counts, (labels, self.of(line)), 1)
        self.shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        self.shares[:, [0, -1]] = 0  # beyond the sample's values, or too rare a text to have a code

    def of(self, line: Floats) -> Ints:
        return self._edges.searchsorted(line) + self._edges.searchsorted(line, "right")

    def text(self, place: int) -> str:
        name = self._feature.name
        edge, is_edge = divmod(place, 2)
        if self._feature.is_text:
            return f"{name} is {self._feature.categories[edge] or 'missing'}"
        if is_edge:
            return f"{name} is {self._edges[edge]:.10g}"
        return f"{self._edges[edge - 1]:.10g} < {name} < {self._edges[edge]:.10g}"
