"""What the file's incidents and a live log's have in common: the list, its evidence, its keys."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.widgets import Static

from hettui.core.progress import Progress
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.book import Book, Incident
from hettui.engine.detect.drift import Drift
from hettui.engine.detect.settings import DetectSettings
from hettui.tui.dialogs.questions import Choose
from hettui.tui.panels.base import Panel
from hettui.tui.panels.incidents.evidence import evidence, timeline
from hettui.tui.panels.incidents.tables import DriftPanel
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.state.active_baseline import ActiveBaseline
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.layout import Cautions, Drawing, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results.detect import drift_text, status_text
from hettui.views.text import literal

_SHOWS = ("all", "rare", "repeated")
_COLUMNS = (
    Col("rank", "#"),
    Col("score", cell=lambda row, _: f"{row['score']:.1f}", right=True),
    Col("source"),
    Col("destination"),
    Col("service"),
    Col("flows"),
    Col("type"),
    Col("label", optional=True),
    Col("timeline", cell=lambda row, _: timeline(row["timeline"]), optional=True),
    Col("lasted", right=True, optional=True),
)


@dataclass(frozen=True, eq=False)
class Findings:
    book: Book
    shown: list[Incident]
    table: pd.DataFrame
    drift: Drift | None


class IncidentList(Panel):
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
        Drawing { height: 8; text-wrap: wrap; text-overflow: fold; }
    }
    IncidentList.-tall Drawing { height: 14; }
    """
    findings: Findings | None = None

    @property
    def active_baseline(self) -> ActiveBaseline:
        return self.dataset.active_baseline

    def compose(self) -> ComposeResult:
        yield SettingsBar(DetectSettings, "budget", "show", "threshold")
        yield Static(id="status")
        yield Cautions()
        with Container(id="body"):
            yield titled(FrameTable(empty="No incident."), "Incidents")
            yield titled(Drawing(), "Evidence")

    def draw(self, findings: Findings) -> None:
        """Show them, with the cursor on the same incident if this is the same run."""
        kept = self.incident if self.findings and self.findings.book is findings.book else None
        self.findings = findings
        book = findings.book
        drift = findings.drift
        self.query_one("#status", Static).update(literal(status_text(book)))
        moved = [f"{drift_text(drift)}. d shows it, r relearns."] if drift and drift.drifted else []
        self.query_one(Cautions).show(moved)
        absent = set() if book.hosts else {"source", "destination"}
        columns = [c for c in _COLUMNS if c.name in findings.table and c.name not in absent]
        table = self.query_one(FrameTable)
        table.show(findings.table, columns)
        titled(table, f"Incidents: {len(findings.shown):,} of {len(book):,}")
        ids = [incident.id for incident in findings.shown]
        if kept and kept.id in ids:
            table.select(ids.index(kept.id))
        self.on_frame_table_highlighted()

    @property
    def incident(self) -> Incident | None:
        place = self.query_one(FrameTable).position
        return self.findings.shown[place] if self.findings and place is not None else None

    def on_frame_table_highlighted(self) -> None:
        drawing = self.query_one(Drawing)
        incident = self.incident
        if self.findings and incident:
            titled(drawing, f"{incident.name}: {incident.type}")
            drawing.show(partial(evidence, incident, self.findings.book))
        else:
            titled(drawing, "Evidence").show(lambda *_: "")

    def on_frame_table_chosen(self) -> None:
        if incident := self.incident:
            self.open_flows(incident)

    def action_host(self) -> None:
        if not (self.findings and (incident := self.incident)):
            return
        if not self.findings.book.hosts:
            self.notify("These flows have no addresses.")
        else:
            # An incident of many sources has one destination.
            side = int(incident.who[0] is None)
            self.open_host(incident, (incident.source, incident.destination)[side] or "")

    def action_normal(self) -> None:
        if incident := self.incident:
            baseline = self.active_baseline.baseline
            self.adopt(baseline.with_mutes([*baseline.mutes, incident.mute]))
            self.notify(f"Muted {incident.name}. m undoes it.")

    def action_mutes(self) -> None:
        baseline = self.active_baseline.baseline

        def undo(place: int) -> None:
            self.adopt(baseline.with_mutes(baseline.mutes[:place] + baseline.mutes[place + 1 :]))

        if baseline.mutes:
            Choose("Mutes: choose one to undo", list(map(str, baseline.mutes))).ask(undo)
        else:
            self.notify("Nothing is muted. n mutes the incident under the cursor.")

    def action_show(self) -> None:
        settings = self.settings(DetectSettings)
        following = _SHOWS[(_SHOWS.index(settings.show) + 1) % len(_SHOWS)]
        self.change_settings(replace(settings, show=following))  # type: ignore[arg-type]

    def action_drift(self) -> None:
        if self.findings and self.findings.drift:
            self.push(DriftPanel(self.findings.drift, self.findings.book))
        else:
            self.notify("Drift is measured from a baseline, and there is none.")

    def action_relearn(self) -> None:
        self.learn(self.relearnt)

    def learn(self, work: Callable[[Progress], Baseline], source: Path | None = None) -> None:
        self.run(work, partial(self.adopt, saved_at=source), slot="baseline")

    def adopt(self, baseline: Baseline, saved_at: Path | None = None) -> None:
        self.active_baseline.use(baseline, saved_at)
        self.outdate(DetectSettings)

    def alert_settings(self) -> DetectSettings:
        return self.active_baseline.usable(self.settings(DetectSettings))

    def open_flows(self, incident: Incident) -> None:
        raise NotImplementedError

    def open_host(self, incident: Incident, host: str) -> None:
        raise NotImplementedError

    def relearnt(self, progress: Progress) -> Baseline:
        raise NotImplementedError
