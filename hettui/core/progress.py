"""How long work reports to whoever started it."""

from threading import Event
from typing import Protocol

compiling = Event()
"""Set while a kernel compiles. A compiler calls no `Progress`, so screens ask `stage_now`."""


class Progress(Protocol):
    """Told of work done; raises `Cancelled` to stop it. A `total` of 0 means unknown.

    A thread cannot be stopped from outside, so every long loop calls this often.
    """

    def __call__(self, stage: str, done: int, total: int) -> None: ...


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback that shows nothing and never cancels."""


def stage_now(reported: str) -> str:
    """What to show for work whose last report named this stage."""
    return "Compiling, first run only" if compiling.is_set() else reported
