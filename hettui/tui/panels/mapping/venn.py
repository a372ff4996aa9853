"""The Venn diagram of the three scores.

It is drawn as circles, traced in braille dots, where the names fit them. Otherwise it is drawn as
boxes, whose regions stretch to hold their names:

╭─ POINT ───────────────────╮
│              ╭────────────┼─ COLLECTIVE ───╮
│   point      │ serriform  │ collective     │
│ ╭────────────┼────────────┼──────────────╮ │
│ │ unitextual │ polyform   │ polytextual  │ │
╰─┼────────────┼────────────╯              │ │
  │            ╰───────────────────────────┼─╯
  │ contextual                             │
  ╰─ CONTEXTUAL ───────────────────────────╯
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from hettui.core.arrays import Bools, Ints
from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.types import type_name
from hettui.tui import look
from hettui.tui.panels.mapping.cells import COLOURS
from hettui.tui.widgets.columns import squeezed
from hettui.views.text import printable

Sets = tuple[bool, ...]
"""Whether a place is inside the point, the collective and the contextual set."""
Regions = Mapping[Sets, "DrawnRegion"]

REGIONS = tuple(product([True, False], repeat=3))
POLYFORM, SERRIFORM, UNITEXTUAL, POINT, POLYTEXTUAL, COLLECTIVE, CONTEXTUAL, OUTSIDE = REGIONS
_COMMA = ", "


@dataclass(frozen=True)
class DrawnRegion:
    """One of the diagram's eight regions, and the attacks in it."""

    sets: Sets
    names: tuple[str, ...]
    selected: int | None = field(compare=False)  # so that moving it keeps cached layouts

    @property
    def heading(self) -> Text:
        """The name of the region's type."""
        return Text(type_name(*self.sets), look.MUTED)

    def listed(self, width: int) -> list[Text]:
        """The heading, and then a name on each line."""
        return [
            squeezed(self.heading, width),
            *(self._name(n, width) for n in range(len(self.names))),
        ]

    def least_height(self, width: int) -> int:
        """The fewest lines that hold every name at this width."""
        return len(_packed(self.names, width, len(type_name(*self.sets))))

    def fitted(self, width: int, height: int) -> list[Text]:
        """The roomiest layout that fits. What cannot is counted, but never the selected attack."""
        if len(self.names) < height:
            return self.listed(width)
        for indent in (width, self.heading.cell_len):
            if len(lines := _packed(self.names, width, indent)) <= height:
                return self._written(lines, width)
        shown = list(range(min(len(self.names), width * height // 3)))
        if self.selected is not None and self.selected not in shown:
            shown.append(self.selected)
        while len(shown) > 1:
            shown.remove([place for place in shown if place != self.selected][-1])
            more = f"+{len(self.names) - len(shown):,} more"
            names = (*(self.names[place] for place in shown), more)
            if len(lines := _packed(names, width, self.heading.cell_len)) <= height:
                chosen = None if self.selected is None else shown.index(self.selected)
                return DrawnRegion(self.sets, names, chosen)._written(lines, width)
        others = len(self.names) - len(shown)
        count = Text(f" +{others:,}" if others else "", look.MUTED)
        room = width - count.cell_len
        kept = self._name(shown[0], room) if shown else squeezed(self.heading, room)
        return [Text.assemble(kept, count)]

    def _written(self, lines: Iterable[tuple[int, ...]], width: int) -> list[Text]:
        comma = Text.assemble((_COMMA, look.MUTED))
        first, *rest = (comma.join(self._name(n, width) for n in line) for line in lines)
        return [Text("  ").join(filter(None, [squeezed(self.heading, width), first])), *rest]

    def _name(self, place: int, width: int) -> Text:
        name = self.names[place]
        mark = f" {look.CAUTION}"
        style = "bold reverse" if place == self.selected else ""
        if not name.endswith(mark):
            return Text.assemble(squeezed(Text(name, style), width))
        cut = squeezed(Text(name.removesuffix(mark), style), width - len(mark))
        return Text.assemble(cut, (mark, look.WARNING))


@lru_cache(4096)
def _packed(names: tuple[str, ...], width: int, indent: int) -> tuple[tuple[int, ...], ...]:
    """The places of the names on each line, the first of which begins with a heading."""
    lines: list[list[int]] = [[]]
    used = indent
    for place, name in enumerate(names):
        used += len(_COMMA) + cell_len(name)
        if used > width:
            lines.append([])
            used = cell_len(name)
        lines[-1].append(place)
    return tuple(map(tuple, lines))


class Canvas:
    """A grid of cells to draw outlines on, with lines of text laid over it."""

    def __init__(self, width: int, height: int) -> None:
        self.cells = [[(" ", "")] * width for _ in range(height)]
        self.texts: list[list[tuple[int, Text]]] = [[] for _ in range(height)]

    def write(self, x: int, y: int, text: Text) -> None:
        """Texts on one line must not overlap."""
        self.texts[y].append((x, text))

    def text(self) -> Text:
        """The finished drawing."""
        lines = []
        for cells, texts in zip(self.cells, self.texts, strict=True):
            line = Text()
            end = 0
            for x, text in [*sorted(texts, key=lambda entry: entry[0]), (len(cells), Text())]:
                for style, run in groupby(cells[end:x], lambda cell: cell[1]):
                    line.append("".join(glyph for glyph, _ in run), style)
                line.append(text)
                end = x + text.cell_len
            lines.append(line)
        return Text("\n").join(lines)


def regions_of(result: MapResult, selected: int) -> Regions:
    """The attacks in each region, with the one at `selected` picked out."""
    names: dict[Sets, list[str]] = {sets: [] for sets in REGIONS}
    chosen = {}
    rows = zip(
        result.measures.attacks, result.passes.tolist(), result.attacks["fragile"], strict=True
    )
    for place, (attack, passes, fragile) in enumerate(rows):
        if place == selected:
            chosen[tuple(passes)] = len(names[tuple(passes)])
        mark = f" {look.CAUTION}" if fragile else ""
        names[tuple(passes)].append(printable(attack) + mark)
    return {sets: DrawnRegion(sets, tuple(held), chosen.get(sets)) for sets, held in names.items()}


def venn_diagram(regions: Regions, width: int, height: int, curves: bool) -> Text:
    """`curves` allows circles, which are drawn in braille."""
    canvas = (curves and as_circles(regions, width, height)) or as_boxes(regions, width, height)
    return canvas.text()


# As shares of the diagram's width and height.
_CENTRES = {"point": (0.33, 0.35), "collective": (0.67, 0.35), "contextual": (0.5, 0.65)}
_RADII = (0.33, 0.35)
_LEAST_HEIGHT = 16
# Columns to a row. A cell is about twice as tall as it is wide.
_ROUNDEST = 2.3
_FLATTEST = 5.0
_BRAILLE = 0x2800
_DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_OUTSIDE_LINES = 3


class FreeSpan(NamedTuple):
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
    outline, spans = _traced(columns, rows)
    for sets in REGIONS[:-1]:
        lines = regions[sets].listed(width)
        place = _place([line.cell_len for line in lines], spans[sets])
        if place is None:
            return None
        for y, line in enumerate(lines, top + place[1]):
            canvas.write(left + place[0] - line.cell_len // 2, y, line)
    for (x, y), cell in outline.items():
        canvas.cells[top + y][left + x] = cell
    for component, (across, down) in _CENTRES.items():
        label = Text(f" {component.upper()} ", f"bold {COLOURS[component]}")
        x = left + round(across * columns) - label.cell_len // 2
        canvas.write(x, top + rows - 1 if down > 0.5 else top, label)
    for y, line in enumerate(outside.fitted(width, below) if below else [], top + rows):
        canvas.write((width - line.cell_len) // 2, y, line)
    return canvas


def _place(widths: list[int], spans: list[FreeSpan]) -> tuple[int, int] | None:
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
) -> tuple[dict[tuple[int, int], tuple[str, str]], dict[Sets, list[FreeSpan]]]:
    """The glyph and colour of each cell on an outline, and each region's free cells."""
    bits = np.zeros((height, width), int)
    colours = np.full((height, width), "", object)
    for component in _CENTRES:
        xs, ys = _dots(component, 2 * width, 4 * height)
        np.bitwise_or.at(bits, (ys // 4, xs // 2), _DOT_BITS[ys % 4, xs % 2])
        colours[ys // 4, xs // 2] = COLOURS[component]
    outline = {(x, y): (chr(_BRAILLE + bits[y, x]), colours[y, x]) for y, x in np.argwhere(bits)}
    drawn = np.pad(bits > 0, [(0, 0), (1, 1)])
    clear = ~(drawn[:, :-2] | drawn[:, 1:-1] | drawn[:, 2:])
    clear[[0, -1]] = False  # the sets' names go there
    inside = np.stack([_inside(component, width, height) for component in _CENTRES], axis=-1)
    spans: dict[Sets, list[FreeSpan]] = {sets: [] for sets in REGIONS}
    for sets in REGIONS:
        for y, free in enumerate(clear & (inside == sets).all(axis=-1)):
            runs = np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(-1, 2)
            if len(runs):
                spans[sets].append(FreeSpan(y, *runs[np.diff(runs).argmax()].tolist()))
    return outline, spans


def _inside(component: str, width: int, height: int) -> Bools:
    """Which cells of a grid over the whole diagram have their centres in a set."""
    across, down = (
        ((np.arange(size) + 0.5) / size - centre) / radius
        for size, centre, radius in zip((width, height), _CENTRES[component], _RADII, strict=True)
    )
    return np.asarray(np.hypot(across, down[:, None]) < 1)


def _dots(component: str, width: int, height: int) -> Ints:
    """The columns and rows of an outline one dot thick: the inside dots that touch the outside."""
    inside = np.pad(_inside(component, width, height), 1)
    enclosed = inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2] & inside[1:-1, 2:]
    return np.argwhere(inside[1:-1, 1:-1] & ~enclosed).T[::-1]


_BANDS = (
    (POINT, SERRIFORM, COLLECTIVE),
    (UNITEXTUAL, POLYFORM, POLYTEXTUAL),
    (CONTEXTUAL,),
    (OUTSIDE,),
)
_RULE_ROWS = 6
_RULE_COLUMNS = 14
_NARROWEST = 13
_WIDEST = 120
_SPLITS = 12

Stripe = list[tuple[DrawnRegion, int]]
"""Regions side by side, each with its width."""


def as_boxes(regions: Regions, width: int, height: int) -> Canvas:
    """The sets as boxes. Names that do not fit are counted."""
    canvas = Canvas(width, height)
    room = min(width, _WIDEST) - _RULE_COLUMNS
    rows = height - _RULE_ROWS
    if room < 3 * _NARROWEST or height < least_height(regions):
        canvas.write(0, 0, Text("No room for the diagram."[:width], look.MUTED))
        return canvas
    widths = _best_split(tuple(regions.values()), room, rows)
    bands = _bands(regions, widths)
    heights = _heights(bands, rows)
    left = (width - room - _RULE_COLUMNS) // 2
    top = (rows - sum(heights)) // 2
    xs = [left + 4, left + 7 + widths[0], left + 10 + widths[0] + widths[1]]
    right = xs[2] + widths[2] + 3
    ys = [top + rules + sum(heights[:band]) for band, rules in enumerate([2, 3, 5, 6])]

    _box(canvas, "point", (left, top, xs[2] - 2, ys[2] - 2), (left + 2, top))
    _box(canvas, "collective", (xs[1] - 2, top + 1, right, ys[2] - 1), (right - 13, top + 1))
    _box(canvas, "contextual", (left + 2, ys[1] - 1, right - 2, ys[3] - 1), (xs[0], ys[3] - 1))
    for band, y, lines in zip(bands, ys, heights, strict=False):
        for (region, room), x in zip(band, xs, strict=False):
            for line, text in enumerate(region.fitted(room, lines)):
                canvas.write(x, y + line, text)
    return canvas


def least_height(regions: Regions) -> int:
    """The least height at which the diagram can be drawn."""
    return _RULE_ROWS + len(_BANDS) - (not regions[OUTSIDE].names)


@lru_cache(4)
def _best_split(held: tuple[DrawnRegion, ...], room: int, rows: int) -> tuple[int, int, int]:
    regions = {region.sets: region for region in held}
    return min(_splits(room), key=lambda widths: _cost(_bands(regions, widths), rows))


def _splits(room: int) -> list[tuple[int, int, int]]:
    """Ways to share the room between three columns, the most even first."""
    step = max(room // (2 * _SPLITS), 1)
    third = room // 3
    sizes = [third + step * n for n in range(-_SPLITS // 2, _SPLITS)]
    splits = [(a, b, room - a - b) for a, b in product(sizes, sizes)]
    return sorted((s for s in splits if min(s) >= _NARROWEST), key=lambda s: max(s) - min(s))


def _bands(regions: Regions, widths: tuple[int, int, int]) -> list[Stripe]:
    whole = sum(widths) + 6
    bands = _BANDS if regions[OUTSIDE].names else _BANDS[:-1]
    return [
        [(regions[sets], widths[n] if len(band) > 1 else whole) for n, sets in enumerate(band)]
        for band in bands
    ]


def _least_heights(bands: list[Stripe]) -> list[int]:
    return [max(region.least_height(width) for region, width in band) for band in bands]


def _cost(bands: list[Stripe], rows: int) -> tuple[int, int]:
    """The lines that do not fit, and then the cells cut from names."""
    cut = (
        cell_len(name) - width for band in bands for region, width in band for name in region.names
    )
    return max(sum(_least_heights(bands)) - rows, 0), sum(max(cells, 0) for cells in cut)


def _heights(bands: list[Stripe], rows: int) -> list[int]:
    heights = [min(least, rows) for least in _least_heights(bands)]
    while sum(heights) > rows:
        heights[heights.index(max(heights))] -= 1
    roomy = [max(len(region.names) for region, _ in band) + 1 for band in bands]
    while sum(heights) < rows and (short := [n for n, h in enumerate(heights) if h < roomy[n]]):
        heights[min(short, key=heights.__getitem__)] += 1
    return heights


def _box(
    canvas: Canvas, component: str, edges: tuple[int, int, int, int], label_at: tuple[int, int]
) -> None:
    left, top, right, bottom = edges
    glyphs = {(x, y): "─" for x in range(left, right) for y in (top, bottom)}
    glyphs |= {(x, y): "│" for x in (left, right) for y in range(top, bottom)}
    glyphs |= dict(zip(product((left, right), (top, bottom)), "╭╰╮╯", strict=True))
    for (x, y), glyph in glyphs.items():
        canvas.cells[y][x] = (glyph if canvas.cells[y][x][0] == " " else "┼", COLOURS[component])
    canvas.write(*label_at, Text(f" {component.upper()} ", f"bold {COLOURS[component]}"))
