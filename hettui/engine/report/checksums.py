"""The SHA-256 of each input file, as `sha256sum` prints it."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.flows.origin import Stamps

_CHUNK = 1 << 22


def checksums(stamps: Stamps, progress: Progress) -> pd.DataFrame:
    """`file`, `bytes` and `sha256`."""
    if not stamps:
        raise InputError("the flows came from a stream or a DataFrame, so there is no file to sum")
    rows = [
        (name, stamp[0], _summed(Path(path), stamp, progress))
        for name, (path, stamp) in zip(short_names(stamps), stamps.items(), strict=True)
    ]
    return pd.DataFrame(rows, columns=["file", "bytes", "sha256"])


def short_names(paths: Collection[str]) -> list[str]:
    """Without the folder that the files share."""
    shared = os.path.commonpath([Path(path).parent for path in paths]) if paths else ""
    return [str(Path(path).relative_to(shared)) for path in paths]


def _summed(path: Path, stamp: tuple[int, int], progress: Progress) -> str:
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
