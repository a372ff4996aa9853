"""The `hettui` program."""

import atexit
import errno
import gc
import io
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from hettui.cli.parameters import with_settings_as_options
from hettui.core.errors import HettuiError, InputError, SettingError
from hettui.core.interrupts import interruptible
from hettui.version import VERSION

# Python's own threshold has it collect again and again while modules load.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000
_COMPLETING = "_HETTUI_COMPLETE"
_CANNOT_WRITE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO}
_OWN_OPTIONS = {"-h", "--help", "--version", "--install-completion", "--show-completion"}


def main(arguments: list[str] | None = None) -> None:
    """Run the command in `arguments`, or on the command line, and exit with its code."""
    if arguments is not None:
        _run_to_exit(arguments)
        return
    _set_up_process()
    try:
        _run_to_exit(sys.argv[1:])
    except SystemExit as end:
        if end.code:
            _drop_unwritten()
        raise


def _run_to_exit(words: list[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with interruptible(), _flushing_output():
            _run(words)
    except HettuiError as error:
        _fail(str(error), 2 if isinstance(error, SettingError) else 1)
    except MemoryError:
        _fail("out of memory. Use fewer rows (--where) or columns (--exclude).", 1)


def _set_up_process() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # nor is there any use in collecting on the way out
    # OpenBLAS's threads spin for a tenth of a second after NumPy loads, and after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # A stream that the shell closed gets a stand-in, or the next file opened would take its place.
    # That of standard output is read-only, so that writing to it fails.
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_RDONLY))
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")


@contextmanager
def _flushing_output() -> Iterator[None]:
    """Name the fault when standard output takes no more, whichever library was writing to it."""
    try:
        try:
            yield
        except SystemExit as end:
            if not end.code:
                sys.stdout.flush()
            raise
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        if error.filename or error.errno not in _CANNOT_WRITE:
            raise
        raise InputError(f"the output cannot be written ({error.strerror})") from error


def _drop_unwritten() -> None:
    """After a failure, Python's last flush would complain again, or wait on a stalled pipe."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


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
    if not re.fullmatch(r"[^\W\d_]+(-[a-z]+)*", first):  # no command looks like this
        return first not in _OWN_OPTIONS
    from hettui.cli.registry import COMMANDS

    if first in COMMANDS:
        return False
    mistyped_command = get_close_matches(first, COMMANDS) or (first.isalpha() and len(words) > 1)
    return not mistyped_command or os.path.lexists(first)


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Lets the shell complete the options of `open` after a bare path."""
        return super().resolve_command(ctx, ["open", *args] if _opens_workbench(args) else args)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses a second value for an option that takes one, where typer keeps the last."""
        given = Counter(self.make_parser(ctx).parse_args(list(args))[2])
        for option, times in given.items():
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and times > 1 and not ctx.resilient_parsing:
                has_repeats = any(other.name == "repeats" for other in self.params)
                fix = " Use --repeats N." if option.name == "seed" and has_repeats else ""
                ctx.fail(f"{option.opts[0]} takes one value, and was given {times} times.{fix}")
        return super().parse_args(ctx, args)


def _program(chosen: str) -> typer.Typer:
    """The typer app. Only the chosen command gets its options; the rest are just listed."""
    from hettui.cli.registry import COMMANDS
    from hettui.cli.study.recording import recording

    # Plain help: Rich's costs three times the whole start-up.
    program = typer.Typer(
        cls=_Commands,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    program.callback()(_root)
    for name, (summary, function) in COMMANDS.items():
        wanted = name == chosen or _COMPLETING in os.environ
        command = with_settings_as_options(recording(name, function)) if wanted else lambda: None
        program.command(name, cls=_Command, short_help=summary)(command)
    return program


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

    with suppress(OSError):
        note(message)
    sys.exit(code)
