"""What the file's incidents and a live log's have in common: the list, its evidence, its keys."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd
from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.widgets import Static

from hettui.core.progress import Progress
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.drift import Drift
from hettui.engine.detect.incidents.incident import Incident
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.engine.detect.settings import DetectSettings
from hettui.tui import look
from hettui.tui.dialogs.questions import Choose
from hettui.tui.panels.base import Panel
from hettui.tui.panels.incidents.tables import DriftPanel
from hettui.tui.panels.mapping.cells import with_meaning
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.state.active_baseline import ActiveBaseline
from hettui.tui.widgets.bars import sparkline
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.layout import Cautions, Drawing, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results.detect import (
    circumstances_text,
    detector_cautions,
    drift_text,
    severities_text,
    status_text,
)
from hettui.views.text import literal

_SEVERITY_STYLES = {"high": look.ATTACK, "medium": look.WARNING, "low": look.MUTED}
_SHOWS = ("all", "rare", "repeated")
_COLUMNS = (
    Col("rank", "#"),
    Col("severity", cell=lambda row, _: Text(row["severity"], _SEVERITY_STYLES[row["severity"]])),
    Col("behaviour"),
    Col("source"),
    Col("destination"),
    Col("service", optional=True),
    Col("flows", optional=True),
    Col("label", optional=True),
    Col("direction", optional=True),
    Col("timeline", cell=lambda row, _: timeline(row["timeline"]), optional=True),
    Col("lasted", right=True, optional=True),
)


@dataclass(frozen=True, eq=False)
class Findings:
    """The incidents to list, and the table that they came from."""

    table: IncidentTable
    shown: list[Incident]
    lines: pd.DataFrame
    drift: Drift | None


class IncidentList(Panel):
    """A ranked list of incidents above the evidence for the one under the cursor."""

    SETTINGS = (DetectSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("h", "host", "host", id="incidents.host", tooltip="Open all that the source did"),
        Binding(
            "n", "normal", "normal", id="incidents.normal", tooltip="Mute this kind and rescore"
        ),
        Binding(
            "m", "mutes", "mutes", id="incidents.mutes", tooltip="List the mutes, and undo one"
        ),
        Binding("v", "show", "view", id="incidents.show", tooltip="Show all, rare or repeated"),
        Binding("d", "drift", "drift", False, id="incidents.drift", tooltip="Show the drift"),
        Binding(
            "r", "relearn", "relearn", False, id="incidents.relearn", tooltip="Relearn the baseline"
        ),
    ]
    DEFAULT_CSS = """
    IncidentList {
        #status { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
        #body { height: 1fr; }
        FrameTable { width: 1fr; height: 1fr; }
        Drawing { height: 7; text-wrap: wrap; text-overflow: fold; }
    }
    IncidentList.-tall Drawing { height: 9; }
    """
    findings: Findings | None = None

    @property
    def active_baseline(self) -> ActiveBaseline:
        """The baseline and mutes in force."""
        return self.dataset.active_baseline

    def compose(self) -> ComposeResult:
        """Lay out the widgets."""
        yield SettingsBar(DetectSettings, "budget", "show", "threshold")
        yield Static(id="status")
        yield Cautions()
        with Container(id="body"):
            yield titled(FrameTable(empty="No incident."), "Incidents")
            yield titled(Drawing(), "Evidence")

    def draw(self, findings: Findings) -> None:
        """Show them, with the cursor on the same incident."""
        kept = self.incident
        self.findings = findings
        drift = findings.drift
        self.query_one("#status", Static).update(literal(status_text(findings.table)))
        moved = [f"{drift_text(drift)}. d shows it, r relearns."] if drift and drift.drifted else []
        self.query_one(Cautions).show([*detector_cautions(findings.table, None), *moved])
        absent = set() if findings.table.detector.schema.hosts else {"source", "destination"}
        columns = [c for c in _COLUMNS if c.name in findings.lines and c.name not in absent]
        table = self.query_one(FrameTable)
        table.show(findings.lines, columns)
        titled(
            table, f"Incidents: {len(findings.shown):,} shown of {severities_text(findings.table)}"
        )
        ids = [incident.id for incident in findings.shown]
        if kept and kept.id in ids:
            table.select(ids.index(kept.id))
        self.on_frame_table_highlighted()

    @property
    def incident(self) -> Incident | None:
        """The incident under the cursor."""
        place = self.query_one(FrameTable).position
        return self.findings.shown[place] if self.findings and place is not None else None

    def on_frame_table_highlighted(self) -> None:
        """Draw the evidence for the cursor's incident."""
        drawing = self.query_one(Drawing)
        incident = self.incident
        if self.findings and incident:
            titled(drawing, f"{incident.name}: {with_meaning(incident.type)}")
            drawing.show(partial(evidence, incident, self.findings))
        else:
            titled(drawing, "Evidence").show(lambda *_: "")

    def on_frame_table_chosen(self) -> None:
        """Open the chosen incident's flows."""
        if incident := self.incident:
            self.open_flows(incident)

    def action_host(self) -> None:
        """Open all that the incident's host did."""
        if not (self.findings and (incident := self.incident)):
            return
        if not self.findings.table.detector.schema.hosts:
            self.notify("These flows have no addresses.")
        else:
            # An incident of many sources has one destination.
            side = int(incident.mute.who[0] is None)
            self.open_host(incident, (incident.source, incident.destination)[side] or "")

    def action_normal(self) -> None:
        """Mute incidents like this one."""
        if incident := self.incident:
            baseline = self.active_baseline.baseline
            self.adopt(baseline.with_mutes([*baseline.mutes, incident.mute]))
            self.notify(f"Muted {incident.name}. m undoes it.")

    def action_mutes(self) -> None:
        """List the mutes, to undo one."""
        baseline = self.active_baseline.baseline

        def undo(place: int) -> None:
            self.adopt(baseline.with_mutes(baseline.mutes[:place] + baseline.mutes[place + 1 :]))

        if baseline.mutes:
            Choose("Mutes: choose one to undo", list(map(str, baseline.mutes))).ask(undo)
        else:
            self.notify("Nothing is muted. n mutes the incident under the cursor.")

    def action_show(self) -> None:
        """Step through all, rare and repeated incidents."""
        settings = self.settings(DetectSettings)
        following = _SHOWS[(_SHOWS.index(settings.show) + 1) % len(_SHOWS)]
        self.change_settings(replace(settings, show=following))  # type: ignore[arg-type]

    def action_drift(self) -> None:
        """Show the drift from the baseline."""
        if self.findings and self.findings.drift:
            self.push(DriftPanel(self.findings.drift, self.findings.table))
        else:
            self.notify("Drift is measured from a baseline, and there is none.")

    def action_relearn(self) -> None:
        """Learn a new baseline from these flows."""
        self.learn(self.relearned_baseline)

    def learn(self, work: Callable[[Progress], Baseline], source: Path | None = None) -> None:
        """Make a baseline on a thread, and adopt it."""
        self.run(work, partial(self.adopt, saved_at=source), slot="baseline")

    def adopt(self, baseline: Baseline, saved_at: Path | None = None) -> None:
        """Put a baseline in force, for every panel."""
        self.active_baseline.use(baseline, saved_at)
        self.outdate(DetectSettings)

    def alert_settings(self) -> DetectSettings:
        """The settings that the baseline in force allows."""
        return self.active_baseline.usable(self.settings(DetectSettings))

    def open_flows(self, incident: Incident) -> None:
        """Drill down to the incident's flows."""
        raise NotImplementedError

    def open_host(self, incident: Incident, host: str) -> None:
        """Drill down to all that the host did."""
        raise NotImplementedError

    def relearned_baseline(self, progress: Progress) -> Baseline:
        """A baseline from the flows so far, without their alerts."""
        raise NotImplementedError


def timeline(flows: list[int], cell: int = 1) -> Text:
    """Flows over time as a sparkline, with `cell` characters to a bin."""
    top = max(*flows, 1)
    return sparkline((count / top for count in flows for _ in range(cell)), look.ATTACK)


def evidence(incident: Incident, found: Findings, width: int, height: int) -> Group:
    """What an incident's source did, and when."""
    reasons = Table.grid(padding=(0, 1))
    reasons.add_column(style=look.MUTED)
    reasons.add_column(overflow="fold", no_wrap=False)
    for reason in incident.reasons[1:]:
        reasons.add_row(look.BULLET, literal(reason))
    when = [literal(circumstances_text(incident, found.table), look.MUTED)]
    if "timeline" in found.lines:
        flows = found.lines["timeline"].iloc[found.shown.index(incident)]
        cell = max(min((width - 20) // len(flows), 3), 1)
        when.append(Text.assemble(timeline(flows, cell), (f"  {incident.lasted}", look.MUTED)))
    return Group(literal(incident.summary), reasons, *when)
