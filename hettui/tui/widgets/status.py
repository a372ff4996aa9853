"""The widgets that say what is going on: the footer, and a panel's notice."""

from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from rich.text import Text
from textual.widget import Widget

from hettui.tui import look
from hettui.tui.keys import active_keys
from hettui.tui.state.jobs import Job
from hettui.tui.widgets.bars import bar
from hettui.views.text import literal


class Readout(Widget):
    """Text that is sent to the terminal only when it changes. Subclasses write `text`."""

    _drawn: Text | None = None

    def text(self) -> Text:
        """What to show now."""
        raise NotImplementedError

    def render(self) -> Text:
        self._drawn = self.text()
        return self._drawn

    def follow(self) -> None:
        """Draw again if the text has changed."""
        if self.is_attached and self.display and self.text() != self._drawn:
            self.refresh()


def hint(key: str, description: str) -> Text:
    """A key and what it does."""
    return Text.assemble((key, f"bold {look.ACCENT}"), " ", (description, look.MUTED))


_PINNED = ("app.help", "app.quit")
_LAST = ("app.open", "table.sort-next", "app.command", "app.palette")
_STYLES = {"information": look.GOOD, "warning": look.WARNING, "error": look.ERROR}
_GAP = Text("  ")


class _Hint(NamedTuple):
    key: str
    does: str
    is_pinned: bool = False


class Footer(Readout):
    """Shows as many keys as fit. A message takes their place until the next key is pressed."""

    def __init__(self, escape_does: Callable[[], str | None] = lambda: None) -> None:
        super().__init__()
        self._escape_does = escape_does
        self.message: Text | None = None

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.follow())

    def say(self, message: str | None, severity: str = "information") -> None:
        """Show a message, or with None the keys again."""
        if message is None and self.message is None:
            return
        sign = look.TICK if severity == "information" else look.CAUTION
        self.message = None if message is None else literal(f"{sign} {message}", _STYLES[severity])
        self.refresh(layout=True)

    def text(self) -> Text:
        return self.message or _line_of(tuple(self._hints()), self.size.width)

    def _hints(self) -> list[_Hint]:
        hints: list[_Hint] = []
        keys = active_keys(self.screen)
        for _, binding, names in sorted(keys, key=lambda key: key.binding.id in _LAST):
            if binding.id == "app.back":
                if does := self._escape_does():
                    hints.insert(0, _Hint(names[0], does))
            elif binding.show:
                hints.append(_Hint(names[0], binding.description, binding.id in _PINNED))
        return hints


@lru_cache(32)
def _line_of(hints: tuple[_Hint, ...], width: int) -> Text:
    pinned = _GAP.join(hint(one.key, one.does) for one in hints if one.is_pinned)
    room = width - pinned.cell_len
    fitting = []
    for text in (hint(one.key, one.does) + _GAP for one in hints if not one.is_pinned):
        if text.cell_len <= room:
            fitting.append(text)
            room -= text.cell_len
    return Text.assemble(*fitting, " " * room, pinned)


class NoticeState(Enum):
    """Why a panel has no content to show."""

    EMPTY = auto()
    WORKING = auto()
    CANCELLED = auto()
    ERROR = auto()


class Notice(Readout, can_focus=True):
    """What a panel shows in place of its content: empty, working, cancelled or failed."""

    def __init__(self, job: Callable[[], Job | None], key_of: Callable[[str], str]) -> None:
        super().__init__(classes="always")
        self._job = job
        self._key_of = key_of
        self.state = NoticeState.WORKING
        self.message = ""
        self.advice: Text | None = None

    def show(self, state: NoticeState, message: str = "") -> None:
        """Change what the notice says."""
        self.state = state
        self.message = message
        self.advice = None
        self.refresh()

    def text(self) -> Text:
        lines = [literal(line) for line in self.message.split("\n")]
        match self.state:
            case NoticeState.WORKING:
                lines = self._progress()
            case NoticeState.CANCELLED:
                lines = [Text("Cancelled."), Text(), self._hints(again="run again")]
            case NoticeState.ERROR:
                lines = [
                    Text(f"{look.CAUTION} Cannot continue", f"bold {look.ERROR}"),
                    Text(),
                    *lines,
                ]
                if self.advice:
                    lines += [Text(), self.advice]
        return Text("\n").join(lines)

    def _progress(self) -> list[Text]:
        job = self._job()
        if job is None or not job.noticeable:
            return []
        return [literal(job.stage), progress_bar(job, 40), Text(), self._hints(back="cancel")]

    def _hints(self, **actions: str) -> Text:
        return Text("   ").join(
            hint(self._key_of(f"app.{id}"), does) for id, does in actions.items()
        )


def progress_bar(job: Job, width: int) -> Text:
    """A job's bar and percentage, or its count when the total is unknown."""
    if job.share is None:
        return Text(f"{job.done:,}" if job.done else look.ELLIPSIS, look.MUTED)
    return bar(job.share, width) + Text(f" {job.share:4.0%}", look.MUTED)
