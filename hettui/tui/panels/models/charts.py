"""A model's loss curves, and the way that they reach the screen while it trains."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.widget import Widget

from hettui.core.progress import Progress
from hettui.engine.models.contract import TrainingLog
from hettui.tui.panels.line_chart import LineChart
from hettui.tui.widgets.layout import titled
from hettui.views.text import number_text

_REDRAW_SECONDS = 0.5
_MOST_PLOTS = 4
_FALLS_OFF_SCALE = 0.05  # the share of a curve, at its start, that may lie above the plot


@dataclass
class LossesSoFar(Message):
    """Losses so far, from the thread that trains."""

    job: Progress
    model: str
    curves: dict[str, list[float]]


class LossReporter:
    """A progress callback that also sends the panel the losses, twice a second."""

    def __init__(self, panel: Widget, job: Progress) -> None:
        self.panel = panel
        self.job = job
        self.sent = time.monotonic()
        self.watch("", TrainingLog())

    def watch(self, model: str, log: TrainingLog) -> None:
        """Follow the log of the model that starts to train."""
        self.model = model
        self.log = log

    def __call__(self, stage: str, done: int, total: int) -> None:
        self.job(stage, done, total)
        if self.log.curves and time.monotonic() - self.sent > _REDRAW_SECONDS:
            self.sent = time.monotonic()
            curves = {name: list(losses) for name, losses in self.log.curves.items()}
            self.panel.post_message(LossesSoFar(self.job, self.model, curves))


class Losses(Horizontal):
    """The last few curves. Each has its own axes, as their losses measure different things."""

    DEFAULT_CSS = """
    Losses { layout: grid; grid-size: 2; grid-gutter: 0 2; height: 1fr; }
    Losses.-single { grid-size: 1; }
    """

    def compose(self) -> ComposeResult:
        yield from (LineChart() for _ in range(_MOST_PLOTS))

    def on_mount(self) -> None:
        for plot in self.query(LineChart):
            plot.margin_top = 0
            plot.margin_bottom = 0
            plot.margin_left = 7

    def show(self, curves: Mapping[str, Sequence[float]]) -> None:
        """Draw the last few of these curves."""
        shown = list(curves.items())[-_MOST_PLOTS:]
        self.set_class(len(shown) == 1, "-single")
        for place, plot in enumerate(self.query(LineChart)):
            plot.clear()
            plot.display = place < len(shown)
            if plot.display:
                name, losses = shown[place]
                titled(plot, f"{name} loss {number_text(losses[-1])}")
                plot.line(losses)
                _fit_axes(plot, losses)


def _fit_axes(plot: LineChart, losses: Sequence[float]) -> None:
    settled = losses[int(len(losses) * _FALLS_OFF_SCALE) :]
    low = min(settled)
    high = max(settled)
    margin = 0.05 * (high - low) or 0.1
    plot.set_ylimits(low - margin, high + margin)
    plot.set_xlimits(0, max(len(losses) - 1, 1))
    plot.set_xticks([])  # a point is a run of steps, whose number would say nothing
