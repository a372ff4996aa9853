"""Panels that set other datasets beside the open one."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from hettui.tui.dialogs.questions import AskPath
from hettui.tui.panels.base import Panel
from hettui.tui.state.dataset import DataSource


def ask_for_dataset(
    panel: Panel, added: tuple[Path, ...], then: Callable[[Path], object], noun: str = "dataset"
) -> None:
    """Ask for one more dataset. One that is there already would be compared with itself."""

    def check(path: Path) -> None:
        if path.resolve() in [one.resolve() for one in (*panel.dataset.source.paths, *added)]:
            panel.notify(f"{path} is already there.", severity="warning")
        else:
            then(path)

    note = "A labelled file or folder. It is read with the options of the open dataset."
    AskPath(f"Add a {noun}", note=note).ask(check)


class SeveralPanel(Panel):
    """A subclass binds `a` to `add` and `d` to `drop`, and reads `source` or `added`."""

    NOUN: ClassVar[str] = "dataset"

    def __init__(self, title: str, *added: Path) -> None:
        super().__init__(title)
        self.added = added

    @property
    def source(self) -> DataSource:
        """The open paths, and then the added ones."""
        source = self.dataset.source
        return replace(source, paths=source.paths + self.added)

    def datasets_changed(self) -> None:
        """Compute again, or go back if nothing is left to compare with."""
        if self.added:
            self.recompute()
        else:
            self.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "drop" or bool(self.added)

    def action_add(self) -> None:
        ask_for_dataset(self, self.added, lambda path: self._use(*self.added, path), self.NOUN)

    def action_drop(self) -> None:
        self._use(*self.added[:-1])

    def _use(self, *added: Path) -> None:
        self.added = added
        self.datasets_changed()
        self.refresh_bindings()
