"""A shaded matrix."""

import math

import numpy as np
from matplotlib import colormaps

from hettui.views.chart import Heat
from hettui.views.figures.sheet import INK, LINE, SMALL, Sheet, height_of, width_of

_SHADES = colormaps["Blues"].resampled(20).with_extremes(bad="white")
_LABEL_SHARE = 0.36
_WIDEST_CELL = 0.6
_TALLEST_CELL = 0.3
_TALLEST_LABELS = 6.5
_LONGEST_TURNED = 0.8
_SMALLEST_TEXT = 5
_PADDING = 0.03


def draw_heat(chart: Heat, sheet: Sheet) -> None:
    """Where the columns repeat the rows' names and those are long or many, both are numbered."""
    names = [str(name) for name in chart.values.index]
    columns = [sheet.text(str(name)) for name in chart.values.columns]
    is_square = chart.values.index.equals(chart.values.columns)
    is_long = max(width_of(name, SMALL) for name in columns) > _LONGEST_TURNED
    is_crowded = len(columns) * SMALL / 72 > (1 - _LABEL_SHARE) * sheet.width - 2 * LINE
    is_numbered = is_square and (is_long or is_crowded)
    if is_numbered:
        columns = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number}. {name}" for number, name in zip(columns, names, strict=True)]
    lines = min(max(int(_TALLEST_LABELS / len(names) / LINE), 1), 3)
    rows = [sheet.wrapped(name, _LABEL_SHARE * sheet.width, SMALL, lines) for name in names]
    room = sheet.width - max(width_of(row, SMALL) for row in rows) - 2 * LINE
    wide = min(room / len(columns), _WIDEST_CELL)
    tall = max(min(wide, _TALLEST_CELL), *map(height_of, rows))
    longest = max(width_of(name, SMALL) for name in columns)
    step = math.ceil((longest + _PADDING) / wide) if is_numbered else 1
    is_turned = longest + _PADDING > wide * step

    axes = sheet.figure.add_subplot()
    values = chart.values.to_numpy(float)
    lightest, darkest = chart.scale
    low, high = sorted(chart.scale)
    shades = _SHADES if lightest < darkest else _SHADES.reversed()
    mesh = axes.pcolormesh(values, cmap=shades, vmin=low, vmax=high, edgecolor="white", lw=0.3)
    axes.invert_yaxis()
    if wide == _WIDEST_CELL:  # at the full width, a fixed shape would push labels off the sheet
        axes.set_box_aspect(tall * len(rows) / (wide * len(columns)))
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.set_xticks(
        np.arange(0, len(columns), step) + 0.5, columns[::step], rotation=90 * is_turned
    )
    axes.set_ylabel(str(chart.values.index.name))
    axes.set_xlabel(str(chart.values.columns.name))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)

    widest = max(width_of(text, 1) for line in chart.texts for text in line)
    size = min(SMALL, (wide - _PADDING) / (widest or 1))
    if size >= _SMALLEST_TEXT:
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if (value - lightest) / (darkest - lightest) > 0.55 else INK
            text = chart.texts[row][column]
            axes.text(column + 0.5, row + 0.5, text, c=colour, size=size, ha="center", va="center")
    beyond = (values < low).any(), (values > high).any()
    extend = ("neither", "min", "max", "both")[beyond[0] + 2 * beyond[1]]
    bar = axes.inset_axes((0, 1 + 0.06 / (tall * len(rows)), 1, 0.06 / (tall * len(rows))))
    sheet.figure.colorbar(mesh, bar, location="top", label=chart.measure, extend=extend)
    sheet.grow(tall * len(rows) + (longest if is_turned else LINE) + 0.7)
