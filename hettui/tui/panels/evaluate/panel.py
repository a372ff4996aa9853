"""The Evaluate panel: what its keys do to the grid, and to the part of it that is shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.message import Message

from hettui.api.evaluate import by_name, detector_files, grid_columns
from hettui.api.experiments import evaluating
from hettui.api.loading import named_datasets
from hettui.api.shortcuts import Experiment
from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.engine.grid.analysis import Grid
from hettui.engine.grid.cell import Cell
from hettui.engine.grid.result import EvaluateResult
from hettui.engine.grid.settings import EVERY_BUILT_IN, EvaluateSettings
from hettui.flows.labels import NORMAL
from hettui.tui import look
from hettui.tui.dialogs.questions import Ask, AskPath, Choose
from hettui.tui.keys import key
from hettui.tui.panels.base import MAIN, Panel, Repeatable
from hettui.tui.panels.evaluate import words
from hettui.tui.panels.evaluate.curves import Curves
from hettui.tui.panels.evaluate.pages import Attacks, Difference, Notes, Page, Types
from hettui.tui.panels.evaluate.selection import Group, Selection
from hettui.tui.panels.flows.panel import FlowsPanel
from hettui.tui.panels.several import ask_for_dataset
from hettui.tui.state.dataset import Dataset
from hettui.tui.widgets.layout import Drawing
from hettui.views.document import View
from hettui.views.results.evaluate import cautions, evaluate_view
from hettui.views.text import literal

_HELP = (
    "Each detector scores every flow without seeing a label, and is then judged by the labels."
    " Brackets hold 95% intervals, from resampling blocks of neighbouring flows.\n\n"
    "In Types, a cell is the mean over the attacks of one anomaly type, as the Mapping panel gives"
    " them. The first column is all attack flows together. A dot has no figure yet.\n\n"
    "The other views follow the detector under the cursor. Curves and Difference set it against a"
    " rival, which is the best other detector until you choose one.\n\n"
    "Enter opens the attack flows that were missed at the false-alarm rate.\n\n"
    "Two floors are always there. A detector that does not beat best-column, the one column that"
    " was picked with the labels, has shown no more than a single threshold would."
)
_BINDINGS: list[BindingType] = [
    key("evaluate.page", "v", "page(1)", "view", "Go to the next view", True),
    key("evaluate.page-back", "V", "page(-1)", "view before", "Go to the view before"),
    key("evaluate.measure", "m", "measure", "measure", "ROC-AUC or recall, by flow or not", True),
    key("evaluate.dataset", "n", "dataset", "dataset", "Show the next dataset, or all", True),
    key("evaluate.detector", "p", "choose('detector')", "pick", "Pick the detector", True),
    key("evaluate.rival", "r", "choose('rival')", "rival", "Choose whom to compare it with", True),
    key("evaluate.add", "a", "add", "add", "Add a detector, a file of scores or a dataset", True),
    key("evaluate.alarms", "f", "alarms", "alarms", "Open the false alarms", True),
    key(
        "evaluate.baseline", "b", "baseline", "baseline", "Fit on early normal flows, or not", True
    ),
    key("evaluate.drop", "d", "drop", "drop", "Drop something that was added"),
]
_PAGES: tuple[type[Page], ...] = (Types, Attacks, Curves, Difference, Notes)
_CELLS = "cells"


@dataclass(frozen=True)
class _Added:
    """What the user has added. It is not remembered, since it belongs to this dataset."""

    detectors: tuple[str, ...] = ()
    datasets: tuple[Path, ...] = ()


@dataclass(frozen=True, eq=False)
class _Plan:
    added: _Added
    datasets: dict[str, Dataset]
    grid: Grid
    experiment: Experiment[EvaluateResult]


@dataclass
class _Filled(Message):
    """A cell has finished, on some thread."""

    plan: _Plan
    result: EvaluateResult


class EvaluatePanel(Panel):
    """Detectors, judged by anomaly type and by attack."""

    HELP = _HELP
    SETTINGS = (EvaluateSettings,)
    BINDINGS = _BINDINGS
    DEFAULT_CSS = "EvaluatePanel > Drawing { height: 1; }"
    selection: Selection | None = None

    def __init__(self) -> None:
        super().__init__()
        self._plan: _Plan | None = None
        self._pages = [kind() for kind in _PAGES]
        self._page = self._pages[0]
        self._opened: dict[Path, Dataset] = {}
        self._cells: dict[tuple[Dataset, str, EvaluateSettings], Cell] = {}
        """Finished cells, so that a change runs only those that it touches."""

    @property
    def _added(self) -> _Added:
        return self._plan.added if self._plan else _Added()

    def compose(self) -> ComposeResult:
        yield Drawing(id="pages")
        yield from self._pages
        yield Drawing(id="caution")

    def compute(self) -> None:
        """Failed cells run again, and so do the user's own, whose files may have changed."""
        self.cancel(_CELLS)
        self.cancel("add")
        self._cells = {
            place: cell
            for place, cell in self._cells.items()
            if place[1] in words.BUILT_IN and not cell.error
        }
        self.run(self._planner(self._added), self._start)

    def view(self) -> View | None:
        result = self.selection.result if self.selection else None
        return evaluate_view(result) if result and result.is_complete else None

    def command(self) -> list[str] | None:
        source = self.dataset.source
        if self.selection is None or len(source.paths) > 1:  # the command would judge each apart
            return None
        source = replace(source, paths=source.paths + self._added.datasets)
        return source.command("evaluate", self.selection.result.settings)

    def repeatable(self) -> Repeatable | None:
        if not (self._plan and self.selection):
            return None
        result = self.selection.result
        finished = result if result.is_complete else None
        return Repeatable(self._plan.experiment, finished, self.command())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("add", "baseline", "drop"):
            return True
        if self.selection is None or self.covered:
            return False
        needs = {
            ("dataset",): len(self.selection.result.datasets) > 1,
            ("measure",): not isinstance(self._page, Curves | Notes),
            ("choose", "detector"): not isinstance(self._page, Types | Notes),
            ("choose", "rival"): isinstance(self._page, Curves | Difference),
        }
        return needs.get((action, *map(str, parameters)), True)

    def on__filled(self, filled: _Filled) -> None:
        if filled.plan is self._plan and _CELLS in self.jobs:
            self._take(filled.result)

    def on_types_moved(self, moved: Types.Moved) -> None:
        if self.selection:
            self.selection = self.selection.choose(detector=moved.detector)

    def on_page_opened(self, opened: Page.Opened) -> None:
        self._open(opened.group)

    def action_alarms(self) -> None:
        self._open(None)

    def action_page(self, step: int) -> None:
        self._page = self._pages[(self._pages.index(self._page) + step) % len(self._pages)]
        self.screen.set_focus(None)
        self._choose()

    def action_measure(self) -> None:
        if selection := self.selection:
            self._choose(measure=_after(selection.measure, selection.measures))

    def action_dataset(self) -> None:
        if selection := self.selection:
            now = selection.datasets[0] if len(selection.datasets) == 1 else ""
            self._choose(dataset=_after(now, ["", *selection.result.datasets]))

    def action_choose(self, role: str) -> None:
        if selection := self.selection:
            taken = selection.detector if role == "rival" else None
            names = [name for name in selection.result.detectors if name != taken]
            dialog = Choose(f"The {role}", names, names.index(getattr(selection, role)))
            dialog.ask(lambda place: self._choose(**{role: names[place]}))

    def action_baseline(self) -> None:
        settings = self.settings(EvaluateSettings)
        self.change_settings(replace(settings, with_baseline=not settings.with_baseline))

    def action_add(self) -> None:
        by_name_note = (
            "module:Class or file.py:Name, with any parameters, as in "
            "sklearn.svm:OneClassSVM(nu=0.1). Or a built-in name, or one of PyOD's."
        )
        file_note = "The columns row (from 1) and score (high for anomalies)."
        questions: dict[str, Callable[[str], object]] = {
            "A detector": lambda title: Ask(title, note=by_name_note).ask(self._add_detector),
            "A file of scores": lambda title: AskPath(title, note=file_note).ask(self._add_scores),
            "A dataset": lambda _: ask_for_dataset(self, self._added.datasets, self._add_dataset),
        }
        titles = list(questions)
        Choose("Add", titles).ask(lambda place: questions[titles[place]](titles[place]))

    def action_drop(self) -> None:
        added = self._added
        things = [*added.detectors, *added.datasets]

        def drop(place: int) -> None:
            detectors = tuple(one for one in added.detectors if one != things[place])
            self._try(_Added(detectors, tuple(p for p in added.datasets if p != things[place])))

        if things:
            Choose("Drop", list(map(str, things))).ask(drop)
        else:
            self.notify("Nothing was added. The settings choose among the built-in detectors.")

    def _add_detector(self, name: str) -> None:
        if name := name.strip():
            self._cells = {place: cell for place, cell in self._cells.items() if place[1] != name}
            detectors = tuple(dict.fromkeys([name, *self._added.detectors]))
            self._try(replace(self._added, detectors=detectors), detector=name)

    def _add_scores(self, path: Path) -> None:
        self._add_detector(str(path))

    def _add_dataset(self, path: Path) -> None:
        self._try(replace(self._added, datasets=(*self._added.datasets, path)), dataset="")

    def _try(self, added: _Added, **wishes: str) -> None:
        """What is refused leaves the grid as it was, and the footer says why."""
        self.run(self._planner(added), lambda plan: self._start(plan, **wishes), slot="add")

    def _planner(self, added: _Added) -> Callable[[Progress], _Plan]:
        settings = self.settings(EvaluateSettings)
        if added.detectors:
            detectors = (*added.detectors, *(settings.detector or [EVERY_BUILT_IN]))
            settings = replace(settings, detector=tuple(dict.fromkeys(detectors)))
        self.dataset.inputs += detector_files(settings.detector)

        def plan(progress: Progress) -> _Plan:
            names = named_datasets([self.dataset.source.paths[0], *added.datasets])
            columns = grid_columns(by_name(settings.detector), names, progress)
            others = [self._other(path, progress) for path in added.datasets]
            datasets = dict(zip(names, [self.dataset, *others], strict=True))
            flows = {name: dataset.flows for name, dataset in datasets.items()}
            grid = Grid.of(flows, columns, settings, progress)
            return _Plan(added, datasets, grid, evaluating(flows, columns, settings))

        return plan

    def _other(self, path: Path, progress: Progress) -> Dataset:
        if path in self._opened:
            return self._opened[path]
        source = replace(self.dataset.source, paths=(path,))
        dataset = Dataset(source, self.open_other(path, progress))
        dataset.inputs = self.dataset.inputs
        return dataset

    def _start(self, plan: _Plan, **wishes: str) -> None:
        self.cancel(MAIN)
        self.show_content()
        self._plan = plan
        self._opened = dict(zip(plan.added.datasets, [*plan.datasets.values()][1:], strict=True))
        places = {cell: self._place(plan, *cell) for cell in plan.grid.runs}
        known = {cell: self._cells[place] for cell, place in places.items() if place in self._cells}
        self._take(replace(plan.grid.empty, cells=known), **wishes)

        def fill(progress: Progress) -> EvaluateResult:
            return plan.grid.fill(
                known, progress, lambda now: self.post_message(_Filled(plan, now))
            )

        self.run(fill, self._take, slot=_CELLS)

    def _place(self, plan: _Plan, dataset: str, name: str) -> tuple[Dataset, str, EvaluateSettings]:
        return plan.datasets[dataset], name, replace(plan.grid.empty.settings, detector=())

    def _take(self, result: EvaluateResult, **wishes: str) -> None:
        assert self._plan
        self._cells |= {self._place(self._plan, *at): cell for at, cell in result.cells.items()}
        self.selection = Selection(result, self.selection.wishes if self.selection else {})
        self._choose(**wishes)

    def _choose(self, **wishes: str) -> None:
        if self.selection is None:
            return
        self.selection = selection = self.selection.choose(**wishes)
        for page in self._pages:
            page.display = page is self._page
        self._page.show(selection)
        self.query_one("#pages", Drawing).show(partial(self._top_line, selection))
        said = list(cautions(selection.result, with_notes=False))
        line = self.query_one("#caution", Drawing)
        line.display = bool(said) and not isinstance(self._page, Notes)
        line.show(partial(_first_caution, said))
        self.settle_focus()
        self.refresh_bindings()

    def _top_line(self, selection: Selection, width: int, _: int) -> Text:
        titles = [
            Text(page.TITLE, f"bold underline {look.ACCENT}" if page is self._page else look.MUTED)
            for page in self._pages
        ]
        left = Text("  ").join(titles)
        right = literal(words.place(selection), look.MUTED)
        right.truncate(max(width - len(left) - 2, 1), overflow="ellipsis")
        return Text.assemble(left, " " * (width - len(left) - right.cell_len), right)

    def _open(self, group: Group | None) -> None:
        if (selection := self.selection) is None:
            return
        names = list(group.attacks) if group else selection.datasets
        if len(names) == 1:
            self._open_in(selection, group, names[0])
        else:
            dialog = Choose("In which dataset?", names)
            dialog.ask(lambda place: self._open_in(selection, group, names[place]))

    def _open_in(self, selection: Selection, group: Group | None, name: str) -> None:
        result = selection.result
        if not result.overall(name, selection.detector):
            self.notify(words.lacking(selection, selection.detector).plain, severity="warning")
            return
        assert self._plan
        dataset = self._plan.datasets[name]
        detector = words.pair(selection)[0]
        title = f"False alarms of {detector}"
        if group:
            title = f"{'Attacks' if group.by_flow else group.name} missed by {detector}"
        if len(result.datasets) > 1:
            title += f" in {name}"
        labels = [attack.label for attack in group.attacks[name]] if group else [NORMAL]

        def show(rows: Ints) -> None:
            if len(rows):
                self.push(FlowsPanel(title, rows), dataset)
            else:
                self.notify(f"{title}: none.")

        self.run(lambda _: result.mistakes(selection.detector, name, labels), show, slot="flows")


def _first_caution(said: Sequence[str], width: int, _: int) -> Text:
    more = f" ({len(said) - 1} more in Notes)" if len(said) > 1 else ""
    line = literal(f"{look.CAUTION} {said[0]}" if said else "", look.WARNING)
    line.truncate(max(width - len(more), 1), overflow="ellipsis")
    return line.append(more)


def _after(now: str, choices: Sequence[str]) -> str:
    return choices[(choices.index(now) + 1) % len(choices)]
