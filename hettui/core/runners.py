"""Parallel work: passes over a table a block at a time, and long fits side by side."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache
from operator import length_hint
from typing import Any, Generic, Protocol, TypeVar

from hettui.core.arrays import slices
from hettui.core.errors import Cancelled
from hettui.core.progress import Progress

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 16)
_BLOCK_CELLS = 1_000_000
_FITS_AT_ONCE = min(THREADS, 4)  # each holds its own rows, and the GIL for part of its time
_REPORT_SECONDS = 0.05


@cache
def thread_pool() -> Executor:
    """The pool that all passes share. A task on it must not wait for another task on it."""
    return ThreadPoolExecutor(THREADS, thread_name_prefix="hettui")


# A forked child inherits the pool without its threads.
os.register_at_fork(after_in_child=thread_pool.cache_clear)


class Broadcast:
    """A large first argument of many jobs, which a cluster sends to each worker only once."""

    @property
    def is_reachable(self) -> bool:
        """Whether this process can read the files that it stands for."""
        return True


class Pending(Protocol[T_co]):
    """A submitted job: a future of any executor."""

    def result(self) -> T_co:
        """Wait for the job's value."""

    def cancel(self) -> object:
        """Give the job up."""


@dataclass(frozen=True)
class Runner:
    """Where block functions run, and how large their blocks are. Neither changes a result.

    This one uses the thread pool. A subclass moves the work by overriding `submit` and `result`.
    """

    workers: int = THREADS
    block_rows: int | None = None

    @property
    def here(self) -> "Runner":
        """The same blocks on this machine's threads, for passes whose blocks share memory."""
        return Runner(block_rows=self.block_rows)

    def rows_per_block(self, columns: int) -> int:
        """How many rows a block of so many columns takes."""
        return self.block_rows or min(max(_BLOCK_CELLS // max(columns, 1), 500), 250_000)

    def blocks(self, rows: int, columns: int) -> list[slice]:
        """The blocks that cover so many rows."""
        return slices(rows, self.rows_per_block(columns))

    def run(
        self,
        function: Callable[..., T],
        jobs: Iterable[tuple[Any, ...]],
        stage: str,
        progress: Progress,
        total: int = 0,
    ) -> Iterator[T]:
        """`function(*job)` for each job, in order, with progress. A generator needs `total`."""
        total = total or length_hint(jobs)
        progress(stage, 0, total)
        for done, result in enumerate(self.stream(function, jobs), 1):
            yield result
            progress(stage, done, total)

    def stream(self, function: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """`function(*job)` for each job, in order, with only a few jobs in memory at once."""
        submitted = (self.submit(function, job) for job in jobs)
        return _in_order(submitted, 2 * self.workers, self.result)

    def submit(self, function: Callable[..., T], job: tuple[Any, ...]) -> Pending[T]:
        """Start one job."""
        return thread_pool().submit(function, *job)

    def result(self, pending: Pending[T]) -> T:
        """Wait for one job."""
        return pending.result()

    @property
    def long_jobs_at_once(self) -> int:
        """How many calls of `long_job` keep the workers busy."""
        return _FITS_AT_ONCE

    def long_job(self, function: Callable[..., T], job: tuple[Any, ...], progress: Progress) -> T:
        """`function(*job)` for a job of `side_by_side`. In this process it also gets `progress`."""
        return function(*job, progress)

    def __reduce__(self) -> tuple[Any, ...]:
        return Runner, ()  # what has reached a worker runs there


LOCAL = Runner()


def side_by_side(
    fits: Iterable[Callable[[Progress], T]], progress: Progress, at_once: int = _FITS_AT_ONCE
) -> list[T]:
    """Run long jobs that report their own progress, and give their results in order.

    `progress` hears of the earliest unfinished one, on this thread, and its cancel stops them all.
    An iterator of `fits` is read only a few ahead, so their rows are not all in memory at once.
    """
    ahead = len(fits) if isinstance(fits, Sized) else at_once
    with (
        # scikit-learn swaps the warning filters, and two threads may restore each other's.
        warnings.catch_warnings(),
        # Threads of their own, because a fit may wait for the pool that passes share.
        ThreadPoolExecutor(at_once, thread_name_prefix="hettui-fit") as threads,
    ):
        submitted = (_RunningFit(fit, threads, progress) for fit in fits)
        return list(_in_order(submitted, ahead, lambda fit: fit.result()))


def _in_order(
    submitted: Iterable[Pending[T]], ahead: int, result: Callable[[Pending[T]], T]
) -> Iterator[T]:
    """Each job's result, with `ahead` more jobs submitted. Any error cancels those that remain."""
    running: deque[Pending[T]] = deque()
    try:
        for pending in submitted:
            running.append(pending)
            if len(running) > ahead:
                yield result(running.popleft())
        while running:
            yield result(running.popleft())
    finally:
        for pending in running:
            pending.cancel()


class _RunningFit(Generic[T]):
    """A job on another thread, whose reports are passed on by whoever waits for it."""

    def __init__(self, fit: Callable[[Progress], T], threads: Executor, progress: Progress) -> None:
        self._progress = progress
        self._latest: tuple[str, int, int] | None = None
        self._cancelled = False
        self._future = threads.submit(fit, self._report)

    def result(self) -> T:
        try:
            while True:
                finished = wait([self._future], _REPORT_SECONDS).done
                if self._latest:
                    self._progress(*self._latest)
                if finished:
                    return self._future.result()
        finally:
            self.cancel()

    def cancel(self) -> None:
        self._cancelled = True
        self._future.cancel()

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._cancelled:
            raise Cancelled
        self._latest = stage, done, total
