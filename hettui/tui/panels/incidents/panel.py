"""The incidents of the open dataset."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from textual.binding import Binding

from hettui.api.detect import is_saved_baseline, open_baseline
from hettui.core.progress import Progress
from hettui.engine.detect.analysis import DetectResult, detect, relearn
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.evaluation import Evaluation
from hettui.engine.detect.incidents.incident import Incident
from hettui.engine.detect.learning import learn
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.detect.triage.search import Search
from hettui.engine.detect.triage.verdicts import verdict_file
from hettui.flows.filters.conditions import compiled
from hettui.flows.filters.syntax import parse
from hettui.tui.dialogs.questions import AskPath, Choose
from hettui.tui.panels.base import WRITING
from hettui.tui.panels.host import HostPanel
from hettui.tui.panels.incidents.listing import IncidentList, ListedIncidents
from hettui.tui.panels.incidents.live import LivePanel
from hettui.tui.panels.incidents.tables import StretchPanel, TablesPanel
from hettui.tui.panels.saving import ask_where_to_save
from hettui.views.document import View
from hettui.views.results.detect import detect_view, evaluation_tables


class IncidentsPanel(IncidentList):
    """The open dataset's incidents."""

    HELP = (
        "Conversations are tested for named behaviours, such as scans, guessing and beacons, and"
        " the other flows are scored as outliers by how rare their values are. Labels play no part."
        " An incident holds all its flows, and * stands for several hosts or services. The list is"
        " in order of severity, and the budget only shortens it. The line above it counts every"
        " incident by behaviour. Tab goes to the evidence, to scroll it.\n\n"
        "A verdict is saved at once, and marks its incident: ! is true, a tick harmless, and ? to"
        " check. The safelist is a text file of filters, whose flows raise no alert. It and a list"
        " of indicators are among the settings.\n\n"
        "A baseline of known-good traffic makes the scores much sharper. It is lost on quitting"
        " unless you save it."
    )
    BINDINGS = [  # noqa: RUF012
        Binding(
            "b", "baseline", "baseline", id="incidents.baseline", tooltip="Mark, load or save one"
        ),
        Binding("l", "live", "live", id="incidents.live", tooltip="Watch a growing log"),
        Binding(
            "a", "evaluate", "accuracy", False, id="incidents.judge", tooltip="Compare with labels"
        ),
    ]
    result: DetectResult | None = None

    def compute(self) -> None:
        """Start the work that fills the panel."""
        settings = self.alert_settings()
        baseline = self.active_baseline.baseline
        old = self.result
        flows = self.flows

        def work(progress: Progress) -> tuple[DetectResult, ListedIncidents]:
            if old and old.is_scored_with(settings, baseline):
                result = old.listed(settings)
            else:
                result = detect(flows, settings, progress, baseline)
            return result, ListedIncidents(
                result.table, result.shown, result.incidents, result.drift
            )

        self.run(work, self._arrived)

    def _arrived(self, done: tuple[DetectResult, ListedIncidents]) -> None:
        self.result = done[0]
        self.draw(done[1])

    @property
    def verdict_file(self) -> Path | None:
        """Where the verdicts are kept."""
        return verdict_file(self.settings(DetectSettings).verdicts, self.flows.origin.given)

    def check_search(self, search: Search) -> None:
        """Refuse a search whose filter does not fit the flows."""
        compiled(parse(search.where), self.flows, any_class=False)

    def open_flows(self, incident: Incident) -> None:
        """Drill down to the incident's flows."""
        if self.result:
            self.show_flows(self.result.rows_of(incident.id), incident.name)

    def open_host(self, incident: Incident, host: str) -> None:
        """Drill down to the host's page."""
        self.push(HostPanel(host, self.result))

    def relearned_baseline(self, progress: Progress) -> Baseline:
        """A baseline from the flows so far, without their alerts."""
        return relearn(self.flows, self.active_baseline.baseline, progress)

    def action_baseline(self) -> None:
        """Offer the ways to make, save or forget a baseline."""
        known = self.active_baseline.baseline
        wishes: dict[str, Callable[[], None]] = {
            "Mark a stretch of this file as known-good": self._mark,
            "Read known-good traffic or a saved baseline": self._ask_for_file,
            "Relearn from this file, leaving out its alerts": self.action_relearn,
            "Save the baseline": self._save,
            "Forget the baseline": lambda: self.adopt(Baseline(None, known.mutes)),
        }
        Choose("Baseline", list(wishes)).ask(lambda place: list(wishes.values())[place]())

    def action_live(self) -> None:
        """Ask for a log, and follow it."""

        def follow(path: Path) -> None:
            if path.is_file() or path.is_dir():
                self.dataset.inputs.append(path)
                self.push(LivePanel(path))
            else:
                self.notify(f"{path} is no file or folder. `hettui watch` also follows pipes.")

        last = list(self.flows.origin.stamps)[-1:]
        AskPath("Watch a log", "".join(last), "It is read from the top, then followed.").ask(follow)

    def action_evaluate(self) -> None:
        """Compare the scores with the labels."""

        def show(evaluation: Evaluation | None) -> None:
            if evaluation:
                tables = evaluation_tables(evaluation)
                self.push(TablesPanel("Against the labels", tables))
            else:
                self.notify("These flows have no labels to compare with.")

        if result := self.result:
            self.run(lambda _: result.evaluation, show, slot="open")

    def view(self) -> View | None:
        """What is on screen, for export."""
        return detect_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        """The command that gives the same, if there is one."""
        words = self.active_baseline.words
        return None if words is None else self.headless("detect", self.alert_settings(), *words)

    def _mark(self) -> None:
        flows = self.flows
        mutes = self.active_baseline.baseline.mutes

        def learn_from(rows: slice) -> None:
            good = flows.select(np.arange(rows.start, rows.stop), "a stretch")
            self.learn(lambda progress: learn(good, progress).with_mutes(mutes))

        if self.result:
            self.push(StretchPanel(self.result, learn_from))

    def _ask_for_file(self) -> None:
        flows = self.flows
        options = self.dataset.source.options
        mutes = self.active_baseline.baseline.mutes

        def read(path: Path) -> None:
            if not is_saved_baseline(path):  # which `_save` may rightly replace
                self.dataset.inputs.append(path)

            def work(progress: Progress) -> Baseline:
                baseline = open_baseline(path, options, progress, flows)
                return baseline.with_mutes([*baseline.mutes, *mutes])

            self.learn(work, None if mutes else path)

        AskPath("Known-good traffic or a saved baseline").ask(read)

    def _save(self) -> None:
        baseline = self.active_baseline.baseline
        inputs = self.inputs

        def save(path: Path) -> None:
            def saved(_: None) -> None:
                if self.active_baseline.baseline is baseline:
                    self.active_baseline.use(baseline, path)
                self.notify(f"Saved {path}")

            self.run(lambda _: baseline.save(path, inputs), saved, slot=f"{WRITING}{path}")

        ask_where_to_save(self, "Save the baseline", "network.baseline", save)
