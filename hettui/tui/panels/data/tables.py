"""How the audit is drawn: a summary, each line marked as sound or not, and five tables."""

from pathlib import PurePath

import numpy as np
import pandas as pd
from rich.table import Column, Table
from rich.text import Text

from hettui.core.arrays import Floats
from hettui.core.wording import counted
from hettui.engine.audit.analysis import BINS, AuditResult
from hettui.engine.order import Order
from hettui.flows.columns import Kind
from hettui.flows.labels import NORMAL_NAME
from hettui.flows.table import Flows
from hettui.tui import look
from hettui.tui.panels.data import findings
from hettui.tui.panels.data.findings import TableContent
from hettui.tui.widgets.bars import sparkline
from hettui.tui.widgets.columns import Col, Row
from hettui.views.results.audit import MANY_REPEATS, audit_facts, support_facts
from hettui.views.text import exact_text, literal, time_text

_SIGNS = {None: ("", ""), True: (look.TICK, look.GOOD), False: (look.CAUTION, look.WARNING)}
_LISTS = ("Format", "Label", "Shortcuts", "Duplicates", "Constant", "Repairs")
"""Lines that may be cut, since a table below gives them in full."""


def summary(result: AuditResult) -> Table:
    """The audit's findings, a line each."""
    facts = audit_facts(result)
    verdict = result.order.verdict
    files = f", from {len(result.files):,} files" if len(result.files) > 1 else ""
    lines = {
        **{name: (text, name == "Supports") for name, text in support_facts(result).items()},
        "Format": (facts["Data"] + files, None),
        "Label": _label(result),
        "Order": (facts["Order"], None if verdict is Order.UNKNOWN else verdict is Order.NATURAL),
        "Shortcuts": (facts["Shortcuts"], None if result.leaks.empty else _is_clear(result)),
        "Duplicates": (facts["Duplicates"], _has_few_repeats(result)),
        "Constant": (facts["Constant"], not result.constant_columns),
        "Repairs": (_repair_finding(result), result.repairs.empty),
    }
    grid = Table.grid(
        Column(style=look.MUTED), Column(width=1), Column(ratio=1), padding=(0, 1), expand=True
    )
    for name, (finding, sound) in lines.items():
        text = literal(finding, look.WARNING if sound is False else "")
        text.no_wrap = name in _LISTS
        grid.add_row(name, Text(*_SIGNS[sound]), text)
    return grid


def _is_clear(result: AuditResult) -> bool:
    return result.shortcuts.empty and not result.leaks["leak"].any()


def _has_few_repeats(result: AuditResult) -> bool:
    return result.near_duplicate_rows < MANY_REPEATS * result.scope.rows


def _label(result: AuditResult) -> tuple[str, bool | None]:
    if result.scope.label is None:
        return "none found; methods that need no labels still work", None
    classes = f"{result.scope.label}: {counted(len(result.classes), 'class', 'classes')}"
    if result.attack_share is None:
        return f"{classes}, and none of them is normal", False
    return f"{classes}, and {result.attack_share:.1%} of rows are attacks", None


def _repair_finding(result: AuditResult) -> str:
    counts = result.repairs.groupby("kind", sort=False)["count"].sum()
    return "; ".join(f"{kind} ({count:,})" for kind, count in counts.items()) or "none"


def contents(result: AuditResult, flows: Flows) -> dict[str, TableContent]:
    """The rows and columns of each of the five tables."""
    return {
        "classes": _classes(result),
        "columns": _columns(result, flows),
        "shortcuts": findings.shortcuts(result),
        "duplicates": findings.duplicates(result),
        "repairs": _repairs(result),
    }


def _classes(result: AuditResult) -> TableContent:
    def colour(row: Row) -> str:
        return look.NORMAL if row["label"] == NORMAL_NAME else look.ATTACK

    def along(row: Row, width: int) -> Text:
        density = _resampled(result.spread.loc[row["label"]].to_numpy(float), width)
        # The tallest level is left out, so that one class's line does not touch the next.
        return sparkline(density / density.max(), colour(row), look.LEVELS[:-1])

    first = np.argmax(result.spread.to_numpy() > 0, axis=1) if len(result.classes) else []
    return result.classes.assign(first=first), [
        Col("label", "class"),
        "rows",
        Col("share", cell=lambda row, _: _percent(row["share"]), right=True),
        Col("first", "along the file", along, width=16, grow=BINS),
    ]


def _percent(share: float) -> str:
    return "<0.01%" if share < 0.0001 else f"{share:.2%}"


def _resampled(counts: Floats, width: int) -> Floats:
    """The count in each of `width` equal stretches."""
    edges = np.linspace(0, len(counts), width + 1)
    running: Floats = np.interp(edges, np.arange(len(counts) + 1), np.cumsum([0, *counts]))
    return running[1:] - running[:-1]


def _columns(result: AuditResult, flows: Flows) -> TableContent:
    marked = result.marked_columns
    frame = result.columns
    first = flows.frame(slice(0, 1)).astype(object).iloc[0]
    notes = np.select(
        [frame["column"].isin(flows.excluded), frame["column"].isin(marked), frame["constant"]],
        ["excluded", "shortcut", "constant"],
        np.where(frame["feature"], "", "no feature"),
    )
    examples = [_written(first[name], flows.column(name).kind) for name in frame["column"]]
    roles = frame["role"].str.replace("_", " ")
    return frame.assign(role=roles, note=notes, example=examples), [
        "column",
        Col("kind", cell=lambda row, _: literal(row["kind"], look.MUTED)),
        "role",
        Col("note", cell=_note),
        Col(
            "example",
            "first row",
            lambda r, _: literal(r["example"], look.MUTED),
            12,
            24,
            optional=True,
        ),
    ]


def _note(row: Row, width: int) -> Text:
    return literal(
        row["note"], look.WARNING if row["note"] in ("shortcut", "constant") else look.MUTED
    )


def _written(value: object, kind: Kind) -> str:
    if not isinstance(value, float):
        return "" if value is None or value is pd.NA else str(value)
    return time_text(value) if kind is Kind.TIME else exact_text(value)


def _repairs(result: AuditResult) -> TableContent:
    shown: list[Col | str] = [Col("kind", "repair"), "column", "count", Col("line", "first line")]
    if len(result.files) > 1:
        shown.append(Col("file", cell=lambda row, _: PurePath(row["file"]).name))
    return result.repairs, shown
