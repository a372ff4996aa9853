"""One flow, a line for each column, with the file and line that it came from, and its records."""

from collections import Counter
from functools import partial
from pathlib import PurePath

import pandas as pd
from textual.app import ComposeResult
from textual.widgets import Static

from hettui.core.progress import Progress
from hettui.core.wording import counted
from hettui.engine.listing.analysis import Listing
from hettui.flows.columns import Role
from hettui.flows.filters.fields import ROLES
from hettui.readers.context.related import MOST_RECORDS, RelatedRecord, related_records
from hettui.tui.panels.base import Panel
from hettui.tui.panels.flows.query import FlowQuery
from hettui.tui.widgets.layout import facts
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.listing import cell_texts, listing_view

_Line = tuple[str | None, ...]
_ALIAS_OF: dict[Role | None, str] = {
    roles[0]: alias for alias, roles in ROLES.items() if len(roles) == 1
}


class FlowDetailPanel(Panel):
    """One flow, named by its row in the input."""

    HELP = """Every cell of one flow, and where it stands in its file. The second column gives the
    name that a filter can use for it in any format. Below the cells come the connection's records
    in Zeek's other logs, or its other events in Suricata's."""
    DEFAULT_CSS = """
    FlowDetailPanel > Static { margin-bottom: 1; }
    FlowDetailPanel > FrameTable { height: 1fr; }
    """

    def __init__(self, input_row: int) -> None:
        super().__init__(f"row {input_row:,}")
        self._flow_query = FlowQuery(f"row={input_row}")
        self._row = input_row
        self._view: View | None = None
        self._facts: dict[str, object] = {}
        self._cells: list[_Line] = []

    def compose(self) -> ComposeResult:
        yield Static()
        yield FrameTable(opens=False)

    def compute(self) -> None:
        self.run(partial(self._flow_query.listing, self.flows), self._draw)

    def _draw(self, listing: Listing) -> None:
        self._view = listing_view(listing)
        [(file, line)] = listing.flows.places(slice(1)).itertuples(index=False)
        name = PurePath(file).name
        others = set(self.flows.origin.files) - {file}
        alike = any(PurePath(other).name == name for other in others)
        self._facts = {"File": file if alike else name, "Line": line}
        self._cells = [
            (name, _ALIAS_OF.get(field.column.role), *cell_texts(field, slice(1)))
            for name, field in listing.fields.items()
        ]
        self._show([])
        self.run(self._search, self._show, slot="related")

    def _search(self, progress: Progress) -> list[RelatedRecord]:
        return related_records(self.flows, self._row, progress=progress)

    def _show(self, records: list[RelatedRecord]) -> None:
        counts = Counter(record.log for record in records)
        related = ", ".join(counted(count, f"{log} record") for log, count in counts.items())
        first = "the first " if len(records) == MOST_RECORDS else ""
        more = {"Related": f"{first}{related}, below the cells"} if records else {}
        self.query_one(Static).update(facts(self._facts | more))
        lines = [*self._cells, *(line for record in records for line in _lines_of(record))]
        self.query_one(FrameTable).show(pd.DataFrame(lines, columns=["column", "role", "value"]))

    def view(self) -> View | None:
        return self._view

    def command(self) -> list[str] | None:
        return self._flow_query.command(self.flows, self.dataset.source)


def _lines_of(record: RelatedRecord) -> list[_Line]:
    heading = (f"{record.log} record", "", f"{PurePath(record.file).name}, line {record.line:,}")
    return [("", "", ""), heading, *((f"  {name}", "", v) for name, v in record.fields.items())]
