"""Running a study into a folder of tables, figures and one report."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from hettui.api.study.file import Study
from hettui.api.study.inputs import StudyInputs, described
from hettui.api.study.settings import RunSettings, study_file
from hettui.api.study.step import OF_STEP
from hettui.cli.output import Output, terminal_progress
from hettui.cli.study.plan import Call, Commands, Planner
from hettui.cli.study.recording import diverted, groups_of
from hettui.core.errors import HettuiError, InputError
from hettui.core.saving import check_targets, naming_write_errors, save_text
from hettui.core.wording import first_few
from hettui.version import VERSION
from hettui.views.document import View
from hettui.views.formats.saving import save_pieces
from hettui.views.study import Outcome, StudyResult, step_files, study_page, with_names

_REPORT = "report.html"


def run_study(
    commands: Commands,
    path: Path,
    folder: Path,
    settings: RunSettings,
    say: Callable[[str], object],
) -> StudyResult:
    """Check everything, and then run each step. One that fails costs only itself."""
    study = Study.read(study_file(path))
    for slip in study.slips:
        say(slip)
    if not study.steps:
        raise InputError("has no steps", "Add one with --study on any analysis", str(path))
    if settings.data and not settings.data.is_dir():
        raise InputError("is not a folder", "Give --data the folder of data", str(settings.data))
    inputs = StudyInputs(study, settings.data.resolve() if settings.data else study.folder)
    output = Path(os.path.realpath(folder))
    calls = Planner(commands, inputs, output, settings.allow).calls()
    ready = [call for call in calls if not call.absent]
    for reason in dict.fromkeys(reason for call in calls for reason in call.absent):
        steps = [call.step.name for call in calls if reason in call.absent]
        say(f"skipping {first_few(steps)}: {reason}")
    if not ready:
        raise InputError("none of its datasets was found", "Give --data FOLDER", str(path))
    names = [name for call in ready for name in call.reads]
    with terminal_progress() as progress:
        inputs.check(names, progress)
        checksums = inputs.summed(names, progress)
    read = [study.path, *(one for name in names for one in inputs.paths(name))]
    _make_folders(output, ready, read)
    outcomes: list[Outcome] = []
    for call in calls:
        if not call.absent:
            say(f"step {ready.index(call) + 1} of {len(ready)}: {call.step.name}")
        outcomes.append(_outcome(call, inputs, read, outcomes))
        if outcomes[-1].state == "failed":
            say(f"failed: {outcomes[-1].reason}")
    lines = [line | {"recorded": line["file"] in study.inputs} for line in described(checksums)]
    cautions = [*inputs.shortfalls(names), *_cautions(study, checksums, output, outcomes)]
    report = folder / _REPORT
    result = StudyResult(study.title, study.notes, lines, tuple(outcomes), report, cautions)
    save_text(output / _REPORT, study_page(result), read)
    return result


def _outcome(call: Call, inputs: StudyInputs, read: list[Path], earlier: list[Outcome]) -> Outcome:
    step = call.step
    outcome = Outcome(step.name, step.words, step.note, call.folder.name)
    if call.absent:
        return replace(outcome, state="skipped", reason=" ".join(call.absent))
    try:
        for other in earlier:  # an older run may have left the file that it failed to write
            if other.reason and any(f.startswith(f"{OF_STEP}{other.name}/") for f in step.files):
                raise InputError(f"it needs a file of {other.name}, which {other.state}")
        view, written = _called(call)
        inputs.check_unchanged(call.reads)
        if view:
            with terminal_progress() as progress:
                checksums = inputs.summed(call.reads, progress)
                for name, path in call.made.items():
                    [checksums[name]] = inputs.summed([path], progress).values()
                named = {"inputs": described(checksums)}
                view = with_names(replace(view, data={**view.data, **named}), call.names)
                for name, pieces in step_files(step.name, view, progress):
                    save_pieces(call.folder / name, pieces, [*read, *call.written.values()])
                    written.append(name)
    except HettuiError as error:
        return replace(outcome, state="failed", reason=with_names(str(error), call.names))
    return outcome.done(view, [*written, *call.written])


def _called(call: Call) -> tuple[View | None, list[str]]:
    """The command's view. `report` gives none, and writes its own page."""
    views: list[View] = []
    page = call.folder / _REPORT
    output = cast(Output, cast(Any, groups_of(call.command)["output"])(output=page))
    call.command(paths=call.paths, output=diverted(output, views.append), **call.settings)
    return (views[0], []) if views else (None, [page.name])


def _make_folders(output: Path, calls: list[Call], read: list[Path]) -> None:
    folders = [call.folder for call in calls]
    for folder in (output, *folders):
        for path in read:
            if folder.is_relative_to(path.resolve()):
                raise InputError("is among the data", "Choose another folder", str(folder))
    with naming_write_errors(output):
        for path in (output / _REPORT, *_with_contents(folders)):
            _refuse_link(path)
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
    check_targets([output / _REPORT, *(f for call in calls for f in call.written.values())], read)
    with naming_write_errors(output):  # or a run that is stopped would leave an older one's report
        (output / _REPORT).unlink(missing_ok=True)


def _cautions(
    study: Study, read: Iterable[str], output: Path, outcomes: list[Outcome]
) -> Iterator[str]:
    if study.made_with not in ("", VERSION):
        yield f"The study was begun with hettui {study.made_with}, not {VERSION}."
    if unknown := [file for file in read if file not in study.inputs]:
        yield f"The study has no checksum to hold against {first_few(unknown, 3)}."
    if older := _left_over(output, outcomes):
        yield f"This run did not write {first_few(older, 3)}."


def _left_over(output: Path, outcomes: list[Outcome]) -> list[str]:
    """The steps' folders and files that an earlier run wrote, and this one did not."""
    written = {one.folder: one.files for one in outcomes}
    with naming_write_errors(output):
        ended = {path.parent.name for path in output.glob("[0-9][0-9]*/result.json")}
        files = [path for name in written for path in (output / name).glob("*")]
    older = [f"{f.parent.name}/{f.name}" for f in files if f.name not in written[f.parent.name]]
    return sorted([*(f"{name}/" for name in ended - written.keys()), *older])


def _with_contents(folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        yield folder
        if folder.is_dir():
            yield from folder.iterdir()


def _refuse_link(path: Path) -> None:
    """A folder that came with a study could hold links to anywhere."""
    if os.path.lexists(path):
        status = path.lstat()
        is_plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1
        if not (is_plain or stat.S_ISDIR(status.st_mode)):
            cause = "is a link or a device, which could lead out of the folder"
            raise InputError(cause, "Remove it, or choose a new folder", str(path))
