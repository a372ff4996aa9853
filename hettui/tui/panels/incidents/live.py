"""The incidents of a log that is still being written."""

import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from textual.binding import Binding

from hettui.api.loading import open_flows
from hettui.api.options import LoadOptions
from hettui.api.watch.watcher import Watcher
from hettui.core.errors import SettingError
from hettui.core.progress import Progress
from hettui.engine.detect.analysis import incident_table, relearn
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.incidents.incident import Incident
from hettui.engine.detect.incidents.telling import tell
from hettui.engine.detect.lists.checking import UserLists
from hettui.engine.detect.recent import RecentFlows
from hettui.engine.detect.settings import DetectSettings, WatchSettings
from hettui.engine.detect.triage.search import Search, chosen
from hettui.engine.detect.triage.verdicts import in_force, judged, read_verdicts, verdict_file
from hettui.tui.panels.incidents.listing import IncidentList, ListedIncidents
from hettui.tui.panels.incidents.tables import TablesPanel
from hettui.tui.panels.pacing import Pacer
from hettui.tui.state.dataset import DataSource
from hettui.views.document import Table, View
from hettui.views.results.detect import live_view
from hettui.views.text import exact_text

_LOOKS_A_SECOND = 2
_SECONDS_A_LOOK = 0.5


class LiveSession:
    """A watch that keeps no state, and whose settings and baseline may change as it runs."""

    def __init__(self, path: Path, options: LoadOptions) -> None:
        self.path = path
        self.given = path
        self.options = options
        self.recent = RecentFlows()
        self.notes: deque[str] = deque()
        self.is_behind = False
        self._watcher: Watcher | None = None
        self._listed: tuple[DetectSettings, Baseline] | None = None
        self._busy = threading.Lock()  # a cancelled look runs on to its end

    def look(self, settings: DetectSettings, baseline: Baseline) -> ListedIncidents | None:
        """Read for a moment. The findings, if they have changed."""
        with self._busy:
            watcher = self._tuned(WatchSettings.of(settings), baseline)
            until = time.monotonic() + _SECONDS_A_LOOK
            before = watcher.monitor.table if watcher.monitor else None
            self.is_behind = False
            while not self.is_behind and (arrival := watcher.read()):
                self.recent.add(arrival.flows, arrival.rows_before, arrival.scored)
                watcher.changes.clear()
                self.is_behind = time.monotonic() > until
            table = watcher.monitor.table if watcher.monitor else None
            is_same = table is before and self._listed == (settings, baseline)
            self._listed = settings, baseline
            if is_same or table is None or not watcher.monitor:
                return None
            saved = read_verdicts(verdict_file(settings.verdicts, [self.given]))
            standing = in_force(table, saved)
            shown = chosen(
                table, settings, standing, lambda ids: judged(tell(table, ids), standing), _no_flows
            )
            return ListedIncidents(table, shown, incident_table(shown), watcher.monitor.drift)

    def redraw(self) -> None:
        """Have the next look give findings even if nothing has changed."""
        self._listed = None

    def close(self) -> None:
        """Let go of the log, once any look has ended."""

        def close() -> None:
            with self._busy:
                if self._watcher:
                    self._watcher.close()

        threading.Thread(target=close, daemon=True).start()

    def _tuned(self, settings: WatchSettings, baseline: Baseline) -> Watcher:
        """A watcher with these. It starts again only if the log still holds all that was read."""
        old = self._watcher
        is_listed = old and (self._listed or old.lists == UserLists.of(settings))
        if old and old.baseline is baseline and old.settings == settings and is_listed:
            return old
        if old and not old.log.can_be_read_again:
            old.rescore_with(settings, baseline)
            self.notes.append("The log has been rotated, so earlier flows are not rescored.")
            return old
        watcher = Watcher(self.path, settings, self.options, baseline, self.notes.append)
        watcher.start()
        if old:
            old.close()
        self._watcher = watcher
        self.path = watcher.log.path
        self.recent = RecentFlows()
        return watcher


def _no_flows(where: str) -> list[int]:
    raise SettingError(f"A live log's flows are not kept, so {where} cannot be looked for.")


class LivePanel(IncidentList):
    """Lists a live log's incidents as they open and change."""

    HELP = (
        "The log is read from the top and then followed, through rotation and truncation. Flows"
        " are scored as they arrive. A new safelist, baseline or threshold reads it again."
        " Once it has been rotated they apply to later flows, and the earlier incidents stay."
        " Enter and h show what the latest flows hold. Only `hettui watch` saves its place."
    )
    BINDINGS = [  # noqa: RUF012
        Binding("space", "pause", "pause", id="incidents.pause", tooltip="Pause or go on")
    ]

    def __init__(self, path: Path) -> None:
        super().__init__(f"Watching {path.name}")
        self.path = path
        self.session: LiveSession | None = None
        self.looking = False
        self.pacer = Pacer(self, lambda _: self._look(), _LOOKS_A_SECOND)

    def compute(self) -> None:
        """Start the work that fills the panel."""
        if not self.session:
            self.session = LiveSession(self.path, self.dataset.source.options)
            self.show_empty("Waiting for flows.")
        self.looking = False
        self.session.redraw()
        self.pacer.play()
        self._look()

    def on_unmount(self) -> None:
        """Stop following the log."""
        self.cancel()
        if self.session:
            self.session.close()

    def _look(self) -> None:
        session = self.session
        settings = self.alert_settings()
        baseline = self.active_baseline.baseline
        # After an error this stays set, so the error is shown once and no flow is skipped.
        if session and not self.looking:
            self.looking = True
            self.run(lambda _: session.look(settings, baseline), self._arrived, slot="look")

    def _arrived(self, findings: ListedIncidents | None) -> None:
        assert self.session
        self.looking = False
        if findings:
            self.show_content()
            self.draw(findings)
        while self.session.notes:
            self.notify(self.session.notes.popleft())
        if self.session.is_behind and self.pacer.playing:
            self._look()

    def action_pause(self) -> None:
        """Pause or go on. The log keeps what is written meanwhile."""
        going = self.pacer.playing
        (self.pacer.pause if going else self.pacer.play)()
        self.notify("Paused. No flow is lost." if going else "Watching.")

    @property
    def verdict_file(self) -> Path | None:
        """Where the verdicts are kept."""
        return verdict_file(self.settings(DetectSettings).verdicts, [self.path])

    def check_search(self, search: Search) -> None:
        """Refuse a filter on the flows."""
        if search.where:
            _no_flows(search.where)

    def open_flows(self, incident: Incident) -> None:
        """Drill down to the incident's flows."""
        if found := self.findings:
            self._open(incident.name, lambda: self._recent.of_incident(incident, found.table))

    def open_host(self, incident: Incident, host: str) -> None:
        """Drill down to all that the host did."""
        source, destination, _ = incident.who
        self._open(f"Host {host}", lambda: self._recent.of_host(source or destination))

    def relearned_baseline(self, progress: Progress) -> Baseline:
        """A baseline from the flows so far, without their alerts."""
        flows = open_flows(
            self.session.path if self.session else self.path, self.dataset.source.options, progress
        )
        return relearn(flows, self.active_baseline.baseline, progress)

    def view(self) -> View | None:
        """What is on screen, for export."""
        found = self.findings
        return live_view(found.shown, found.table, found.drift) if found else None

    def command(self) -> list[str] | None:
        """The command that gives the same, if there is one."""
        source = DataSource((self.path,), self.dataset.source.options)
        words = self.active_baseline.words
        settings = WatchSettings.of(self.alert_settings())
        return None if words is None else source.command("watch", settings, *words)

    @property
    def _recent(self) -> RecentFlows:
        assert self.session
        return self.session.recent

    def _open(self, title: str, find: Callable[[], pd.DataFrame]) -> None:
        def table(_: Progress) -> Table:
            cells = find().map(lambda cell: exact_text(cell) if isinstance(cell, float) else cell)
            return Table("Latest flows", cells, "Only the latest flows of a live log are kept.")

        self.run(table, lambda found: self.push(TablesPanel(title, [found])), slot="open")
