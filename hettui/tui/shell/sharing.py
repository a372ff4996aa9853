"""Findings leaving the workbench: export, copy, the headless command and the report."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hettui.core.errors import Cancelled
from hettui.core.paths import sample_file
from hettui.core.progress import Progress
from hettui.tui.dialogs.questions import Choose
from hettui.tui.dialogs.reading import ShowCommand
from hettui.tui.panels.base import VIEWING, WRITING, Panel
from hettui.tui.panels.saving import ask_where_to_save
from hettui.views.formats.registry import TEXT_FORMATS, Format, endings, file_type
from hettui.views.text import counted

if TYPE_CHECKING:
    from hettui.views.document import View

_MOST_COPIED = 74_000
"""Bytes. Base64 makes this just under 100,000, past which some terminals drop OSC 52 silently."""


def write(panel: Panel, path: Path, pieces: Callable[[Progress], Iterable[bytes]]) -> None:
    """Make a file's bytes and save it, off the interface's thread."""
    workbench = panel.workbench
    inputs = panel.inputs

    def unless_cancelled(progress: Progress) -> Iterator[bytes]:
        yield from pieces(progress)
        progress("Writing", 1, 1)

    def save(progress: Progress) -> None:
        from hettui.views.formats.saving import save_pieces

        progress("Writing", 0, 0)
        try:
            save_pieces(path, unless_cancelled(progress), inputs)
        except Cancelled:
            workbench.notify(f"Cancelled. {path} was not written.", severity="warning")
            raise

    panel.run(save, lambda _: panel.notify(f"Wrote {path}"), slot=f"{WRITING}{path}")


def export(panel: Panel) -> None:
    """Save the panel's result, or one of its tables, in the format that the name ends in."""

    def ask(view: View) -> None:
        from hettui.views.formats.saving import file_pieces

        def save(path: Path) -> None:
            # As with -o, a .txt file is for reading.
            is_text = ".txt" in [suffix.lower() for suffix in path.suffixes[-2:]]
            kind = file_type(path, default="table" if is_text else "csv")
            write(panel, path, partial(file_pieces, view, kind))

        name = f"hettui-{panel.workbench.navigator.tab_title.lower()}.csv"
        note = f"The ending sets the format: {endings()}."
        ask_where_to_save(panel, "Export", name, save, note, file_type)

    _choose_table(panel, "Export", ask)


def copy(panel: Panel) -> None:
    """Send the panel's result, or one of its tables, to the clipboard."""

    def ask(view: View) -> None:
        def chosen(place: int) -> None:
            work = partial(_clipboard_text, view, TEXT_FORMATS[place])
            panel.run(work, partial(_copy, panel), slot="copy")

        Choose("Copy as", list(TEXT_FORMATS)).ask(chosen)

    _choose_table(panel, "Copy", ask)


def show_command(panel: Panel) -> None:
    """Show the headless command that gives the screen, to copy or save."""
    words = panel.command()
    if words is None:
        panel.notify("No headless command gives this screen.", severity="warning")
        return
    line = command_line(words)

    def save(path: Path) -> None:
        write(panel, path, lambda _: [os.fsencode(line + "\n")])

    def act(wish: str) -> None:
        if wish == "copy":
            _copy(panel, line)
        else:
            ask_where_to_save(panel, "Save the command", "command.sh", save)

    ShowCommand(line).ask(act)


def command_line(words: Sequence[str]) -> str:
    """A command for a shell in the working folder, with each path in its shortest spelling.

    The workbench holds absolute paths that nobody typed: the sample's, and those of recent files.
    """
    sample = str(sample_file())
    if words.count(sample) == 1:
        return "hettui sample | " + command_line(["-" if one == sample else one for one in words])
    return " ".join(["hettui", *map(_shell_word, words)])


def _shell_word(word: str) -> str:
    option, _, value = word.partition("=") if word.startswith("--") else ("", "", word)
    path = Path(value)
    if not (path.is_absolute() and os.path.exists(path)):  # noqa: PTH110 (Path's own may raise)
        return shlex.quote(word)
    relative = os.path.relpath(path.parent.resolve() / path.name)
    spellings = [shlex.quote(f"./{relative}" if relative.startswith("-") else relative)]
    if path.is_relative_to(Path.home()):
        spellings.append("~/" + shlex.quote(str(path.relative_to(Path.home()))))
    return f"{option} {min(*spellings, shlex.quote(value), key=len)}".lstrip()


def _clipboard_text(view: View, format: Format, progress: Progress) -> str:
    """It stops once it is too long to copy."""
    from hettui.views.formats.saving import text_pieces

    text = ""
    for piece in text_pieces(view, format, progress):
        text += piece
        if len(text) > _MOST_COPIED:
            break
    return text


def _copy(panel: Panel, text: str) -> None:
    key = panel.workbench.key_of("app.export")
    if len(text.encode(errors="replace")) > _MOST_COPIED:
        panel.notify(f"Too long for a clipboard. Press {key} to save it.", severity="warning")
    else:
        panel.app.copy_to_clipboard(text.encode(errors="backslashreplace").decode())
        lines = counted(len(text.splitlines()), "line")
        panel.notify(f"Sent {lines} to the clipboard. If nothing pastes, {key} saves a file.")


def _choose_table(panel: Panel, title: str, then: Callable[[View], object]) -> None:
    """Get the panel's view and, if it has several tables, ask for one of them or the whole."""

    def offer(view: View | None) -> None:
        if view is None:
            panel.notify("There is no table here yet.", severity="warning")
        elif len(view.tables) < 2:
            then(view)
        else:
            views = [view, *(_only(view, place) for place in range(len(view.tables)))]
            names = [
                "The whole result (as CSV, its main table)",
                *(t.title or view.title for t in view.tables),
            ]
            Choose(title, names).ask(lambda place: then(views[place]))

    panel.run(panel.full_view, offer, slot=VIEWING)


def _only(view: View, place: int) -> View:
    table = view.tables[place]
    data = {"title": table.title or view.title, "rows": table.frame}
    return replace(view, tables=(table,), data=data, records=None)
