"""Classifiers side by side."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from hettui.api.experiments import comparing
from hettui.api.study.models import restored
from hettui.core.plugins import installed_names
from hettui.core.progress import Progress
from hettui.core.wording import counted
from hettui.engine.models.analysis import compare
from hettui.engine.models.registry import ENTRY_POINTS, MODELS
from hettui.engine.models.results import CompareResult, Run
from hettui.engine.models.settings import CompareSettings
from hettui.flows.table import Flows
from hettui.tui import look
from hettui.tui.dialogs.questions import AskPath, Choose
from hettui.tui.panels.base import MAIN, WRITING, Panel, Repeatable
from hettui.tui.panels.models.charts import LossesSoFar, LossReporter
from hettui.tui.panels.models.columns import interval_column
from hettui.tui.panels.models.datasets import DatasetsPanel
from hettui.tui.panels.models.details import ModelDetails
from hettui.tui.panels.models.transfer import TransferPanel
from hettui.tui.panels.saving import ask_where_to_save
from hettui.tui.panels.several import ask_for_dataset
from hettui.tui.state.comparison import ModelComparison
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import Cautions, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.intervals import difference_word, interval_text
from hettui.views.results.models import (
    MEASURES,
    compare_view,
    failure_cautions,
    run_cautions,
    split_facts,
    with_baseline,
)
from hettui.views.text import literal

_ALWAYS = ("detection_rate", "false_alarm_rate", "macro_f1")
_WITH_ROOM = ("accuracy", "example_f1")


class ModelsPanel(Panel):
    """The Models tab."""

    HELP = (
        "Each model learns from the same rows and is measured on the same others. Near-duplicates"
        " stay on one side. In brackets are 95% intervals, and the last line is a baseline that"
        " gives every row the commonest class. Macro F1 weighs every class alike. The settings"
        " choose a split by time or host, and repeats. With a test file, the models learn from all"
        " of the open data and are measured on that file.\n\n"
        "Below the comparison are the classes, the confusion matrix and any loss curves of the"
        " model under the cursor. The matrix is shaded by each cell's share of its true class."
        " Enter on a class opens its held-out rows with the missed ones marked, and Enter on a"
        " cell opens the rows that it counts."
    )
    SETTINGS = (CompareSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("enter", "train", "train", id="models.train", tooltip="Train the chosen models"),
        Binding("m", "choose", "models", id="models.choose", tooltip="Add or remove a model"),
        Binding("v", "turn", "view", id="models.view", tooltip="Show classes, confusion or losses"),
        Binding("t", "test", "test", id="models.test", tooltip="Test on another file, or stop"),
        Binding("d", "save", "save", id="models.save", tooltip="Save the model under the cursor"),
        Binding("x", "transfer", "transfer", id="models.transfer", tooltip="Test transfer"),
        Binding("a", "add", "add", id="models.add", tooltip="Compare on another dataset too"),
    ]
    DEFAULT_CSS = """
    ModelsPanel {
        Static { height: auto; }
        Cautions { max-height: 3; }
        #models { max-height: 40%; }
    }
    """
    asked = False
    """Whether the user has started the training, which can take minutes."""
    result: CompareResult | None = None
    test: Flows | None = None
    """What `result` was measured on, if not on held-out rows."""

    @property
    def test_path(self) -> Path | None:
        """The file to measure on, in place of held-out rows."""
        return self.dataset.comparison.test_path

    def compose(self) -> ComposeResult:
        yield Static(id="facts")
        yield titled(FrameTable(id="models", opens=False), "Models on test rows [95% interval]")
        yield ModelDetails()
        yield Cautions()

    def compute(self) -> None:
        settings = self.settings(CompareSettings)
        flows = self.flows
        flows.require_labels("training")
        saved = self.dataset.comparison.saved(settings)
        self.asked |= bool(saved)
        if not self.asked:
            self.show_empty(self._invitation(settings))
            return
        earlier = self.result
        path = self.test_path
        opened = self.test

        def work(progress: Progress) -> tuple[CompareResult, Flows | None]:
            test = self.open_other(path, progress) if path and opened is None else opened
            reporter = LossReporter(self, progress)
            known = earlier
            if saved and not earlier:
                known = restored(flows, settings, test, saved, progress)
            result = compare(flows, settings, reporter, test, watcher=reporter.watch, earlier=known)
            return result, test

        self.run(work, lambda done: self.draw(*done))

    def draw(self, result: CompareResult, test: Flows | None) -> None:
        """Show a comparison, with the cursor on a model that was just added."""
        added = [name for name in result.runs if self.result and name not in self.result.runs]
        self.result = result
        self.test = test
        self.dataset.comparison.keep(result)
        table = self.query_one("#models", FrameTable)
        said = {"Rows": split_facts(result.split)["Rows"]}
        if self.test_path and test is not None:
            said["Test"] = f"{self.test_path.absolute().name}, {counted(len(test), 'row')}"
        self.query_one("#facts", Static).update(facts(said | _lead(result)))
        lines = with_baseline(result)
        shown = [name for name in (*_ALWAYS, *_WITH_ROOM) if name in lines]
        figures = (interval_column(n, MEASURES[n], optional=n in _WITH_ROOM) for n in shown)
        table.styles.height = len(lines) + 2
        table.show(lines, [Col("model"), *figures, Col("seconds", optional=True)])
        if added:
            table.select(list(result.runs).index(added[-1]))
        self._draw_model()

    def on_losses_so_far(self, losses: LossesSoFar) -> None:
        if self.jobs.get(MAIN) is losses.job:
            self.show_content()
            self.query_one("#facts", Static).update(literal(f"The losses of {losses.model} so far"))
            self.query_one("#models").display = False
            self.query_one(Cautions).show([])
            self.query_one(ModelDetails).show_losses(losses.curves)

    def on_frame_table_highlighted(self, moved: FrameTable.Highlighted) -> None:
        if moved.table.id == "models":
            self._draw_model()

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        name = chosen.row["class"]
        self._open(f"Held-out {name}", name, None)

    def on_heat_map_chosen(self, chosen: HeatMap.Chosen) -> None:
        self._open(f"{chosen.row} predicted as {chosen.column}", chosen.row, chosen.column)

    def on_resize(self) -> None:
        if MAIN not in self.jobs:
            self._draw_model()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("turn", "save"):
            return self.result is not None
        return action != "train" or not self.asked

    def action_train(self) -> None:
        self.asked = True
        self.recompute()
        self.workbench.redraw_frame()

    def action_add(self) -> None:
        ask_for_dataset(self, (), lambda path: self.push(DatasetsPanel(path)))

    def action_choose(self) -> None:
        settings = self.settings(CompareSettings)
        names = list(dict.fromkeys([*MODELS, *installed_names(ENTRY_POINTS), *settings.model]))

        def toggle(place: int) -> None:
            name = names[place]
            others = tuple(other for other in settings.model if other != name)
            if models := others if name in settings.model else (*others, name):
                self.change_settings(replace(settings, model=models))
            else:
                self.notify("Add another model before removing the last.")

        ticked = [Text(f"{look.TICK if n in settings.model else ' '} {n}") for n in names]
        Choose("Add or remove a model", ticked).ask(toggle)

    def action_turn(self) -> None:
        if run := self._run_shown:
            self.query_one(ModelDetails).turn(run)
            self._draw_model()

    def action_test(self) -> None:
        def test_on(path: Path | None) -> None:
            self.dataset.comparison = ModelComparison(path)
            self.test = None
            self.result = None
            self.show_empty("")
            self.recompute()

        if self.test_path:
            test_on(None)
        else:
            note = "A labelled file or folder. The models then learn from all of the open data."
            AskPath("Test on another file", note=note).ask(test_on)

    def action_save(self) -> None:
        def save(run: Run, path: Path) -> None:
            wrote = f"Wrote {path}"
            slot = f"{WRITING}{path}"
            self.run(lambda _: run.save(path), lambda _: self.notify(wrote), slot=slot)

        if run := self._run_shown:
            name = run.model.name
            ask_where_to_save(self, f"Save {name}", f"{name}.model", partial(save, run))

    def action_transfer(self) -> None:
        self.push(TransferPanel())

    def view(self) -> View | None:
        return compare_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        test = ["--test", str(self.test_path)] if self.test_path else []
        return self.headless("compare", *test, self.settings(CompareSettings))

    def repeatable(self) -> Repeatable | None:
        if self.result is None:
            return None
        experiment = comparing(self.flows, self.result.settings, self.test)
        return Repeatable(experiment, self.result, self.command())

    @property
    def _run_shown(self) -> Run | None:
        """That under the cursor. The baseline has no details, so there it is the last model's."""
        row = self.query_one("#models", FrameTable).row
        if not (self.result and row):
            return None
        return self.result.runs.get(row["model"]) or list(self.result.runs.values())[-1]

    def _draw_model(self) -> None:
        if self.result and (run := self._run_shown):
            self.query_one("#models").display = True
            self.query_one(Cautions).show([*failure_cautions(self.result), *run_cautions(run)])
            self.query_one(ModelDetails).show(run)

    def _invitation(self, settings: CompareSettings) -> str:
        key = self.workbench.key_of("app.settings")
        test = f", and test on {self.test_path.absolute().name}" if self.test_path else ""
        return (
            f"Press Enter to train {', '.join(settings.model)}{test}.\n\n"
            f"Press m to choose the models, or {key} for the settings."
        )

    def _open(self, title: str, actual: str, predicted: str | None) -> None:
        if not (self.result and (run := self._run_shown) and run.evaluation):
            return
        if self.test_path:
            self.notify(f"Open {self.test_path.absolute().name} by itself to see its flows.")
            return
        held_out = self.result.split.held_out
        places = run.evaluation.places
        rows = held_out[places(actual, predicted)]
        if not len(rows):
            self.notify("There are no such rows.")
            return
        missed = None if predicted else np.setdiff1d(rows, held_out[places(actual, actual)])
        self.show_flows(rows, title, missed)


def _lead(result: CompareResult) -> dict[str, str]:
    """Whether the best model beats the next, by their paired difference in macro F1."""
    if len(result.runs) < 2:
        return {}
    best, second = result.ranked[:2]
    gap = result.difference(best, second)["macro_f1"]
    return {"Lead": f"{best} less {second}, macro F1 {interval_text(gap)}: {difference_word(gap)}"}
