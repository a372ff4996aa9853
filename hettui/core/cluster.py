"""Block passes on dask.distributed: the same functions, on another executor."""

import asyncio
import atexit
import logging
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, field
from functools import cache, partial
from multiprocessing import resource_tracker
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import dask
import distributed

from hettui.core.cluster_tls import LocalSecurity
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.core.runners import THREADS, Broadcast, Pending, Runner
from hettui.version import VERSION

T = TypeVar("T")

LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 3
_WORKERLESS_SECONDS = 15
_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class ClusterRunner(Runner):
    """A runner whose blocks go to the workers of a Dask scheduler."""

    client: Any = None
    address: str = ""
    sent: WeakKeyDictionary[Broadcast, Any] = field(
        default_factory=WeakKeyDictionary, compare=False
    )

    def submit(self, function: Callable[..., T], job: tuple[Any, ...]) -> Pending[T]:
        """A job's leading `Broadcast` reaches each worker once, however many blocks it runs."""
        with self._naming_faults():
            shared = [self._on_workers(job[0])] if isinstance(job[0], Broadcast) else []
            # Inside a partial the arguments are opaque, so Dask does not take tuples for tasks.
            task = partial(_call, function, job[len(shared) :])
            future: Pending[T] = self.client.submit(task, *shared, pure=False)
        return future

    def result(self, pending: Any, progress: Progress = silent) -> Any:
        """Dask reruns what a dead worker held, but would wait for ever if none were left."""
        with self._naming_faults():
            # Dask's own timeout cancels a transfer under way, which breaks all the later ones.
            fetch = asyncio.run_coroutine_threadsafe(_fetch(pending), self.client.loop.asyncio_loop)
            last_seen = time.monotonic()
            while not futures.wait([fetch], _POLL_SECONDS).done:
                progress("Waiting for the cluster", 0, 0)
                if self.client.nthreads():
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > _WORKERLESS_SECONDS:
                    raise _no_workers(self.address)
            return fetch.result()

    @property
    def long_jobs_at_once(self) -> int:
        """One for each of the workers' threads."""
        return self.workers

    def long_job(self, function: Callable[..., T], job: tuple[Any, ...], progress: Progress) -> T:
        """Run it on a worker, which reports nothing. A cancel only ends the wait."""
        pending = self.submit(function, job)
        try:
            result: T = self.result(pending, progress)
        finally:
            pending.cancel()
        return result

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            cause = "workers died each time they ran one block"
            fix = "Give them more memory"
            raise InputError(cause, fix, self.address) from error
        except Exception as error:
            # A client that has lost its scheduler fails in many ways.
            lost = isinstance(error, OSError | distributed.CancelledError)
            if not lost and self.client.status == "running":
                raise
            cause = "the cluster stopped answering"
            raise InputError(cause, "Check the scheduler's log", self.address) from error

    def _on_workers(self, flows: Broadcast) -> Any:
        if flows not in self.sent:
            # A task, unlike scattered data, can be run again when its worker dies.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                self.sent[flows] = self.client.submit(_unpack, pickle.dumps(flows), pure=False)
        return self.sent[flows]


def connect(address: str) -> ClusterRunner:
    """A runner on the scheduler at `address`, or on one started here if that is `local`."""
    if _client(address).status != "running":
        _client.cache_clear()
    client = _client(address)
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError:
        raise _no_workers(address) from None
    versions = client.run(lambda: __import__("hettui").__version__, on_error="return")
    if unlike := [worker for worker, version in versions.items() if version != VERSION]:
        cause = f"the worker {unlike[0]} does not have hettui {VERSION}"
        raise InputError(cause, "Install the same version on every worker", address)
    return ClusterRunner(workers=sum(client.nthreads().values()), client=client, address=address)


@cache
def _client(address: str) -> Any:
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # faults come back as one line
    try:
        client = distributed.Client(
            _local_cluster() if address == "local" else address,
            timeout=_CONNECT_SECONDS,
            set_as_default=False,
        )
    except (OSError, ValueError, TypeError) as error:
        fix = "Start one with `dask scheduler`, or use --scheduler local"
        raise InputError("no Dask scheduler answers here", fix, address) from error
    atexit.register(client.close)
    return client


def _local_cluster() -> Any:
    """Started on a thread of its own, so that Ctrl-C cannot leave it half built."""
    with futures.ThreadPoolExecutor(1) as starter:
        return starter.submit(_start_cluster).result()


def _start_cluster() -> Any:
    """Dask runs whatever reaches it, so it gets fresh TLS keys that other users do not have."""
    # The workbench exits at once, and Python would grumble as it tidies up after the workers.
    sys.warnoptions.append("ignore:resource_tracker")
    no_pages = {f"distributed.{part}.http.routes": () for part in ("scheduler", "worker")}
    # Starting a process needs the real standard error, which the workbench has replaced.
    with dask.config.set(no_pages), redirect_stderr(sys.__stderr__):
        # Children inherit the mask, so the terminal's signals reach only us, and we close them.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
        resource_tracker.ensure_running()  # this unblocks SIGINT
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        cluster = distributed.LocalCluster(
            n_workers=THREADS,
            threads_per_worker=1,
            host=LOOPBACK,
            security=LocalSecurity.temporary(),
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
            worker_dashboard_address=None,
            silence_logs=logging.CRITICAL,
        )
    atexit.register(cluster.close)
    return cluster


async def _fetch(pending: Any) -> Any:
    return await pending


def _call(function: Callable[..., T], rest: tuple[Any, ...], *shared: Broadcast) -> T:
    return function(*shared, *rest)


def _unpack(pickled: bytes) -> Any:
    flows = pickle.loads(pickled)
    if not flows.is_reachable:
        fix = "Run `hettui convert` into a folder that every worker can read, and open that"
        raise InputError("a worker cannot see these flows", fix)
    return flows


def _no_workers(address: str) -> InputError:
    return InputError("the scheduler has no workers", f"Start some: dask worker {address}", address)
