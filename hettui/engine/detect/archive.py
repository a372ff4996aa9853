"""Versioned files of a JSON note and plain arrays. Nothing in one is ever run."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.errors import InputError
from hettui.core.saving import saving

VERSION = 1
_MOST_NOTE_BYTES = 64 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError)

Arrays = Mapping[str, NDArray[Any]]


def write(
    path: Path, kind: str, note: Mapping[str, Any], arrays: Arrays, inputs: Iterable[str] = ()
) -> None:
    with (
        saving(path, inputs) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_note_name(kind), json.dumps({"version": VERSION, **note}, indent=1))
        for name, array in arrays.items():
            archive.writestr(name, array.tobytes())


def holds(path: Path, kind: str) -> bool:
    """Whether the file starts as an archive of this kind does, even if the rest is damaged."""
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            head = file.read(100)
    except OSError:
        return False
    return head.startswith(b"PK") and _note_name(kind).encode() in head


class Opened:
    def __init__(self, archive: zipfile.ZipFile, kind: str) -> None:
        self.archive = archive
        with archive.open(_note_name(kind)) as member:
            self.note: dict[str, Any] = json.loads(member.read(_MOST_NOTE_BYTES))

    def fill(self, arrays: Arrays) -> None:
        """Read into arrays of the caller's making, so a file cannot choose a size or a type."""
        for name, array in arrays.items():
            with self.archive.open(name) as member:
                array[...] = np.frombuffer(member.read(array.nbytes + 1), array.dtype).reshape(
                    array.shape
                )


@contextmanager
def opened(path: Path, kind: str, fix: str) -> Iterator[Opened]:
    """The archive. Whatever the block finds wrong with its contents is reported as damage."""
    try:
        with zipfile.ZipFile(path) as archive:
            contents = Opened(archive, kind)
            if (version := contents.note["version"]) != VERSION:
                cause = f"is a {kind} file of version {version}, and this hettui reads {VERSION}"
                raise InputError(cause, fix, str(path))
            yield contents
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", fix, str(path)) from error
    except _DAMAGE as error:
        raise InputError(f"is damaged, or is no {kind} file", fix, str(path)) from error


def _note_name(kind: str) -> str:
    return f"hettui-{kind}.json"
