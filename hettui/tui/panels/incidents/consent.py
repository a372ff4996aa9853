"""Asking before a key writes to a file that a study chose."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hettui.tui.dialogs.questions import Confirm
from hettui.tui.panels.base import Panel


def with_consent(panel: Panel, file: Path, write: Callable[[], object]) -> None:
    """Call `write`, but ask first, and once, if the study named `file` outside its own folder."""
    dataset = panel.workbench.dataset
    if not (dataset and (place := dataset.place) and file in place.outside):
        write()
        return

    def agreed(_: bool) -> None:
        dataset.place = replace(place, outside=place.outside - {file})
        write()

    question = f"The study names {file.resolve()}, which is outside its folder. Write to it?"
    Confirm("Outside the study", question).ask(agreed)
