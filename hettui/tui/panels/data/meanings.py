"""The view in which a user sees why each column has its role, changes it, and saves a profile."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from hettui.core.saving import save_text
from hettui.core.wording import counted
from hettui.flows.columns import UNITS, Role
from hettui.readers.profiles.meanings import Meanings
from hettui.tui import look
from hettui.tui.dialogs.questions import Choose
from hettui.tui.panels.base import WRITING, Panel
from hettui.tui.panels.saving import ask_where_to_save
from hettui.tui.widgets.columns import Col, Row
from hettui.tui.widgets.layout import titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.text import literal

_NOTE = "The data is read again with it. In profiles/ in the config folder, it applies by itself."


class MeaningsPanel(Panel):
    """Each column's role and unit."""

    HELP = """What each column was taken to mean, and why.

    Change a role, the duration's unit or the column of classes. A role that only one column can
    have moves to the new one. Labels and identifiers are no features, and detectors and models
    do not see a testbed's columns.

    Changes take effect once you save them as a profile, which --profile gives to any command."""
    BINDINGS = [  # noqa: RUF012
        Binding("r", "role", "role", id="data.role", tooltip="Choose the column's role"),
        Binding("u", "unit", "unit", id="data.unit", tooltip="Choose the duration's unit"),
        Binding(
            "l",
            "classes",
            "classes",
            id="data.classes",
            tooltip="Take the classes from the column, or stop that",
        ),
        Binding(
            "p", "save", "save profile", id="data.profile", tooltip="Save a profile, and use it"
        ),
    ]
    DEFAULT_CSS = "MeaningsPanel Static { height: auto; }"

    def __init__(self, column: str = "") -> None:
        """The cursor starts on `column`."""
        super().__init__("Roles")
        self._start = column
        self._read = self.meanings = Meanings.of(self.flows)

    def compose(self) -> ComposeResult:
        yield FrameTable()
        yield Static(id="why")

    def compute(self) -> None:
        if self.dataset.source.options.features != "own":
            self.show_empty("Roles belong to a file's own columns. Set features to own in Data.")
            return
        self._draw(self.meanings)
        if self._start in self.meanings.columns:
            self._table.select(list(self.meanings.columns).index(self._start))

    @property
    def inputs(self) -> Sequence[str | Path]:
        """All but the profile in force, which is what this view edits."""
        profile = (self.dataset.source.options.profile, self.flows.origin.profile)
        return [path for path in super().inputs if path not in profile]

    def on_frame_table_highlighted(self, highlighted: FrameTable.Highlighted) -> None:
        why = highlighted.row["why"] or "nothing suggests a role, so it is a plain feature"
        self.query_one("#why", Static).update(literal(f"Why: {why}", look.MUTED))
        self.refresh_bindings()

    def on_frame_table_chosen(self) -> None:
        self.action_role()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("role", "unit", "classes", "save"):
            return True
        if self.covered or not self._table.row:
            return False
        return action != "unit" or bool(self.meanings.columns[self._column].unit)

    def action_role(self) -> None:
        column = self._column
        roles = [None, *Role]
        names = [role.replace("_", " ") if role else "(a plain feature)" for role in roles]
        now = roles.index(self.meanings.columns[column].role)
        Choose(f"The role of {column}", names, now).ask(
            lambda place: self._draw(self.meanings.with_role(column, roles[place]))
        )

    def action_unit(self) -> None:
        column = self._column
        units = list(UNITS)
        now = self.meanings.columns[column].unit
        names = ["seconds", "milliseconds", "microseconds", "nanoseconds", "minutes"]
        Choose(f"The unit of {column}", names, units.index(now) if now in units else 0).ask(
            lambda place: self._draw(self.meanings.with_unit(column, units[place]))
        )

    def action_classes(self) -> None:
        column = self._column
        self._draw(self.meanings.with_label(None if column == self.meanings.label else column))

    def action_save(self) -> None:
        source = self.dataset.source
        name = source.options.profile or f"{source.paths[0].absolute().stem}.toml"
        ask_where_to_save(self, "Save the profile", str(name), self._save, _NOTE)

    @property
    def _table(self) -> FrameTable:
        return self.query_one(FrameTable)

    @property
    def _column(self) -> str:
        return str((self._table.row or {})["column"])

    def _save(self, path: Path) -> None:
        source = self.dataset.source
        # The profile now holds these two, and as options they would overrule it.
        options = replace(source.options, profile=path, label=None, normal=())
        text = self.meanings.profile_text()
        inputs = self.inputs
        self.run(
            lambda _: save_text(path, text, inputs),
            lambda _: self.workbench.open(replace(source, options=options)),
            slot=f"{WRITING}profile",
        )

    def _draw(self, meanings: Meanings) -> None:
        self.meanings = meanings
        before = _frame(self._read)
        frame = _frame(meanings)
        frame["changed"] = (frame[["role", "unit"]] != before[["role", "unit"]]).any(axis=1)
        columns: list[Col | str] = [
            "column",
            Col("kind", cell=lambda row, _: literal(row["kind"], look.MUTED), optional=True),
            Col("role", cell=_role),
            "unit",
            Col("why", cell=lambda row, _: literal(row["why"], look.MUTED)),
        ]
        changes = int(frame["changed"].sum())
        unsaved = f": {counted(changes, 'change')} not saved" if changes else ""
        titled(self._table, f"Roles{unsaved}").show(frame, columns)


def _frame(meanings: Meanings) -> pd.DataFrame:
    rows = []
    for name, one in meanings.columns.items():
        role = "label (classes)" if name == meanings.label else (one.role or "").replace("_", " ")
        rows.append((name, str(one.kind), role, one.unit, one.reason))
    return pd.DataFrame(rows, columns=["column", "kind", "role", "unit", "why"])


def _role(row: Row, width: int) -> Text:
    if row["changed"]:
        return literal(f"{row['role'] or 'none'} *", look.ACCENT)
    return literal(row["role"])
