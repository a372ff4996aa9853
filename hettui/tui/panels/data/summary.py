"""The audit in a few lines, each marked as sound or as a reason for care."""

from rich.table import Column, Table
from rich.text import Text

from hettui.engine.audit.analysis import AuditResult
from hettui.engine.order import Order
from hettui.tui import look
from hettui.views.results.audit import audit_facts
from hettui.views.text import counted, literal

_SIGNS = {None: ("", ""), True: (look.TICK, look.GOOD), False: (look.CAUTION, look.WARNING)}


def summary(result: AuditResult) -> Table:
    facts = audit_facts(result)
    verdict = result.order.verdict
    files = f", from {len(result.files):,} files" if len(result.files) > 1 else ""
    findings = {
        "Format": (facts["Data"] + files, None),
        "Label": _label(result),
        "Order": (facts["Order"], None if verdict is Order.UNKNOWN else verdict is Order.NATURAL),
        "Leaks": _leaks(result),
        "Duplicates": (facts["Duplicates"], not result.duplicate_rows),
        "Constant": (facts["Constant"], not result.constant_columns),
        "Repairs": (_repairs(result), result.repairs.empty),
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


def _leaks(result: AuditResult) -> tuple[str, bool | None]:
    if result.leaks.empty:
        return "not sought: that needs two classes and a column that varies", None
    leaks = result.leaks[result.leaks["leak"]]
    shown = result.leaks.head(1) if leaks.empty else leaks
    named = ", ".join(f"{row.column} (MCC {row.mcc:.2f})" for row in shown.itertuples())
    return (f"none; the closest is {named}", True) if leaks.empty else (named, False)


def _repairs(result: AuditResult) -> str:
    counts = result.repairs.groupby("kind", sort=False)["count"].sum()
    return "; ".join(f"{kind} ({count:,})" for kind, count in counts.items()) or "none"
