"""Findings leaving the workbench: export, copy, the headless command and the report."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hettui.core.errors import Cancelled
from hettui.core.paths import sample_file
from hettui.core.progress import Progress
from hettui.core.wording import counted
from hettui.tui.dialogs.questions import Choose
from hettui.tui.dialogs.reading import ShowCommand
from hettui.tui.panels.base import VIEWING, WRITING, Panel
from hettui.tui.panels.saving import ask_where_to_save
from hettui.views.formats.choice import named_charts, named_tables, only_table, slug
from hettui.views.formats.registry import (
    FIGURE_FORMATS,
    FORMATS,
    TABLE_FORMATS,
    TEXT_FORMATS,
    Format,
    endings,
    file_type,
)

if TYPE_CHECKING:
    from hettui.views.document import View

_MOST_COPIED = 74_000
"""Bytes. Base64 makes this just under 100,000, past which some terminals drop OSC 52 silently."""


class _Part(NamedTuple):
    """Something of a result that can leave: all of it, a table, or a chart."""

    title: str
    view: View
    formats: tuple[Format, ...]
    name: str = ""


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
    """Save the panel's result, a table or a chart, in the format that the name ends in."""

    def ask(part: _Part) -> None:
        from hettui.views.formats.saving import file_pieces

        is_chart = part.formats == FIGURE_FORMATS
        usual: Format = "pdf" if is_chart else "csv"

        def save(path: Path) -> None:
            # As with -o, a .txt file is for reading.
            is_text = ".txt" in [suffix.lower() for suffix in path.suffixes[-2:]]
            kind = file_type(path, default="table" if is_text and not is_chart else usual)
            view = replace(part.view, label=part.view.label and (slug(path.stem) or part.name))
            write(panel, path, partial(file_pieces, view, kind))

        tab = panel.workbench.navigator.tab_title.lower()
        name = f"hettui-{tab}-{part.name}.pdf" if is_chart else f"hettui-{tab}.csv"
        note = f"The ending sets the format: {endings(part.formats)}."
        ask_where_to_save(panel, "Export", name, save, note, partial(file_type, among=part.formats))

    _choose_part(panel, "Export", ask, with_charts=True)


def copy(panel: Panel) -> None:
    """Send the panel's result, or one of its tables, to the clipboard."""

    def ask(part: _Part) -> None:
        def chosen(place: int) -> None:
            work = partial(_clipboard_text, part.view, TEXT_FORMATS[place])
            panel.run(work, partial(_copy, panel), slot="copy")

        Choose("Copy as", list(TEXT_FORMATS)).ask(chosen)

    _choose_part(panel, "Copy", ask, with_charts=False)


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


def _choose_part(
    panel: Panel, title: str, then: Callable[[_Part], object], *, with_charts: bool
) -> None:
    """Get the panel's view and, if it has several parts, ask for one of them or the whole."""

    def find(progress: Progress) -> list[_Part]:
        from hettui.api.provenance import named_inputs

        view = panel.full_view(progress)
        if view is None:
            return []
        inputs = named_inputs(panel.command() or panel.headless(""))
        return _parts(replace(view, data={**view.data, "inputs": inputs}), with_charts)

    def offer(parts: list[_Part]) -> None:
        if not parts:
            panel.notify("There is no table here yet.", severity="warning")
        elif len(parts) == 1:
            then(parts[0])
        else:
            Choose(title, [part.title for part in parts]).ask(lambda place: then(parts[place]))

    panel.run(find, offer, slot=VIEWING)


def _parts(view: View, with_charts: bool) -> list[_Part]:
    tables = [
        _Part(table.title or view.title, only_table(view, table, name), TABLE_FORMATS, name)
        for name, table in named_tables(view).items()
    ]
    charts = [
        _Part(f"Figure: {one.title}", replace(view, charts=[one].copy), FIGURE_FORMATS, name)
        for name, one in (named_charts(view) if with_charts else {}).items()
    ]
    formats = FORMATS if charts else TABLE_FORMATS
    whole = _Part("The whole result (as CSV, its main table)", view, formats)
    return [whole, *(tables if len(tables) > 1 else []), *charts]
