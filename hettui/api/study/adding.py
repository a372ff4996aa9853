"""Adding a step to a study, from a command or from the workbench."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import tomlkit

from hettui.api.study.beside import copied_verdicts
from hettui.api.study.file import Checksum, Document, Study, editing, inline, table_of
from hettui.api.study.inputs import StudyInputs
from hettui.api.study.step import OF_STEP, Step
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.saving import check_target, is_stream

_SHOW_VERDICTS = ("detect", "report")


class NewStep:
    """A step on its way into a study. Making one refuses what could not be added, before any work.

    `written` holds the command's extra files, by option.
    """

    def __init__(
        self, path: Path, words: Sequence[str], written: Mapping[str, Path], progress: Progress
    ) -> None:
        given = Step.of_words(words)
        typed = given.without("verdicts")  # which the command may yet write
        self._given = given
        check_target(path, typed.files)
        self._inputs = inputs_of(path, typed.files)
        self._read = typed.files
        self._written = {name: one for name, one in written.items() if not is_stream(one)}
        options = {name: one for name, one in typed.options.items() if name not in written}
        options |= {name: (one.name,) for name, one in self._written.items()}
        step = replace(typed, options=options)
        self._step = step.with_files(lambda given: [self._name_of(given, progress)])
        self._names = self._inputs.read_by(self._step)
        self._inputs.check(self._names, progress)
        require_text(self._step.words)

    def add(self, note: str, progress: Progress) -> str:
        """Save it, unless the study has it already, and say what was done."""
        inputs = self._inputs
        require_text([note])
        inputs.check_unchanged(self._names)
        checksums = inputs.summed(self._names, progress)
        wrote = {
            path.name: _sha256(inputs, str(path.absolute()), progress)
            for path in self._written.values()
        }
        step = self._with_verdicts()
        with editing(inputs.study.path, self._read) as (study, document):
            record_inputs(document, checksums)
            is_new = step not in study.steps
            if is_new:
                _append(document, replace(step, name=_free_name(study, step.command)))
            place = (*study.steps, step).index(step)
            table = document["steps"][place]
            if note not in (noted := table.get("note", "")):
                table["note"] = f"{noted} {note}".strip()
            if wrote and wrote != table.get("wrote"):
                table["wrote"] = inline(wrote)
            if is_new:
                _set_apart(document)
        said = "is now" if is_new else "was already"
        return f"{step.command} {said} step {place + 1} of {study.path}"

    def _with_verdicts(self) -> Step:
        """They get no checksum, since they change no number and are added to later."""
        step = self._step
        files = [Path(str(one)) for one in self._given.options.get("verdicts", ())]
        if not files and step.command in _SHOW_VERDICTS:
            files += filter(None, [copied_verdicts(self._inputs.study, self._given.data)])
        names = tuple(self._inputs.name_of(str(file)) for file in files if file.is_file())
        return replace(step, options={**step.options, "verdicts": names}) if names else step

    def _name_of(self, given: str, progress: Progress) -> str:
        """A file that an earlier step wrote is named for that step, so it need not be handed on."""
        name = self._inputs.name_of(given)
        file = Path(name).name
        for step in self._inputs.study.steps:
            if file in step.wrote and step.wrote[file] == _sha256(self._inputs, name, progress):
                return f"{OF_STEP}{step.name}/{file}"
        return name


def inputs_of(path: Path, read: Iterable[str | Path]) -> StudyInputs:
    """The inputs of the study at `path`, new if need be, which must not lie among them."""
    study = Study.read(path, or_new=True)
    for one in read:
        if study.folder.is_relative_to(os.path.realpath(one)):
            cause = f"would lie in {one}, which is read as data"
            raise InputError(cause, "Keep the study beside that folder", str(path))
    return StudyInputs(study, study.folder)


def record_inputs(document: Document, checksums: Mapping[str, Checksum]) -> None:
    """Add the checksums that a study lacks."""
    require_text(checksums)
    for name, held in checksums.items():
        table = document.setdefault("inputs", tomlkit.table())
        if name not in table:
            table[name] = inline(held._asdict())


def require_text(words: Iterable[str]) -> None:
    """TOML has no way to write a byte that is no character, as a file's name may hold."""
    for word in words:
        if any("\ud800" <= character <= "\udfff" for character in word):
            raise InputError("is not UTF-8, so a study cannot hold it", "Rename it", word)


def _sha256(inputs: StudyInputs, name: str, progress: Progress) -> str:
    return next(iter(inputs.summed([name], progress).values())).sha256


def _free_name(study: Study, command: str) -> str:
    names = (f"{command}-{number}" if number > 1 else command for number in count(1))
    return next(name for name in names if all(name != step.name for step in study.steps))


def _append(document: Document, step: Step) -> None:
    table = tomlkit.table()
    table.update(name=step.name, command=step.command)
    table.update(table_of({"data": step.data, **step.options}))
    document.setdefault("steps", tomlkit.aot())
    document["steps"].append(table)


def _set_apart(document: Document) -> None:
    """Give the last step a blank line: below it if there is one above already, and else above."""
    *earlier, last = document["steps"]
    if earlier and earlier[-1].as_string().endswith("\n\n"):
        last.add(tomlkit.nl())
    else:
        last.trivia.indent = "\n"
