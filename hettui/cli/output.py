"""Where a command's words go: data to stdout or a file, notes and progress to stderr."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress, silent, stage_now
from hettui.core.settings import Settings, setting
from hettui.views.formats.choice import Choice, named_charts
from hettui.views.formats.registry import (
    COLUMN_WIDTH,
    FIGURE_FORMATS,
    FORMATS,
    ROWS_ONLY,
    TABLE_FORMATS,
    TEXT_FORMATS,
    FileType,
    Format,
    file_type,
)

if TYPE_CHECKING:
    from hettui.views.document import View


@dataclass(frozen=True)
class PlainOutput(Settings):
    """`--format` and `-o`, where there is no chart. A wrong ending is refused before any work."""

    format: Format | None = setting(
        None,
        f"One of {', '.join(FORMATS)}. By default, what -o ends in, or else table.",
        metavar="NAME",
    )
    output: Path | None = setting(None, "Write to this file, not to stdout.", metavar="FILE")

    def __post_init__(self) -> None:
        super().__post_init__()
        format = self.kind.format
        if format not in TEXT_FORMATS and not self.file and sys.stdout.isatty():
            raise SettingError(f"{format} is not for a terminal. Give -o FILE.{format}.")

    @property
    def file(self) -> Path | None:
        """None for stdout."""
        return None if self.output == Path("-") else self.output

    @property
    def kind(self) -> FileType:
        """What is to be written."""
        return file_type(self.file, self.format, among=TABLE_FORMATS)

    def show(self, view: View, inputs: Iterable[str | Path] = ()) -> None:
        """Print a view or save it, but never over one of `inputs`."""
        self._write(view, inputs)

    def _write(self, view: View, inputs: Iterable[str | Path], width: float = COLUMN_WIDTH) -> None:
        from hettui.views.formats.saving import file_pieces, save_pieces, text_pieces

        format = self.kind.format
        is_short = not any(table.long for table in view.tables)
        if self.file:
            with terminal_progress() as progress:
                save_pieces(self.file, file_pieces(view, self.kind, progress, width), inputs)
        elif format == "table" and is_short and sys.stdout.isatty():
            _print_in_colour(view)
        elif format in TEXT_FORMATS:
            for text in text_pieces(view, format):
                write_out(_as_stdout_allows(text) if format == "table" else text)
        else:
            for piece in file_pieces(view, self.kind, width=width):
                write_out(piece)
        if format in (*ROWS_ONLY, *FIGURE_FORMATS) or (format == "latex" and view.label):
            for caution in view.cautions:
                note(caution)


@dataclass(frozen=True)
class Output(Choice, PlainOutput):
    """Those, and the choice of one table or one figure."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check(self.kind.format)

    @property
    def kind(self) -> FileType:
        """What is to be written."""
        return file_type(self.file, self.format)

    def show(self, view: View, inputs: Iterable[str | Path] = ()) -> None:
        """Print or save the chosen part of a view, and name any other figures."""
        format = self.kind.format
        part = self.part_of(view, format, self.file)
        self._write(part, inputs, self.figure_width)
        if format in FIGURE_FORMATS and len(names := list(named_charts(part))) > 1:
            if format == "pdf":
                note(f"wrote a page for each of {', '.join(names)}. --figure NAME writes one.")
            else:
                note(f"wrote the figure {names[0]}. --figure also takes {', '.join(names[1:])}.")


def write_out(data: str | bytes) -> None:
    """Write to stdout at once."""
    try:
        if isinstance(data, str):
            sys.stdout.write(data)
        else:
            sys.stdout.buffer.write(data)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"the output cannot be written ({error.strerror})") from error


def _as_stdout_allows(table: str) -> str:
    """With plain rules where stdout is not Unicode, as Rich draws them on such a terminal."""
    is_unicode = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    return table if is_unicode else table.replace("─", "-").replace("±", "~")


def note(message: str) -> None:
    """Say one line on stderr."""
    from hettui.views.text import printable

    print(f"hettui: {printable(message)}", file=sys.stderr)


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """A bar on stderr that vanishes when the work ends. Silent unless stderr is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console, RenderableType

    from hettui.views.text import literal

    class Stage(bars.ProgressColumn):
        def render(self, task: bars.Task) -> RenderableType:
            return literal(stage_now(task.description))

    columns = (bars.SpinnerColumn("line"), Stage(), bars.BarColumn(), bars.TaskProgressColumn())
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)

        def report(stage: str, done: int, total: int) -> None:
            bar.update(task, description=stage, completed=done, total=total or None)

        yield report


def _print_in_colour(view: View) -> None:
    from rich.console import Console

    from hettui.views.formats.terminal import rich_view

    Console().print(rich_view(view))


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keep what other people's code prints out of the result, even from C or a child process."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
