"""The files that a step reads: naming them in a study, finding them again, and checking them."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hettui.api.study.file import Checksum, Study
from hettui.api.study.step import OF_DATASET, REFERENCES, SAMPLE
from hettui.core.errors import InputError
from hettui.core.paths import sample_file
from hettui.core.progress import Progress
from hettui.core.wording import first_few
from hettui.engine.report.inputs import sha256_of
from hettui.readers.io.files import File, list_files, naming_os_errors, stamps_of

Stamp = tuple[int, int]


class Absent(InputError):
    """A dataset that the user has not downloaded, which costs only its own steps."""


@dataclass(frozen=True)
class StudyInputs:
    """A study's files on this machine. Each is summed once, and must stay as it was first seen."""

    study: Study
    root: Path
    """The study's folder, or the one that the user gave in its place."""
    _stamps: dict[Path, Stamp] = field(default_factory=dict)
    _sums: dict[Path, Checksum] = field(default_factory=dict)

    def name_of(self, given: str) -> str:
        """What the study calls a path that was typed."""
        path = Path(given).expanduser() if given.startswith("~/") else Path(given)
        if path == sample_file():
            return SAMPLE
        _files_at(path)
        # A link beside the study moves with it, which its target does not.
        plain = Path(os.path.abspath(path))  # noqa: PTH100 (Path's own keeps `..`)
        if not (plain.is_relative_to(self.root) and plain.resolve() == path.resolve()):
            plain = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
        name = os.path.relpath(plain, self.root)
        return f"./{name}" if name.startswith(REFERENCES) else name

    def paths(self, name: str) -> list[Path]:
        """Where the study's `name` is here. Only a dataset can be several paths."""
        if name.startswith(OF_DATASET):
            return self._downloaded(name.removeprefix(OF_DATASET))
        return [sample_file() if name == SAMPLE else self.root / name]

    def listed(self, name: str) -> dict[str, Path]:
        """Each file behind `name`, by its name in the study."""
        files = [file for path in self.paths(name) for file in _files_at(path)]
        for file in files:
            with naming_os_errors():
                self._stamps.setdefault(file.path, stamps_of([file])[str(file.real)])
        if name == SAMPLE:
            return {name: sample_file()}
        return {str(file.path).removeprefix(f"{self.root}/"): file.path for file in files}

    def summed(self, names: Iterable[str], progress: Progress) -> dict[str, Checksum]:
        """The checksum of each file behind `names`."""
        files = {file: path for name in names for file, path in self.listed(name).items()}
        for path in files.values():
            if path not in self._sums:
                stamp = self._stamps[path]
                self._sums[path] = Checksum(stamp[0], sha256_of(path, stamp, progress))
        return {file: self._sums[path] for file, path in files.items()}

    def check(self, names: Iterable[str], progress: Progress) -> None:
        """Refuse, by name, every file that is missing, has changed or is new in its folder."""
        faults = [one for name in dict.fromkeys(names) for one in self._faults(name, progress)]
        if faults:
            fix = "Restore the data, or accept it as it is by deleting its lines under [inputs]"
            raise InputError(first_few(list(dict.fromkeys(faults))), fix, str(self.study.path))

    def check_unchanged(self, names: Iterable[str]) -> None:
        """Refuse a file that was written to since it was first seen, as while a step read it."""
        for file, path in (one for name in names for one in self.listed(name).items()):
            status = path.stat()
            if (status.st_size, status.st_mtime_ns) != self._stamps[path]:
                raise InputError("changed during the work", "Try again once it is written", file)

    def _faults(self, name: str, progress: Progress) -> list[str]:
        if not all(map(os.path.exists, self.paths(name))):
            return [f"{name} is missing"]
        now = self.summed([name], progress)
        recorded = self.study.inputs
        within = [one for one in recorded if Path(one).is_relative_to(name)]
        changed = [one for one, held in now.items() if recorded.get(one, held) != held]
        gone = [one for one in within if not os.path.exists(self.paths(one)[0])]  # noqa: PTH110
        is_whole = within and any(name in step.files for step in self.study.steps)
        added = [one for one in now if one not in recorded] if is_whole else []
        return [
            *(f"{one} has changed" for one in changed),
            *(f"{one} is missing" for one in gone),
            *(f"{one} is new" for one in added),
        ]

    def _downloaded(self, dataset: str) -> list[Path]:
        patterns = self.study.datasets.get(dataset)
        if not patterns:
            raise InputError(f"has no {dataset} under [datasets]", file=str(self.study.path))
        for pattern in patterns:
            found = sorted(path for path in self._tree if _matches(path, pattern))
            if len({path.name for path in found}) < len(found):
                places = first_few([str(path.relative_to(self.root)) for path in found])
                raise InputError(f"{dataset} is there twice: {places}", "Keep one copy")
            if found:
                return found
        raise Absent(f"{dataset} was not found: no file is called {' or '.join(patterns)}")

    @cached_property
    def _tree(self) -> list[Path]:
        with suppress(InputError), naming_os_errors():  # an empty folder has no dataset
            return [file.path for file in list_files([self.root])]
        return []


def described(checksums: Mapping[str, Checksum]) -> list[dict[str, Any]]:
    """Files as a result's JSON names them."""
    return [{"file": file, **held._asdict()} for file, held in checksums.items()]


def _matches(path: Path, pattern: str) -> bool:
    return bool(Path(pattern).parts) and Path(str(path).lower()).match(pattern.lower())


def _files_at(path: Path) -> list[File]:
    with naming_os_errors():
        files = list_files([path])
    if any(file.is_stream for file in files):
        cause = "is a stream, which a study cannot read again"
        raise InputError(cause, "Save it to a file first", files[0].name)
    return files
