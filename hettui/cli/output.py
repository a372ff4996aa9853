"""Where a command's words go: data to stdout or a file, notes and progress to stderr."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent, stage_now
from hettui.core.saving import save_text
from hettui.core.settings import Settings, setting
from hettui.views.formats.registry import FORMATS, format_of, render

if TYPE_CHECKING:
    from hettui.views.document import View


@dataclass(frozen=True)
class Output(Settings):
    format: Literal[*FORMATS] | None = setting(  # type: ignore[valid-type]
        None,
        f"One of {', '.join(FORMATS)}. By default, what -o ends in, or else table.",
        metavar="NAME",
    )
    output: Path | None = setting(None, "Write to this file, not to stdout.", metavar="FILE")

    @property
    def file(self) -> Path | None:
        return None if self.output == Path("-") else self.output

    @property
    def chosen_format(self) -> str:
        return self.format or (self.file and format_of(self.file)) or "table"

    def show(self, view: View, inputs: Iterable[str | Path] = ()) -> None:
        format = self.chosen_format
        if self.file:
            save_text(self.file, render(view, format), inputs)
        elif format == "table" and sys.stdout.isatty():
            _print_in_colour(view)
        else:
            write_out(render(view, format))
        if format == "csv":
            for caution in view.cautions:
                note(caution)


def write_out(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"the output cannot be written ({error.strerror})") from error


def note(message: str) -> None:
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
