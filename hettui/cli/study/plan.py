"""From a study's steps to calls of their commands. All that can be refused is refused here."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from hettui.api.study.downloads import Absent
from hettui.api.study.file import OF_THE_STEP, nearest
from hettui.api.study.inputs import StudyInputs
from hettui.api.study.step import NEVER, OF_STEP, REFERENCES, Step, built_in_names
from hettui.cli.study.recording import groups_of, written_options
from hettui.core.errors import InputError, SettingError
from hettui.core.paths import sample_file
from hettui.core.settings import Settings
from hettui.views.formats.choice import slug

Commands = Mapping[str, tuple[str, Callable[..., None]]]
"""By name, each command's summary and function."""


@dataclass(frozen=True, eq=False)
class Call:
    """A step, ready to run on this machine."""

    step: Step
    command: Callable[..., None]
    folder: Path
    """Where its files go."""
    paths: list[Path]
    settings: dict[str, Settings]
    written: dict[str, Path]
    """Its extra files, by name."""
    names: dict[str, str]
    """What its result should call each path."""
    absent: tuple[str, ...]
    """Why it cannot run: a line for each of its datasets that was not found."""
    reads: list[str]
    """The inputs that no earlier step makes."""
    made: dict[str, str]
    """The paths of the others, by their names in the study."""


@dataclass(frozen=True)
class Planner:
    """Checks each step as a command line would be, and against what the user allows."""

    commands: Commands
    inputs: StudyInputs
    output: Path
    allowed: Collection[str]

    def calls(self) -> list[Call]:
        """Every step, in order."""
        calls: list[Call] = []
        for number, step in enumerate(self.inputs.study.steps, 1):
            with self._naming(number, step):
                calls.append(self._call(step, self.output / _folder_name(number, step), calls))
        return calls

    def _call(self, step: Step, folder: Path, earlier: list[Call]) -> Call:
        if not step.command:
            slips = (f" Is {key} a slip?" for key in step.options if nearest(key, ["command"], 0.8))
            raise SettingError(f"it names no command.{''.join(slips)}")
        analyses = [name for name, (_, one) in self.commands.items() if groups_of(one)]
        if step.command not in analyses:
            cause = f"command must be one of {', '.join(analyses)}."
            raise SettingError(cause + nearest(step.command, analyses))
        command = self.commands[step.command][1]
        groups = {name: kind for name, kind in groups_of(command).items() if name != "output"}
        _check_names(step, groups.values())
        if not step.data:
            raise SettingError("it names no data.")
        absent: list[str] = []
        here = step.with_files(lambda name: self._located(name, earlier, absent))
        self._check_allowed(step, here)
        names = [name for kind in groups.values() for name in written_options(kind)]
        targets = {
            name: tuple(str(self._target(name, str(one), folder)) for one in step.options[name])
            for name in names
            if name in step.options
        }
        # Or the verdicts that this user keeps on the same log would get into the result.
        no_verdicts = {"verdicts": (os.devnull,)}
        short = {one: self._short(one) for one in (*here.files, *chain(*targets.values()))}
        paths_named = (name for name in step.files if not name.startswith(REFERENCES))
        short |= {str(self.inputs.paths(name)[0]): str(Path(name)) for name in paths_named}
        here = replace(here, options={**no_verdicts, **here.options, **targets})
        settings = {name: here.settings(kind) for name, kind in groups.items()}
        written = {Path(one).name: Path(one) for files in targets.values() for one in files}
        paths = list(map(Path, here.data))
        reads = [] if absent else self.inputs.read_by(step)
        of_steps = (name for name in step.files if name.startswith(OF_STEP))
        made = {name: self._located(name, earlier, [])[0] for name in of_steps}
        lacks = tuple(absent)
        return Call(step, command, folder, paths, settings, written, short, lacks, reads, made)

    def _short(self, path: str) -> str:
        for folder in (self.output, self.inputs.root, sample_file().parent):
            if path.startswith(f"{folder}/"):
                return path.removeprefix(f"{folder}/")
        return path

    def _located(self, name: str, earlier: list[Call], absent: list[str]) -> list[str]:
        if not name.startswith(OF_STEP):
            try:
                return list(map(str, self.inputs.paths(name)))
            except Absent as error:
                absent.append(str(error))
                return [str(self.inputs.root / "absent")]
        step, _, file = name.removeprefix(OF_STEP).rpartition("/")
        for call in reversed(earlier):
            if call.step.name == step and file in call.written:
                absent += call.absent
                return [str(call.written[file])]
        raise SettingError(f"no earlier step called {step} writes {file}.")

    def _check_allowed(self, step: Step, here: Step) -> None:
        # What counts as code depends on the files that are there, so `here` decides.
        if here.code and "code" not in self.allowed:
            name = here.code[0].removeprefix(f"{self.inputs.root}/")
            if near := nearest(name, built_in_names(), 0.8):
                raise SettingError(f"{name} is not built in.{near} Other code needs --allow code.")
            raise _refusal(f"{name} is not built in, and importing it would run its code", "code")
        if "scheduler" in step.options and "scheduler" not in self.allowed:
            raise _refusal("it would connect to a scheduler", "scheduler")

    def _target(self, option: str, name: str, folder: Path) -> Path:
        if name == Path(name).name and name not in ("", ".."):
            return folder / name
        if "writes" not in self.allowed:
            raise _refusal(f"{option} would write {name}, outside the step's folder", "writes")
        return Path(os.path.normpath(folder / name))

    @contextmanager
    def _naming(self, number: int, step: Step) -> Iterator[None]:
        try:
            yield
        except SettingError as error:
            cause = f"step {number} ({step.name or 'unnamed'}): {str(error).rstrip('.')}"
            raise InputError(cause, file=str(self.inputs.study.path)) from error


def _folder_name(number: int, step: Step) -> str:
    """The number keeps two steps apart, and nothing of a name can lead elsewhere."""
    return slug(f"{number:02} {step.name}")


def _check_names(step: Step, groups: Collection[type[Settings]]) -> None:
    known = [spec.option.removeprefix("--") for kind in groups for spec in kind.specs()]
    for name in step.options:
        if name not in known or name in NEVER:
            near = nearest(name, [*known, *OF_THE_STEP])
            raise SettingError(f"{step.command} has no setting {name} in a study.{near}")


def _refusal(cause: str, permission: str) -> SettingError:
    return SettingError(f"{cause}. If you trust this study, add --allow {permission}.")
