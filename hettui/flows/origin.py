"""Where a table came from, and what was mended on the way."""

from collections.abc import Mapping
from dataclasses import dataclass

Stamps = Mapping[str, tuple[int, int]]
"""By path, a file's size and `st_mtime_ns`, which tell whether it has changed since."""


@dataclass(frozen=True)
class Repair:
    """One kind of fault in one column (or, with no column, in whole lines), and its first place."""

    kind: str
    column: str
    count: int
    file: str
    line: int


@dataclass(frozen=True)
class Origin:
    format: str
    files: tuple[str, ...]
    """The names of what was read, in order. An archive's member is `archive:member`."""
    paths: tuple[str, ...] = ()
    """The files on disk behind them, which no output may overwrite."""
    label: str | None = None
    """The column that the classes come from."""
    repairs: tuple[Repair, ...] = ()
    sorted_by_time: bool = False
    stamps: tuple[tuple[int, int], ...] = ()
    """The size and `st_mtime_ns` of each of `paths` just before it was read."""
