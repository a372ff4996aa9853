"""Keeping other processes from a file while one works on it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, busy: Exception | None = None) -> Iterator[None]:
    """Wait for `path`, or raise `busy`. The lock is a file beside it, as saving replaces `path`."""
    real = Path(os.path.realpath(path))
    lock = real.with_name(f".{real.name[:200]}.lock")
    while True:
        with lock.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (fcntl.LOCK_NB if busy else 0))
            except BlockingIOError as error:
                raise busy or error from None
            if not os.fstat(file.fileno()).st_nlink:
                continue  # its last holder removed it meanwhile
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)
            return
