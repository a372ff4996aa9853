"""The audit as facts, tables and cautions."""

from pathlib import PurePath

import pandas as pd

from hettui.core.wording import first_few
from hettui.engine.audit.analysis import AuditResult
from hettui.views.document import Numeral, Table, View
from hettui.views.results.caveats import order_cautions, order_text
from hettui.views.text import counted

_LEAKS_SHOWN = 5
_NAMES_SHOWN = 12


def audit_view(result: AuditResult) -> View:
    """What `info` shows. Its main table has a line for each column."""
    tables = classes_table(result), leaks_table(result), repairs_table(result), roles_table(result)
    labels = dict(zip(result.classes["label"], result.classes["rows"], strict=True))
    return View(
        title="The dataset",
        facts=audit_facts(result),
        tables=tuple(table for table in tables if len(table.frame)),
        data={
            "settings": result.settings,
            "scope": result.scope,
            "format": result.scope.format,
            "rows": result.scope.rows,
            "features": result.features,
            "label": result.scope.label,
            "labels": labels,
            "attack_share": result.attack_share,
            "order": result.order.verdict,
            "order_reason": result.order.reason,
            "duplicate_rows": result.duplicate_rows,
            "constant_columns": result.constant_columns,
            "leak_target": result.leak_target,
            "leaks": result.leaks[result.leaks["leak"] | (result.leaks.index < _LEAKS_SHOWN)],
            "repairs": result.repairs,
            "columns": result.columns,
        },
        cautions=tuple(audit_cautions(result)),
        records=result.columns.merge(result.leaks, how="left", on="column"),
    )


def audit_facts(result: AuditResult) -> dict[str, str]:
    """The files, label, order, duplicates and constant columns."""
    scope = result.scope
    files = result.files
    facts = {
        "Files" if len(files) > 1 else "File": first_few(list(files), 3),
        "Data": f"{scope}, {counted(len(result.features), 'feature')}",
        "Label": scope.label or "none found; name one with --label",
    }
    if result.attack_share is not None:
        facts["Attacks"] = f"{result.attack_share:.1%} of rows"
    elif scope.label:
        facts["Attacks"] = "no class is normal; name one with --normal"
    facts["Order"] = order_text(result.order) + ("; sorted by time" if scope.sorted_by_time else "")
    share = result.duplicate_rows / max(scope.rows, 1)
    facts["Duplicates"] = f"{counted(result.duplicate_rows, 'row')} ({share:.1%})"
    facts["Constant"] = first_few(result.constant_columns, _NAMES_SHOWN) or "none"
    return facts


def audit_cautions(result: AuditResult) -> list[str]:
    """An unnatural order, and the columns that leak the label."""
    cautions = order_cautions(result.order, result.scope, "methods that compare neighbours mislead")
    if leaks := list(result.leaks["column"][result.leaks["leak"]]):
        cautions.append(
            f"One split of {first_few(leaks, _NAMES_SHOWN)} nearly gives the label away, which "
            "flatters any detector. --exclude leaves a column out."
        )
    return cautions


def classes_table(result: AuditResult) -> Table:
    """Each class's rows and share."""
    classes = result.classes
    shares = pd.Series([Numeral(f"{share:.2%}") for share in classes["share"]], dtype=object)
    shown = {"class": classes["label"], "rows": classes["rows"], "share": shares}
    return Table("Classes", pd.DataFrame(shown))


def leaks_table(result: AuditResult) -> Table:
    """The columns whose best single split comes closest to the label."""
    best = result.leaks[result.leaks["leak"] | (result.leaks.index < _LEAKS_SHOWN)]
    rules = [
        f"{test} {value!r}" if isinstance(value, str | int) else f"{test} {value:.12g}"
        for test, value in zip(best["test"], best["value"], strict=True)
    ]
    shown = {
        "column": best["column"],
        f"{result.leak_target} if": rules,
        "MCC": best["mcc"],
        "verdict": ["leak" if leak else "" for leak in best["leak"]],
    }
    note = (
        f"Each column's best single split. An MCC from {result.settings.leak_mcc:g} up is a leak."
    )
    return Table("Closest to the label", pd.DataFrame(shown), note)


def repairs_table(result: AuditResult) -> Table:
    """What the reader repaired. It names the file only where there are several."""
    repairs = result.repairs.rename(columns={"kind": "repair", "line": "first line"})
    if set(repairs["file"]) <= {result.files[0]} and len(result.files) == 1:
        return Table("Repairs", repairs.drop(columns="file"))
    return Table("Repairs", repairs.assign(file=[PurePath(file).name for file in repairs["file"]]))


def roles_table(result: AuditResult) -> Table:
    """The columns that have each role."""
    roles = result.columns[result.columns["role"] != ""].groupby("role", sort=False)["column"]
    rows = [(str(role).replace("_", " "), ", ".join(names)) for role, names in roles]
    note = "--format csv lists every column."
    return Table("Roles", pd.DataFrame(rows, columns=["role", "columns"]), note, note_is_hint=True)
