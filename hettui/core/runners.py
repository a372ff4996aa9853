"""Passes over a table, a block at a time, on an executor that is handed in."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from operator import length_hint
from typing import Any, Protocol, TypeVar

from hettui.core.progress import Progress

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 16)
_BLOCK_CELLS = 1_000_000


@cache
def thread_pool() -> Executor:
    """The pool that all passes share. A task on it must not wait for another task on it."""
    return ThreadPoolExecutor(THREADS, thread_name_prefix="hettui")


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool without its threads.
    os.register_at_fork(after_in_child=thread_pool.cache_clear)


class Broadcast:
    """A large first argument of many jobs, which a cluster sends to each worker only once."""


class Pending(Protocol[T_co]):
    def result(self) -> T_co: ...

    def cancel(self) -> object: ...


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
        return self.block_rows or min(max(_BLOCK_CELLS // max(columns, 1), 500), 250_000)

    def blocks(self, rows: int, columns: int) -> list[slice]:
        size = self.rows_per_block(columns)
        return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]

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
        running: deque[Pending[T]] = deque()
        try:
            for job in jobs:
                running.append(self.submit(function, job))
                if len(running) > 2 * self.workers:
                    yield self.result(running.popleft())
            while running:
                yield self.result(running.popleft())
        finally:
            for future in running:
                future.cancel()

    def submit(self, function: Callable[..., T], job: tuple[Any, ...]) -> Pending[T]:
        return thread_pool().submit(function, *job)

    def result(self, pending: Pending[T]) -> T:
        return pending.result()

    def __reduce__(self) -> tuple[Any, ...]:
        return Runner, ()  # what has reached a worker runs there


LOCAL = Runner()
