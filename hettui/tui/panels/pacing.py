"""Animation that a slow link can keep up with."""

import time
from collections.abc import Callable

from textual.timer import Timer

from hettui.tui.panels.base import Panel
from hettui.tui.state.jobs import Job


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
        """Whether frames are being drawn."""
        return self._timer is not None

    def play(self) -> None:
        """Start, or go on after a pause."""
        self.pause()
        self._last = time.monotonic()
        self._timer = self._panel.set_interval(1 / self._rate, self._tick)

    def pause(self) -> None:
        """Draw no more frames until `play`."""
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
