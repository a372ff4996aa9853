"""What a panel shows in place of its content: empty, working, cancelled or failed."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, cast

from rich.text import Text

from hettui.tui import look
from hettui.tui.state.jobs import Job
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.readout import Readout, hint
from hettui.views.text import literal

if TYPE_CHECKING:
    from hettui.tui.panels.base import Panel


class State(Enum):
    EMPTY = auto()
    WORKING = auto()
    CANCELLED = auto()
    ERROR = auto()


class Notice(Readout, can_focus=True):
    state = State.WORKING
    message = ""

    def show(self, state: State, message: str = "") -> None:
        self.state = state
        self.message = message
        self.refresh()

    def text(self) -> Text:
        lines = [literal(line) for line in self.message.split("\n")]
        match self.state:
            case State.WORKING:
                lines = self._progress()
            case State.CANCELLED:
                lines = [Text("Cancelled."), Text(), self._hints(again="run again")]
            case State.ERROR:
                lines = [
                    Text(f"{look.CAUTION} Cannot continue", f"bold {look.ERROR}"),
                    Text(),
                    *lines,
                ]
                if "--label" in self.message or "--normal" in self.message:
                    lines += [Text(), self._where_to_choose_labels()]
        return Text("\n").join(lines)

    def _where_to_choose_labels(self) -> Text:
        """Errors speak of the command line's options; say where those are here."""
        if self.workbench.deck.panel is self.workbench.opening:
            return self._hints(settings="change the loading options")
        return hint(self.workbench.key_of("tab.data"), "Data sets the label and the normal class")

    def _progress(self) -> list[Text]:
        job = cast("Panel", self.parent).jobs.get("main")
        if job is None or not job.noticeable:
            return []
        return [literal(job.stage), progress_bar(job, 40), Text(), self._hints(back="cancel")]

    def _hints(self, **actions: str) -> Text:
        key_of = self.workbench.key_of
        return Text("   ").join(hint(key_of(f"app.{id}"), does) for id, does in actions.items())


def progress_bar(job: Job, width: int) -> Text:
    if job.share is None:
        return Text(f"{job.done:,}" if job.done else look.ELLIPSIS, look.MUTED)
    return bar(job.share, width) + Text(f" {job.share:4.0%}", look.MUTED)
