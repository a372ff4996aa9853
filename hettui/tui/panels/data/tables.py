"""How the audit is drawn: a summary, each line marked as sound or not, and four tables."""

from pathlib import PurePath

import numpy as np
import pandas as pd
from rich.table import Column, Table
from rich.text import Text

from hettui.core.arrays import Floats
from hettui.engine.audit.analysis import BINS, AuditResult
from hettui.engine.order import Order
from hettui.flows.columns import Kind
from hettui.flows.labels import NORMAL_NAME
from hettui.flows.table import Flows
from hettui.tui import look
from hettui.tui.widgets.bars import bar, sparkline
from hettui.tui.widgets.columns import Col, Row
from hettui.views.results.audit import audit_facts
from hettui.views.text import counted, exact_text, literal, time_text

_SIGNS = {None: ("", ""), True: (look.TICK, look.GOOD), False: (look.CAUTION, look.WARNING)}


def summary(result: AuditResult) -> Table:
    """The audit's findings, a line each."""
    facts = audit_facts(result)
    verdict = result.order.verdict
    files = f", from {len(result.files):,} files" if len(result.files) > 1 else ""
    findings = {
        "Format": (facts["Data"] + files, None),
        "Label": _label(result),
        "Order": (facts["Order"], None if verdict is Order.UNKNOWN else verdict is Order.NATURAL),
        "Leaks": _leak_finding(result),
        "Duplicates": (facts["Duplicates"], not result.duplicate_rows),
        "Constant": (facts["Constant"], not result.constant_columns),
        "Repairs": (_repair_finding(result), result.repairs.empty),
    }
    grid = Table.grid(
        Column(style=look.MUTED), Column(width=1), Column(ratio=1), padding=(0, 1), expand=True
    )
    for name, (finding, sound) in findings.items():
        text = literal(finding, look.WARNING if sound is False else "")
        text.no_wrap = name != "Order"  # the others are lists, which a table below gives in full
        grid.add_row(name, Text(*_SIGNS[sound]), text)
    return grid


def _label(result: AuditResult) -> tuple[str, bool | None]:
    if result.scope.label is None:
        return "none found; methods that need no labels still work", None
    classes = f"{result.scope.label}: {counted(len(result.classes), 'class', 'classes')}"
    if result.attack_share is None:
        return f"{classes}, and none of them is normal", False
    return f"{classes}, and {result.attack_share:.1%} of rows are attacks", None


def _leak_finding(result: AuditResult) -> tuple[str, bool | None]:
    if result.leaks.empty:
        return "not sought: that needs two classes and a column that varies", None
    leaks = result.leaks[result.leaks["leak"]]
    shown = result.leaks.head(1) if leaks.empty else leaks
    named = ", ".join(f"{row.column} (MCC {row.mcc:.2f})" for row in shown.itertuples())
    return (f"none; the closest is {named}", True) if leaks.empty else (named, False)


def _repair_finding(result: AuditResult) -> str:
    counts = result.repairs.groupby("kind", sort=False)["count"].sum()
    return "; ".join(f"{kind} ({count:,})" for kind, count in counts.items()) or "none"


TableContent = tuple[pd.DataFrame, list[Col | str]]


def contents(result: AuditResult, flows: Flows) -> dict[str, TableContent]:
    """The rows and columns of each of the four tables."""
    return {
        "classes": _classes(result),
        "columns": _columns(result, flows),
        "leaks": _leaks(result),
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
    leaks = set(result.leaks["column"][result.leaks["leak"]])
    frame = result.columns
    first = flows.frame(slice(0, 1)).astype(object).iloc[0]
    notes = np.select(
        [frame["column"].isin(flows.excluded), frame["column"].isin(leaks), frame["constant"]],
        ["excluded", "leak", "constant"],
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
    return literal(row["note"], look.WARNING if row["note"] in ("leak", "constant") else look.MUTED)


def _written(value: object, kind: Kind) -> str:
    if not isinstance(value, float):
        return "" if value is None or value is pd.NA else str(value)
    return time_text(value) if kind is Kind.TIME else exact_text(value)


def _leaks(result: AuditResult) -> TableContent:
    def strength(row: Row, width: int) -> Text:
        colour = look.WARNING if row["leak"] else look.ACCENT
        return bar(row["mcc"], width, colour, result.settings.leak_mcc)

    def rule(row: Row, width: int) -> str:
        value = row["value"]
        return f"{row['test']} {value if isinstance(value, str | int) else f'{value:.12g}'}"

    return result.leaks, [
        "column",
        Col("test", f"{result.leak_target} if", rule),
        Col("mcc", "MCC", lambda row, _: f"{row['mcc']:.3f}", right=True),
        Col("mcc", "", strength, width=8, grow=32),
        Col("leak", "", lambda row, _: Text("leak" if row["leak"] else "", look.WARNING)),
    ]


def _repairs(result: AuditResult) -> TableContent:
    shown: list[Col | str] = [Col("kind", "repair"), "column", "count", Col("line", "first line")]
    if len(result.files) > 1:
        shown.append(Col("file", cell=lambda row, _: PurePath(row["file"]).name))
    return result.repairs, shown
