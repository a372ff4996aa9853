"""What a user can say about how to read their files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hettui.core.settings import Settings, setting


@dataclass(frozen=True)
class ReadOptions(Settings):
    """The options of every command that reads flows."""

    label: str | None = setting(None, "The column that holds the class.", metavar="COLUMN")
    normal: tuple[str, ...] = setting((), "A label that means normal traffic.", metavar="VALUE")
    order: Literal["file", "time"] | None = setting(
        None, "Row order. By default, time for sensor logs and file for the rest."
    )
    dates: Literal["day-first", "month-first"] | None = setting(
        None, "How to read a date such as 03/04/2024, where the file does not show it."
    )
    decimal: Literal["point", "comma"] | None = setting(
        None, "The decimal mark, where numbers such as 1,234 do not show it."
    )
    profile: Path | None = setting(None, "A TOML file that describes the layout.", metavar="FILE")
    no_cache: bool = setting(False, "Read the files afresh and keep nothing.")
