"""What the command line, the workbench and Python callers share: loading, and each analysis."""

from typing import Any


def declared(command: str) -> Any:
    from hettui.api.analyses import ANALYSES

    return next(one for one in ANALYSES if one.name == command)
