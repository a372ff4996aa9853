"""The `hettui` program."""

import atexit
import gc
import importlib.util
import io
import os
import sys
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hettui.api import COMMANDS, declared, python_name
from hettui.cli.parameters import with_settings_as_options
from hettui.core.errors import HettuiError, SettingError
from hettui.core.interrupts import interruptible
from hettui.version import VERSION

# Python's own threshold has it collect again and again while modules load.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000
_COMPLETING = "_HETTUI_COMPLETE"
_OWN_OPTIONS = {"-h", "--help", "--version", "--install-completion", "--show-completion"}


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # nor is there any use in collecting on the way out
        # OpenBLAS's threads spin for a tenth of a second after NumPy loads, and after each product.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    words = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with interruptible():
            _run(words)
    except HettuiError as error:
        _fail(str(error), 2 if isinstance(error, SettingError) else 1)
    except MemoryError:
        _fail("out of memory. Use fewer rows (--where) or columns (--exclude).", 1)


def _run(words: list[str]) -> None:
    if not _opens_workbench(words):
        _program(words[0])(words, prog_name="hettui")
    elif _COMPLETING in os.environ or any(w.startswith("-") and w != "--demo" for w in words):
        _program("open")(["open", *words], prog_name="hettui")
    else:  # with no options to parse, the first frame need not wait for typer
        from hettui.api.options import LoadOptions
        from hettui.cli.commands.open import command

        command(LoadOptions(), [Path(w) for w in words if w != "--demo"], "--demo" in words)


def _opens_workbench(words: list[str]) -> bool:
    if not words:
        return True
    first = words[0]
    if first in COMMANDS or first in _OWN_OPTIONS:
        return False
    mistyped_command = first.isalpha() and (len(words) > 1 or get_close_matches(first, COMMANDS))
    return not mistyped_command or Path(first).exists()


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Lets the shell complete the options of `open` after a bare path."""
        return super().resolve_command(ctx, ["open", *args] if _opens_workbench(args) else args)


def _program(chosen: str) -> typer.Typer:
    """The typer app. Only the chosen command is imported; the rest are just listed."""
    # Plain help: Rich's costs three times the whole start-up.
    program = typer.Typer(
        cls=_Commands,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    program.callback()(_root)
    for name, (summary, _) in COMMANDS.items():
        wanted = name == chosen or _COMPLETING in os.environ
        command = with_settings_as_options(_command(name)) if wanted else lambda: None
        program.command(name, short_help=summary)(command)
    return program


def _command(name: str) -> Callable[..., None]:
    by_hand = f"hettui.cli.commands.{python_name(name)}"
    if importlib.util.find_spec(by_hand):
        command: Callable[..., None] = importlib.import_module(by_hand).command
        return command
    from hettui.cli.running import command_for

    return command_for(declared(name))


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"hettui {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """A terminal workbench for network-intrusion flow data.

    `hettui` or `hettui PATH...` opens the workbench, and `hettui --demo` opens it on a synthetic
    sample. Every other command is headless.
    """


def _fail(message: str, code: int) -> None:
    from hettui.cli.output import note

    note(message)
    sys.exit(code)
