"""Incidents with their reasons, drift, and how the scores did against labels."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hettui.engine.detect.analysis import DetectResult, incident_table
from hettui.engine.detect.drift import STRETCHES, Drift
from hettui.engine.detect.evaluation import Evaluation
from hettui.engine.detect.tracker import Incident, IncidentTracker
from hettui.flows.columns import Role
from hettui.views.document import Table, View
from hettui.views.results.intervals import INTERVALS_NOTE, interval_text
from hettui.views.text import counted, time_text

_MEASURES = {
    "roc_auc": "ROC-AUC",
    "average_precision": "AP",
    "mcc": "MCC",
    "false_alarm_rate": "false alarms",
    "recall": "recall",
}


def detect_view(result: DetectResult) -> View:
    """A table's incidents, with any drift and any evaluation against labels."""
    tracker = result.tracker
    evaluation = result.evaluation
    drift = result.drift
    tables = [*incident_tables(result.shown, tracker)]
    if drift and drift.drifted:
        tables.append(drift_table(drift, tracker))
    if evaluation:
        tables += evaluation_tables(evaluation)
    return View(
        title="Incidents",
        facts={"Data": str(result.scope), **tracker_facts(tracker, len(result.shown))},
        tables=tuple(tables),
        data={
            "settings": result.settings,
            "scope": result.scope,
            "threshold": result.threshold,
            "flagged": tracker.alerts,
            "all_incidents": len(tracker),
            "baseline_flows": result.baseline.flows,
            "mutes": [mute.name for mute in result.baseline.mutes],
            "incidents": result.incidents,
            "drift": drift,
            "evaluation": evaluation and _evaluation_data(evaluation),
        },
        cautions=tuple(tracker_cautions(tracker, drift)),
        records=result.incidents,
    )


def live_view(shown: list[Incident], tracker: IncidentTracker, drift: Drift | None) -> View:
    """A live log's incidents so far."""
    table = incident_table(shown)
    return View(
        title="Incidents so far",
        facts=tracker_facts(tracker, len(shown)),
        tables=incident_tables(shown, tracker),
        data={"threshold": tracker.detector.threshold, "incidents": table, "drift": drift},
        cautions=tuple(tracker_cautions(tracker, drift)),
        records=table,
    )


def tracker_facts(tracker: IncidentTracker, shown: int) -> dict[str, str]:
    """The counts of alerts and incidents, the baseline and the mutes."""
    detector = tracker.detector
    share = tracker.alerts / max(detector.flows, 1)
    flagged = counted(tracker.alerts, "flow")
    facts = {
        "Flagged": f"{flagged} ({share:.1%}) above {detector.threshold:.3g}",
        "Incidents": f"{len(tracker):,}"
        if shown == len(tracker)
        else f"{shown:,} of {len(tracker):,}",
        "Baseline": "none",
    }
    if fitted := detector.baseline.fitted:
        own = f"{fitted.share_above(detector.threshold):.1%} of them above the threshold"
        facts["Baseline"] = f"{counted(detector.baseline.flows, 'flow')}, {own}"
    if mutes := detector.baseline.mutes:
        facts["Muted"] = ", ".join(map(str, mutes))
    return facts


def status_text(tracker: IncidentTracker) -> str:
    """`tracker_facts` on one line."""
    detector = tracker.detector
    baseline = tracker.detector.baseline
    parts = [
        f"{tracker.alerts:,} of {counted(detector.flows, 'flow')} above {detector.threshold:.3g}",
        f"baseline of {baseline.flows:,}" if baseline.fitted else "no baseline",
    ]
    if baseline.mutes:
        parts.append(counted(len(baseline.mutes), "mute"))
    return ", ".join(parts)


def stretch_table(result: DetectResult) -> pd.DataFrame:
    """The flows in equal stretches, with when each began and its alerts."""
    flows = result.flows
    tracker = result.tracker
    starts = np.unique(np.arange(STRETCHES) * len(flows) // STRETCHES)
    clock = flows.with_role(Role.TIME) if tracker.timed else None
    moments = flows.read(starts, [clock.name])[0] if clock else starts + 1
    return pd.DataFrame(
        {
            "start": starts,
            "from": [moment_text(moment, tracker) for moment in moments.tolist()],
            "flows": np.diff(starts, append=len(flows)),
            "alerts": np.add.reduceat(result.flagged, starts, dtype=int),
        }
    )


def tracker_cautions(tracker: IncidentTracker, drift: Drift | None) -> list[str]:
    """What limits these results: no addresses, or drift."""
    cautions = []
    if not tracker.hosts:
        cautions.append("There are no addresses, so bursts and scans between hosts go unseen.")
    if drift and drift.drifted:
        cautions.append(f"{drift_text(drift)}. If the change is harmless, learn a new baseline.")
    return cautions


def drift_text(drift: Drift) -> str:
    """A sentence that names the columns that drifted most."""
    names = drift.columns["column"].tolist()
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return f"Traffic has drifted from the baseline in {', '.join(names[:3])}{more}"


def moment_text(moment: float, tracker: IncidentTracker) -> str:
    """A time, or a flow's number where there are no times."""
    return time_text(moment) if tracker.timed else f"flow {moment:,.0f}"


def incident_tables(incidents: list[Incident], tracker: IncidentTracker) -> tuple[Table, ...]:
    """The ranked incidents, and their reasons."""
    ranked = list(enumerate(incidents, 1))
    lines = [(rank, one.score, one.name, one.flows, one.type) for rank, one in ranked]
    table = pd.DataFrame(lines, columns=["rank", "score", "incident", "flows", "type"])
    reasons = [
        (rank, f"{when_text(one, tracker)}: {'; '.join(one.reasons)}") for rank, one in ranked
    ]
    if not incidents:
        return (Table("Incidents", table, "No incident."),)
    return (
        Table("Incidents", table, "* stands for several."),
        Table("Reasons", pd.DataFrame(reasons, columns=["rank", "when and why"])),
    )


def when_text(incident: Incident, tracker: IncidentTracker) -> str:
    """When an incident began, and how long it lasted."""
    lasted = f" for {incident.lasted}" if incident.flows > 1 else ""
    return moment_text(incident.start, tracker) + lasted


def drift_table(drift: Drift, tracker: IncidentTracker) -> Table:
    """The columns that have drifted, and since when."""
    since = [moment_text(moment, tracker) for moment in drift.columns["since"]]
    note = "Shift is the share of flows that differ, beyond the baseline's own variation."
    return Table("Drift from the baseline", drift.columns.assign(since=since), note)


def evaluation_tables(evaluation: Evaluation) -> list[Table]:
    """The metrics beside those of trivial detectors, and recall by class."""
    note = f"Labels play no part in scoring. {INTERVALS_NOTE}"
    if evaluation.best_column:
        note += f" The column is {evaluation.best_column}, chosen and cut with the labels."
    detectors = pd.DataFrame(
        {"detector": name}
        | {title: interval_text(found.get(key)) for key, title in _MEASURES.items()}
        for name, found in evaluation.figures.items()
    )
    classes = evaluation.classes.rename(columns={"incident_recall": "share found"})
    classes["recall"] = pd.Series(map(interval_text, evaluation.recalls.values()), dtype=object)
    episodes = "An incident here is one source's flows of one attack, found if any is flagged."
    tables = [Table("Against the labels", detectors, note)]
    if not classes.empty:
        tables.append(Table("Recall", classes, episodes))
    return tables


def json_lines(changes: Iterable[dict[str, Any]]) -> str:
    """The changes as JSON Lines, which is what `watch` prints."""
    return "".join(json.dumps(change, allow_nan=False) + "\n" for change in changes)


def _evaluation_data(evaluation: Evaluation) -> dict[str, Any]:
    intervals = [
        {name: one.interval for name, one in found.items()} for found in evaluation.figures.values()
    ]
    recalls = [one.interval for one in evaluation.recalls.values()]
    return {
        "detectors": evaluation.detectors.assign(intervals=pd.Series(intervals)),
        "classes": evaluation.classes.assign(recall_interval=pd.Series(recalls, dtype=object)),
        "best_column": evaluation.best_column,
    }
