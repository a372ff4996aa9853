"""The audit's summary above its tables: all five on a large screen, one at a time on a small."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from hettui.api.options import LoadOptions
from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.core.runners import LOCAL
from hettui.core.settings import Settings
from hettui.engine.audit.analysis import AuditResult, audit
from hettui.engine.audit.diversity import repeated_rows
from hettui.engine.audit.settings import AuditSettings
from hettui.flows.filters import quoted
from hettui.flows.labels import NORMAL_NAME
from hettui.flows.table import Flows
from hettui.tui import look
from hettui.tui.dialogs.questions import Choose
from hettui.tui.dialogs.settings import SettingsForm
from hettui.tui.panels.base import MAIN, Panel
from hettui.tui.panels.data import tables
from hettui.tui.panels.data.findings import SuspectsPanel, TableContent
from hettui.tui.panels.data.meanings import MeaningsPanel
from hettui.tui.state.dataset import DataSource
from hettui.tui.widgets.layout import titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.audit import audit_view

_SECTIONS = ("classes", "columns", "shortcuts", "duplicates", "repairs")


class DataPanel(Panel):
    """The Data tab."""

    HELP = """What was read, and the reasons not to trust a result on it.

    Classes shows where each class lies along the file, scaled to its own busiest stretch. If the
    rows are shuffled or in blocks by label, the methods that compare neighbours mislead.

    A shortcut is a filter on one column that nearly picks out a class. Recall is the share of the
    class that passes, and precision the class's share of what passes. It flatters any detector:
    exclude it, and see what is left of the result.

    Duplicates compares what flows did, not who sent them or when. Distinct counts equal flows as
    one, and different also those that agree to 1%.

    Enter on a column shows why it has its role, and lets you change any role, unit or label.

    Repairs lists what was mended on the way in. Enter shows the flows behind any finding."""
    SETTINGS = (AuditSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("tab", "turn(1)", "next table", id="data.next"),
        Binding("shift+tab", "turn(-1)", "previous table", show=False, id="data.previous"),
        Binding("l", "label", "label", id="data.label", tooltip="Choose the label column"),
        Binding("n", "normal", "normal", id="data.normal", tooltip="Choose the normal class"),
        Binding(
            "x", "exclude", "exclude", id="data.exclude", tooltip="Exclude the column, or undo that"
        ),
        Binding("v", "suspects", "suspects", id="data.suspects", tooltip="Rank suspect labels"),
        Binding(
            "m",
            "meanings",
            "roles",
            show=False,
            id="data.meanings",
            tooltip="See why columns have their roles, and change them",
        ),
    ]
    DEFAULT_CSS = """
    DataPanel #summary { height: auto; }
    DataPanel.-all #summary, DataPanel.-all #classes, DataPanel.-all #shortcuts {
        margin-bottom: 1;
    }
    DataPanel.-all #duplicates { margin-bottom: 1; max-height: 35%; }
    DataPanel.-all #classes { max-height: 30%; }
    DataPanel.-all #findings { margin-left: 2; }
    DataPanel.-all #repairs { max-height: 25%; }
    """
    result: AuditResult | None = None
    section = "classes"

    def compose(self) -> ComposeResult:
        yield Static(id="summary")
        yield FrameTable(id="classes", empty="No column looks like a label.")
        with Horizontal(id="lower"):
            yield FrameTable(id="columns")
            with Vertical(id="findings"):
                yield FrameTable(id="shortcuts", empty="No column gives a class away.")
                yield FrameTable(id="duplicates", empty="No flow repeats another.")
                yield FrameTable(id="repairs", empty="Nothing needed mending.")

    def compute(self) -> None:
        dataset = self.dataset
        settings = self.settings(AuditSettings)

        def work(progress: Progress) -> tuple[AuditResult, dict[str, TableContent]]:
            result = dataset.result(audit, settings, progress)
            return result, tables.contents(result, dataset.flows)

        self.run(work, lambda done: self._draw(*done))

    def left(self) -> None:
        if MAIN in self.jobs:  # give the cores to the panel that was asked for
            self.cancel(MAIN)
            self.stale = True

    def view(self) -> View | None:
        return audit_view(self.result) if self.result else None

    def command(self) -> list[str]:
        return self.headless("info", self.settings(AuditSettings))

    def edit_settings(self) -> None:
        """Open one form for the loading options and the audit's settings."""

        def apply(changed: list[Settings]) -> None:
            self.change_settings(changed[1])
            if changed[0] != self._options:
                self._reopen(**vars(changed[0]))

        SettingsForm(self.workbench.preferences, self._options, self.settings(AuditSettings)).ask(
            apply
        )

    def on_resize(self) -> None:
        self._lay_out()

    def on_descendant_focus(self) -> None:
        if self.screen.focused is not None and self.screen.focused.id in _SECTIONS:
            self.section = self.screen.focused.id
            self.refresh_bindings()

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        row = chosen.row
        if chosen.table.id == "classes":
            self.show_filter(f"label={quoted(row['label'])}", row["label"])
        elif chosen.table.id == "columns":
            self.push(MeaningsPanel(row["column"]))
        elif chosen.table.id == "shortcuts":
            self.show_filter(row["filter"], f"{row['column']} for {row['class']}")
        elif chosen.table.id == "duplicates":
            repeats = partial(repeated_rows, self.flows, row["label"] or None)
            self.run(
                repeats,
                lambda rows: self.show_flows(rows[0], "Near-duplicates", rows[1]),
                slot="rows",
            )
        else:
            search = partial(_rows_near, self.flows, row["file"], row["line"])
            self.run(search, partial(self._show_line, row["line"]), slot="rows")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "exclude":
            return not self.covered and self.section in ("columns", "shortcuts")
        if action == "suspects":
            return self.flows.labelled
        return {"normal": self.flows.labelled, "turn": not self.covered}.get(action, True)

    def action_turn(self, step: int) -> None:
        self.section = _SECTIONS[(_SECTIONS.index(self.section) + step) % len(_SECTIONS)]
        self._lay_out()
        self.screen.set_focus(self._table(self.section))

    def action_suspects(self) -> None:
        self.push(SuspectsPanel("Suspect labels"))

    def action_meanings(self) -> None:
        self.push(MeaningsPanel())

    def action_label(self) -> None:
        names = [column.name for column in self.flows.columns]
        label = self.flows.origin.label
        question = Choose(
            "The label column",
            ["(find it for me)", *names],
            names.index(label) + 1 if label in names else 0,
        )
        question.ask(lambda place: self._reopen(label=[None, *names][place], normal=()))

    def action_normal(self) -> None:
        names = [name for name in self.flows.classes.names if name != NORMAL_NAME]
        question = Choose("The normal class", ["(the usual spellings of normal)", *names])
        question.ask(lambda place: self._reopen(normal=names[place - 1 : place] if place else ()))

    def action_exclude(self) -> None:
        if row := self._table(self.section).row:
            self._reopen(exclude=sorted(self.flows.excluded ^ {row["column"]}))

    @property
    def _options(self) -> LoadOptions:
        return self.dataset.source.options

    def _reopen(self, **changes: Any) -> None:
        self.workbench.open(
            DataSource(self.dataset.source.paths, replace(self._options, **changes))
        )

    def _table(self, section: str) -> FrameTable:
        return self.query_one(f"#{section}", FrameTable)

    def _show_line(self, line: int, found: tuple[Ints, Ints]) -> None:
        if len(found[0]):
            self.show_flows(found[0], f"Around line {line:,}", found[1])
        else:
            self.notify(f"No open flow comes from near line {line:,}.", severity="warning")

    def _draw(self, result: AuditResult, contents: dict[str, TableContent]) -> None:
        if self.result is None and result.classes.empty:
            self.section = "columns"
        self.result = result
        self.query_one("#summary", Static).update(tables.summary(result))
        for section, content in contents.items():
            self._table(section).show(*content)
        self._lay_out()
        if self.display:
            self.screen.set_focus(self._table(self.section))

    def _lay_out(self) -> None:
        everything = self.has_class("-wide", "-tall")
        self.set_class(everything, "-all")
        for section in _SECTIONS:
            table = titled(self._table(section), section.title() if everything else self._tabs())
            table.display = everything or section == self.section
            table.styles.height = "1fr"
            if (
                everything
                and section in ("classes", "duplicates", "repairs")
                and table.frame is not None
            ):
                table.styles.height = len(table.frame) + 2
        for id, members in (("#lower", _SECTIONS[1:]), ("#findings", _SECTIONS[2:])):
            self.query_one(id).display = everything or self.section in members

    def _tabs(self) -> Text:
        current = f"bold {look.ACCENT} reverse"
        other = f"not bold {look.MUTED}"
        names = (Text(f" {s.title()} ", current if s == self.section else other) for s in _SECTIONS)
        return Text(" ").join(names)


_AROUND = 5


def _rows_near(flows: Flows, file: str, line: int, progress: Progress) -> tuple[Ints, Ints]:
    """The positions read from around this line of a file, and any read from the line itself."""

    def in_block(block: slice) -> tuple[Ints, Ints]:
        places = flows.places(block)
        distance = np.abs(places["line"].to_numpy() - line)
        near = np.flatnonzero(distance <= _AROUND)
        near = near[places["file"].iloc[near].to_numpy() == file]
        return near + block.start, near[distance[near] == 0] + block.start

    jobs = [(block,) for block in LOCAL.blocks(len(flows), 1)]
    near, exact = zip(*LOCAL.run(in_block, jobs, "Finding the line", progress), strict=True)
    return np.concatenate(near), np.concatenate(exact)
