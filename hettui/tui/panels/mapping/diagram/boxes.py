"""The sets as rounded boxes, whose regions stretch to hold their names.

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

from functools import lru_cache
from itertools import product

from rich.cells import cell_len
from rich.text import Text

from hettui.tui import look
from hettui.tui.panels.mapping.cells import COLOURS
from hettui.tui.panels.mapping.diagram import regions as at
from hettui.tui.panels.mapping.diagram.canvas import Canvas
from hettui.tui.panels.mapping.diagram.regions import Region, Regions

_BANDS = (
    (at.POINT, at.SERRIFORM, at.COLLECTIVE),
    (at.UNITEXTUAL, at.POLYFORM, at.POLYTEXTUAL),
    (at.CONTEXTUAL,),
    (at.OUTSIDE,),
)
_RULE_ROWS = 6
_RULE_COLUMNS = 14
_NARROWEST = 13
_WIDEST = 120
_SPLITS = 12

Band = list[tuple[Region, int]]
"""Regions side by side, each with its width."""


def as_boxes(regions: Regions, width: int, height: int) -> Canvas:
    canvas = Canvas(width, height)
    room = min(width, _WIDEST) - _RULE_COLUMNS
    rows = height - _RULE_ROWS
    if room < 3 * _NARROWEST or rows < 3 + bool(regions[at.OUTSIDE].names):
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


def height_for(regions: Regions, width: int) -> int:
    """The least height at which every name is shown."""
    splits = _splits(min(width, _WIDEST) - _RULE_COLUMNS)
    return _RULE_ROWS + min((sum(_least_heights(_bands(regions, s))) for s in splits), default=0)


@lru_cache(4)
def _best_split(held: tuple[Region, ...], room: int, rows: int) -> tuple[int, int, int]:
    regions = {region.sets: region for region in held}
    return min(_splits(room), key=lambda widths: _cost(_bands(regions, widths), rows))


def _splits(room: int) -> list[tuple[int, int, int]]:
    """Ways to share the room between three columns, the most even first."""
    step = max(room // (2 * _SPLITS), 1)
    third = room // 3
    sizes = [third + step * n for n in range(-_SPLITS // 2, _SPLITS)]
    splits = [(a, b, room - a - b) for a, b in product(sizes, sizes)]
    return sorted((s for s in splits if min(s) >= _NARROWEST), key=lambda s: max(s) - min(s))


def _bands(regions: Regions, widths: tuple[int, int, int]) -> list[Band]:
    whole = sum(widths) + 6
    bands = _BANDS if regions[at.OUTSIDE].names else _BANDS[:-1]
    return [
        [(regions[sets], widths[n] if len(band) > 1 else whole) for n, sets in enumerate(band)]
        for band in bands
    ]


def _least_heights(bands: list[Band]) -> list[int]:
    return [max(region.least_height(width) for region, width in band) for band in bands]


def _cost(bands: list[Band], rows: int) -> tuple[int, int]:
    """The lines that do not fit, and then the cells cut from names."""
    cut = (
        cell_len(name) - width for band in bands for region, width in band for name in region.names
    )
    return max(sum(_least_heights(bands)) - rows, 0), sum(max(cells, 0) for cells in cut)


def _heights(bands: list[Band], rows: int) -> list[int]:
    heights = [min(least, rows) for least in _least_heights(bands)]
    while sum(heights) > rows:
        heights[heights.index(max(heights))] -= 1
    roomy = [max(len(region.names) for region, _ in band) + 1 for band in bands]
    while sum(heights) < rows and (short := [n for n, h in enumerate(heights) if h < roomy[n]]):
        heights[min(short, key=heights.__getitem__)] += 1
    return heights


def _box(
    canvas: Canvas, lens: str, edges: tuple[int, int, int, int], label_at: tuple[int, int]
) -> None:
    left, top, right, bottom = edges
    glyphs = {(x, y): "─" for x in range(left, right) for y in (top, bottom)}
    glyphs |= {(x, y): "│" for x in (left, right) for y in range(top, bottom)}
    glyphs |= dict(zip(product((left, right), (top, bottom)), "╭╰╮╯", strict=True))
    for (x, y), glyph in glyphs.items():
        canvas.cells[y][x] = (glyph if canvas.cells[y][x][0] == " " else "┼", COLOURS[lens])
    canvas.write(*label_at, Text(f" {lens.upper()} ", f"bold {COLOURS[lens]}"))
