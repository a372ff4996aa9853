"""The line of keys, which also carries messages."""

from rich.text import Text

from hettui.tui import look
from hettui.tui.shell.keys import active_keys
from hettui.tui.widgets.readout import Readout, hint
from hettui.views.text import literal

_PINNED = ("app.help", "app.quit")
_LAST = ("app.open", "table.sort-next", "app.command", "app.palette")
_STYLES = {"information": look.GOOD, "warning": look.WARNING, "error": look.ERROR}
_GAP = Text("  ")


class Footer(Readout):
    """Shows as many keys as fit. A message takes their place until the next key is pressed."""

    message: Text | None = None

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.follow())

    def say(self, message: str | None, severity: str = "information") -> None:
        if message is None and self.message is None:
            return
        sign = look.TICK if severity == "information" else look.CAUTION
        self.message = None if message is None else literal(f"{sign} {message}", _STYLES[severity])
        self.refresh(layout=True)

    def text(self) -> Text:
        if self.message:
            return self.message
        hints = self._hints()
        pinned = _GAP.join(text for id, text in hints if id in _PINNED)
        room = self.size.width - pinned.cell_len
        fitting = []
        for id, text in hints:
            if id not in _PINNED and text.cell_len + len(_GAP) <= room:
                fitting.append(text + _GAP)
                room -= fitting[-1].cell_len
        return Text.assemble(*fitting, " " * room, pinned)

    def _hints(self) -> list[tuple[str | None, Text]]:
        hints: list[tuple[str | None, Text]] = []
        keys = active_keys(self.screen)
        for _, binding, names in sorted(keys, key=lambda key: key.binding.id in _LAST):
            if binding.id == "app.back":
                if does := self.workbench.deck.escape_does():
                    hints.insert(0, (binding.id, hint(names[0], does)))
            elif binding.show:
                hints.append((binding.id, hint(names[0], binding.description)))
        return hints
