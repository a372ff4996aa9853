"""The second pass: how far each attack's rows lie from normal, overall and in context."""

from typing import NamedTuple

import numpy as np

from hettui.engine.mapping.context import AttackRows, Margin, Source, read_attack_rows
from hettui.engine.mapping.settings import ScoreSettings
from hettui.engine.moments import TIE, Moments, of_window
from hettui.flows.arrays import Bools, Floats, Ints
from hettui.flows.kernels import kernel

# Far past any threshold, and low enough for every sum of z values to stay finite.
_HIGHEST_Z = 1e290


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
    rows = read_attack_rows(flows, block, is_scored, margin, settings.context_window)
    return rows and deviations_of(rows, normal, settings, floors[rows.classes])


def deviations_of(
    rows: AttackRows, normal: Moments, settings: ScoreSettings, floors: Floats | None = None
) -> Deviations:
    sums = Sums.zeros(len(rows.classes), width := rows.values.shape[1])
    with np.errstate(over="ignore"):  # a reach past the largest number is one that nothing meets
        reach = lowest_reaching(settings.sigmas * normal.std)
    if not settings.count_constant:
        reach = np.maximum(reach, np.finfo(float).smallest_subnormal)
    room = 0 if floors is None else 2 * rows.values.size
    z, cells = np.empty(room), np.empty(room, np.int32)
    listed = _sum_rows(
        rows,
        np.array([normal.origin, normal.offset, reach]),
        settings.context_window,
        float(lowest_reaching(settings.context_sigmas)),
        np.full_like(sums.z, np.inf) if floors is None else floors,
        np.empty((2, 4, width)),
        Deviations(rows.classes, sums, z, cells),
    )
    return Deviations(rows.classes, sums, z[:listed].copy(), cells[:listed].copy())


def lowest_reaching(level: Floats | float) -> Floats | float:
    return level * (1 - TIE)


@kernel
def _sum_rows(
    rows: AttackRows,
    normal: Floats,
    context: int,
    least_z: float,
    floors: Floats,
    work: Floats,
    found: Deviations,
) -> int:
    """Fill `found`, and count the high z values. `work` holds each side's moments and z."""
    sums, width, listed = found.sums, rows.values.shape[1], 0
    for row in range(len(rows.values)):
        values, owner, gap = rows.values[row], rows.owners[row], rows.gaps[row]
        for side in range(2):
            origin, offset, std, z = work[side, 0], work[side, 1], work[side, 2], work[side, 3]
            if not row or gap != rows.gaps[row - 1]:
                start, stop = (gap, gap + context) if side else (max(gap - context, 0), gap)
                of_window(rows.normals[start:stop], origin, offset, std)
            flat, total, floor = sums.flat[owner, side], sums.z[owner, side], floors[owner, side]
            for at in range(width):
                far = min(abs(values[at] - origin[at] - offset[at]) / std[at], _HIGHEST_Z)
                z[at] = far if std[at] else 0.0
                flat[at] += std[at] == 0
            high = 0
            for at in range(width):
                total[at] += 0.0 if z[at] > floor[at] else z[at]
                high += z[at] > floor[at]
            for at in range(width if high else 0):
                if z[at] > floor[at]:
                    found.high_z[listed] = z[at]
                    found.high_cells[listed] = (2 * owner + side) * width + at
                    listed += 1
        outlying, out_of_context = sums.outlying[owner], sums.out_of_context[owner]
        for at in range(width):
            outlying[at] += abs(values[at] - normal[0, at] - normal[1, at]) >= normal[2, at]
        for at in range(width):
            out_of_context[at] += min(work[0, 3, at], work[1, 3, at]) >= least_z
    return listed
