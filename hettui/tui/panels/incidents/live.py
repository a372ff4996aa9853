"""The incidents of a log that is still being written."""

import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from textual.binding import Binding

from hettui.api.loading import open_flows
from hettui.api.watch.watcher import Watcher
from hettui.core.progress import Progress
from hettui.engine.detect.analysis import incident_table, relearn
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.book import Incident
from hettui.engine.detect.recent import RecentFlows
from hettui.engine.detect.settings import DetectSettings, WatchSettings
from hettui.tui.panels.incidents.listing import Findings, IncidentList
from hettui.tui.panels.incidents.tables import TablesPanel
from hettui.tui.panels.pacing import Pacer
from hettui.tui.state.dataset import Source
from hettui.views.document import Table, View
from hettui.views.results.detect import live_view
from hettui.views.text import exact_text

_LOOKS_A_SECOND = 2
_SECONDS_A_LOOK = 0.5


class LivePanel(IncidentList):
    HELP = (
        "The log is read from the top and then followed, through rotation and truncation. Flows"
        " are scored as they arrive. A mute, a new baseline or a new threshold reads it again."
        " Enter and h show what the latest flows hold. Nothing is saved: `hettui watch` does that."
    )
    BINDINGS = [  # noqa: RUF012
        Binding("space", "pause", "pause", id="incidents.pause", tooltip="Pause or go on")
    ]

    def __init__(self, path: Path) -> None:
        super().__init__(f"Watching {path.name}")
        self.path = path
        self.recent = RecentFlows()
        self.watcher: Watcher | None = None
        self.looking = self.behind = False
        self.listed: DetectSettings | None = None
        self.notes: deque[str] = deque()
        self.pacer = Pacer(self, lambda _: self._look(), _LOOKS_A_SECOND)

    def compute(self) -> None:
        wanted = self._watch_settings()
        baseline = self.active_baseline.baseline
        old = self.watcher
        stuck = self.looking and "look" not in self.jobs
        if stuck or not (old and old.baseline is baseline and old.settings == wanted):
            self.on_unmount()
            options = self.dataset.source.options
            self.watcher = Watcher(self.path, wanted, options, baseline, self.notes.append)
            self.recent = RecentFlows()
            self.findings = None
            self.looking = False
            self.show_empty("Waiting for flows.")
        self.pacer.play()
        self._look()

    def on_unmount(self) -> None:
        self.cancel()
        if self.watcher:
            self.watcher.log.close()

    def _look(self) -> None:
        watcher = self.watcher
        recent = self.recent
        settings = self.alert_settings()
        redraw = self.listed != settings
        self.listed = settings

        def work(progress: Progress) -> Findings | None:
            assert watcher
            until = time.monotonic() + _SECONDS_A_LOOK
            rows = watcher.rows
            while not (late := time.monotonic() > until) and (arrival := watcher.read()):
                if arrival.flows:
                    recent.add(arrival.flows, arrival.rows_before, arrival.steps)
            monitor = watcher.monitor
            self.behind = late
            if not monitor or (rows == watcher.rows and not redraw):
                return None
            book = monitor.book
            shown = book.incidents(book.ranked(settings.show)[: settings.budget])
            return Findings(book, shown, incident_table(shown), monitor.drift)

        # After an error this stays set, so the error is shown once and no flow is skipped.
        if not self.looking:
            self.looking = True
            self.run(work, self._arrived, slot="look")

    def _arrived(self, findings: Findings | None) -> None:
        self.looking = False
        if findings:
            self.show_content()
            self.draw(findings)
        while self.notes:
            self.notify(self.notes.popleft())
        if self.behind and self.pacer.playing:
            self._look()

    def action_pause(self) -> None:
        going = self.pacer.playing
        (self.pacer.pause if going else self.pacer.play)()
        self.notify("Paused. No flow is lost." if going else "Watching.")

    def open_flows(self, incident: Incident) -> None:
        self._open(incident.name, lambda: self.recent.of_incident(incident.id))

    def open_host(self, incident: Incident, host: str) -> None:
        self._open(f"Host {host}", lambda: self.recent.of_host(incident.who[0] or incident.who[1]))

    def relearnt(self, progress: Progress) -> Baseline:
        flows = open_flows(self.path, self.dataset.source.options, progress)
        return relearn(flows, self.active_baseline.baseline, progress)

    def view(self) -> View | None:
        found = self.findings
        return live_view(found.shown, found.book, found.drift) if found else None

    def command(self) -> list[str] | None:
        source = Source((self.path,), self.dataset.source.options)
        words = self.active_baseline.words
        return None if words is None else source.command("watch", self._watch_settings(), *words)

    def _watch_settings(self) -> WatchSettings:
        return WatchSettings.of(self.alert_settings())

    def _open(self, title: str, find: Callable[[], pd.DataFrame]) -> None:
        def table(_: Progress) -> Table:
            cells = find().map(lambda cell: exact_text(cell) if isinstance(cell, float) else cell)
            return Table("Latest flows", cells, "Only the latest flows of a live log are kept.")

        self.run(table, lambda found: self.push(TablesPanel(title, [found])), slot="open")
