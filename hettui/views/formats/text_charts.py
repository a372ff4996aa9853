"""Bars and strips in block characters, for Markdown, whose viewers often drop pictures."""

import numpy as np
from rich.cells import cell_len, set_cell_size

from hettui.core.arrays import Floats
from hettui.views.chart import Bars, BarSeries, Strips
from hettui.views.text import cell_text, printable, time_text

_LABEL_WIDTH = 24
_STRIP_WIDTH = 60
_BAR_WIDTH = 40
_LEVELS = " ▁▂▃▄▅▆▇█"


def chart_lines(chart: Bars | Strips) -> list[str]:
    """A chart as lines of text."""
    labels = list(map(_short, chart.labels))
    width = max(map(cell_len, labels), default=0)
    labels = [set_cell_size(label, width) for label in labels]
    if isinstance(chart, Strips):
        strips = list(map(_strip, chart.shares))
        lines = [f"{a} |{b}| {c}" for a, b, c in zip(labels, strips, chart.texts, strict=True)]
        first, last = _ends(chart)
        return [*lines, f"{'':{width}} {first} {last:>{max(len(strips[0]) + 1 - len(first), 0)}}"]
    lines = []
    for series in chart.series:
        lines += ["", _heading(series)]
        shares = np.nan_to_num(np.divide(series.values, series.scale)).clip(0, 1)
        for label, share, text, solid in zip(
            labels, shares, series.texts, series.solid, strict=True
        ):
            lines.append(f"{label} {('█' if solid else '░') * round(share * _BAR_WIDTH)} {text}")
    return lines[1:]


def _short(label: str) -> str:
    text = printable(label)
    return text if cell_len(text) <= _LABEL_WIDTH else set_cell_size(text, _LABEL_WIDTH - 1) + "…"


def _heading(series: BarSeries) -> str:
    notes = []
    if len(set(series.thresholds)) == 1:
        notes.append(f"threshold {cell_text(series.thresholds[0])}")
    if series.passes is not None:
        notes.append("a solid bar passes")
    return printable(series.name) + (f" ({'; '.join(notes)})" if notes else "")


def _ends(chart: Strips) -> tuple[str, str]:
    first, last = chart.span
    if chart.is_time:
        return time_text(first), time_text(last)
    return f"{chart.axis} {max(np.ceil(first), 1):,.0f}", f"{chart.axis} {np.floor(last):,.0f}"


def _strip(shares: Floats) -> str:
    parts = np.array_split(shares, min(len(shares), _STRIP_WIDTH))
    return "".join(_LEVELS[int(np.ceil(part.max() * (len(_LEVELS) - 1)))] for part in parts)
