"""What a report says, in order, for either kind of page."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import pandas as pd

from hettui.core.settings import Settings
from hettui.core.wording import counted
from hettui.engine.report.analysis import LeftOut, Report, ReportPlan
from hettui.engine.report.inputs import short_names
from hettui.flows.labels import NORMAL_NAME
from hettui.views.document import Table, View
from hettui.views.page import Section
from hettui.views.results.audit import audit_view, support_facts
from hettui.views.results.caveats import with_shortcut_caution
from hettui.views.results.detect import detect_view, verdicts_text
from hettui.views.results.mapping import mapping_view, marked_types
from hettui.views.results.replay import replay_view, shares_text
from hettui.views.text import cell_text

R = TypeVar("R")

_TYPES_NAMED = 12


def summary_of(report: Report) -> View:
    """The few facts that head a report."""
    audit = report.audit
    mapping = report.mapping
    replay = report.replay
    first, *others = report.names
    facts = {"Data": str(audit.scope), "Order": str(audit.order.verdict)}
    if audit.attack_share is not None:
        classes = counted(int((audit.classes["label"] != NORMAL_NAME).sum()), "class", "classes")
        facts["Attacks"] = f"{audit.attack_share:.1%} of rows, in {classes}"
    facts |= support_facts(audit)
    if not isinstance(mapping, LeftOut) and 0 < len(mapping.attacks) <= _TYPES_NAMED:
        types = zip(mapping.attacks["attack"], marked_types(mapping), strict=True)
        facts["Types"] = "; ".join(f"{attack} is {kind}" for attack, kind in types)
    if not isinstance(replay, LeftOut):
        facts["DBSCAN flags"] = shares_text(replay)
    if not isinstance(report.detect, LeftOut) and report.detect.shown:
        top = report.detect.shown[0]
        facts["Top incident"] = f"{top.behaviour}, {counted(top.flows, 'flow')}: {top.summary}"
    if not isinstance(report.detect, LeftOut) and report.detect.verdicts:
        facts["Verdicts"] = verdicts_text(report.detect)
    more = f" and {len(others):,} more" if others else ""
    return View(f"Report on {first}{more}", facts, (), {})


def sections_of(report: Report) -> list[Section]:
    """Every section in order, those that were left out too."""
    marked = [name for name in report.audit.features if name in report.audit.marked_columns]

    def cautioned(view: Callable[[R], View]) -> Callable[[R], View]:
        return lambda result: with_shortcut_caution(view(result), marked)

    analyses = [
        _section("audit", "The dataset", report.audit, audit_view),
        _section("mapping", "Anomaly types", report.mapping, cautioned(mapping_view)),
        _section("replay", "Sliding-window DBSCAN", report.replay, cautioned(replay_view)),
    ]
    incidents = _section("detect", "Incidents", report.detect, detect_view)
    is_hunt = report.audit.attack_share is None and not isinstance(report.detect, LeftOut)
    return [
        *([incidents, *analyses] if is_hunt else [*analyses, incidents]),
        _section("settings", "Settings", report.plan, _settings_view),
        _section("inputs", "Inputs", report.inputs, _inputs_view),
    ]


_LEADS = {
    "audit": "What the data holds, what was repaired as it was read, and what could mislead.",
    "mapping": "An attack is a point anomaly if its flows lie far from normal ones, collective if "
    "they come in runs, and contextual if they stand out only from their normal neighbours.",
    "replay": "A window slides along the flows, and DBSCAN flags those that join no cluster. "
    "Labels are used only to score the flags.",
    "detect": "Conversations are tested for named behaviours, and the other flows are scored as "
    "outliers, with no labels. The most severe incidents come first.",
    "settings": "Give these options to hettui report to repeat it.",
    "inputs": "sha256sum gives the same checksum for the same file.",
}


def _section(key: str, title: str, result: R | LeftOut, view: Callable[[R], View]) -> Section:
    if isinstance(result, LeftOut):
        empty = View(title, {}, (), {"left_out": result.reason})
        return Section(key, f"Left out: {result.reason}", empty)
    return Section.of(key, view(result), title, _LEADS[key])


def _settings_view(plan: ReportPlan) -> View:
    groups = {
        "Reading": plan.loading,
        "Audit": plan.audit,
        "Mapping": plan.mapping,
        "Replay": plan.replay,
        "Detect": plan.detect,
    }
    known = {name: _with_short_paths(one) for name, one in groups.items() if one}
    rows = [
        (name, spec.option, _value_text(getattr(settings, spec.name)), spec.help)
        for name, settings in known.items()
        for spec in settings.specs()
        if name != "Reading" or getattr(settings, spec.name) != spec.default
    ]
    changed = dict.fromkeys(word for settings in known.values() for word in settings.arguments())
    baselines = list(short_names(plan.baseline_files).values())
    words = [*changed, *(f"--baseline={name}" for name in baselines)]
    facts = {"Not the defaults": shlex.join(words) or "none"}
    if not (baselines or plan.baseline.is_empty):
        facts["Baseline and mutes"] = "not saved, so these options do not repeat the incidents"
    if plan.loading is None:
        facts["Reading"] = "not recorded; the flows were already read"
    table = Table("", pd.DataFrame(rows, columns=["part", "option", "value", "meaning"]))
    data = {name.lower(): one for name, one in known.items()}
    return View("", facts, (table,), {**data, "baseline": baselines})


def _with_short_paths(settings: Settings) -> Settings:
    paths = {name: str(one) for name, one in vars(settings).items() if isinstance(one, Path)}
    short = short_names(paths.values())
    return settings.of(settings, **{name: Path(short[path]) for name, path in paths.items()})


def _value_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return cell_text(value) or "unset"


def _inputs_view(inputs: pd.DataFrame) -> View:
    table = Table("", inputs.rename(columns={"sha256": "SHA-256"}))
    return View("", {}, (table,), {"files": inputs})
