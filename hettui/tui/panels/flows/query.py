"""Which flows the panel shows, and the headless words for the same."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.core.runners import LOCAL
from hettui.engine.listing.analysis import Listing, list_flows
from hettui.engine.listing.settings import ListSettings
from hettui.flows.filters import all_of, narrow, quoted
from hettui.flows.filters.fields import CLASS, ROW, Field, Numbers, aliased
from hettui.flows.filters.syntax import MOST_CHARACTERS, runs
from hettui.flows.table import Flows
from hettui.tui.state.dataset import DataSource


@dataclass(frozen=True, eq=False)
class FlowQuery:
    """A filter, a sort and a choice of columns, over all flows or some picked rows."""

    where: str = ""
    settings: ListSettings = field(default_factory=lambda: ListSettings(limit=0))
    rows: Ints | None = None
    """The only positions to show, when another panel has picked them."""
    marked: Ints | None = None
    title: str = ""

    def listing(self, flows: Flows, progress: Progress) -> Listing:
        """Filter and sort the flows."""
        return list_flows(self.narrowed(flows, progress)[0], self.settings, progress)

    def narrowed(self, flows: Flows, progress: Progress) -> tuple[Flows, Ints | None]:
        """The chosen flows, and their positions in `flows` unless they are all."""
        rows = self.rows
        if rows is not None:
            flows = flows.select(rows, self.title)
        if self.where:
            flows, kept = narrow(flows, self.where, progress)
            rows = kept if rows is None else rows[kept]
        return flows, rows

    def changed(self, **settings: object) -> "FlowQuery":
        """The same query with other listing settings."""
        return replace(self, settings=replace(self.settings, **settings))  # type: ignore[arg-type]

    def command(self, flows: Flows, source: DataSource) -> list[str] | None:
        """None if the rows are too scattered for a filter to name."""
        picked = ""
        if self.rows is not None:
            if not len(self.rows):
                return None
            picked = "row=" + runs(np.unique(flows.input_rows(self.rows)))
        if len(picked) > MOST_CHARACTERS // 2:
            return None
        options = replace(
            source.options, where=all_of(source.options.where, picked, self.where) or None
        )
        return replace(source, options=options).command("flows", self.settings)


@dataclass(frozen=True, eq=False)
class QueryResult:
    """A query's listing, and the lines of it that are marked."""

    flow_query: FlowQuery
    listing: Listing
    marked: Ints
    line: int
    """Where the cursor belongs."""


def run_query(
    flows: Flows, flow_query: FlowQuery, stay_on: int | None, progress: Progress
) -> QueryResult:
    """The cursor stays on an input row if it is still listed, or else starts at the first mark."""
    listing = flow_query.listing(flows, progress)
    marked = _lines_of(
        listing, [] if flow_query.marked is None else flows.input_rows(flow_query.marked)
    )
    kept = _lines_of(listing, [stay_on] if stay_on else [])
    starts = [*kept[:1], *(marked[:1] if listing.order is None else []), 0]
    return QueryResult(flow_query, listing, marked, int(starts[0]))


def _lines_of(listing: Listing, input_rows: Ints | list[int]) -> Ints:
    if not len(input_rows):
        return np.empty(0, np.intp)
    wanted = np.zeros(len(listing.flows.store) + 1, bool)
    wanted[input_rows] = True
    blocks = map(listing.positions, LOCAL.blocks(len(listing), 1) or [slice(0, 0)])
    return np.flatnonzero(np.concatenate([wanted[listing.flows.input_rows(b)] for b in blocks]))


def condition(listing: Listing, line: int, name: str, operator: str) -> str:
    """The filter that compares a column with the cell on this line."""
    field = listing.fields[name]
    rows = listing.positions(slice(line, line + 1))
    value = field.cells(rows)[0] if isinstance(field, Numbers) else field.read(rows)[0].as_py()
    if field.column is ROW or field.column is CLASS:
        name = field.column.name
    elif _is_taken(name, field, listing.flows) or not re.fullmatch(
        r"(?!(?i:and|or|not)$)[\w.-]+", name
    ):
        name = quoted(name)
    return f"{name}{operator}{quoted(value)}"


def _is_taken(name: str, field: Field, flows: Flows) -> bool:
    """Whether a column's bare name is a role's, which means other columns or another unit."""
    meant = [other.column for other in aliased(name, flows)]
    return bool(meant) and (meant != [field.column] or name == "duration")
