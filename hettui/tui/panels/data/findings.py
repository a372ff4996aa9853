"""The audit's findings as tables, and the view that lists suspect labels."""

import pandas as pd
from textual.app import ComposeResult
from textual.widgets import Static

from hettui.engine.audit.analysis import AuditResult, audit
from hettui.engine.audit.settings import AuditSettings
from hettui.tui import look
from hettui.tui.panels.base import Panel
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.layout import titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.audit import audit_view, short_filter, suspects_text
from hettui.views.text import literal, share_text

TableContent = tuple[pd.DataFrame, list[Col | str]]


def shortcuts(result: AuditResult) -> TableContent:
    """A line for each column and class that has a shortcut."""
    return result.shortcuts, [
        "class",
        Col("filter", cell=lambda row, _: short_filter(row["filter"])),
        _share("recall"),
        _share("precision", optional=True),
        Col("mcc", "MCC", lambda row, _: f"{row['mcc']:.2f}", right=True),
    ]


def duplicates(result: AuditResult) -> TableContent:
    """A line for all flows, whose `label` is empty, and for each class, if they have repeats."""
    whole = ("", result.scope.rows, result.distinct_rows, result.different_rows)
    names = ["label", "rows", "distinct", "different"]
    frame = pd.DataFrame([whole, *result.classes[names].itertuples(index=False)], columns=names)
    frame["repeats"] = 1 - frame["different"] / frame["rows"]
    return frame[frame["repeats"] > 0], [
        Col("label", "class", lambda row, _: row["label"] or "(all)"),
        *names[1:],
        _share("repeats"),
    ]


def _share(name: str, *, optional: bool = False) -> Col:
    return Col(name, cell=lambda row, _: share_text(row[name]), right=True, optional=optional)


class SuspectsPanel(Panel):
    """The rows whose label looks wrong."""

    HELP = """The rows for which decision trees that never saw them find another label likelier.

    The score estimates the chance that the label is wrong. It is low where two classes merely
    look alike. Why names the cell that is most typical of the likelier class.

    Enter shows the suspects' flows, most suspect first, with this one marked."""
    DEFAULT_CSS = "SuspectsPanel Static { height: auto; }"
    result: AuditResult | None = None

    def compose(self) -> ComposeResult:
        yield titled(FrameTable(empty="No row has a likelier label than its own."), "Suspects")
        yield Static(id="why")

    @property
    def _settings(self) -> AuditSettings:
        return AuditSettings.of(self.settings(AuditSettings), check_labels=True)

    def compute(self) -> None:
        self.analyse(audit, self._settings, self._draw)

    def view(self) -> View | None:
        return audit_view(self.result) if self.result else None

    def command(self) -> list[str]:
        return self.headless("info", self._settings)

    def on_frame_table_highlighted(self, highlighted: FrameTable.Highlighted) -> None:
        self.query_one("#why", Static).update(literal(f"Why: {highlighted.row['why']}", look.MUTED))

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        if self.result and self.result.suspects:
            rows = self.result.suspects.table.index.to_numpy()
            self.show_flows(rows, "Their flows", rows[[chosen.position]])

    def _draw(self, result: AuditResult) -> None:
        assert result.suspects
        self.result = result
        table = titled(self.query_one(FrameTable), suspects_text(result.suspects))
        score = Col("score", cell=lambda row, _: f"{row['score']:.2f}", right=True)
        columns: list[Col | str] = ["row", "label", "suggested", score, Col("why", optional=True)]
        table.show(result.suspects.table, columns)
