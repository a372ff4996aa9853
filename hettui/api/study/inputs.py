"""The files that a step reads: naming them in a study, finding them again, and checking them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hettui.api.study.downloads import Downloads
from hettui.api.study.file import Checksum, Study
from hettui.api.study.step import OF_DATASET, OF_STEP, REFERENCES, SAMPLE, Step
from hettui.core.errors import InputError
from hettui.core.paths import sample_file
from hettui.core.progress import Progress
from hettui.core.wording import first_few
from hettui.engine.detect.lists.safelist import read_safelist
from hettui.engine.report.inputs import sha256_of
from hettui.readers.io.files import File, list_files, naming_os_errors, stamps_of

Stamp = tuple[int, int]
_MISSING = " is missing"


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
        if name == SAMPLE:
            return [sample_file()]
        places = (one for one in self._places(name) if os.path.exists(one))  # noqa: PTH110
        return [next(places, None) or next(self._places(name))]

    def read_by(self, step: Step) -> list[str]:
        """A step's inputs that no earlier step makes, with the lists that its safelist names."""
        names = [name for name in step.files if not name.startswith(OF_STEP)]
        for safelist in map(str, step.options.get("safelist", ())):
            with suppress(InputError):  # the check or the step says what is wrong
                names += self._lists_of(safelist)
        return names

    def listed(self, name: str) -> dict[str, Path]:
        """Each file behind `name`, by its name in the study."""
        paths = self.paths(name)
        files = [file for path in paths for file in _files_at(path)]
        for file in files:
            with naming_os_errors():
                self._stamps.setdefault(file.path, stamps_of([file])[str(file.real)])
        start, called = (self.root, "") if name.startswith(OF_DATASET) else (paths[0], name)
        return {str(called / file.path.relative_to(start)): file.path for file in files}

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
            if all(one.endswith(_MISSING) for one in faults):
                fix = f"Paths start from {self.root}, or from `hettui run --data FOLDER`"
            raise InputError(first_few(list(dict.fromkeys(faults))), fix, str(self.study.path))

    def check_unchanged(self, names: Iterable[str]) -> None:
        """Refuse a file that was written to since it was first seen, as while a step read it."""
        for file, path in (one for name in names for one in self.listed(name).items()):
            status = path.stat()
            if (status.st_size, status.st_mtime_ns) != self._stamps[path]:
                raise InputError("changed during the work", "Try again once it is written", file)

    def shortfalls(self, names: Iterable[str]) -> list[str]:
        """A sentence for each of the datasets among `names` that is there only in part."""
        datasets = [one.removeprefix(OF_DATASET) for one in names if one.startswith(OF_DATASET)]
        return list(filter(None, map(self._downloads.shortfall, dict.fromkeys(datasets))))

    def _lists_of(self, safelist: str) -> list[str]:
        path = self.paths(safelist)[0]
        return [
            str(Path(safelist).parent / file.relative_to(path.parent))
            if file.is_relative_to(path.parent)
            else self.name_of(str(file))
            for file in read_safelist(path if path.is_file() else None).list_files
        ]

    def _faults(self, name: str, progress: Progress) -> list[str]:
        if not all(map(os.path.exists, self.paths(name))):
            return [name + _MISSING]
        now = self.summed([name], progress)
        recorded = self.study.inputs
        within = self._recorded_in(name)
        changed = [one for one, held in now.items() if recorded.get(one, held) != held]
        gone = [one for one in within if one not in now]
        is_whole = within and any(name in step.files for step in self.study.steps)
        added = [one for one in now if one not in recorded] if is_whole else []
        return [
            *(f"{one} has changed" for one in changed),
            *(one + _MISSING for one in gone),
            *(f"{one} is new" for one in added),
        ]

    def _downloaded(self, dataset: str) -> list[Path]:
        if dataset not in self.study.datasets:
            raise InputError(f"has no {dataset} under [datasets]", file=str(self.study.path))
        return self._downloads.files(dataset)

    @cached_property
    def _downloads(self) -> Downloads:
        return Downloads(self.root, self.study.datasets)

    def _places(self, name: str) -> Iterator[Path]:
        """Another root stands for the study's folder, or for the one that holds all its data."""
        path = Path(name)
        yield path.expanduser() if name.startswith("~/") else self.root / path
        if self.root == self.study.folder:
            return
        # A file that is found by a guess must have a checksum to show that it is the one meant.
        is_recorded = bool(self._recorded_in(name))
        if is_recorded and path.is_relative_to(self._data_folder):
            yield self.root / path.relative_to(self._data_folder)
        if is_recorded or all(name not in step.data for step in self.study.steps):
            yield self.study.folder / path

    @cached_property
    def _data_folder(self) -> Path:
        """The innermost folder, as the study names it, that holds every step's recorded data."""
        data = (one for step in self.study.steps for one in step.data)
        above = [set(Path(file).parents) for one in data for file in self._recorded_in(one)]
        shared = set.intersection(*above) if above else set()
        return max(shared, key=lambda folder: len(folder.parts), default=Path())

    def _recorded_in(self, name: str) -> list[str]:
        return [one for one in self.study.inputs if Path(one).is_relative_to(name)]


def described(checksums: Mapping[str, Checksum]) -> list[dict[str, Any]]:
    """Files as a result's JSON names them."""
    return [{"file": file, **held._asdict()} for file, held in checksums.items()]


def _files_at(path: Path) -> list[File]:
    with naming_os_errors():
        files = list_files([path])
    if any(file.is_stream for file in files):
        cause = "is a stream, which a study cannot read again"
        raise InputError(cause, "Save it to a file first", files[0].name)
    return files
