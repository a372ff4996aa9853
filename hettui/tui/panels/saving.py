"""Asking where a panel's file should go."""

from collections.abc import Callable
from pathlib import Path

from hettui.core.errors import HettuiError
from hettui.core.saving import check_target
from hettui.tui.dialogs.questions import AskPath, Confirm
from hettui.tui.panels.base import Panel


def ask_where_to_save(
    panel: Panel,
    title: str,
    name: str,
    then: Callable[[Path], object],
    note: str = "",
    check_ending: Callable[[Path], object] = lambda _: None,
) -> None:
    """Ask for a path, offering `name`. An input is refused, and any other file is confirmed."""

    def check(path: Path) -> None:
        try:
            check_ending(path)
            check_target(path, panel.inputs)
        except HettuiError as error:
            ask_where_to_save(panel, title, str(path), then, str(error), check_ending)
            return
        if path.exists():
            Confirm("Overwrite?", f"{path} already exists. Replace it?").ask(lambda _: then(path))
        else:
            then(path)

    AskPath(title, name, note).ask(check)
