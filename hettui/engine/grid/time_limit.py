"""Running code that we do not control, and giving it up when its time is over."""

import contextvars
import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from hettui.core.errors import Cancelled
from hettui.core.progress import Progress

T = TypeVar("T")

_POLL_SECONDS = 0.05


class OutOfTime(Exception):
    """Work ran past its time limit."""


def within(seconds: float, work: Callable[[Progress], T], progress: Progress) -> T:
    """The result of `work`, or its error, or `OutOfTime`. `progress` is called on this thread.

    The work runs on a thread, and not in a process, so that it may be any object from a notebook.
    Python code that is given up stops at once. A call into a library keeps its core to its end.
    """
    outcome: Future[T] = Future()
    latest = ("Starting", 0, 0)
    given_up = False

    def report(stage: str, done: int, total: int) -> None:
        nonlocal latest
        if given_up:
            raise Cancelled
        latest = stage, done, total

    def run() -> None:
        try:
            outcome.set_result(work(report))
        except BaseException as error:  # a detector may even call sys.exit
            if not outcome.done():
                outcome.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
    deadline = time.monotonic() + seconds
    thread.start()
    try:
        while not wait([outcome], _POLL_SECONDS).done:
            progress(*latest)
            if time.monotonic() > deadline:
                raise OutOfTime
    except BaseException:
        given_up = True
        _interrupt(thread)
        raise
    return outcome.result()


def _interrupt(thread: threading.Thread) -> None:
    """Raise `SystemExit` in a thread, which ends it quietly. Python has this only in its C API."""
    if thread.is_alive() and thread.ident:
        ident = ctypes.c_ulong(thread.ident)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(SystemExit))
