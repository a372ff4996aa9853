"""The second pass: how far each attack's rows lie from normal, overall and in context."""

from typing import NamedTuple

import numpy as np

from hettui.engine.mapping.context import (
    AttackRows,
    Margin,
    Source,
    copy_normal_rows,
    copy_row,
    read_attack_rows,
)
from hettui.engine.mapping.settings import ScoreSettings
from hettui.engine.moments import TIE, Moments, of_window
from hettui.flows.arrays import Bools, Floats, Ints
from hettui.flows.kernels import kernel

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


def deviations_in(
    flows: Source,
    block: slice,
    is_scored: Bools,
    margin: Margin,
    normal: Moments,
    settings: ScoreSettings,
    floors: Floats,
) -> Deviations | None:
    rows = read_attack_rows(flows, block, is_scored, margin)
    return rows and deviations_of(rows, normal, settings, floors[rows.classes])


def deviations_of(
    rows: AttackRows, normal: Moments, settings: ScoreSettings, floors: Floats | None = None
) -> Deviations:
    sums = Sums.zeros(len(rows.classes), width := len(rows.lines))
    with np.errstate(over="ignore"):  # a reach past the largest number is one that nothing meets
        reach = lowest_reaching(settings.sigmas * normal.std)
    if not settings.count_constant:
        reach = np.maximum(reach, np.finfo(float).smallest_subnormal)
    room = 0 if floors is None else 2 * width * len(rows.rows)
    z, cells = np.empty(room), np.empty(room, np.int32)
    listed = _sum_rows(
        rows,
        np.array([normal.origin, normal.offset, reach]),
        settings.context_window,
        float(lowest_reaching(settings.context_sigmas)),
        np.full_like(sums.z, np.inf) if floors is None else floors,
        np.empty((_HELD_WINDOWS * settings.context_window, width)),
        np.empty((2, 5, width)),
        Deviations(rows.classes, sums, z, cells),
    )
    return Deviations(rows.classes, sums, z[:listed].copy(), cells[:listed].copy())


def lowest_reaching(level: Floats | float) -> Floats | float:
    return level * (1 - TIE)


@kernel
def _sum_rows(
    block: AttackRows,
    normal: Floats,
    context: int,
    least_z: float,
    floors: Floats,
    held: Floats,
    work: Floats,
    found: Deviations,
) -> int:
    """Fill `found`, and count the high z values.

    `held` has the normal rows from `first` up to `last`, side by side, while windows need them.
    """
    normals = len(block.before) + len(block.normal_rows) + len(block.after)
    prior, post, values = work[0], work[1], work[0, 4]
    passed = first = last = listed = 0
    for place, row in enumerate(block.rows):
        earlier, owner = passed, block.owners[place]
        while passed < len(block.normal_rows) and block.normal_rows[passed] < row:
            passed += 1
        if passed > earlier or not place:  # rows with no normal row between them share windows
            gap = len(block.before) + passed
            start, stop = max(gap - context, 0), min(gap + context, normals)
            if start > last or stop > first + len(held):
                first = last = start
            copy_normal_rows(block, last, stop, held[last - first :])
            last = stop
            of_window(held[start - first : gap - first], prior[0], prior[1], prior[2])
            of_window(held[gap - first : stop - first], post[0], post[1], post[2])
        copy_row(block.lines[:, row], values)
        for side in range(2):
            listed = _add_z(values, work[side], owner, side, floors[owner, side], found, listed)
        outlying, out_of_context = found.sums.outlying[owner], found.sums.out_of_context[owner]
        for at in range(len(values)):
            outlying[at] += abs(values[at] - normal[0, at] - normal[1, at]) >= normal[2, at]
        for at in range(len(values)):
            out_of_context[at] += min(prior[3, at], post[3, at]) >= least_z
    return listed


@kernel
def _add_z(
    values: Floats,
    window: Floats,
    owner: int,
    side: int,
    floor: Floats,
    found: Deviations,
    listed: int,
) -> int:
    """`window` has a line for the origin, offset and deviation, and one that takes z."""
    origin, offset, std, z = window[0], window[1], window[2], window[3]
    flat, total, high = found.sums.flat[owner, side], found.sums.z[owner, side], 0
    for at in range(len(z)):
        far = min(abs(values[at] - origin[at] - offset[at]) / std[at], _HIGHEST_Z)
        z[at] = far if std[at] else 0.0
        flat[at] += std[at] == 0
    for at in range(len(z)):
        total[at] += 0.0 if z[at] > floor[at] else z[at]
        high += z[at] > floor[at]
    for at in range(len(z) if high else 0):  # every z is written, so that the loop needs no branch
        found.high_z[listed], found.high_cells[listed] = z[at], (2 * owner + side) * len(z) + at
        listed += z[at] > floor[at]
    return listed
