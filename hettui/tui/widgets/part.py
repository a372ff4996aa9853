"""The base of widgets that need the workbench around them."""

from typing import TYPE_CHECKING, cast

from textual.widget import Widget

if TYPE_CHECKING:
    from hettui.tui.shell.app import Workbench


class Part(Widget):
    @property
    def workbench(self) -> "Workbench":
        return cast("Workbench", self.app)
