"""Finding the datasets that a study names in a folder of downloads, however they were unpacked."""

import filecmp
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hettui.api.study.file import Dataset
from hettui.core.errors import InputError
from hettui.readers.io.files import is_hidden, list_files, naming_os_errors

_PACKED = re.compile(r"\.(gz|bz2|xz|zst|zip)$")


class Absent(InputError):
    """A dataset that cannot be found, which costs only its own steps."""


@dataclass(frozen=True)
class Downloads:
    """The files anywhere below a folder."""

    folder: Path
    datasets: Mapping[str, Dataset]

    def files(self, name: str) -> list[Path]:
        """One copy of each of a dataset's files."""
        dataset = self.datasets[name]
        with naming_os_errors():
            if known := [path for path, size in self._sizes.items() if size == dataset.bytes]:
                return known[:1]
            taken = {one.bytes for one in self.datasets.values()}
            free = [path for path, size in self._sizes.items() if size not in taken]
            for pattern in dataset.patterns:
                if found := [path for path in free if _matches(path, pattern)]:
                    return self._once_each(name, found)
        names = " or ".join(dataset.patterns)
        source = f" from {dataset.source}" if dataset.source else ""
        raise Absent(f"{name} was not found. It needs {names}{source}")

    def shortfall(self, name: str) -> str | None:
        """A sentence, if only some of a dataset's files are there."""
        dataset = self.datasets[name]
        files = self.files(name)
        is_archive = any(_plain(path).suffix == "" and _is_packed(path) for path in files)
        if is_archive or len(files) >= dataset.parts:
            return None
        return f"{name} has only {len(files)} of its {dataset.parts} files, so its figures differ."

    def _once_each(self, name: str, found: list[Path]) -> list[Path]:
        """The fullest folder's copy is taken, and an unpacked one before its archive."""
        beside = Counter(path.parent for path in found)
        chosen: dict[str, Path] = {}
        for path in sorted(found, key=lambda one: (_is_packed(one), -beside[one.parent], one)):
            first = chosen.setdefault(_plain(path).name, path)
            if first.name == path.name and first != path and not filecmp.cmp(first, path, False):
                both = " and ".join(str(one.relative_to(self.folder)) for one in (first, path))
                raise Absent(f"{name} has two copies that differ, {both}. Keep one")
        return sorted(chosen.values())

    @cached_property
    def _sizes(self) -> dict[Path, int]:
        """Of each file that has the name of some dataset's."""
        patterns = [pattern for one in self.datasets.values() for pattern in one.patterns]
        paths: list[Path] = []
        for top in sorted(one for one in self.folder.iterdir() if not is_hidden(one.name)):
            with suppress(InputError, OSError):  # it is empty, or closed as lost+found is
                paths += [file.path for file in list_files([top]) if not file.is_stream]
        named = (path for path in paths if any(_matches(path, one) for one in patterns))
        return {path: path.stat().st_size for path in named}


def _matches(path: Path, pattern: str) -> bool:
    names = (Path(str(path).lower()), _plain(path))
    return bool(Path(pattern).parts) and any(one.match(pattern.lower()) for one in names)


def _plain(path: Path) -> Path:
    return Path(_PACKED.sub("", str(path).lower()))


def _is_packed(path: Path) -> bool:
    return bool(_PACKED.search(path.name.lower()))
