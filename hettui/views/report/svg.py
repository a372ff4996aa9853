"""Charts as inline SVG. Their colours come from the page, so they follow light and dark."""

from collections.abc import Iterator

from rich.cells import cell_len

from hettui.views.formats.html import escaped, tag
from hettui.views.report.charts import Bars, BarSeries, Chart, Strips, shares, short_label

_WIDTH = 960
_LINE = 24
_STRIP = 30
_LETTER = 8
_FIGURE = 76


def html_chart(chart: Chart) -> str:
    """A chart as a `figure` element, with its caption and note."""
    labels = [short_label(label) for label in chart.labels]
    left = _LETTER * max(map(cell_len, labels), default=0) + 16
    top, step = (_LINE, _LINE) if isinstance(chart, Bars) else (0, _STRIP)
    shapes = [
        _text(left - 10, top + step * line + step / 2 + 4, label, end=True)
        for line, label in enumerate(labels)
    ]
    shapes += _bars(chart, left) if isinstance(chart, Bars) else _strips(chart, left)
    box = f"0 0 {_WIDTH} {step * len(labels) + _LINE}"
    svg = f'<svg viewBox="{box}" role="img" aria-label="{escaped(chart.title)}">'
    note = tag("p", chart.note, "note") if chart.note else ""
    drawing = f'<div class="scroll">{svg}\n{"".join(shapes)}\n</svg></div>'
    return f"<figure>{tag('figcaption', chart.title)}{drawing}{note}</figure>"


def _bars(chart: Bars, left: float) -> Iterator[str]:
    room = (_WIDTH - left) / len(chart.series)
    for place, series in enumerate(chart.series):
        yield from _series(series, left + place * room, room - _FIGURE)


def _series(series: BarSeries, left: float, length: float) -> Iterator[str]:
    yield _text(left, _LINE - 9, series.heading, "faint")
    for line, (share, figure, passes) in enumerate(series.bars(), 1):
        top = line * _LINE + 4
        yield _box(left, top, length, _LINE - 8, "track")
        seen = max(share * length, 1) if share else 0
        yield _box(left, top, seen, _LINE - 8, "first" if passes else "quiet")
        yield _text(left + length + 6, top + 12, figure)
    if series.threshold is not None:
        x = left + length * series.threshold / series.scale
        yield f'<path class="mark" d="M{x:.1f} {_LINE}v{_LINE * len(series.values)}"/>'


def _strips(chart: Strips, left: float) -> Iterator[str]:
    length = _WIDTH - left
    tall = _STRIP - 6
    step = length / chart.heights.shape[1]
    for line, heights in enumerate(chart.heights):
        floor = (line + 1) * _STRIP - 3
        yield _box(left, floor - tall, length, tall, "track")
        # However little there is, it shows.
        tops = [floor - max(share * tall, 2) if share else floor for share in shares(heights)]
        outline = "".join(f"V{y:.1f}H{left + step * at:.1f}" for at, y in enumerate(tops, 1))
        yield f'<path class="first" d="M{left} {floor}{outline}V{floor}z"/>'
    bottom = len(chart.labels) * _STRIP + 14
    yield _text(left, bottom, chart.ends[0], "faint")
    yield _text(_WIDTH, bottom, chart.ends[1], "faint", end=True)


def _box(x: float, y: float, width: float, height: float, style: str) -> str:
    return f'<rect class="{style}" x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}"/>'


def _text(x: float, y: float, text: str, style: str = "", end: bool = False) -> str:
    extras = (f' class="{style}"' if style else "") + (' text-anchor="end"' if end else "")
    return f'<text x="{x:.1f}" y="{y:.1f}"{extras}>{escaped(text)}</text>'
