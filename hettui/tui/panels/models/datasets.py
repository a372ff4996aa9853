"""The models on several datasets, and their mean ranks."""

from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from hettui.api.experiments import comparing_each
from hettui.api.loading import named_datasets
from hettui.core.progress import Progress
from hettui.engine.models.results import DatasetsResult
from hettui.engine.models.settings import CompareSettings
from hettui.tui import look
from hettui.tui.panels.base import Repeatable
from hettui.tui.panels.models.columns import interval_column
from hettui.tui.panels.several import SeveralPanel
from hettui.tui.widgets.columns import Col
from hettui.tui.widgets.layout import Cautions, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.intervals import rank_table
from hettui.views.results.models import MEASURES, datasets_view
from hettui.views.text import literal

_COLUMNS = (
    Col("dataset"),
    Col("model"),
    *(
        interval_column(name, MEASURES[name], optional=name != "macro_f1")
        for name in ("macro_f1", "detection_rate", "false_alarm_rate", "accuracy")
    ),
)


class DatasetsPanel(SeveralPanel):
    """One comparison on each dataset."""

    HELP = (
        "Each model is trained and measured on each dataset alone, and ranked there by macro F1."
        " Friedman's test says whether chance would explain ranks as uneven as these. With only a"
        " few datasets it seldom can say otherwise."
    )
    SETTINGS = (CompareSettings,)
    BINDINGS = [  # noqa: RUF012
        Binding("a", "add", "add", id="datasets.add", tooltip="Add a dataset"),
        Binding("d", "drop", "drop", id="datasets.drop", tooltip="Drop the last dataset added"),
    ]
    DEFAULT_CSS = """
    DatasetsPanel {
        Static { height: auto; }
        Cautions { max-height: 3; }
        #ranks { max-height: 40%; }
    }
    """
    result: DatasetsResult | None = None
    _shown: Repeatable | None = None

    def __init__(self, added: Path) -> None:
        super().__init__("Datasets", added)

    def compose(self) -> ComposeResult:
        yield titled(FrameTable(id="models", opens=False), "Models")
        yield FrameTable(id="ranks", opens=False)
        yield Static(id="note")
        yield Cautions()

    def compute(self) -> None:
        settings = self.settings(CompareSettings)
        named = named_datasets(self.source.paths)
        command = self.command()
        own = self.dataset.source.paths

        def work(progress: Progress) -> Repeatable:
            datasets = {
                name: self.flows if own == (path,) else self.open_other(path, progress)
                for name, path in named.items()
            }
            experiment = comparing_each(datasets, settings)
            return Repeatable(experiment, experiment.start(progress), command)

        self.run(work, self.draw)

    def draw(self, shown: Repeatable) -> None:
        """Show each model on each dataset, and the ranks if there are any."""
        result: DatasetsResult = shown.result
        self.result = result
        self._shown = shown
        self.query_one("#models", FrameTable).show(result.models, _COLUMNS)
        self.query_one(Cautions).show(datasets_view(result).cautions)
        table = self.query_one("#ranks", FrameTable)
        note = self.query_one("#note", Static)
        table.display = note.display = result.ranks is not None
        if result.ranks:
            ranks = rank_table(result.ranks, "model", "macro F1")
            columns = [Col(str(name), right=name != "model") for name in ranks.frame]
            table.styles.height = len(ranks.frame) + 2
            titled(table, ranks.title).show(ranks.frame, columns)
            note.update(literal(ranks.note, look.MUTED))

    def view(self) -> View | None:
        return datasets_view(self.result) if self.result else None

    def repeatable(self) -> Repeatable | None:
        return self._shown

    def command(self) -> list[str] | None:
        return self.source.command("compare", "--each", self.settings(CompareSettings))
