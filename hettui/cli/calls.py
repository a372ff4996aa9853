"""`hettui.run`. It lives here, and not in `api`, because a study's steps are commands."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from hettui.api.study.settings import RunSettings
from hettui.cli.registry import COMMANDS
from hettui.cli.study.running import run_study
from hettui.views.notebook import displayed
from hettui.views.study import StudyResult, study_view


def run(
    study: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    data: str | os.PathLike[str] | None = None,
    allow: str | Iterable[str] = (),
) -> StudyResult:
    """Repeat a study into the folder `output`, as `hettui run` does.

    A step that fails raises nothing: it is among the result's `failed`, and its `steps` say why.
    """
    settings = RunSettings.taken_from({"data": data, "allow": allow})
    say = logging.getLogger("hettui").info
    return displayed(run_study(COMMANDS, Path(study), Path(output), settings, say), study_view)
