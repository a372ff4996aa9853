"""`hettui run`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated

import typer

from hettui.api.study.settings import RunSettings
from hettui.cli.output import note
from hettui.core.errors import InputError, SettingError
from hettui.core.wording import first_few

_Study = Annotated[
    Path,
    typer.Argument(
        metavar="STUDY", help="A study file, or a bundled one: papers or sample.", readable=False
    ),
]
_Results = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="FOLDER", help="Where the results go.", readable=False),
]


def run_command(commands: Mapping[str, tuple[str, Callable[..., None]]]) -> Callable[..., None]:
    """The command that runs a study whose steps are among `commands`."""

    def run(study: _Study, folder: _Results, settings: RunSettings) -> None:
        """Repeat every step of a study, into report.html and a folder of tables and figures each.

        Data that is missing or has changed is refused before any work.
        """
        if folder == Path("-"):
            raise SettingError("A study's results need a folder. Give -o FOLDER.")
        from hettui.cli.study.running import run_study

        result = run_study(commands, study, folder, settings, note)
        for caution in result.cautions:
            note(caution)
        note(f"wrote {result.report}: {result.tally}")
        if result.failed:
            raise InputError(f"failed: {first_few(result.failed)}", "The report says why")

    return run
