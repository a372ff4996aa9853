"""The Flows panel's groups. They are listed, sorted and filtered with the same keys as flows."""

from dataclasses import dataclass, replace

from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.core.wording import counted
from hettui.engine.listing.analysis import Listing
from hettui.engine.listing.groups import Groups, GroupTable, group_table
from hettui.engine.listing.settings import ListSettings
from hettui.flows.table import Flows
from hettui.tui.panels.flows.listing import ListingPanel
from hettui.tui.panels.flows.query import FlowQuery, QueryResult, run_query
from hettui.views.document import View
from hettui.views.results.groups import for_people, groups_view
from hettui.views.results.listing import brief_texts
from hettui.views.text import short_time_text


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupQuery(FlowQuery):
    """A filter, a sort and a choice of columns, over groups."""

    every: GroupTable
    grouped: Ints | None
    """The positions of the flows that were grouped, unless all were."""

    @property
    def group_settings(self) -> ListSettings:
        """The same, as the command takes it."""
        return replace(self.settings, group_by=self.every.keys, having=self.where or None)

    def listing(self, flows: Flows, progress: Progress) -> Listing:
        """Filter and sort the groups."""
        return for_people(self.every.listed(self.group_settings, progress))


class GroupsPanel(ListingPanel):
    """A line for each group of the flows that a Flows panel lists."""

    HELP = """A line for each group, the largest first. Sources and destinations count distinct
    addresses. First and last are when its flows began. The timeline spans all the grouped flows,
    and each line has its own scale. With labels, each class's share follows.

    A filter here chooses among the groups, as in flows>100 destinations>20."""
    EXAMPLE = "flows>100 bytes<1M"
    NOUN = "group"

    def __init__(self, source: FlowQuery, by: tuple[str, ...]) -> None:
        super().__init__(FlowQuery(), f"by {', '.join(by)}")
        self._source = source
        self._by = by

    def compute(self) -> None:
        def work(progress: Progress) -> QueryResult:
            flows, rows = self._source.narrowed(self.flows, progress)
            every = group_table(flows, self._by, progress)
            query = GroupQuery(now.where, now.settings, every=every, grouped=rows)
            return run_query(self.flows, query, None, progress)

        now = self.flow_query
        self.run(work, self.show_result)

    def view(self) -> View | None:
        query = self.flow_query
        if not isinstance(query, GroupQuery):
            return None
        return groups_view(query.every.listed(query.group_settings))

    def command(self) -> list[str] | None:
        query = self.flow_query
        if not isinstance(query, GroupQuery):
            return None
        listed = replace(self._source, settings=query.group_settings)
        return listed.command(self.flows, self.dataset.source)

    def unfiltered(self) -> str:
        query = self.flow_query
        assert isinstance(query, GroupQuery)
        words = counted(len(query.every.grouping.flows), "flow")
        if query.every.timelines is None:
            return words
        return f"{words}, {' to '.join(map(short_time_text, query.every.span))}"

    def action_open(self) -> None:
        query = self.flow_query
        assert isinstance(query, GroupQuery)
        line = self.table.cursor
        listing = self.listing
        place = listing.positions(slice(line, line + 1))
        keys = [brief_texts(listing.known[name], place)[0] or "none" for name in query.every.keys]
        rows = Groups(query.every, listing, query.settings).rows_of(line)
        self.show_flows(rows if query.grouped is None else query.grouped[rows], " ".join(keys))

    def group_by(self, names: tuple[str, ...]) -> None:
        self.push(GroupsPanel(self._source, names))

    def grouping_now(self) -> list[str]:
        return list(self._by)
