"""Which rows to hold out. Every split takes whole groups of near-duplicates."""

from collections.abc import Sequence

import numpy as np

from hettui.core.arrays import Bools, Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.duplicates import Groups, group_rows
from hettui.engine.models.sampling import split
from hettui.engine.near_duplicates import near_duplicates
from hettui.flows.columns import Role
from hettui.flows.labels import NORMAL
from hettui.flows.table import ALL, Flows

_MARGIN = 0.1
_LARGEST_CLUMP = 25
_FEWEST_CLUMPS = 200
_MOST_WITH_MARGIN = 250_000


def inseparable(flows: Flows, exact: Groups, columns: Sequence[str], progress: Progress) -> Groups:
    """The near-duplicates, joined wherever a few groups of them agree to within 10%.

    Without that margin, copies moved just past the tolerance would leak. A larger clump is a dense
    part of a class, and holding it out whole would test on another distribution.
    """
    near = near_duplicates(flows, exact, columns, progress)
    joined = _of_rarest_classes(flows.labels(near.first_rows))
    each = np.arange(len(joined))
    leaders = flows.select(near.first_rows[joined], "leaders")
    clumps = near_duplicates(leaders, Groups(each, each), columns, progress, _MARGIN)
    is_small = clumps.sizes[clumps.of_row] <= min(_LARGEST_CLUMP, len(near) // _FEWEST_CLUMPS)
    first_of = np.arange(len(near), dtype=near.of_row.dtype)
    first_of[joined[is_small]] = joined[clumps.first_rows[clumps.of_row[is_small]]]
    is_first = first_of == np.arange(len(near), dtype=first_of.dtype)
    numbers = np.cumsum(is_first, dtype=first_of.dtype)[first_of] - 1
    return Groups(numbers[near.of_row], near.first_rows[is_first])


def _of_rarest_classes(labels: Ints) -> Ints:
    """The places that get the margin. In a huge table, the commonest classes go without."""
    counts = np.bincount(labels)
    by_size = counts.argsort(kind="stable")
    fits = np.empty(len(counts), bool)
    fits[by_size] = counts[by_size].cumsum() <= _MOST_WITH_MARGIN
    return np.flatnonzero(fits[labels])


def at_random(groups: Groups, strata: Ints, holdout: float, seed: int) -> Bools:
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


def by_time(flows: Flows, groups: Groups, holdout: float) -> Bools:
    """Whether each row is held out: the `holdout` of the groups that first appear last."""
    times = flows.read(ALL, [_column(flows, Role.TIME, "time", "the time")])[0]
    earliest = np.full(len(groups), np.inf)
    np.minimum.at(earliest, groups.of_row, times)
    held: Bools = earliest > np.quantile(earliest, 1 - holdout, method="lower")
    return held[groups.of_row]


def by_host(flows: Flows, groups: Groups, holdout: float, seed: int) -> Bools:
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
