"""The second pass: how far each attack's rows lie from normal, overall and in context."""

from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel
from hettui.engine.mapping.context import (
    AttackRows,
    Margin,
    Source,
    copy_normal_rows,
    copy_row,
    read_attack_rows,
)
from hettui.engine.mapping.heaps import Heaps
from hettui.engine.mapping.settings import ScoreSettings
from hettui.engine.moments import TIE, Moments, of_window

# Far past any threshold, and low enough for every sum of z values to stay finite.
_HIGHEST_Z = 1e290
_HELD_WINDOWS = 8


class Sums(NamedTuple):
    """By class, then (for the last two) side, then feature. The prior side comes first."""

    outlying: Floats
    out_of_context: Floats
    flat: Floats
    """Windows that are empty or all one value. They give z = 0."""
    z: Floats

    @classmethod
    def zeros(cls, classes: int, width: int) -> "Sums":
        return cls(*np.zeros((2, classes, width)), *np.zeros((2, classes, 2, width)))


class Deviations(NamedTuple):
    """What one block holds of `classes`. A z above its floor is listed, and left out of `sums`."""

    classes: Ints
    sums: Sums
    high_z: Floats
    high_cells: Ints
    """Where each of those belongs in `sums.z`, flattened."""


class _Window(NamedTuple):
    """By feature: the moments of the normal rows on one side of a row, and that row's z."""

    origin: Floats
    offset: Floats
    std: Floats
    z: Floats


class _Work(NamedTuple):
    held: Floats
    """Normal rows, side by side, for as long as windows need them."""
    values: Floats
    prior: _Window
    post: _Window


def deviations_in(
    flows: Source,
    block: slice,
    trimmed: Ints,
    margin: Margin,
    normal: Moments,
    settings: ScoreSettings,
    floors: Floats,
) -> Deviations | None:
    """`trimmed` is how many z values each class does without, and 0 if it is not scored."""
    rows = read_attack_rows(flows, block, trimmed > 0, margin)
    found = rows and deviations_of(rows, normal, settings, floors[rows.classes])
    return found and _thinned(found, trimmed[found.classes])


def _thinned(found: Deviations, trimmed: Ints) -> Deviations:
    """Until the floors have risen, a block lists far more z values than can be the highest."""
    width = found.sums.z.shape[2]
    if len(found.high_z) <= 4 * width * trimmed.sum():
        return found
    heaps = Heaps(trimmed, width)
    heaps.offer(found.high_z, found.high_cells, np.arange(len(trimmed)), found.sums.z)
    cells = np.arange(len(heaps.sizes), dtype=np.int32).repeat(heaps.sizes)
    return found._replace(high_z=heaps.values, high_cells=cells)


def deviations_of(
    rows: AttackRows, normal: Moments, settings: ScoreSettings, floors: Floats | None = None
) -> Deviations:
    sums = Sums.zeros(len(rows.classes), width := len(rows.lines))
    with np.errstate(over="ignore"):  # a reach past the largest number is one that nothing meets
        reach = np.asarray(lowest_reaching(settings.sigmas * normal.std))
    if not settings.count_constant:
        reach = np.maximum(reach, np.finfo(float).smallest_subnormal)
    room = 0 if floors is None else 2 * width * len(rows.rows)
    z = np.empty(room)
    cells = np.empty(room, np.int32)
    held = np.empty((_HELD_WINDOWS * settings.context_window, width))
    windows = (_Window(*lines) for lines in np.empty((2, 4, width)))
    listed = _sum_rows(
        rows,
        (normal.origin, normal.offset, reach),
        settings.context_window,
        float(lowest_reaching(settings.context_sigmas)),
        np.full_like(sums.z, np.inf) if floors is None else floors,
        _Work(held, np.empty(width), *windows),
        Deviations(rows.classes, sums, z, cells),
    )
    return Deviations(rows.classes, sums, z[:listed].copy(), cells[:listed].copy())


def lowest_reaching(level: Floats | float) -> Floats | float:
    return level * (1 - TIE)


@kernel
def _sum_rows(
    block: AttackRows,
    normal: tuple[Floats, Floats, Floats],
    context: int,
    least_z: float,
    floors: Floats,
    work: _Work,
    found: Deviations,
) -> int:
    """Fill `found`, and count the high z values. Normal rows `first` up to `last` are held."""
    normals = len(block.before) + len(block.normal_rows) + len(block.after)
    (origin, offset, reach) = normal
    (held, values, prior, post) = work
    passed = first = last = listed = 0
    for place, row in enumerate(block.rows):
        earlier = passed
        owner = block.owners[place]
        while passed < len(block.normal_rows) and block.normal_rows[passed] < row:
            passed += 1
        if passed > earlier or not place:  # rows with no normal row between them share windows
            gap = len(block.before) + passed
            start = max(gap - context, 0)
            stop = min(gap + context, normals)
            if start > last or stop > first + len(held):
                first = last = start
            copy_normal_rows(block, last, stop, held[last - first :])
            last = stop
            of_window(held[start - first : gap - first], prior.origin, prior.offset, prior.std)
            of_window(held[gap - first : stop - first], post.origin, post.offset, post.std)
        copy_row(block.lines[:, row], values)
        for side, window in enumerate((prior, post)):
            listed = _add_z(values, window, owner, side, floors[owner, side], found, listed)
        outlying = found.sums.outlying[owner]
        out_of_context = found.sums.out_of_context[owner]
        for at in range(len(values)):
            outlying[at] += abs(values[at] - origin[at] - offset[at]) >= reach[at]
        for at in range(len(values)):
            out_of_context[at] += min(prior.z[at], post.z[at]) >= least_z
    return listed


@kernel
def _add_z(
    values: Floats,
    window: _Window,
    owner: int,
    side: int,
    floor: Floats,
    found: Deviations,
    listed: int,
) -> int:
    """Add each z on one side to its sum, or list it after the `listed`. Gives their new count."""
    origin, offset, std, z = window
    flat = found.sums.flat[owner, side]
    total = found.sums.z[owner, side]
    high = 0
    for at in range(len(z)):
        far = min(abs(values[at] - origin[at] - offset[at]) / std[at], _HIGHEST_Z)
        z[at] = far if std[at] else 0.0
        flat[at] += std[at] == 0
    for at in range(len(z)):
        total[at] += 0.0 if z[at] > floor[at] else z[at]
        high += z[at] > floor[at]
    for at in range(len(z) if high else 0):  # every z is written, so that the loop needs no branch
        found.high_z[listed] = z[at]
        found.high_cells[listed] = (2 * owner + side) * len(z) + at
        listed += z[at] > floor[at]
    return listed
