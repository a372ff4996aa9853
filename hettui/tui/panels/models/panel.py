"""Classifiers side by side."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from hettui.core.progress import Progress
from hettui.engine.models.analysis import compare
from hettui.engine.models.registry import MODELS
from hettui.engine.models.results import CompareResult, Run
from hettui.engine.models.settings import CompareSettings
from hettui.flows.table import Flows
from hettui.tui import look
from hettui.tui.dialogs.questions import AskPath, Choose
from hettui.tui.panels.base import MAIN, WRITING, Panel
from hettui.tui.panels.models.charts import LossesSoFar, LossReporter
from hettui.tui.panels.models.details import ModelDetails
from hettui.tui.panels.models.transfer import TransferPanel
from hettui.tui.panels.saving import ask_where_to_save
from hettui.tui.widgets.columns import Col, measure_column
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import Cautions, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.models import HEADINGS, compare_view, split_facts
from hettui.views.text import counted, literal

_MAIN_MEASURES = ("accuracy", "macro_f1", "example_f1")
_MORE_MEASURES = ("subset_accuracy", "hamming_loss", "example_precision", "example_recall")
_MODEL_COLUMNS = (
    Col("model"),
    *(measure_column(name, HEADINGS.get(name)) for name in _MAIN_MEASURES),
    Col("seconds"),
    *(measure_column(name, HEADINGS.get(name), optional=True) for name in _MORE_MEASURES),
)


class ModelsPanel(Panel):
    """The Models tab."""

    HELP = (
        "Each model learns from the same distinct rows and is measured on the same others, so no"
        " row is on both sides. Identical rows with different labels are one row with a set of"
        " labels. Macro F1 weighs every class alike, and example F1 every row. With a test"
        " file, the models learn from all of the open data and are measured on that file.\n\n"
        "Below the comparison are the classes, the confusion matrix and any loss curves of the"
        " model under the cursor. The matrix is shaded by each cell's share of its true class."
        " Enter on a class opens its held-out rows with the missed ones marked, and Enter on a"
        " cell opens the rows that it counts."
    )
    SETTINGS = (CompareSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("m", "choose", "models", id="models.choose", tooltip="Add or remove a model"),
        Binding("v", "turn", "view", id="models.view", tooltip="Show classes, confusion or losses"),
        Binding("t", "test", "test", id="models.test", tooltip="Test on another file, or stop"),
        Binding("d", "save", "save", id="models.save", tooltip="Save the model under the cursor"),
        Binding("x", "transfer", "transfer", id="models.transfer", tooltip="Test transfer"),
    ]
    DEFAULT_CSS = """
    ModelsPanel {
        Static { height: auto; }
        Cautions { max-height: 3; }
        #models { max-height: 40%; }
    }
    """
    result: CompareResult | None = None
    test_path: Path | None = None
    test: Flows | None = None
    """What `result` was measured on, if not on held-out rows."""

    def compose(self) -> ComposeResult:
        yield Static(id="facts")
        yield titled(FrameTable(id="models", opens=False), "Models")
        yield ModelDetails()
        yield Cautions()

    def compute(self) -> None:
        settings = self.settings(CompareSettings)
        flows = self.flows
        earlier = self.result
        path = self.test_path
        opened = self.test

        def work(progress: Progress) -> tuple[CompareResult, Flows | None]:
            test = self.open_other(path, progress) if path and opened is None else opened
            reporter = LossReporter(self, progress)
            return compare(flows, settings, reporter, test, reporter.watch, earlier), test

        self.run(work, lambda done: self.draw(*done))

    def draw(self, result: CompareResult, test: Flows | None) -> None:
        """Show a comparison, with the cursor on a model that was just added."""
        added = [name for name in result.runs if self.result and name not in self.result.runs]
        self.result = result
        self.test = test
        table = self.query_one("#models", FrameTable)
        said = {"Rows": split_facts(result.split)["Rows"]}
        if self.test_path and test is not None:
            said["Test"] = f"{self.test_path.absolute().name}, {counted(len(test), 'row')}"
        self.query_one("#facts", Static).update(facts(said))
        table.styles.height = len(result.runs) + 2
        table.show(result.models, _MODEL_COLUMNS)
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

    def action_choose(self) -> None:
        settings = self.settings(CompareSettings)
        names = list(MODELS)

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
            self.test_path = path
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

    @property
    def _run_shown(self) -> Run | None:
        row = self.query_one("#models", FrameTable).row
        return self.result.runs.get(row["model"]) if self.result and row else None

    def _draw_model(self) -> None:
        if run := self._run_shown:
            self.query_one("#models").display = True
            self.query_one(Cautions).show(run.cautions)
            self.query_one(ModelDetails).show(run)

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
