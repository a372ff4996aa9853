"""Near-duplicates: rows with equal text, whose numbers all agree to about 1%.

Rounding would part two numbers on either side of a boundary, so rows are parted only where their
sorted numbers leave a gap. That is single linkage, a column at a time, and it can chain rows that
are far apart. So a group that is still too wide is then divided at its widest gaps.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hettui.core.arrays import Bools, Floats, Ints, Rows, opens_run, slices
from hettui.core.progress import Progress, silent
from hettui.engine.duplicates import DuplicateGroups, hashes_of
from hettui.flows.columns import Kind
from hettui.flows.table import Flows

TOLERANCE = 0.01
"""On the scale of asinh: a share of a large number, and an amount for one under 1."""
_CHUNK = 1 << 16
_SCATTERED_COST = 8
_LARGEST = 1e308


class _Runs(NamedTuple):
    """Groups that may yet be cut. Each is a run of `rows`, whose first is marked in `opens`."""

    rows: Ints
    opens: Bools


class _Level(NamedTuple):
    unit: float
    tolerance: float
    largest: int
    """The size up to which a group is final."""


def near_duplicates(
    flows: Flows,
    exact: DuplicateGroups,
    columns: Sequence[str],
    progress: Progress = silent,
    tolerance: float = TOLERANCE,
) -> DuplicateGroups:
    """Merge the `exact` groups, of rows that are equal in `columns`, which nearly agree."""
    if len(exact) < 2:
        return exact
    progress("Finding near-duplicates", 0, len(columns))
    runs, columns = _by_discrete_cells(flows, exact.first_rows, columns, tolerance)
    leaders = np.empty(len(flows), exact.of_row.dtype)
    for level in _levels(len(exact), tolerance):
        runs = _settle(runs, level.largest, leaders)
        runs = _divide(flows, runs, columns, level, leaders, progress)
    _settle(runs, len(flows), leaders)
    del runs
    leaders = leaders[exact.first_rows]
    return DuplicateGroups.led_by(leaders[exact.of_row])


def _by_discrete_cells(
    flows: Flows, rows: Ints, columns: Sequence[str], tolerance: float
) -> tuple[_Runs, list[str]]:
    """Group by all the cells that agree only when equal, in one sort: text and small integers.

    Also give the columns that this does not settle.
    """
    bound = round(1 / tolerance)  # from here up, an integer is near the next
    texts = [name for name in columns if flows.column(name).kind is Kind.TEXT]
    integers = [name for name in columns if pa.types.is_integer(flows.arrow_type(name))]
    unsettled = set(columns) - {*texts, *integers}

    def clip(name: str, cells: Floats) -> None:
        if name not in texts and max(cells.max(), -cells.min()) > bound:
            unsettled.add(name)
            cells.clip(-bound, bound, out=cells)

    hashes = hashes_of(flows, rows, texts + integers, clip)
    ranks = hashes.argsort()
    hashes.sort()
    opens = opens_run(hashes)
    del hashes
    return _Runs(rows[ranks], opens), [name for name in columns if name in unsettled]


def _divide(
    flows: Flows,
    runs: _Runs,
    columns: Sequence[str],
    level: _Level,
    leaders: Ints,
    progress: Progress,
) -> _Runs:
    """Cut by each column in turn, and then again by each that left a group too wide."""
    cells = np.empty(len(flows))
    blocks = _covering(flows, runs.rows)
    steps = [(column, False) for column in columns]
    for done, (column, narrow) in enumerate(steps):
        if not len(runs.rows):
            break
        progress("Finding near-duplicates", done, len(steps))
        for block in blocks:
            cells[block] = flows.read(block, [column])[0]
        jobs = [(part, cells, level, narrow) for part in _whole_groups(runs)]
        cut, wide = zip(*flows.runner.here.stream(_cut, jobs), strict=True)
        if any(cut):
            runs = _settle(runs, level.largest, leaders)
            blocks = _covering(flows, runs.rows)
        if any(wide):  # later cuts leave a narrow group narrow
            steps.append((column, True))
    return runs


def _levels(records: int, tolerance: float) -> list[_Level]:
    """Each unit of the numbers, the tolerance, and the size above which a group is cut again.

    A crowd may be a column in small units, where an amount of 0.01 hides every difference. So the
    unit shrinks first, which still joins any number of copies that agree as shares.
    """
    bulk = max(records // 4, 100)
    finest = [_Level(1.0, 10.0**-digits, bulk) for digits in (3, 4, 6, 8, 10, 12, 14)]
    shrinking = [(1.0, 1), (0.1, 25), (0.01, 100)]
    return [*(_Level(unit, tolerance, largest) for unit, largest in shrinking), *finest]


def _covering(flows: Flows, rows: Ints) -> list[Rows]:
    """Blocks that hold these rows. Scattered rows are slow to read, so many are read with all."""
    if len(rows) > len(flows) // _SCATTERED_COST:
        return [*slices(len(flows), _CHUNK)]
    rows = np.sort(rows)
    return [rows[chunk] for chunk in slices(len(rows), _CHUNK)]


def _scaled(values: Floats, unit: float) -> Floats:
    """On the scale of asinh, in place."""
    values.clip(-_LARGEST * unit, _LARGEST * unit, out=values)
    values /= unit
    np.arcsinh(values, out=values)
    return values


def _settle(runs: _Runs, largest: int, leaders: Ints) -> _Runs:
    """Give each row of a group up to this size its first row as leader.

    The other groups move to the front of `runs`, and are returned.
    """
    end = 0
    for rows, opens in _whole_groups(runs):
        sizes = np.diff(np.flatnonzero(opens), append=len(rows))
        is_small = sizes <= largest
        if is_small.any():
            leaves = np.repeat(is_small, sizes)
            settled = rows[leaves]
            firsts = np.minimum.reduceat(settled, np.flatnonzero(opens[leaves]))
            leaders[settled] = np.repeat(firsts, sizes[is_small])
            rows, opens = rows[~leaves], opens[~leaves]
        runs.rows[end : end + len(rows)] = rows
        runs.opens[end : end + len(rows)] = opens
        end += len(rows)
    return _Runs(runs.rows[:end], runs.opens[:end])


def _whole_groups(runs: _Runs) -> Iterator[_Runs]:
    """Views of about `_CHUNK` rows that part no group."""
    start = 0
    while start < len(runs.rows):
        later = runs.opens[start + _CHUNK :]
        stop = start + _CHUNK + int(later.argmax()) if later.any() else len(runs.rows)
        yield _Runs(runs.rows[start:stop], runs.opens[start:stop])
        start = stop


def _cut(runs: _Runs, cells: Floats, level: _Level, narrow: bool) -> tuple[bool, bool]:
    """Sort each wide group by its `cells` in place, and open new ones at its gaps.

    Tell whether any was cut, and whether any is still too wide.
    """
    rows, opens = runs
    unit, tolerance, _ = level
    values = cells.take(rows)
    if not ((values[1:] != values[:-1]) & ~opens[1:]).any():
        return False, False
    starts = np.flatnonzero(opens)
    highs, lows = (_scaled(end.reduceat(values, starts), unit) for end in (np.maximum, np.minimum))
    wide = highs - lows > tolerance
    if not wide.any():
        return False, False
    sizes = np.diff(starts, append=len(rows))
    places = slice(None) if wide.all() else np.repeat(wide, sizes)
    firsts = opens[places]
    values = values[places]
    ranks = _sorted_within(values, firsts)
    rows[places] = rows[places].take(ranks)
    values = _scaled(values.take(ranks), unit)
    del ranks  # one group can be the whole table
    cuts = _widest_gaps(values, firsts, tolerance) if narrow else np.diff(values) > tolerance
    firsts[1:] |= cuts
    opens[places] = firsts
    spans = values[np.roll(firsts, -1)] - values[firsts]
    return bool(cuts.any()), not narrow and bool((spans > tolerance).any())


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
