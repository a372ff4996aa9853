"""The files that a watch writes: the lock on its state, and its scores."""

import hashlib
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from hettui.core.errors import InputError
from hettui.core.locks import locked
from hettui.core.saving import is_stream, naming_write_errors, save_from
from hettui.core.wording import counted
from hettui.views.formats.registry import table_type
from hettui.views.formats.saving import appended

_TAIL_BYTES = 256


def claim(path: Path, option: str, resources: ExitStack) -> None:
    """Keep other watches from `path` until `resources` are closed."""
    fix = f"Stop that one, or give this one its own {option}"
    busy = InputError("is in use by another watch", fix, str(path))
    with naming_write_errors(path):
        resources.enter_context(locked(path, busy))


class ScoreFile:
    """A table of each flow's score. It is not touched until there are scores to write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.key = os.path.realpath(path)
        """What a saved state knows it by."""
        self.is_stream = is_stream(path)
        self._type = table_type(path, appending=True)
        self._size = 0

    def mark(self, rows: int) -> dict[str, Any]:
        """What `resume` needs, once `rows` rows of the log have been read."""
        if self._size and not self.is_stream:
            with suppress(OSError), self.path.open("rb") as file:
                os.fsync(file.fileno())  # or the state might outlast the scores that it counts
        return {"size": self._size, "tail": self._tail(self._size), "rows": rows}

    def resume(self, mark: dict[str, Any] | None, rows: int, note: Callable[[str], None]) -> None:
        """Go on from `mark`. Whatever came after it will be scored and written again."""
        if self.is_stream or not rows:
            return
        size = self.path.stat().st_size if self.path.exists() else 0
        if mark and size >= mark["size"] and mark.get("tail") in (None, self._tail(mark["size"])):
            self._size = mark["size"]
            if mark.get("rows", rows) < rows:
                note(f"{self.path} lacks rows {mark['rows'] + 1:,} to {rows:,}, read without it")
        elif size:
            cause = "does not hold the scores that the saved state has written"
            raise InputError(
                cause, "Choose a new name, or start again with --fresh", str(self.path)
            )
        else:
            note(f"{self.path} will lack the first {counted(rows, 'flow')}, read before")

    def keep_all(self) -> None:
        """Keep the scores after the mark too: a stream will not give their flows again."""
        if self._size:
            self._size = self.path.stat().st_size

    def append(self, scores: pd.DataFrame) -> None:
        """Add these lines. The first call replaces what an earlier watch left."""
        if self._size and not self.is_stream and not self._reaches(self._size):
            self._size = 0  # it was rotated away
        content = appended(scores, self._type, header=not self._size)
        save_from(self.path, self._size, content)
        self._size += len(content)

    def _reaches(self, size: int) -> bool:
        return self.path.exists() and self.path.stat().st_size >= size

    def _tail(self, size: int) -> str:
        if self.is_stream or not size or not self._reaches(size):
            return ""
        with naming_write_errors(self.path), self.path.open("rb") as file:
            file.seek(max(size - _TAIL_BYTES, 0))
            return hashlib.sha256(file.read(min(size, _TAIL_BYTES))).hexdigest()
