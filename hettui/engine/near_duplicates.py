"""Near-duplicates: rows with equal text, whose numbers all agree to about 1%.

Rounding would part two numbers on either side of a boundary, so rows are parted only where their
sorted numbers leave a gap. That is single linkage, a column at a time, and it can chain rows that
are far apart. So a group that is still too wide is then divided at its widest gaps.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import Progress, silent
from hettui.engine.duplicates import Groups
from hettui.flows.columns import Kind
from hettui.flows.table import Flows

TOLERANCE = 0.01
"""On the scale of asinh: a share of a large number, and an amount for one under 1."""
_CHUNK = 1 << 17
_SCATTERED_COST = 6
_LARGEST = 1e308


def near_duplicates(
    flows: Flows,
    exact: Groups,
    columns: Sequence[str],
    progress: Progress = silent,
    tolerance: float = TOLERANCE,
) -> Groups:
    """Merge the `exact` groups, of rows that are equal in `columns`, which nearly agree."""
    order = np.arange(len(exact), dtype=exact.of_row.dtype)
    opens = order == 0
    for unit, width, largest in _levels(len(exact), tolerance):
        places = _in_large_groups(np.arange(len(order), dtype=order.dtype), opens, largest)
        steps = [(column, False) for column in columns]
        for done, (column, narrow) in enumerate(steps):
            if not len(places):
                break
            progress("Finding near-duplicates", done, len(steps))
            values = _values(flows, exact.first_rows, order[places], column)
            scale = None if flows.column(column).kind is Kind.TEXT else unit
            jobs = [
                (values[part], scale, places[part], order, opens, width, narrow)
                for part in _whole_groups(opens[places])
            ]
            outcomes = list(flows.runner.here.stream(_cut, jobs))
            if any(cut for cut, _ in outcomes):
                places = _in_large_groups(places, opens, largest)
            if any(wide for _, wide in outcomes):  # later cuts leave a narrow group narrow
                steps.append((column, True))
    return _numbered(exact, order, opens)


def _levels(records: int, tolerance: float) -> list[tuple[float, float, int]]:
    """Each unit of the numbers, the tolerance, and the size above which a group is cut again.

    A crowd may be a column in small units, where an amount of 0.01 hides every difference. So the
    unit shrinks first, which still joins any number of copies that agree as shares.
    """
    bulk = max(records // 4, 100)
    finest = [(1.0, 10.0**-digits, bulk) for digits in (3, 4, 6, 8, 10, 12, 14)]
    return [(1.0, tolerance, 1), (0.1, tolerance, 25), (0.01, tolerance, 100), *finest]


def _values(flows: Flows, first_rows: Ints, records: Ints, column: str) -> Floats:
    """Scattered rows are slow to read, so many records are picked from all, read in order."""
    are_many = len(records) > len(first_rows) // _SCATTERED_COST
    rows = first_rows if are_many else first_rows[records]
    values = np.empty(len(rows))
    for start in range(0, len(rows), _CHUNK):
        values[start : start + _CHUNK] = flows.read(rows[start : start + _CHUNK], [column])[0]
    return values.take(records) if are_many else values


def _scaled(values: Floats, unit: float | None) -> Floats:
    """Codes of text, which have no unit, stay as they are."""
    if unit is None:
        return values
    scaled: Floats = np.arcsinh(values.clip(-_LARGEST * unit, _LARGEST * unit) / unit)
    return scaled


def _too_wide(values: Floats, unit: float | None, starts: Ints, tolerance: float) -> Bools:
    highs, lows = (_scaled(end.reduceat(values, starts), unit) for end in (np.maximum, np.minimum))
    return highs - lows > tolerance


def _in_large_groups(places: Ints, opens: Bools, largest: int) -> Ints:
    """Those of `places` whose group is above this size."""
    sizes = np.diff(np.flatnonzero(opens[places]), append=len(places))
    return places[np.repeat(sizes > largest, sizes)]


def _whole_groups(opens: Bools) -> Iterator[slice]:
    """Stretches of about `_CHUNK` places that part no group."""
    start = 0
    while start < len(opens):
        later = opens[start + _CHUNK :]
        stop = start + _CHUNK + int(later.argmax()) if later.any() else len(opens)
        yield slice(start, stop)
        start = stop


def _cut(
    values: Floats,
    unit: float | None,
    places: Ints,
    order: Ints,
    opens: Bools,
    tolerance: float,
    narrow: bool,
) -> tuple[bool, bool]:
    """Sort each wide group by `values`, and open new ones at its gaps.

    A group is a run of `order`, whose first place is marked in `opens`. Tell whether any was cut,
    and whether any is still too wide.
    """
    firsts = opens[places]
    if not ((values[1:] != values[:-1]) & ~firsts[1:]).any():
        return False, False
    starts = np.flatnonzero(firsts)
    wide = _too_wide(values, unit, starts, tolerance)
    if not wide.any():
        return False, False
    if not wide.all():
        kept = np.repeat(wide, np.diff(starts, append=len(places)))
        values = values[kept]
        places = places[kept]
    firsts = opens[places]
    ranks = _sorted_within(values, firsts)
    order[places] = order[places][ranks]
    values = _scaled(values[ranks], unit)
    cuts = _widest_gaps(values, firsts, tolerance) if narrow else np.diff(values) > tolerance
    opens[places[1:][cuts]] = True
    is_wide = not narrow and _too_wide(values, None, np.flatnonzero(opens[places]), tolerance).any()
    return bool(cuts.any()), bool(is_wide)


def _sorted_within(values: Floats, opens: Bools) -> Ints:
    """The order that sorts each group. Two plain sorts are several times as quick as `lexsort`."""
    ranks = np.argsort(values)
    if not opens[1:].any():
        return ranks
    keys = np.cumsum(opens)[ranks] << 32
    keys |= np.arange(len(keys))
    keys.sort()
    return ranks.take(keys & 0xFFFFFFFF)


def _widest_gaps(values: Floats, opens: Bools, tolerance: float) -> Bools:
    """Where to divide sorted groups at the widest gap, and each part alike, until none is too wide.

    A gap is cut if the run in which it is the widest is too wide. Pointer jumping finds each run's
    ends, which are the nearest wider gaps. Of equal gaps, the first counts as the wider.
    """
    gaps = np.where(opens, np.inf, np.diff(values, prepend=0.0))
    edges = np.flatnonzero(gaps)
    gaps = np.append(gaps[edges], np.inf)
    levels = values[edges]
    before = np.arange(-1, len(edges))
    after = before + 2
    growing = np.flatnonzero(gaps < np.inf)
    cuts = np.zeros(len(values), bool)
    while len(growing):
        too_wide = levels[after[growing] - 1] - levels[before[growing]] > tolerance
        cuts[edges[growing[too_wide]]] = True
        growing = growing[~too_wide]
        back = gaps[before[growing]] < gaps[growing]
        ahead = gaps[after[growing]] <= gaps[growing]
        before[growing[back]] = before[before[growing[back]]]
        after[growing[ahead]] = after[after[growing[ahead]]]
        growing = growing[back | ahead]
    return cuts[1:]


def _numbered(exact: Groups, order: Ints, opens: Bools) -> Groups:
    firsts = np.minimum.reduceat(order, np.flatnonzero(opens))
    is_first = np.zeros(len(order), bool)
    is_first[firsts] = True
    numbers = np.cumsum(is_first, dtype=order.dtype)[firsts] - 1
    of_record = np.empty_like(order)
    of_record[order] = numbers[np.cumsum(opens, dtype=order.dtype) - 1]
    return Groups(of_record[exact.of_row], exact.first_rows[is_first])
