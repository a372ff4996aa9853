"""`open`: the workbench."""

from pathlib import Path
from typing import Annotated

import typer

from hettui.api.options import LoadOptions
from hettui.core.errors import SettingError
from hettui.core.paths import sample_file


def command(
    options: LoadOptions,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="Files, folders, or - for standard input.", readable=False
        ),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Open the synthetic sample.")] = False,
    theme: Annotated[
        str | None, typer.Option(metavar="NAME", help="A bundled theme, or one of your own.")
    ] = None,
) -> None:
    """Open the workbench. Press ? there for help."""
    if demo and paths:
        raise SettingError("Give --demo or a path, not both.")
    from hettui.tui.shell.launch import launch

    launch([sample_file()] if demo else paths or [], options, theme)
