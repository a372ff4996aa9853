"""The one format of models, baselines and watch states: a zip of a JSON document and arrays.

The first member is `KIND.json`, and each array is `NAME.npy`. Nothing in an archive is ever run.
Baselines and states of the first release hold `hettui-KIND.json` and bare array bytes instead.
"""

import io
import json
import tokenize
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
from hettui.version import VERSION

Arrays = Mapping[str, NDArray[Any]]
"""Arrays by the names that they are stored under."""

FORMAT_VERSION = 1
_MOST_BYTES = 8 << 30
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_FIRST_NAME_AT = 30  # the length of a zip member's fixed header
_UNREADABLE = (zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, OSError, MemoryError)
_ILL_FORMED = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, RuntimeError)


def require(holds: object, what: str) -> None:
    """Check stored contents. Inside `opened`, a failure is reported as damage."""
    if not holds:
        raise ValueError(what)


def write(
    path: Path,
    kind: str,
    document: Mapping[str, Any],
    arrays: Arrays,
    inputs: Iterable[str | Path] = (),
) -> None:
    """Save an archive, whole or not at all, and never over one of `inputs`."""
    header = {"format": f"hettui-{kind}", "format_version": FORMAT_VERSION, "written_by": VERSION}
    with (
        saving(path, inputs) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as members,
    ):
        # Members opened this way carry no date, so equal contents give equal files.
        with members.open(f"{kind}.json", "w") as member:
            member.write(json.dumps({**header, **document}).encode())
        for name, array in arrays.items():
            with members.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def holds(path: Path, kind: str) -> bool:
    """Whether the file starts as an archive of this kind does, even if the rest is damaged."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(100)
    except OSError:
        return False
    names = (f"{kind}.json".encode(), f"hettui-{kind}.json".encode())
    return head.startswith(b"PK") and head.startswith(names, _FIRST_NAME_AT)


class Archive:
    """An open archive: its `document`, and its arrays by name."""

    def __init__(self, members: zipfile.ZipFile, kind: str) -> None:
        listed = members.infolist()
        require(sum(one.file_size for one in listed) <= _MOST_BYTES, "it is over 8 GB")
        require(all(one.compress_type in _METHODS for one in listed), "unknown compression")
        self._members = members
        self.is_first_release = f"hettui-{kind}.json" in members.namelist()
        name = f"hettui-{kind}.json" if self.is_first_release else f"{kind}.json"
        self.document: dict[str, Any] = json.loads(self._members.read(name))
        require(
            self.is_first_release or self.document["format"] == f"hettui-{kind}",
            "it is of another kind",
        )
        self.version = int(self.document["version" if self.is_first_release else "format_version"])

    def array(self, name: str) -> NDArray[Any]:
        """An array with the shape and type that it was saved with."""
        # Read whole, so that the checksum has passed before anything parses it.
        content = io.BytesIO(self._members.read(f"{name}.npy"))
        return np.lib.format.read_array(content, allow_pickle=False)

    def fill(self, arrays: Arrays) -> None:
        """Read into arrays of the caller's making, so a file cannot choose a size or a type."""
        for name, array in arrays.items():
            if self.is_first_release:
                stored = np.frombuffer(self._members.read(name), array.dtype).reshape(array.shape)
            else:
                stored = self.array(name)
            require(stored.shape == array.shape, "an array has the wrong shape")
            np.copyto(array, stored, casting="safe")


@contextmanager
def opened(path: Path, kind: str, fix: str) -> Iterator[Archive]:
    """The archive. Whatever the block finds wrong with its contents is reported as damage."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", fix, str(path)) from error
    try:
        with file, zipfile.ZipFile(file) as members:
            archive = Archive(members, kind)
            if archive.version != FORMAT_VERSION:
                cause = (
                    f"was written by another version of hettui: it is a {kind} file of"
                    f" version {archive.version}, and this one reads {FORMAT_VERSION}"
                )
                raise InputError(cause, fix, str(path))
            yield archive
    except (*_UNREADABLE, *_ILL_FORMED) as error:
        raise InputError(f"is damaged, or is not a {kind} file", fix, str(path)) from error
