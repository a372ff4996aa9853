"""A report's input files: names that are fit to hand on, and checksums."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hettui.core.errors import InputError
from hettui.core.paths import sample_file
from hettui.core.progress import Progress
from hettui.flows.origin import Stamps
from hettui.flows.table import Flows

_CHUNK = 1 << 22


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """For each path, a name that does not show the layout of this machine.

    A relative path stays as it was given, and one below the working folder becomes relative.
    Any other keeps as few of its last parts as tell it from the rest.
    """
    given = {path: Path(path) for path in paths}
    here = Path(os.path.realpath("."))
    tails = Counter(path.parts[at:] for path in given.values() for at in range(len(path.parts)))

    def shortened(path: Path) -> Path:
        if not path.is_absolute():
            return path
        if path.is_relative_to(here) and here.name and path != sample_file():
            return path.relative_to(here)
        at = len(path.parts) - 1
        while at > 1 and tails[path.parts[at:]] > 1:
            at -= 1
        return Path(*path.parts[at:])

    return {name: str(shortened(path)) for name, path in given.items()}


def with_short_names(flows: Flows) -> Flows:
    """The same flows, whose results and errors call their files by `short_names`."""
    origin = flows.origin
    names = short_names([*origin.files, *(repair.file for repair in origin.repairs)])
    files = tuple(names[file] for file in origin.files)
    repairs = tuple(replace(repair, file=names[repair.file]) for repair in origin.repairs)
    return replace(flows, origin=replace(origin, files=files, repairs=repairs))


def checksums(stamps: Stamps, progress: Progress, given: Iterable[str] = ()) -> pd.DataFrame:
    """`file`, `bytes`, and `sha256` as sha256sum prints it. A file in `given` keeps that name."""
    if not stamps:
        raise InputError("the flows came from a stream or a DataFrame, so there is no file to sum")
    given_as = {os.path.realpath(name): name for name in given}
    names = short_names(given_as.get(path, path) for path in stamps).values()
    rows = [
        (name, stamp[0], sha256_of(Path(path), stamp, progress))
        for name, (path, stamp) in zip(names, stamps.items(), strict=True)
    ]
    return pd.DataFrame(rows, columns=["file", "bytes", "sha256"])


def sha256_of(path: Path, stamp: tuple[int, int], progress: Progress) -> str:
    """The checksum of a file that must still have this size and time of change."""
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                digest.update(chunk)
                progress("Summing the input", file.tell(), stamp[0])
        now = path.stat()
    except OSError as error:
        raise InputError(f"can no longer be read ({error.strerror})", file=path.name) from error
    if (now.st_size, now.st_mtime_ns) != stamp:
        cause = "has changed since it was read, so its checksum would not be that of these flows"
        raise InputError(cause, "Open it again", path.name)
    return digest.hexdigest()
