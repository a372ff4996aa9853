"""One model's classes, confusion matrix and losses, on as many pages as the screen needs."""

from collections.abc import Mapping, Sequence

from textual.app import ComposeResult
from textual.widget import Widget

from hettui.engine.models.results import Run
from hettui.tui.panels.base import Panel
from hettui.tui.panels.models.charts import Losses
from hettui.tui.panels.models.columns import interval_column
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, name_column
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.layout import titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results.models import HEADINGS

_PARTS = ("classes", "confusion", "losses")
_CLASS_COLUMNS = (
    name_column("class"),
    Col("rows"),
    *(
        interval_column(name, HEADINGS.get(name, name))
        for name in ("recall", "precision", "f_measure")
    ),
    *(interval_column(name, HEADINGS[name], optional=True) for name in ("fpr", "roc_area")),
    Col("training_rows", HEADINGS["training_rows"], optional=True),
    Col("f_measure", "", lambda row, width: bar(row["f_measure"], width), 10, 20, optional=True),
)


class ModelDetails(Widget):
    """The classes, confusion matrix and losses below the list of models."""

    DEFAULT_CSS = "ModelDetails { height: 1fr; }"
    _wanted = _PARTS[0]

    def compose(self) -> ComposeResult:
        yield FrameTable(id="classes")
        yield HeatMap(id="confusion")
        yield Losses(id="losses")

    def show(self, run: Run) -> None:
        """Show a trained model, on the page that was last wanted."""
        name = run.model.name
        confusion = run.confusion
        table = titled(self.query_one(FrameTable), f"Classes, by {name}")
        table.show(run.classes, _CLASS_COLUMNS)
        heatmap = titled(self.query_one(HeatMap), f"Confusion matrix of {name}")
        shares = confusion.div(confusion.sum(axis=1).clip(lower=1), axis=0)
        counts = confusion.mask(confusion == 0)
        heatmap.show(counts, text="{:,.0f}".format, shares=shares, corner="true \\ predicted")
        self.query_one(Losses).show(run.curves)
        page = self._page(run)
        snug = min(len(run.classes) + 2, self.query_ancestor(Panel).size.height // (len(page) + 1))
        for part in (table, heatmap):
            part.styles.height = "1fr" if part.id == page[-1] else snug
        self._display(page)

    def show_losses(self, curves: Mapping[str, Sequence[float]]) -> None:
        """Show only the losses, of a model that is still training."""
        self.query_one(Losses).show(curves)
        self._display(["losses"])

    def turn(self, run: Run) -> None:
        """Have the next `show` go to the next page."""
        pages = self._pages(run)
        self._wanted = pages[(pages.index(self._page(run)) + 1) % len(pages)][-1]

    def _pages(self, run: Run) -> list[tuple[str, ...]]:
        """The parts that have room on screen together."""
        panel = self.query_ancestor(Panel)
        tables = _PARTS[:2]
        losses = [_PARTS[2:]] if run.curves else []
        if panel.has_class("-tall", "-huge"):
            return [_PARTS if losses else tables]
        return [*([tables] if panel.has_class("-tall") else zip(tables)), *losses]

    def _page(self, run: Run) -> tuple[str, ...]:
        pages = self._pages(run)
        return next((page for page in pages if self._wanted in page), pages[0])

    def _display(self, shown: Sequence[str]) -> None:
        for part in self.children:
            part.display = part.id in shown
        self.query_ancestor(Panel).settle_focus()
