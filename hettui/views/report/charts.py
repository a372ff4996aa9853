"""The report's charts as data, and as plain text for Markdown. `svg` draws them for HTML."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rich.cells import cell_len, set_cell_size

from hettui.core.arrays import Floats
from hettui.views.text import cell_text, printable

_LABEL_WIDTH = 24
_TEXT_WIDTH = 60
_LEVELS = " ▁▂▃▄▅▆▇█"


@dataclass(frozen=True, eq=False)
class BarSeries:
    """One quantity of a bar chart, with a value for each label."""

    name: str
    values: Sequence[float]
    threshold: float | None = None
    passes: Sequence[bool] | None = None
    """Which bars stand out. By default, all."""
    most: float = 0.0
    """The scale reaches at least this far."""

    @property
    def scale(self) -> float:
        """The value of a bar of full length."""
        return float(np.nanmax([*self.values, self.threshold or 0, self.most])) or 1.0

    @property
    def heading(self) -> str:
        """Its name, and any threshold."""
        at = "" if self.threshold is None else f" (threshold {cell_text(self.threshold)})"
        return self.name + at

    def bars(self) -> list[tuple[float, str, bool]]:
        """Each bar's share of the scale, its figure, and whether it stands out."""
        passes = [True] * len(self.values) if self.passes is None else self.passes
        shares = np.clip(np.nan_to_num(np.asarray(self.values, float) / self.scale), 0, 1)
        return list(zip(shares.tolist(), map(cell_text, self.values), passes, strict=True))


@dataclass(frozen=True, eq=False)
class Bars:
    """A line per label, and each series beside the last."""

    title: str
    labels: Sequence[str]
    series: Sequence[BarSeries]
    note: str = ""


@dataclass(frozen=True, eq=False)
class Strips:
    """A line per label, showing a quantity along the data. Each line has its own scale."""

    title: str
    labels: Sequence[str]
    heights: Floats
    ends: tuple[str, str]
    note: str = ""


Chart = Bars | Strips


def short_label(label: str) -> str:
    """A label that is safe to show, and cut to fit beside a chart."""
    text = printable(label)
    return text if cell_len(text) <= _LABEL_WIDTH else set_cell_size(text, _LABEL_WIDTH - 1) + "…"


def shares(heights: Floats) -> Floats:
    """Each height as a share of the greatest."""
    return np.asarray(heights / (heights.max(initial=0) or 1))


def chart_lines(chart: Chart) -> list[str]:
    """A chart drawn in block characters."""
    labels = [short_label(label) for label in chart.labels]
    width = max(map(cell_len, labels), default=0)
    labels = [set_cell_size(label, width) for label in labels]
    if isinstance(chart, Strips):
        lines = [f"{a} |{_strip(b)}|" for a, b in zip(labels, chart.heights, strict=True)]
        first, last = chart.ends
        span = min(chart.heights.shape[1], _TEXT_WIDTH) + 2
        return [*lines, f"{'':{width}} {first} {last:>{max(span - len(first) - 1, 0)}}"]
    lines = []
    for series in chart.series:
        lines += ["", series.heading]
        for label, (share, figure, passes) in zip(labels, series.bars(), strict=True):
            bar = ("█" if passes else "░") * round(share * _TEXT_WIDTH * 2 / 3)
            lines.append(f"{label} {bar} {figure}")
    return lines[1:]


def _strip(heights: Floats) -> str:
    parts = np.array_split(heights, min(len(heights), _TEXT_WIDTH))
    levels = np.ceil(shares(np.array([part.mean() for part in parts])) * (len(_LEVELS) - 1))
    return "".join(_LEVELS[int(level)] for level in levels)
