"""Which rows to hold out. Every split takes whole groups of near-duplicates."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hettui.core.arrays import Bools, Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.duplicates import DuplicateGroups, cell_hashes, group_rows
from hettui.engine.models.sampling import split
from hettui.engine.near_duplicates import near_duplicates
from hettui.flows.columns import Role
from hettui.flows.labels import NORMAL
from hettui.flows.table import ALL, Flows

_MARGIN = 0.1
_LARGEST_CLUMP = 25
_FEWEST_CLUMPS = 200
_MOST_WITH_MARGIN = 250_000
_MOST_CELLS = 25_000_000
_FEWEST_COLUMNS = 6
_FLOOD_ROWS = 100


def inseparable(
    flows: Flows, exact: DuplicateGroups, columns: Sequence[str], progress: Progress
) -> DuplicateGroups:
    """The near-duplicates, joined wherever a few groups agree within 10%, or in all but one cell.

    Without that margin, copies moved just past the tolerance would leak. A larger clump is a dense
    part of a class, and holding it out whole would test on another distribution.
    """
    near = near_duplicates(flows, exact, columns, progress)
    most = min(_MOST_WITH_MARGIN, _MOST_CELLS // len(columns))
    joined = _of_rarest_classes(flows.labels(near.first_rows), most)
    largest = min(_LARGEST_CLUMP, len(near) // _FEWEST_CLUMPS)
    if largest < 2 or not len(joined):
        return near
    leaders = flows.select(near.first_rows[joined], "leaders")
    each = np.arange(len(joined))
    clumps = near_duplicates(leaders, DuplicateGroups(each, each), columns, progress, _MARGIN)
    firsts = np.where(
        clumps.sizes[clumps.of_row] <= largest, clumps.first_rows[clumps.of_row], each
    )
    is_flood = near.sizes[joined] > _FLOOD_ROWS  # joined, they would leave little to hold out
    for pairs in _one_cell_apart(leaders, columns, largest):
        _join(firsts, pairs[:, ~is_flood[pairs].any(axis=0)], largest)
    first_of = near.first_rows.copy()
    first_of[joined] = near.first_rows[joined[firsts]]
    return DuplicateGroups.led_by(first_of[near.of_row])


def _of_rarest_classes(labels: Ints, most: int) -> Ints:
    """The places that get the margin. In a huge table, the commonest classes go without."""
    counts = np.bincount(labels)
    by_size = counts.argsort(kind="stable")
    fits = np.empty(len(counts), bool)
    fits[by_size] = counts[by_size].cumsum() <= most
    return np.flatnonzero(fits[labels])


def _one_cell_apart(flows: Flows, columns: Sequence[str], largest: int) -> list[Ints]:
    """By column: pairs that link each few rows of a class that are equal in all the others.

    The column with most pairs comes first. Among few columns, such rows are no sign of copying.
    """
    if len(columns) < _FEWEST_COLUMNS:
        return []
    hashes = cell_hashes(flows.read(ALL, columns))
    whole = hashes.sum(axis=0) + flows.labels().astype(np.uint64)
    found = []
    for line in hashes:
        rest = whole - line
        ordered = np.sort(rest)
        if not (repeats := ordered[1:] == ordered[:-1]).any():
            continue
        sizes = np.diff(np.flatnonzero(np.append(True, ~repeats)), append=len(rest))
        links = np.flatnonzero(repeats & np.repeat(sizes <= largest, sizes)[1:])
        if len(links):
            found.append(rest.argsort()[np.array([links, links + 1])])
    return sorted(found, key=lambda pairs: -pairs.size)


def _join(firsts: Ints, pairs: Ints, largest: int) -> None:
    """Merge the clumps that `pairs` link, unless too large. `firsts` has each place's leader."""
    if not pairs.size:
        return
    clumps, ends = np.unique(firsts[pairs], return_inverse=True)
    links = coo_array((np.ones(pairs.shape[1]), ends.reshape(2, -1)), shape=(len(clumps),) * 2)
    merged = connected_components(links, directed=False)[1]
    fits = np.bincount(merged, np.bincount(firsts)[clumps])[merged] <= largest
    leader_of = np.arange(len(firsts))
    leader_of[clumps[fits]] = clumps[np.unique(merged, return_index=True)[1]][merged[fits]]
    firsts[:] = leader_of[firsts]


def at_random(groups: DuplicateGroups, strata: Ints, holdout: float, seed: int) -> Bools:
    """Whether each row is held out: `holdout` of each stratum's groups.

    A group whose rows are of several `strata` counts in the rarest.
    """
    by_size = np.argsort(-np.bincount(strata), kind="stable")
    rarity = by_size.argsort().astype(np.int32)
    rarest = np.zeros(len(groups), np.int32)
    np.maximum.at(rarest, groups.of_row, rarity[strata])
    held = np.zeros(len(groups), bool)
    held[split(by_size[rarest], holdout, seed, groups.sizes)[1]] = True
    return held[groups.of_row]


def by_time(flows: Flows, groups: DuplicateGroups, holdout: float) -> Bools:
    """Whether each row is held out: the `holdout` of the groups that first appear last."""
    times = flows.read(ALL, [_column(flows, Role.TIME, "time", "the time")])[0]
    earliest = np.full(len(groups), np.inf)
    np.minimum.at(earliest, groups.of_row, times)
    held: Bools = earliest > np.quantile(earliest, 1 - holdout, method="lower")
    return held[groups.of_row]


def by_host(flows: Flows, groups: DuplicateGroups, holdout: float, seed: int) -> Bools:
    """Whether each row is held out: `holdout` of the sources that attack, and of the others.

    A row that nearly repeats one from a training host joins that one.
    """
    hosts = group_rows(flows, [_column(flows, Role.SOURCE, "host", "the source")])
    attacks = np.zeros(len(hosts), int)
    attacks[hosts.of_row[flows.labels() != NORMAL]] = 1
    trains = np.zeros(len(hosts), bool)
    trains[split(attacks, holdout, seed)[0]] = True
    held = np.ones(len(groups), bool)
    held[groups.of_row[trains[hosts.of_row]]] = False
    return held[groups.of_row]


def _column(flows: Flows, role: Role, kind: str, what: str) -> str:
    if column := flows.with_role(role):
        return column.name
    raise InputError(
        f"a split by {kind} needs a column with {what} of each flow", "Use another --split"
    )
