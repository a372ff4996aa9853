"""Incidents with their reasons, drift, and how the scores did against labels."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hettui.engine.detect.analysis import DetectResult, incident_table
from hettui.engine.detect.book import Book, Incident
from hettui.engine.detect.drift import STRETCHES, Drift
from hettui.engine.detect.evaluation import COLUMN_SAMPLE, Evaluation
from hettui.flows.columns import Role
from hettui.views.document import Table, View
from hettui.views.text import counted, time_text

_MEASURES = {
    "roc_auc": "ROC-AUC",
    "average_precision": "AP",
    "mcc": "MCC",
    "false_alarm_rate": "false alarms",
}


def detect_view(result: DetectResult) -> View:
    book = result.book
    judged = result.evaluation
    drift = result.drift
    tables = [*incident_tables(result.shown, book)]
    if drift and drift.drifted:
        tables.append(drift_table(drift, book))
    if judged:
        tables += evaluation_tables(judged, len(result.flows))
    return View(
        title="Incidents",
        facts={"Data": str(result.scope), **book_facts(book, len(result.shown))},
        tables=tuple(tables),
        data={
            "settings": result.settings,
            "scope": result.scope,
            "threshold": result.threshold,
            "flagged": book.alerts,
            "all_incidents": len(book),
            "baseline_flows": result.baseline.flows,
            "mutes": [mute.name for mute in result.baseline.mutes],
            "incidents": result.incidents,
            "drift": drift,
            "evaluation": judged,
        },
        cautions=tuple(book_cautions(book, drift)),
        records=result.incidents,
    )


def live_view(shown: list[Incident], book: Book, drift: Drift | None) -> View:
    table = incident_table(shown)
    return View(
        title="Incidents so far",
        facts=book_facts(book, len(shown)),
        tables=incident_tables(shown, book),
        data={"threshold": book.detector.threshold, "incidents": table, "drift": drift},
        cautions=tuple(book_cautions(book, drift)),
        records=table,
    )


def book_facts(book: Book, shown: int) -> dict[str, str]:
    detector = book.detector
    share = book.alerts / max(detector.flows, 1)
    facts = {
        "Flagged": f"{counted(book.alerts, 'flow')} ({share:.1%}) above {detector.threshold:.3g}",
        "Incidents": f"{len(book):,}" if shown == len(book) else f"{shown:,} of {len(book):,}",
        "Baseline": "none",
    }
    if learnt := detector.baseline.learnt:
        own = f"{learnt.share_above(detector.threshold):.1%} of them above the threshold"
        facts["Baseline"] = f"{counted(detector.baseline.flows, 'flow')}, {own}"
    if mutes := detector.baseline.mutes:
        facts["Muted"] = ", ".join(map(str, mutes))
    return facts


def status_text(book: Book) -> str:
    """`book_facts` on one line."""
    detector = book.detector
    baseline = book.detector.baseline
    parts = [
        f"{book.alerts:,} of {counted(detector.flows, 'flow')} above {detector.threshold:.3g}",
        f"baseline of {baseline.flows:,}" if baseline.learnt else "no baseline",
    ]
    return ", ".join(parts + [counted(len(baseline.mutes), "mute")] * bool(baseline.mutes))


def stretch_table(result: DetectResult) -> pd.DataFrame:
    """The flows in equal stretches, with when each began and its alerts."""
    flows = result.flows
    book = result.book
    starts = np.unique(np.arange(STRETCHES) * len(flows) // STRETCHES)
    clock = flows.with_role(Role.TIME) if book.timed else None
    moments = flows.read(starts, [clock.name])[0] if clock else starts + 1
    return pd.DataFrame(
        {
            "start": starts,
            "from": [moment_text(moment, book) for moment in moments.tolist()],
            "flows": np.diff(starts, append=len(flows)),
            "alerts": np.add.reduceat(result.flagged, starts, dtype=int),
        }
    )


def book_cautions(book: Book, drift: Drift | None) -> list[str]:
    cautions = []
    if not book.hosts:
        cautions.append("There are no addresses, so bursts and scans between hosts go unseen.")
    if drift and drift.drifted:
        cautions.append(f"{drift_text(drift)}. If the change is harmless, learn a new baseline.")
    return cautions


def drift_text(drift: Drift) -> str:
    names = drift.columns["column"].tolist()
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"Traffic has drifted from the baseline in {', '.join(names[:3])}{more}"


def moment_text(moment: float, book: Book) -> str:
    return time_text(moment) if book.timed else f"flow {moment:,.0f}"


def incident_tables(incidents: list[Incident], book: Book) -> tuple[Table, ...]:
    ranked = list(enumerate(incidents, 1))
    lines = [(rank, one.score, one.name, one.flows, one.type) for rank, one in ranked]
    table = pd.DataFrame(lines, columns=["rank", "score", "incident", "flows", "type"])
    reasons = [(rank, f"{when_text(one, book)}: {'; '.join(one.reasons)}") for rank, one in ranked]
    if not incidents:
        return (Table("Incidents", table, "No incident."),)
    return (
        Table("Incidents", table, "* stands for several."),
        Table("Reasons", pd.DataFrame(reasons, columns=["rank", "when and why"])),
    )


def when_text(incident: Incident, book: Book) -> str:
    lasted = f" for {incident.lasted}" if incident.flows > 1 else ""
    return moment_text(incident.start, book) + lasted


def drift_table(drift: Drift, book: Book) -> Table:
    since = [moment_text(moment, book) for moment in drift.columns["since"]]
    note = "Shift is the share of flows that differ, beyond the baseline's own variation."
    return Table("Drift from the baseline", drift.columns.assign(since=since), note)


def evaluation_tables(judged: Evaluation, rows: int) -> list[Table]:
    note = "Labels play no part in scoring."
    if judged.best_column:
        sample = f" on {COLUMN_SAMPLE:,} random rows" if rows > COLUMN_SAMPLE else ""
        note += f" The column is {judged.best_column}, chosen and cut with the labels{sample}."
    classes = judged.classes.rename(columns={"incident_recall": "share found"})
    episodes = "An incident here is one source's flows of one attack, found if any is flagged."
    tables = [Table("Against the labels", judged.detectors.rename(columns=_MEASURES), note)]
    return tables + [Table("Recall", classes, episodes)] * (not classes.empty)


def json_lines(changes: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(change, allow_nan=False) + "\n" for change in changes)
