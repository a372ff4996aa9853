"""Animation that a slow link can keep up with.

Output that the link cannot carry waits in buffers that a program cannot see. So each frame ends
by asking the terminal where its cursor is, and the next is drawn only once the answer is back.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.driver import Driver
from textual.timer import Timer

if TYPE_CHECKING:
    from hettui.tui.panels.base import Panel
    from hettui.tui.state.jobs import Job

_WHERE_IS_THE_CURSOR = "\x1b[6n"
_FIRST_PATIENCE = 1.0
_PATIENCE = 10.0


class Link:
    """Whether the terminal has shown all that it was sent."""

    def __init__(self) -> None:
        self._asked_at: float | None = None
        self._answers = False

    @property
    def clear(self) -> bool:
        """A terminal that has never answered is given a frame a second."""
        patience = _PATIENCE if self._answers else _FIRST_PATIENCE
        return self._asked_at is None or time.monotonic() - self._asked_at > patience

    def ask(self, driver: Driver | None) -> None:
        if driver and not driver.is_headless:
            self._asked_at = time.monotonic()
            driver.write(_WHERE_IS_THE_CURSOR)

    def answered(self) -> None:
        self._asked_at = None
        self._answers = True


class Pacer:
    """Calls `frame(seconds since the last one)` while playing, as often as the link allows.

    Advance by the seconds given, and a slow link shows fewer frames at the same speed. No frame
    is drawn while the panel is hidden, under a dialog or still working on the last one.
    """

    def __init__(self, panel: Panel, frame: Callable[[float], object], rate: float = 15) -> None:
        self._panel = panel
        self._frame = frame
        self._rate = rate
        self._timer: Timer | None = None
        self._last = 0.0
        self._painting = False
        self._work: set[Job] = set()

    @property
    def playing(self) -> bool:
        return self._timer is not None

    def play(self) -> None:
        self.pause()
        self._last = time.monotonic()
        self._timer = self._panel.set_interval(1 / self._rate, self._tick)

    def pause(self) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = None

    def _tick(self) -> None:
        panel = self._panel
        now = time.monotonic()
        if not (self.playing and panel.display and panel.screen.is_active):
            self._last = now
        elif panel.workbench.link.clear and not self._unfinished():
            seconds = now - self._last
            self._last = now
            self._painting = True
            earlier = set(panel.jobs.values())
            self._frame(seconds)
            self._work = set(panel.jobs.values()) - earlier
            panel.call_after_refresh(self._painted)

    def _unfinished(self) -> bool:
        return self._painting or not self._work.isdisjoint(self._panel.jobs.values())

    def _painted(self) -> None:
        self._painting = False
        self._panel.workbench.ask_terminal()
