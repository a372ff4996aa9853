"""The audit as facts, tables and cautions."""

from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from hettui.core.progress import Progress
from hettui.core.wording import counted, first_few
from hettui.engine.audit.analysis import AuditResult
from hettui.engine.audit.suspects import Suspects
from hettui.engine.order import Order
from hettui.flows.labels import NORMAL_NAME
from hettui.views.document import Numeral, Table, View
from hettui.views.formats.saving import save_table
from hettui.views.results.caveats import order_cautions, order_text
from hettui.views.results.charts.audit import audit_charts
from hettui.views.text import share_text

_LEAKS_SHOWN = 5
_NAMES_SHOWN = 12
_SHORTCUTS_SHOWN = 10
_SUSPECTS_SHOWN = 10
_FILTER_WIDTH = 36
_ENOUGH_GROUPS = 30
MANY_REPEATS = 0.1
"""The share of near-duplicates from which a random split of rows misleads."""


def audit_view(result: AuditResult) -> View:
    """What `info` shows. Its main table has a line for each column."""
    suspects = result.suspects
    tables = (
        classes_table(result),
        shortcuts_table(result),
        *([suspects_table(suspects)] if suspects else []),
        repairs_table(result),
        roles_table(result),
    )
    labels = dict(zip(result.classes["label"], result.classes["rows"], strict=True))
    return View(
        title="The dataset",
        charts=lambda: audit_charts(result),
        facts=support_facts(result) | audit_facts(result),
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
            "supports": [claim for claim, holds in _claims(result) if holds],
            "cannot_support": [claim for claim, holds in _claims(result) if not holds],
            "duplicate_rows": result.duplicate_rows,
            "near_duplicate_rows": result.near_duplicate_rows,
            "distinct_rows": result.distinct_rows,
            "classes": result.classes,
            "shortcuts": result.shortcuts,
            "suspects": suspects and suspects.table.head(_SUSPECTS_SHOWN),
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
    """The files, label, order, shortcuts, duplicates and constant columns."""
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
    facts["Shortcuts"] = _shortcuts_text(result)
    share = result.near_duplicate_rows / max(scope.rows, 1)
    facts["Duplicates"] = (
        f"{counted(result.near_duplicate_rows, 'row')} ({share:.1%}) near or exact; "
        f"{counted(result.distinct_rows, 'distinct row')}"
    )
    if result.suspects:
        facts["Suspects"] = suspects_text(result.suspects)
    facts["Constant"] = first_few(result.constant_columns, _NAMES_SHOWN) or "none"
    return facts


def _shortcuts_text(result: AuditResult) -> str:
    if result.marked_columns:
        return "in " + first_few(result.marked_columns, 4)
    if result.leaks.empty:
        return "not sought: that needs two classes and a column that varies"
    closest = result.leaks.iloc[0]
    split = f"one split of {closest['column']} has an MCC of {closest['mcc']:.2f}"
    return f"too few rows to tell, but {split}" if closest["leak"] else f"none; at best, {split}"


def support_facts(result: AuditResult) -> dict[str, str]:
    """What the dataset can and cannot support, each left out if there is nothing to say."""
    claims = _claims(result)
    facts = {
        "Supports": "; ".join(claim for claim, holds in claims if holds),
        "Cannot support": "; ".join(claim for claim, holds in claims if not holds),
    }
    return {name: text for name, text in facts.items() if text}


def _claims(result: AuditResult) -> list[tuple[str, bool]]:
    claims = []
    if len(result.classes) < 2:
        lack = "one class" if len(result.classes) else "no labels"
        claims.append(("a hunt for incidents", True))
        claims.append((f"training or judging a detector ({lack})", False))
    else:
        claims += _label_claims(result)
    if result.order.verdict is Order.NATURAL:
        claims.append(("methods that compare neighbours", True))
    elif result.order.verdict is not Order.UNKNOWN:
        claims.append((f"methods that compare neighbours (order: {result.order.verdict})", False))
    return claims


def _label_claims(result: AuditResult) -> Iterator[tuple[str, bool]]:
    if marked := result.marked_columns:
        yield f"results at face value (shortcuts in {counted(len(marked), 'column')})", False
    thin = list(result.classes["label"][result.classes["different"] < _ENOUGH_GROUPS])
    if not thin:
        yield "a score for each class", True
    elif len(thin) < len(result.classes):
        yield f"scores for {len(result.classes) - len(thin)} of {len(result.classes)} classes", True
    if thin:
        yield f"scores for {first_few(thin, 2)} (under {_ENOUGH_GROUPS} different flows)", False
    share = result.near_duplicate_rows / result.scope.rows
    if share < MANY_REPEATS:
        yield "a random split", True
    else:
        yield f"a random split ({share_text(share)} near-duplicates)", False


def audit_cautions(result: AuditResult) -> list[str]:
    """An unnatural order, and the columns that hold a shortcut."""
    cautions = order_cautions(result.order, result.scope, "methods that compare neighbours mislead")
    if marked := result.marked_columns:
        cautions.append(
            f"A rule on one column nearly gives a class away, which flatters any detector: "
            f"{first_few(marked, _NAMES_SHOWN)}. --exclude leaves a column out."
        )
    return cautions


def classes_table(result: AuditResult) -> Table:
    """Each class's rows, share and real diversity."""
    classes = result.classes
    shown = classes.rename(columns={"label": "class"})
    note = (
        "Distinct counts duplicates as one flow, and different counts near-duplicates as one too."
    )
    return Table("Classes", shown.assign(share=_percentages(classes["share"], ".2%")), note)


def shortcuts_table(result: AuditResult) -> Table:
    """Each column's strongest shortcut, and others while there is room."""
    shortcuts = result.shortcuts
    # The normal class's shortcut is mostly the attacks' own, turned round.
    attacks_first = shortcuts.sort_values(
        "class", key=lambda names: names == NORMAL_NAME, kind="stable"
    )
    later = attacks_first["column"].duplicated()
    best = shortcuts.loc[later.sort_values(kind="stable").index[:_SHORTCUTS_SHOWN].sort_values()]
    shown = {
        "class": best["class"],
        "filter": best["filter"].map(short_filter),
        "recall": _percentages(best["recall"], ".1%"),
        "precision": _percentages(best["precision"], ".1%"),
        "MCC": best["mcc"],
    }
    note = (
        "Recall is the share of the class that passes the filter, and precision the class's share "
        f"of what passes. An MCC from {result.settings.leak_mcc:g} up is a shortcut."
    )
    if len(best) < len(shortcuts):
        note += f" These are {len(best)} of {len(shortcuts):,}; JSON lists them all."
    return Table("Shortcuts", pd.DataFrame(shown), note)


def short_filter(text: str) -> str:
    """A filter for a table's cell. A long list is cut, and says how much is missing."""
    cut = text.rfind(",", 0, _FILTER_WIDTH)
    if len(text) <= _FILTER_WIDTH or cut < 0:
        return text
    return f"{text[:cut]} and {text.count(',', cut):,} more"


def suspects_table(suspects: Suspects) -> Table:
    """The most suspect labels."""
    note = "The score estimates the chance that the label is wrong, from trees that did not see it."
    return Table("Suspect labels", suspects.table.head(_SUSPECTS_SHOWN), note)


def suspects_text(suspects: Suspects) -> str:
    """How many rows have a likelier label, and how many of those are probably wrong."""
    likely = int((suspects.table["score"] > 0.5).sum())
    return (
        f"{counted(len(suspects.table), 'row')} with a likelier label, {likely:,} scoring over 0.5"
    )


def save_suspects(result: AuditResult, path: Path, progress: Progress) -> None:
    """Write every suspect, the most suspect first."""
    assert result.suspects, "the file is written only after the labels are checked"
    table = result.suspects.table
    save_table(path, lambda lines: table.iloc[lines], len(table), result.suspects.flows, progress)


def _percentages(shares: "pd.Series[float]", spelling: str) -> "pd.Series[Any]":
    return pd.Series([Numeral(format(share, spelling)) for share in shares], shares.index, object)


def repairs_table(result: AuditResult) -> Table:
    """What the reader repaired. It names the file only where there are several."""
    repairs = result.repairs.rename(columns={"kind": "repair", "line": "first line"})
    if set(repairs["file"]) <= {result.files[0]} and len(result.files) == 1:
        return Table("Repairs", repairs.drop(columns="file"))
    return Table("Repairs", repairs.assign(file=[PurePath(file).name for file in repairs["file"]]))


def roles_table(result: AuditResult) -> Table:
    """The columns that have each role, and why."""
    roles = result.columns[result.columns["role"] != ""]
    shown = roles.groupby(["role", "why"], sort=False)["column"].agg(", ".join).reset_index()
    shown = shown.assign(role=shown["role"].str.replace("_", " "))
    shown = shown.rename(columns={"column": "columns"})[["role", "columns", "why"]]
    return Table("Roles", shown, "--format csv lists every column.", note_is_hint=True)
