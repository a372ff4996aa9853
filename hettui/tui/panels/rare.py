"""Records with rare combinations of attributes, each beside its reasons."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Static

from hettui.core.arrays import Ints
from hettui.core.settings import Settings
from hettui.engine.rare.analysis import RareResult, find_rare
from hettui.engine.rare.settings import RareSettings
from hettui.tui.panels.base import Panel, S
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.widgets.columns import Col, Row
from hettui.tui.widgets.layout import Cautions, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import Table, View
from hettui.views.results import rare as views


def _figure(name: str, write: Callable[[float], str], title: str | None = None) -> Col:
    return Col(name, title, lambda row, _: write(row[name]), right=True)


_RECORDS_TITLE = "Rarest records: a low score is rare; support counts those with the itemset"
_BY_COLUMN = ("categorical", "column_support")
_LABELS = Col("labels", cell=lambda row, _: "+".join(row["labels"]))
_RECORDS = (
    Col("rank"),
    _figure("row", str),
    _LABELS,
    Col("score"),
    Col("itemset", cell=lambda row, _: views.itemset_text(row["itemset"])),
    Col("support"),
    Col("odmad_sum", "ODMAD", optional=True),
    Col("odmad_cosine", "cosine", optional=True),
    Col("score1", optional=True),
    Col("score2", optional=True),
    Col("rows", optional=True),
)
_NUMBERS = (
    Col("column"),
    _figure("value", views.brief_number),
    _figure("median", views.brief_number),
    Col("gap", optional=True),
)
_CLASSES = (
    Col("label", "class"),
    _figure("infrequent", "{:.1%}".format, "infreq."),
    Col("mtsc_auc", "AUC"),
    Col("odmad_auc", "ODMAD"),
    Col("rows", optional=True),
    Col("records", optional=True),
    Col("mtsc_auc_distinct", "AUC, distinct", optional=True),
    Col("odmad_auc_distinct", "ODMAD, distinct", optional=True),
)


class RarePanel(Panel):
    """The Rare tab."""

    HELP = (
        "An itemset is a combination of categories, and is infrequent when its share of the"
        " distinct records is at most the support. A record's score1 is the share of its rarest"
        " one. Its score2 is how like that itemset's medians its numbers are. The score is their"
        " product, and low is rare.\n\n"
        "This finds rare attacks, not floods. The class table shows which: the share of each"
        " class's records that are infrequent, and its ROC-AUC against normal, with ODMAD's beside"
        " it. Enter opens a record's rows, or a class's rows with the rarest first."
    )
    SETTINGS = (RareSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("i", "itemsets", "itemsets", id="rare.itemsets", tooltip="List every itemset"),
        Binding("b", "beside", "thresholds", id="rare.beside", tooltip="Compare the thresholds"),
    ]
    DEFAULT_CSS = """
    RarePanel {
        Static, Horizontal > FrameTable { width: 1fr; }
        FrameTable, #reasons { height: 1fr; }
    }
    """
    result: RareResult | None = None

    def __init__(self) -> None:
        super().__init__()
        # Other settings are remembered, but column names mean nothing in the next dataset.
        self._by_column: dict[str, Any] = {}

    def settings(self, kind: type[S]) -> S:
        """The remembered settings, with this dataset's own columns."""
        return replace(super().settings(kind), **self._by_column)

    def change_settings(self, settings: Settings) -> None:
        """Remember the settings, but those that name columns only for this dataset."""
        kept = super().settings(RareSettings)
        self._by_column = {name: getattr(settings, name) for name in _BY_COLUMN}
        super().change_settings(replace(settings, **{n: getattr(kept, n) for n in _BY_COLUMN}))

    def compose(self) -> ComposeResult:
        yield SettingsBar(RareSettings, "support", "max_length", "top", "categorical")
        yield Static(id="facts")
        yield Cautions()
        yield titled(FrameTable(id="records"), _RECORDS_TITLE)
        with Horizontal(id="reasons"):
            empty = "No number differs from its median."
            yield titled(FrameTable(id="numbers", opens=False, empty=empty), "Numbers")
            yield titled(
                FrameTable(id="classes", classes="beside"), "By class: ROC-AUC against normal"
            )

    def compute(self) -> None:
        self.analyse(find_rare, self.settings(RareSettings), self.draw)

    def draw(self, result: RareResult) -> None:
        """Show the rarest records and each class's measures."""
        self.result = result
        labelled = self.flows.labelled
        self.query_one("#facts", Static).update(facts(views.rare_facts(result, 3)))
        self.query_one(Cautions).show(views.rare_cautions(result))
        columns = [column for column in _RECORDS if labelled or column is not _LABELS]
        self.query_one("#records", FrameTable).show(result.records.reset_index(), columns)
        classes = self.query_one("#classes", FrameTable)
        classes.display = labelled
        if labelled:
            classes.show(views.chosen_classes(result), _CLASSES)

    def on_frame_table_highlighted(self, moved: FrameTable.Highlighted) -> None:
        if self.result and moved.table.id == "records":
            numbers = self.result.numbers
            table = self.query_one("#numbers", FrameTable)
            table.show(numbers[numbers["rank"] == moved.row["rank"]], _NUMBERS)
            titled(table, _why(moved.row))

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        result = self.result
        row = chosen.row
        if result and chosen.table.id == "records":
            groups = result.distinct.groups
            _open(self, f"Rank {row['rank']}", lambda: groups.rows_of([row["record"]]))
        elif result:
            _open(self, f"{row['label']}, rarest first", lambda: result.ranked_rows(row["members"]))

    def action_itemsets(self) -> None:
        if self.result:
            self.push(ItemsetsPanel(self.result))

    def action_beside(self) -> None:
        if self.result:
            self.push(_TablePanel(self.result, views.side_by_side(self.result)))

    def view(self) -> View | None:
        return views.rare_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        return self.headless("rare", self.settings(RareSettings))


class _TablePanel(Panel):
    HELP = "What each support calls infrequent, and each class's ROC-AUC against normal under it."
    OPENS = False

    def __init__(self, result: RareResult, table: Table) -> None:
        super().__init__(table.title)
        self.result = result
        self.table = table

    def compose(self) -> ComposeResult:
        yield titled(FrameTable(opens=self.OPENS), self.table.title)

    def compute(self) -> None:
        columns = zip(self.table.frame, self.table.numeric, strict=True)
        self.query_one(FrameTable).show(
            self.table.frame, [Col(str(n), right=r) for n, r in columns]
        )

    def view(self) -> View | None:
        return View(self.table.title, {}, (self.table,), {"rows": self.table.frame})

    def command(self) -> list[str] | None:
        return self.headless("rare", self.result.settings)


class ItemsetsPanel(_TablePanel):
    """Every itemset that was counted."""

    HELP = (
        "Every itemset that was counted, least support first. No infrequent itemset is extended."
        " Enter opens the rows that hold one."
    )
    OPENS = True

    def __init__(self, result: RareResult) -> None:
        super().__init__(result, Table("Itemsets", views.itemset_lines(result.itemsets)))

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        items = self.result.itemsets["items"][chosen.position]
        _open(self, chosen.row["items"], lambda: self.result.rows_holding(items))


def _open(panel: Panel, title: str, rows: Callable[[], Ints]) -> None:
    panel.run(lambda _: rows(), lambda found: panel.show_flows(found, title), slot="open")


def _why(record: Row) -> str:
    if pd.isna(record["support"]):
        return f"Row {record['row']} has no infrequent itemset"
    if record["support"] == 1:
        return f"Row {record['row']} alone has its itemset"
    return f"Numbers of row {record['row']}: score2 {record['score2']:.2f}"
