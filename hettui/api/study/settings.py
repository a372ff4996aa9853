"""What a user can say about running a study. Light enough for `--help`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hettui.core.settings import Settings, setting

BUNDLED = ("papers", "sample")


@dataclass(frozen=True)
class RunSettings(Settings):
    """The settings of `run`."""

    data: Path | None = setting(
        None, "Look for the data here, and not beside the study.", metavar="FOLDER"
    )
    allow: tuple[Literal["code", "scheduler", "writes"], ...] = setting(
        (),
        "Let a study that you trust import code, reach a scheduler, or write outside its folder:"
        " code, scheduler or writes.",
        metavar="WHAT",
    )


def study_file(path: Path) -> Path:
    """`path`, or the bundled study of that name where there is no such file."""
    if str(path) in BUNDLED and not os.path.isfile(path):  # noqa: PTH113 (Path's own may raise)
        return Path(__file__).with_name(f"{path}.toml")
    return path
