"""Writing a user's file: whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hettui.core.errors import InputError


def save_text(path: Path, text: str, inputs: Iterable[str | Path] = ()) -> None:
    with saving(path, inputs) as file:
        file.write(text.encode(errors="backslashreplace"))


@contextmanager
def saving(path: Path, inputs: Iterable[str | Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error."""
    check_target(path, inputs)
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as stream:
                yield stream
        else:
            with _replacing(path.resolve()) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"cannot be written ({error.strerror})"
        raise InputError(cause, "Choose another place", str(path)) from error


def check_target(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a path that cannot take a file. Call it before long work, to fail early."""
    if path.is_dir():
        raise InputError("is a folder", "Name a file to write", str(path))
    if not path.parent.is_dir():
        raise InputError("its folder does not exist", "Create it or choose another", str(path))
    if path.exists() and any(Path(one).exists() and path.samefile(one) for one in inputs):
        raise InputError("is an input, and will not be overwritten", "Choose a new name", str(path))


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".hettui-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
