"""What scores are judged against: each row's class, and the conversation that it is part of."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints
from hettui.core.progress import Progress
from hettui.engine.duplicates import group_rows
from hettui.engine.evaluation.bootstrap import Bootstrap
from hettui.engine.evaluation.settings import UNKNOWN_CLASSES
from hettui.flows.columns import Role
from hettui.flows.table import Flows

UNJUDGED = -1


def judged_labels(flows: Flows, unjudged: Iterable[str] = UNKNOWN_CLASSES) -> Ints:
    """Each row's class, or `UNJUDGED` if its class is one of these, in any letter case."""
    folded = {name.strip().casefold() for name in unjudged}
    numbers = [
        UNJUDGED if name.casefold() in folded else number
        for number, name in enumerate(flows.classes.names)
    ]
    lookup = np.array(numbers, np.min_scalar_type(-len(numbers)))
    blocks = flows.runner.blocks(len(flows), 1)
    return np.concatenate([lookup[:0], *(lookup[flows.labels(block)] for block in blocks)])


@dataclass(frozen=True, eq=False)
class LabelledConversations:
    """The flows of one class from one source to one service of one destination.

    Counted by conversation, a flood of a million flows is one case.
    """

    of_row: Ints
    """Each row's conversation. They are numbered in the order of their first flows."""
    count: int
    bootstrap: Bootstrap

    @classmethod
    def of(
        cls, flows: Flows, labels: Ints, seed: int, progress: Progress
    ) -> "LabelledConversations | None":
        """The conversations of rows with these classes, or None if the table has no addresses."""
        hosts = [flows.with_role(role) for role in (Role.SOURCE, Role.DESTINATION)]
        if not all(hosts):
            return None
        service = flows.with_role(Role.DESTINATION_PORT) or flows.with_role(Role.SERVICE)
        columns = [*hosts, flows.with_role(Role.PROTOCOL), service]
        groups = group_rows(flows, [column.name for column in columns if column], progress)
        of_row, first_rows = _split_by_class(groups.of_row, groups.first_rows, labels)
        return cls(of_row, len(first_rows), Bootstrap.of(labels[first_rows], seed=seed))

    def scores(self, by_row: Floats) -> Floats:
        """Each conversation's highest score: one flagged flow raises an alert."""
        highest = np.full(self.count, -np.inf)
        np.maximum.at(highest, self.of_row, by_row)
        return highest


def _split_by_class(of_row: Ints, first_rows: Ints, labels: Ints) -> tuple[Ints, Ints]:
    """Give rows whose class is not that of their group's first row new groups, class by class."""
    mixed = np.flatnonzero(labels != labels[first_rows][of_row])
    if not len(mixed):
        return of_row, first_rows
    keys = of_row[mixed].astype(np.int64) << 32 | labels[mixed].astype(np.uint32)
    new = pd.factorize(keys)[0]
    of_row[mixed] = len(first_rows) + new
    first_rows = np.append(first_rows, mixed[np.unique(new, return_index=True)[1]])
    order = first_rows.argsort(kind="stable")
    numbers = np.empty(len(order), of_row.dtype)
    numbers[order] = np.arange(len(order))
    return numbers[of_row], first_rows[order]
