"""Work that runs off the interface's thread."""

import contextvars
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from hettui.core.errors import Cancelled
from hettui.core.progress import Progress, stage_now

T = TypeVar("T")
Work = Callable[[Progress], T]

_BLINK = 0.15
_MOMENT = 0.025


class Job:
    """One call of `work(progress)`, on a daemon thread so that quitting need not wait for it.

    The job is its own progress callback. It only notes each report, and the screen looks a few
    times a second, so work may report as often as it likes.
    """

    def __init__(self, work: Work[Any], ended: Callable[["Job"], object]) -> None:
        self._stage = "Working"
        self.done = 0
        self.total = 0
        self.cancelled = False
        self._began = time.monotonic()
        self.result: Any = None
        self.error: Exception | None = None
        context = contextvars.copy_context()
        self.thread = threading.Thread(target=context.run, args=(self._run, work, ended))
        self.thread.daemon = True

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise Cancelled
        self._stage = stage
        self.done = done
        self.total = total

    @property
    def stage(self) -> str:
        """What the work is doing now."""
        return stage_now(self._stage)

    @property
    def share(self) -> float | None:
        """How much of the stage is done, from 0 to 1, if its size is known."""
        return min(self.done / self.total, 1) if self.total else None

    @property
    def noticeable(self) -> bool:
        """Whether it has lasted long enough that showing its progress would not be a flicker."""
        return time.monotonic() - self._began > _BLINK

    def wait_a_moment(self) -> None:
        """Hold the screen back, so that quick work costs one frame and not an empty one first."""
        self.thread.join(_MOMENT)

    def _run(self, work: Work[Any], ended: Callable[["Job"], object]) -> None:
        try:
            self.result = work(self)
        except Exception as error:
            self.error = error
        ended(self)
