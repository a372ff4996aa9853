"""The Flows panel."""

from functools import partial

from hettui.core.arrays import Ints
from hettui.flows.columns import Kind
from hettui.flows.filters.fields import ROW
from hettui.tui.dialogs.questions import Choose
from hettui.tui.panels.flows.detail import FlowDetailPanel
from hettui.tui.panels.flows.groups import GroupsPanel
from hettui.tui.panels.flows.listing import ListingPanel
from hettui.tui.panels.flows.query import FlowQuery, run_query
from hettui.views.document import View
from hettui.views.results.listing import listing_view

_BUCKETS = ("1s", "10s", "1min", "10min", "1h", "6h", "1d", "7d")
_HELP = """Every flow, as it was read. Row is its place in the input. Where another panel
led here, a dot marks the flows that it meant, and the rest are their neighbours.

A filter is conditions side by side, with or, not and brackets:

dport=22,80,8000..8080   bytes>1.5M   duration<5ms
src=10.0.0.0/8   host=fe80::/10   service~http   state=S*
label!=normal   label="Web Attack"   service=""
src=internal dst=external   host=evil.example   dst=@list.txt
time=2015-01-22T11:50..12:30   time=22:00..06:00

Any column goes by its own name. These work in every format: src, dst, host, sport, dport, port,
proto, service, state, domain, time, duration, bytes, packets, label and row."""


class FlowsPanel(ListingPanel):
    """The Flows tab, and the view that other panels drill down to."""

    HELP = _HELP
    EXAMPLE = "proto=tcp dport<1024 src=10.0.0.0/8 label!=normal"
    NOUN = "flow"

    def __init__(
        self,
        title: str = "",
        rows: Ints | None = None,
        marked: Ints | None = None,
        where: str = "",
    ) -> None:
        super().__init__(FlowQuery(where, rows=rows, marked=marked, title=title), title)

    def compute(self) -> None:
        self.run(partial(run_query, self.flows, self.flow_query, None), self.show_result)

    def view(self) -> View | None:
        return listing_view(self.listing) if self._rows is not None else None

    def command(self) -> list[str] | None:
        return self.flow_query.command(self.flows, self.dataset.source)

    def action_open(self) -> None:
        self.push(FlowDetailPanel(self.input_row()))

    def action_group(self) -> None:
        name = self.rows.column
        if self.listing.fields[name].column.kind is not Kind.TIME:
            self.group_by((name,))
            return
        question = Choose("Group in buckets of", _BUCKETS, _BUCKETS.index("1h"))
        question.ask(lambda place: self.group_by((f"{name}:{_BUCKETS[place]}",)))

    def group_by(self, names: tuple[str, ...]) -> None:
        self.push(GroupsPanel(self.flow_query, names))

    def grouping_now(self) -> list[str]:
        name = self.rows.column
        column = self.listing.fields[name].column
        return [] if column is ROW else [f"{name}:1h" if column.kind is Kind.TIME else name]
