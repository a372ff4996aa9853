"""Near-duplicates: rows with equal text, whose numbers all agree to about 1%.

Rounding would part two numbers on either side of a boundary, so rows are parted only where their
sorted numbers leave a gap. That is single linkage, a column at a time, and it can chain rows that
are far apart. So a group that is still too wide is then divided at its widest gaps.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import kernel
from hettui.core.progress import Progress, silent
from hettui.engine.duplicates import Groups
from hettui.flows.columns import Kind
from hettui.flows.table import Flows

TOLERANCE = 0.01
"""On the scale of asinh: a share of a large number, and an amount for one under 1."""
_CHUNK = 1 << 20


def near_duplicates(
    flows: Flows, exact: Groups, columns: Sequence[str], progress: Progress = silent
) -> Groups:
    """Merge the `exact` groups, of rows that are equal in `columns`, which nearly agree."""
    order = np.arange(len(exact), dtype=exact.of_row.dtype)
    opens = order == 0
    for tolerance, largest in _levels(len(exact)):
        places = np.arange(len(order), dtype=order.dtype)
        for done, (narrow, column) in enumerate(product((False, True), columns)):
            places = places[: _keep_large(places, opens, largest)]
            if not len(places):
                break
            progress("Finding near-duplicates", done, 2 * len(columns))
            values = _values(flows, exact.first_rows[order[places]], column)
            _cut(values, places, order, opens, tolerance, narrow)
    return _numbered(exact, order, opens)


def _levels(records: int) -> list[tuple[float, int]]:
    """Each tolerance, and the size above which a group is cut again at it.

    A crowd is a dense part of a class, or a table in small units, more often than it is copies.
    """
    bulk = max(records // 4, 100)
    finest = [(10.0**-digits, bulk) for digits in (6, 8, 10, 12, 14)]
    return [(TOLERANCE, 1), (1e-3, 25), (1e-4, 100), *finest]


def _values(flows: Flows, rows: Ints, column: str) -> Floats:
    values = np.empty(len(rows))
    for start in range(0, len(rows), _CHUNK):
        values[start : start + _CHUNK] = flows.read(rows[start : start + _CHUNK], [column])[0]
    return values if flows.column(column).kind is Kind.TEXT else np.arcsinh(values, out=values)


@kernel
def _keep_large(places: Ints, opens: Bools, largest: int) -> int:
    """Move the places of the groups above this size to the front, and count them."""
    kept = 0
    start = 0
    for stop in range(1, len(places) + 1):
        if stop == len(places) or opens[places[stop]]:
            if stop - start > largest:
                for at in range(start, stop):
                    places[kept] = places[at]
                    kept += 1
            start = stop
    return kept


@kernel
def _cut(
    values: Floats, places: Ints, order: Ints, opens: Bools, tolerance: float, narrow: bool
) -> None:
    """Sort each wide group by `values`, and open new ones at its gaps.

    A group is a run of `order`, whose first place is marked in `opens`.
    """
    start = 0
    for stop in range(1, len(places) + 1):
        if stop < len(places) and not opens[places[stop]]:
            continue
        own = values[start:stop]
        first = places[start]
        start = stop
        if own.max() - own.min() <= tolerance:
            continue
        ranks = np.argsort(own, kind="mergesort")
        members = order[first : first + len(own)].copy()
        for at in range(len(own)):
            order[first + at] = members[ranks[at]]
        own = own[ranks]
        if narrow:
            _open_at_widest_gaps(own, opens[first : first + len(own)], tolerance, ranks)
        else:
            for at in range(1, len(own)):
                opens[first + at] = own[at] - own[at - 1] > tolerance


@kernel
def _open_at_widest_gaps(values: Floats, opens: Bools, tolerance: float, stack: Ints) -> None:
    """Divide sorted `values` at the widest gap, and each part alike, until none is too wide.

    A gap is cut if the run in which it is the widest is too wide. One pass with a stack finds
    every such run, as in building a Cartesian tree.
    """
    height = 0
    for at in range(1, len(values) + 1):
        gap = values[at] - values[at - 1] if at < len(values) else np.inf
        while height and values[stack[height - 1]] - values[stack[height - 1] - 1] < gap:
            height -= 1
            run_start = stack[height - 1] if height else 0
            opens[stack[height]] = values[at - 1] - values[run_start] > tolerance
        stack[height] = at
        height += 1


def _numbered(exact: Groups, order: Ints, opens: Bools) -> Groups:
    firsts = np.minimum.reduceat(order, np.flatnonzero(opens))
    is_first = np.zeros(len(order), bool)
    is_first[firsts] = True
    numbers = np.cumsum(is_first, dtype=order.dtype)[firsts] - 1
    of_record = np.empty_like(order)
    of_record[order] = numbers[np.cumsum(opens, dtype=order.dtype) - 1]
    return Groups(of_record[exact.of_row], exact.first_rows[is_first])
