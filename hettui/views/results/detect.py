"""Incidents with their reasons, drift, and how the scores did against labels."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.wording import counted, first_few, size_text
from hettui.engine.detect.analysis import DetectResult, incident_table
from hettui.engine.detect.behaviours.base import time_in_words
from hettui.engine.detect.behaviours.names import INDICATORS, NAMES
from hettui.engine.detect.drift import STRETCHES, Drift
from hettui.engine.detect.evaluation import Evaluation
from hettui.engine.detect.incidents.incident import SEVERAL, Incident
from hettui.engine.detect.incidents.table import SEVERITIES, IncidentTable
from hettui.engine.detect.outliers.rarity import LEAST_FLOWS
from hettui.engine.detect.triage.reach import rule_table
from hettui.engine.detect.triage.verdicts import VERDICTS
from hettui.flows.columns import Role
from hettui.views.document import Table, View
from hettui.views.results.charts.detect import incident_charts
from hettui.views.results.intervals import INTERVALS_NOTE, interval_text
from hettui.views.results.mapping_words import HYBRIDS
from hettui.views.text import time_text

_SHORT_SECONDS = 1800.0
_UNRANKED = "One with no rank is beyond the budget or the search, is safelisted, or is gone."
_TRAITS = {"point": "by itself", "collective": "as a group", "contextual": "in its context"}
_MEASURES = {
    "roc_auc": "ROC-AUC",
    "average_precision": "AP",
    "mcc": "MCC",
    "false_alarm_rate": "false alarms",
    "recall": "recall",
}


def detect_view(result: DetectResult) -> View:
    """A table's incidents, with any drift and any evaluation against labels."""
    table = result.table
    evaluation = result.evaluation
    drift = result.drift
    tables = [*incident_tables(result.shown, table)]
    facts = {"Data": str(result.scope), **detector_facts(table, len(result.shown))}
    if result.verdicts or result.settings.verdicts:
        facts["Verdicts"] = verdicts_text(result)
    rules = rule_table(table)
    decided = verdict_table(result)
    if len(decided):
        listed = decided[["rank", "verdict", "behaviour", "incident", "note"]]
        tables.insert(1, Table("Verdicts", listed, _UNRANKED * bool(listed["rank"].isna().any())))
    if len(rules):
        effects = [hides_text(effect) for effect in rules.to_dict("records")]
        tables.append(Table("Safelist", rules[["line", "rule", "comment"]].assign(effect=effects)))
    if drift and drift.drifted:
        tables.append(drift_table(drift, table))
    if evaluation:
        tables += evaluation_tables(evaluation)
    return View(
        title="Incidents",
        facts=facts,
        tables=tuple(tables),
        data={
            "settings": result.settings,
            "scope": result.scope,
            "threshold": result.threshold,
            "connections": table.detector.connections,
            "flagged": table.detector.flagged,
            "all_incidents": len(table),
            "baseline_flows": result.baseline.flows,
            "mutes": [mute.name for mute in result.baseline.mutes],
            "incidents": result.incidents,
            "verdicts": decided,
            "safelist": rules,
            "drift": drift,
            "evaluation": evaluation and _evaluation_data(evaluation),
        },
        cautions=tuple(detector_cautions(table, drift)),
        records=result.incidents,
        charts=lambda: incident_charts(result),
    )


def live_view(shown: list[Incident], table: IncidentTable, drift: Drift | None) -> View:
    """A live log's incidents so far."""
    lines = incident_table(shown)
    return View(
        title="Incidents so far",
        facts=detector_facts(table, len(shown)),
        tables=incident_tables(shown, table),
        data={"threshold": table.detector.threshold, "incidents": lines, "drift": drift},
        cautions=tuple(detector_cautions(table, drift)),
        records=lines,
    )


def detector_facts(table: IncidentTable, shown: int) -> dict[str, str]:
    """The counts of alerts and incidents, the baseline and the mutes."""
    detector = table.detector
    share = detector.flagged / max(detector.connections, 1)
    flagged = f"{detector.flagged:,} of {counted(detector.connections, 'connection')}"
    listed = "" if shown == len(table) else f"; {shown:,} shown"
    facts = {
        "Flagged": f"{flagged} ({share:.1%}) above {detector.threshold:.3g}{_leads_text(table)}",
        "Incidents": severities_text(table) + listed,
        "Behaviours": behaviours_text(table) or "none",
        "Baseline": "none",
    }
    if fitted := detector.baseline.fitted:
        own = f"{fitted.share_above(detector.threshold):.1%} of them above the threshold"
        facts["Baseline"] = f"{counted(fitted.flows, 'flow')}, {own}"
    safelist, indicators = detector.lists.given
    if safelist.path:
        facts["Safelist"] = f"{counted(len(safelist.rules), 'line')}; {_hidden_text(table)}"
    if indicators:
        seen = int((table.lines["behaviour"] == INDICATORS).sum())
        facts["Indicators"] = f"{seen:,} seen of {len(indicators.entries):,}"
    if mutes := detector.baseline.mutes:
        facts["Muted"] = ", ".join(map(str, mutes))
    return facts


def _leads_text(table: IncidentTable) -> str:
    """Why there are incidents, where no flow is flagged."""
    leads = 0 if table.detector.flagged else int(table.lines["lead"].sum())
    return f", but {counted(leads, 'lead')} to check" if leads else ""


def severities_text(table: IncidentTable) -> str:
    """As in "2 high, 14 low"."""
    counts = table.lines["severity"].value_counts().sort_index(ascending=False)
    each = zip(np.take(SEVERITIES, counts.index), counts, strict=True)
    return ", ".join(f"{count:,} {severity}" for severity, count in each) or "none"


def behaviours_text(table: IncidentTable) -> str:
    """As in "sweep 1, beacon 14": all the incidents, the behaviour that ranks highest first."""
    counts = Counter(np.take(NAMES, table.lines["behaviour"]).tolist())
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def listed_text(table: IncidentTable, shown: int, find: str | None) -> str:
    """As in "Incidents: 17 medium, 8 low (20 listed)"."""
    every = counted(len(table), "incident")
    if find:
        return f"{shown:,} of {every}, found by {find}"
    listed = f" ({shown:,} listed)" if shown < len(table) else ""
    return f"Incidents: {severities_text(table)}{listed}"


def hides_text(effect: Mapping[Any, Any]) -> str:
    """What a line of `rule_table` hides, as in "hides 950 flows of 1 incident (beacon)"."""
    if effect["expired"]:
        return f"expired on {effect['until']}"
    if not effect["flows"]:
        return "hides no incident's flows here"
    what = f"{counted(effect['flows'], 'flow')} of {counted(effect['incidents'], 'incident')}"
    return f"hides {what} ({', '.join(effect['behaviours'])})"


def _hidden_text(table: IncidentTable) -> str:
    return f"{counted(int(table.hidden['flows'].sum()), 'flow')} safelisted"


def verdict_table(result: DetectResult) -> pd.DataFrame:
    """Every verdict of the log, with its incident's `rank` if that is shown."""
    ranks = {one.id: rank for rank, one in enumerate(result.shown, 1)}
    now = {verdict.id: (at, verdict) for at, verdict in result.standing.items()}
    each = [now.get(at, (at, verdict)) for at, verdict in result.verdicts.items()]
    each.sort(key=lambda pair: ranks.get(pair[0], math.inf))
    names = ["id", "verdict", "behaviour", "incident", "note", "decided"]
    table = pd.DataFrame([asdict(verdict) | {"id": at} for at, verdict in each], columns=names)
    table.insert(0, "rank", pd.Series([ranks.get(at) for at, _ in each], dtype="Int64"))
    return table


def verdicts_text(result: DetectResult) -> str:
    """As in "1 true, 3 harmless"."""
    words = verdict_table(result)["verdict"].tolist()
    return (
        ", ".join(f"{words.count(word):,} {word}" for word in VERDICTS if word in words) or "none"
    )


def verdict_text(incident: Incident) -> str:
    """As in "to check: ask the web team"."""
    return ": ".join(filter(None, [incident.verdict, incident.note]))


def status_text(table: IncidentTable) -> str:
    """`detector_facts` on one line."""
    detector = table.detector
    baseline = detector.baseline
    parts = [
        f"{detector.flagged:,} of {counted(detector.connections, 'connection')} flagged",
        f"baseline of {baseline.flows:,}" if baseline.fitted else "no baseline",
    ]
    parts[0] += _leads_text(table)
    if detector.lists.given.safelist.rules:
        parts.append(_hidden_text(table))
    if baseline.mutes:
        parts.append(counted(len(baseline.mutes), "mute"))
    return ", ".join(parts)


def stretch_table(result: DetectResult) -> pd.DataFrame:
    """The flows in equal stretches, with when each began and its alerts."""
    flows = result.flows
    table = result.table
    starts = np.unique(np.arange(STRETCHES) * len(flows) // STRETCHES)
    clock = flows.with_role(Role.TIME) if table.detector.schema.times else None
    moments = flows.read(starts, [clock.name], raw=True)[0] if clock else starts + 1
    return pd.DataFrame(
        {
            "start": starts,
            "from": [moment_text(moment, table) for moment in moments.tolist()],
            "flows": np.diff(starts, append=len(flows)),
            "alerts": np.add.reduceat(result.flagged, starts, dtype=int),
        }
    )


def detector_cautions(table: IncidentTable, drift: Drift | None) -> list[str]:
    """What limits these results: too little of a log, no addresses, an old baseline, or drift."""
    detector = table.detector
    schema = detector.schema
    fitted = detector.baseline.fitted
    seconds = 60 * table.explanation.network.minutes
    cautions = detector.lists.cautions
    if not fitted and detector.connections < LEAST_FLOWS:
        few = counted(detector.connections, "connection")
        cautions.append(f"The log is too short to judge what is rare: {few}, of {LEAST_FLOWS}.")
    if not schema.hosts:
        cautions.append("There are no addresses, so only outliers and repetition are found.")
    elif not schema.times:
        cautions.append("There are no times, so beacons and floods go unseen.")
    elif seconds < _SHORT_SECONDS:
        lasts = time_in_words(seconds) if seconds > 60 else "a minute or less"
        cautions.append(f"The log is too short for slow scans or slow beacons: it lasts {lasts}.")
    if fitted and fitted.is_first_release:
        cautions.append(
            "An earlier release saved this baseline. Learn it again for an exact false-alarm rate,"
            " and to have new conversations found."
        )
    if drift and drift.drifted:
        cautions.append(f"{drift_text(drift)}. If the change is harmless, learn a new baseline.")
    return cautions


def drift_text(drift: Drift) -> str:
    """A sentence that names the columns that drifted most."""
    return f"Traffic has drifted from the baseline in {first_few(drift.columns['column'], 3)}"


def moment_text(moment: float | None, table: IncidentTable) -> str:
    """A time, or a flow's number where there are no times."""
    if moment is None or math.isnan(moment):
        return "at an unknown time"
    return time_text(math.floor(moment)) if table.detector.schema.times else f"flow {moment:,.0f}"


def incident_tables(incidents: list[Incident], table: IncidentTable) -> tuple[Table, ...]:
    """The ranked incidents, and their stories."""
    ranked = list(enumerate(incidents, 1))
    lines = [(rank, one.severity, one.behaviour, one.name, one.flows) for rank, one in ranked]
    listed = pd.DataFrame(lines, columns=["rank", "severity", "behaviour", "incident", "flows"])
    if not incidents:
        return (Table("Incidents", listed, "No incident."),)
    stories = [(rank, story_text(one, table)) for rank, one in ranked]
    has_several = any(SEVERAL in one.name.split() for one in incidents)
    types = dict.fromkeys(one.type for one in incidents)
    meanings = " ".join(f"{name.capitalize()} is {type_meaning(name)}." for name in types)
    return (
        Table("Incidents", listed, f"{SEVERAL} stands for several." * has_several),
        Table("What happened", pd.DataFrame(stories, columns=["rank", "story"]), meanings),
    )


def type_meaning(name: str) -> str:
    """As in "odd by itself and in its context"."""
    traits = HYBRIDS.get(name, name).split("+")
    return f"odd {' and '.join(_TRAITS[trait] for trait in traits)}"


def story_text(incident: Incident, table: IncidentTable) -> str:
    """Its sentence, its other evidence, and then its circumstances."""
    evidence = "; ".join([incident.summary, *incident.reasons[1:]])
    return f"{evidence}. {circumstances_text(incident, table)}."


def circumstances_text(incident: Incident, table: IncidentTable) -> str:
    """As in "From 2024-03-04 11:00:00, 26 times, inbound, 1.4 MB, collective"."""
    parts = [
        f"From {moment_text(incident.start, table)}",
        f"{incident.times:,} times" if incident.times > 1 else "",
        incident.direction if incident.direction != "unknown" else "",
        size_text(incident.bytes) if incident.bytes else "",
        incident.type,
    ]
    return ", ".join(filter(None, parts))


def drift_table(drift: Drift, table: IncidentTable) -> Table:
    """The columns that have drifted, and since when."""
    since = [moment_text(moment, table) for moment in drift.columns["since"]]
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
