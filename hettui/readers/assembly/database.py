"""DuckDB, for the sorts and joins that may not fit in memory."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hettui.readers.cache.space import cache_scratch

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_CONFIG = {"memory_limit": "256MB", "threads": "2", "autoinstall_known_extensions": "false"}


@contextmanager
def spilling_database() -> Iterator["DuckDBPyConnection"]:
    """An empty database that spills to the cache, as the temporary folder is often in memory."""
    import duckdb

    with cache_scratch() as spill:
        try:
            with duckdb.connect(config={**_CONFIG, "temp_directory": str(spill)}) as db:
                db.execute("SET enable_progress_bar = false")
                yield db
        except duckdb.IOException as error:
            raise OSError(errno.ENOSPC, str(error)) from error
