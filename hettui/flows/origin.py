"""Where a table came from, and what was mended on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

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
    """What some flows were read from, and how."""

    format: str
    files: tuple[str, ...]
    """The names of what was read, in order. An archive's member is `archive:member`."""
    stamps: Stamps = field(default_factory=dict)
    """The files on disk behind them, as they were just before they were read."""
    label: str | None = None
    """The column that the classes come from."""
    repairs: tuple[Repair, ...] = ()
    sorted_by_time: bool = False
    profile: str | None = None
    """The absolute path of the user's `--profile`."""
    reasons: Mapping[str, str] = field(default_factory=dict)
    """By column, why it has its role and its unit."""
    profile_keys: Mapping[str, Any] = field(default_factory=dict)
    """All else that decided the reading, as the keys of a profile."""
    given: tuple[str, ...] = ()
    """The files and folders that the user named, as absolute paths. A stream has none."""

    @property
    def paths(self) -> tuple[str, ...]:
        """What no output may overwrite."""
        return (self.profile, *self.stamps) if self.profile else tuple(self.stamps)
