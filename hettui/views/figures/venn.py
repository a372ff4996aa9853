"""The three-set diagram."""

from collections.abc import Sequence

import numpy as np
from matplotlib.patches import Circle

from hettui.core.arrays import Floats
from hettui.views.chart import Venn
from hettui.views.figures.sheet import COLOURS, FAINT, SMALL, Sheet, width_of

_CENTRES = np.array([(-0.5, 0.3), (0.5, 0.3), (0, -0.55)])  # each circle's radius is 1
_SET_LABELS = ((-0.75, 1.38), (0.75, 1.38), (0, -1.66))
_SET_COLOURS = (COLOURS[0], COLOURS[1], COLOURS[3])
_ACROSS = (-1.52, 1.52)
_UP = (-1.75, 1.48)
_WIDEST = 4.6
_LINE = 1.2 * SMALL / 72
_PLACES = np.mgrid[-1.5:1.5:0.04, -1.55:1.3:0.04].reshape(2, -1).T
_CLEARANCE = 0.02


def draw_venn(chart: Venn, sheet: Sheet) -> None:
    """A region whose members do not fit it gives their count, and they are listed below."""
    unit = min(sheet.width, _WIDEST) / (_ACROSS[1] - _ACROSS[0])
    axes = sheet.figure.add_subplot(xlim=_ACROSS, ylim=_UP, aspect="equal")
    axes.set_axis_off()
    for name, centre, at, colour in zip(
        chart.sets, _CENTRES, _SET_LABELS, _SET_COLOURS, strict=True
    ):
        axes.add_patch(Circle(centre, 1, facecolor=(colour, 0.08), edgecolor=colour, lw=0.9))
        axes.text(*at, sheet.text(name), ha="center", va="center", weight="bold")
    for sets, region in chart.regions.items():
        lines = [sheet.text(text) for text in (region.name, *region.members)]
        room, place = _roomiest(lines, sets, unit) if any(sets) else (0, _CENTRES[0])
        if region.members and room < _CLEARANCE:
            sheet.list_below(region.name, region.members)
            lines[1:] = [f"{len(region.members):,}, listed below"]
            _, place = _roomiest(lines, sets, unit) if any(sets) else (0, place)
        for number, line in enumerate(lines if any(sets) else []):
            y = place[1] + ((len(lines) - 1) / 2 - number) * _LINE / unit
            text = axes.text(place[0], y, line, size=SMALL, ha="center", va="center_baseline")
            if number == 0:
                text.set(color=FAINT, style="italic")
    sheet.grow(unit * (_UP[1] - _UP[0]) + 0.1)


def _roomiest(lines: Sequence[str], sets: tuple[bool, ...], unit: float) -> tuple[float, Floats]:
    """Where these centred lines lie furthest inside a region, and by how much."""
    places = _PLACES[_depth(_PLACES, sets) > 0]
    outline = [
        (side * width_of(line, SMALL) / 2, (len(lines) / 2 - number - edge) * _LINE)
        for number, line in enumerate(lines)
        for side in (-1, -0.5, 0, 0.5, 1)
        for edge in (0, 1)
    ]
    room = _depth(places[:, None] + np.divide(outline, unit), sets).min(axis=1)
    return float(room.max()), places[room.round(9).argmax()]


def _depth(points: Floats, sets: tuple[bool, ...]) -> Floats:
    """The distance to the region's nearest edge, which is negative outside it."""
    inside = 1 - np.linalg.norm(points[..., None, :] - _CENTRES, axis=-1)
    return np.asarray(np.where(sets, inside, -inside).min(axis=-1))
