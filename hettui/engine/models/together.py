"""Several fits at once, for those that cannot fill the cores alone."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from hettui.core.errors import Cancelled
from hettui.core.progress import Progress
from hettui.core.runners import THREADS

T = TypeVar("T")

_AT_ONCE = min(THREADS, 4)  # each holds its own rows, and the GIL for part of its time
_REPORT_SECONDS = 0.05


def side_by_side(fits: Iterable[Callable[[Progress], T]], progress: Progress) -> list[T]:
    """Each result, in order. `progress` hears of the earliest unfinished fit, on this thread.

    `fits` is read only a few ahead, so their rows are not all in memory at once.
    """
    running: deque[_Running[T]] = deque()
    results = []
    # Threads of their own, because a fit may wait for the pool that passes share.
    with ThreadPoolExecutor(_AT_ONCE, thread_name_prefix="hettui-fit") as threads:
        try:
            for fit in fits:
                running.append(_Running(fit, threads))
                if len(running) > _AT_ONCE:
                    results.append(running[0].result(progress))
                    running.popleft()
            return results + [one.result(progress) for one in running]
        finally:
            for one in running:
                one.cancel()


class _Running(Generic[T]):
    def __init__(self, fit: Callable[[Progress], T], threads: Executor) -> None:
        self._latest: tuple[str, int, int] | None = None
        self._cancelled = False
        self._future = threads.submit(fit, self._note)

    def result(self, progress: Progress) -> T:
        while True:
            finished = wait([self._future], _REPORT_SECONDS).done
            if self._latest:
                progress(*self._latest)
            if finished:
                return self._future.result()

    def cancel(self) -> None:
        self._cancelled = True
        self._future.cancel()

    def _note(self, stage: str, done: int, total: int) -> None:
        if self._cancelled:
            raise Cancelled
        self._latest = stage, done, total
