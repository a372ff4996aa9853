"""Identical rows that carry different labels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.widgets import Static

from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.core.settings import Settings
from hettui.engine.overlap.analysis import OverlapResult, find_overlap, loosened
from hettui.engine.overlap.records import Records
from hettui.engine.overlap.settings import OverlapSettings
from hettui.tui import look
from hettui.tui.panels.base import WRITING, Panel
from hettui.tui.panels.saving import ask_where_to_save
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import Cautions, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.formats.registry import endings, table_type
from hettui.views.results.overlap import (
    ceiling_text,
    labels_text,
    overlap_cautions,
    overlap_facts,
    overlap_view,
    save_dataset,
    sharing_classes,
)
from hettui.views.text import literal

_LISTED = 1_000
_RECORD_COLUMNS = (
    Col("row", cell=lambda row, _: str(row["row"]), right=True),
    Col("rows"),
    Col("labels", cell=lambda row, _: labels_text(row["labels"])),
)
_LABELS = Col("labels", cell=lambda row, _: "+".join(row["labels"]))
_SET_COLUMNS = (Col("records"), Col("rows", optional=True), _LABELS)
_CLASS_COLUMNS = (
    replace(_LABELS, title="class"),
    Col("rows"),
    Col("records"),
    Col("share", "share of all records", lambda row, width: bar(row["share"], width), 20, 40),
)
_TOLERANCE_COLUMNS = (
    Col("tolerance", cell=lambda row, _: f"{row['tolerance']:.0%}", right=True),
    Col("distinct_rows", "records"),
    Col("multi_label_rows", "multi-label"),
    Col(
        "accuracy_ceiling", "ceiling", lambda r, _: ceiling_text(r["accuracy_ceiling"]), right=True
    ),
    Col("labels", "commonest overlap", lambda r, _: literal("+".join(r["labels"]), look.ATTACK)),
)


class OverlapPanel(Panel):
    """The Overlap tab."""

    HELP = (
        "Rows that are equal in every feature are one record, which has all their labels. A"
        " classifier that gives one label must get some of those rows wrong: the ceiling is the"
        " best accuracy that it can reach.\n\n"
        "The heat map counts the records that have two labels, and is shaded by their share of"
        " the row's class. Enter, on a record, a label set or a cell, opens the rows behind it,"
        " identical ones together. Those that lack their record's commonest label are marked.\n\n"
        "A tolerance of 0.01 also merges rows whose numbers round to the same 1% of their range."
        " Where no labels overlap, the panel tries wider tolerances, and Enter opens one."
    )
    SETTINGS: ClassVar[tuple[type[Settings], ...]] = (OverlapSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding(
            "d", "save", "dataset", id="overlap.dataset", tooltip="Save the multi-label dataset"
        )
    ]
    DEFAULT_CSS = """
    OverlapPanel {
        Static { height: auto; }
        #lists { layout: horizontal; height: 1fr; }
        #lists FrameTable { width: 1fr; height: 1fr; }
        #looser { height: 7; }
        HeatMap { max-height: 60%; }
    }
    """
    result: OverlapResult | None = None

    def compose(self) -> ComposeResult:
        if self.SETTINGS:
            yield SettingsBar(OverlapSettings, "tolerance")
        yield Static(id="facts")
        yield Cautions()
        title = "No identical rows differ in label. With their numbers rounded:"
        yield titled(FrameTable(id="looser", empty="Rounding…"), title)
        with Container(id="lists"):
            yield FrameTable(id="mixed")
            yield FrameTable(id="sets")
        yield HeatMap()

    def compute(self) -> None:
        settings = self._chosen()
        dataset = self.dataset

        def work(progress: Progress) -> tuple[OverlapResult, pd.DataFrame]:
            result = dataset.result(find_overlap, settings, progress)
            records = result.records
            return result, records.largest(np.flatnonzero(records.mixed), _LISTED)

        self.cancel("looser")
        self.run(work, lambda found: self.draw(*found))

    def draw(self, result: OverlapResult, mixed: pd.DataFrame) -> None:
        """Show the multi-label records, or else try wider tolerances."""
        self.result = result
        self.query_one("#facts", Static).update(facts(overlap_facts(result)))
        self.query_one(Cautions).show(overlap_cautions(result))
        looser, records, sets = self.query(FrameTable)
        records.display = not mixed.empty
        looser.display = mixed.empty and not result.exact
        sets.set_class(records.display, "beside")
        if records.display:
            cut = f", the largest {_LISTED:,}" if result.multi_label_rows > _LISTED else ""
            titled(records, f"Multi-label records{cut}").show(mixed.reset_index(), _RECORD_COLUMNS)
            titled(sets, "Label sets").show(result.sets, _SET_COLUMNS)
        else:
            shares = result.sets.assign(share=result.sets["records"] / result.distinct_rows)
            titled(sets, "Classes").show(shares, _CLASS_COLUMNS)
        if looser.display:
            self.run(partial(loosened, result), self._draw_looser, slot="looser")
        self._draw_map(sharing_classes(result), len(result.classes))
        self.settle_focus()

    def _chosen(self) -> OverlapSettings:
        return self.settings(OverlapSettings)

    def _draw_looser(self, lines: pd.DataFrame) -> None:
        table = self.query_one("#looser", FrameTable)
        table.show(lines, _TOLERANCE_COLUMNS)
        table.select(int(np.argmax(lines["multi_label_rows"] > 0)))

    def _draw_map(self, both: pd.DataFrame, classes: int) -> None:
        # Without its long diagonal counts, ten classes fit a narrow screen.
        shown = both.mask((both == 0) | np.eye(len(both), dtype=bool))
        title = f"Records with both labels, for {len(both)} of {classes:,} classes"
        heatmap = titled(self.query_one(HeatMap), title)
        heatmap.display = not both.empty
        heatmap.styles.height = len(both) + 2
        heatmap.show(shown, text="{:,.0f}".format, shares=shown.div(np.diag(both), axis=0))

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        row = chosen.row
        if chosen.table.id == "looser":
            self.push(_AtTolerance(replace(self._chosen(), tolerance=row["tolerance"])))
        elif chosen.table.id == "mixed":
            self._open(f"Like row {row['row']}", lambda _: np.array([row["record"]]))
        else:
            self._open("+".join(row["labels"]), lambda r: r.carrying(row["labels"], exactly=True))

    def on_heat_map_chosen(self, chosen: HeatMap.Chosen) -> None:
        labels = list(dict.fromkeys([chosen.row, chosen.column]))
        if chosen.value > 0 or len(labels) == 1:
            self._open(" and ".join(labels), lambda records: records.carrying(labels))
        else:
            self.notify("No record has both labels.")

    def action_save(self) -> None:
        def save(result: OverlapResult, path: Path) -> None:
            work = partial(save_dataset, result, path)
            self.run(work, lambda _: self.notify(f"Wrote {path}"), slot=f"{WRITING}{path}")

        if self.result:
            title = "Save the multi-label dataset"
            note = f"The ending sets the format: {endings()}."
            then = partial(save, self.result)
            ask_where_to_save(self, title, "multi-label.csv", then, note, table_type)

    def view(self) -> View | None:
        return overlap_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        return self.headless("overlap", self._chosen())

    def _open(self, title: str, choose: Callable[[Records], Ints]) -> None:
        def work(_: Progress) -> tuple[Ints, Ints]:
            rows = records.rows_together(choose(records))
            return rows, rows[records.outvoted(rows)]

        if self.result:
            records = self.result.records
            self.run(work, lambda found: self.show_flows(found[0], title, found[1]), slot="open")


class _AtTolerance(OverlapPanel):
    """A look at one tolerance, which leaves the remembered settings alone."""

    SETTINGS = ()

    def __init__(self, settings: OverlapSettings) -> None:
        super().__init__(f"Tolerance {settings.tolerance:.0%}")
        self._settings = settings

    def _chosen(self) -> OverlapSettings:
        return self._settings
