"""The Evaluate panel."""

from textual.app import ComposeResult

from hettui.api.evaluate import by_name, grid_columns
from hettui.api.loading import named_datasets
from hettui.core.progress import Progress
from hettui.engine.grid.analysis import evaluate
from hettui.engine.grid.settings import EvaluateSettings
from hettui.tui.panels.base import Panel
from hettui.tui.widgets.layout import titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.evaluate import evaluate_view


class EvaluatePanel(Panel):
    """Detectors, judged by the labels."""

    HELP = "Each detector scores the flows without their labels, and is then judged by them."
    SETTINGS = (EvaluateSettings,)
    _view: View | None = None

    def compose(self) -> ComposeResult:
        yield FrameTable(opens=False)

    def compute(self) -> None:
        settings = self.settings(EvaluateSettings)
        name = next(iter(named_datasets(self.dataset.source.paths)))

        def work(progress: Progress) -> View:
            columns = grid_columns(by_name(settings.detector), [name], progress)
            return evaluate_view(evaluate({name: self.flows}, columns, settings, progress))

        self.run(work, self._draw)

    def view(self) -> View | None:
        return self._view

    def command(self) -> list[str] | None:
        return self.headless("evaluate", self.settings(EvaluateSettings))

    def _draw(self, view: View) -> None:
        self._view = view
        titled(self.query_one(FrameTable), view.tables[0].title).show(view.tables[0].frame)
