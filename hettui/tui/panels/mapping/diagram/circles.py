"""The sets as three circles, traced in braille dots."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rich.text import Text

from hettui.core.arrays import Bools, Ints
from hettui.tui.panels.mapping.cells import COLOURS
from hettui.tui.panels.mapping.diagram.canvas import Canvas
from hettui.tui.panels.mapping.diagram.regions import OUTSIDE, REGIONS, Regions, Sets

# As shares of the diagram's width and height.
_CENTRES = {"point": (0.33, 0.35), "collective": (0.67, 0.35), "contextual": (0.5, 0.65)}
_RADII = (0.33, 0.35)
_LEAST_HEIGHT = 16
_ROUNDEST, _FLATTEST = 2.3, 5.0  # columns to a row; a cell is about twice as tall as it is wide
_BRAILLE = 0x2800
_DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_OUTSIDE_LINES = 3


class Span(NamedTuple):
    """A region's widest stretch of free cells on one line."""

    y: int
    start: int
    stop: int


def as_circles(regions: Regions, width: int, height: int) -> Canvas | None:
    """None unless every name fits its region whole."""
    outside = regions[OUTSIDE]
    below = outside.least_height(width) if outside.names else 0
    rows = min(height - below, int(width / _ROUNDEST))
    if rows < _LEAST_HEIGHT or below > _OUTSIDE_LINES:
        return None
    columns = min(width, int(rows * _FLATTEST))
    left = (width - columns) // 2
    top = (height - below - rows) // 2
    canvas = Canvas(width, height)
    (outline, spans) = _traced(columns, rows)
    for sets in REGIONS[:-1]:
        lines = regions[sets].listed(width)
        place = _place([line.cell_len for line in lines], spans[sets])
        if place is None:
            return None
        for y, line in enumerate(lines, top + place[1]):
            canvas.write(left + place[0] - line.cell_len // 2, y, line)
    for (x, y), cell in outline.items():
        canvas.cells[top + y][left + x] = cell
    for lens, (across, down) in _CENTRES.items():
        label = Text(f" {lens.upper()} ", f"bold {COLOURS[lens]}")
        x = left + round(across * columns) - label.cell_len // 2
        canvas.write(x, top + (rows - 1) * (down > 0.5), label)
    for y, line in enumerate(outside.fitted(width, below) if below else [], top + rows):
        canvas.write((width - line.cell_len) // 2, y, line)
    return canvas


def _place(widths: list[int], spans: list[Span]) -> tuple[int, int] | None:
    """The centre column and first row for lines of these widths, as near the middle as fits."""
    middle = np.average([s.y for s in spans], weights=[(s.stop - s.start) ** 2 for s in spans])
    places = []
    for first in range(len(spans) - len(widths) + 1):
        pairs = list(zip(spans[first:], widths, strict=False))
        least = max(span.start + width // 2 for span, width in pairs)
        most = min(span.stop - (width + 1) // 2 for span, width in pairs)
        if least <= most and pairs[-1][0].y - spans[first].y == len(widths) - 1:
            places.append(((least + most) // 2, spans[first].y))
    return min(places, key=lambda at: abs(at[1] + (len(widths) - 1) / 2 - middle), default=None)


@lru_cache(4)
def _traced(
    width: int, height: int
) -> tuple[dict[tuple[int, int], tuple[str, str]], dict[Sets, list[Span]]]:
    """The glyph and colour of each cell on an outline, and each region's free cells."""
    bits = np.zeros((height, width), int)
    colours = np.full((height, width), "", object)
    for lens in _CENTRES:
        xs, ys = _dots(lens, 2 * width, 4 * height)
        np.bitwise_or.at(bits, (ys // 4, xs // 2), _DOT_BITS[ys % 4, xs % 2])
        colours[ys // 4, xs // 2] = COLOURS[lens]
    outline = {(x, y): (chr(_BRAILLE + bits[y, x]), colours[y, x]) for y, x in np.argwhere(bits)}
    drawn = np.pad(bits > 0, [(0, 0), (1, 1)])
    clear = ~(drawn[:, :-2] | drawn[:, 1:-1] | drawn[:, 2:])
    clear[[0, -1]] = False  # the sets' names go there
    inside = np.stack([_inside(lens, width, height) for lens in _CENTRES], axis=-1)
    spans: dict[Sets, list[Span]] = {sets: [] for sets in REGIONS}
    for sets in REGIONS:
        for y, free in enumerate(clear & (inside == sets).all(axis=-1)):
            runs = np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(-1, 2)
            if len(runs):
                spans[sets].append(Span(y, *runs[np.diff(runs).argmax()].tolist()))
    return outline, spans


def _inside(lens: str, width: int, height: int) -> Bools:
    """Which cells of a grid over the whole diagram have their centres in a set."""
    across, down = (
        ((np.arange(size) + 0.5) / size - centre) / radius
        for size, centre, radius in zip((width, height), _CENTRES[lens], _RADII, strict=True)
    )
    return np.asarray(np.hypot(across, down[:, None]) < 1)


def _dots(lens: str, width: int, height: int) -> Ints:
    """The columns and rows of an outline one dot thick: the inside dots that touch the outside."""
    inside = np.pad(_inside(lens, width, height), 1)
    enclosed = inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2] & inside[1:-1, 2:]
    return np.argwhere(inside[1:-1, 1:-1] & ~enclosed).T[::-1]
