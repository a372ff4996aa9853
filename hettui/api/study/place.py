"""Where the workbench was left: a study's `[workbench]` table, and the files saved beside it."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomlkit

from hettui.api.study.adding import inputs_of, record_inputs, require_text
from hettui.api.study.beside import beside, files_folder
from hettui.api.study.file import (
    Checksum,
    Document,
    Study,
    editing,
    entry,
    inline,
    naming_faults,
    options_of,
    step_of,
    subtable,
    table_of,
)
from hettui.api.study.inputs import StudyInputs
from hettui.api.study.models import FINDINGS, KeptModel
from hettui.api.study.step import OF_STEP, Step
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.saving import naming_write_errors
from hettui.version import VERSION

_EDITED = ("safelist", "indicators", "verdicts")
"""Files that change as the work goes on, and so have no checksum here."""
_SEVERAL_DATASETS = ("compare-mappings", "transfer", "evaluate")
_PARTS = ("panel", "settings", "models")
_MODEL_FILE = re.compile(r"[a-z-]+-[0-9a-f]{12}\.model")


@dataclass(frozen=True)
class Place:
    """All paths are those of this machine."""

    opened: Step
    """The data, with its loading options and the other files in use, such as `test`."""
    panel: str = ""
    settings: Mapping[str, Step] = field(default_factory=dict)
    """By section, what differs from the built-in defaults."""
    models: Mapping[str, KeptModel] = field(default_factory=dict)
    """Those that the settings of `compare` give on this data."""
    left_out: tuple[str, ...] = ()
    """What was not restored, and why."""
    outside: frozenset[Path] = frozenset()
    """The files that a key would add to, and that lie outside the study's folder."""

    def file(self, option: str) -> Path | None:
        """The file in use as `test`, `baseline` and so on."""
        return next((Path(str(one)) for one in self.opened.options.get(option, ())), None)


def read_place(path: Path, progress: Progress) -> Place:
    """Check the data, and load the models. Code and schedulers that a study names are left out."""
    study = Study.read(path)
    inputs = StudyInputs(study, study.folder)
    with naming_faults(path):
        named = _named_place(study)
        kept = subtable(study.workbench, "models")
    inputs.check(_pinned(named), progress)

    def located(step: Step) -> Step:
        return step.with_files(lambda name: list(map(str, inputs.paths(name))))

    settings = {}
    left_out = []
    for section, step in named.settings.items():
        here = located(step)
        left_out += [f"{Path(one).name} is code, and was left out." for one in here.code]
        usable = _with_edited_files(here)
        left_out += [f"No {one} file was found." for one in here.options.keys() - usable.options]
        settings[section] = usable.without("model", "detector") if here.code else usable
    models = {}
    checksums = inputs.summed(_trained_on(named).files, progress)
    for name in kept:
        progress(f"Loading {name}", 0, 0)
        try:
            models[name] = KeptModel.load(_model_file(study, name, named, checksums))
        except InputError:
            left_out.append(f"No saved {name} fits this data and these settings.")
    opened = located(named.opened).without("scheduler")
    edited = (path for step in settings.values() for path in _edited_files(step).values())
    outside = frozenset(one for one in edited if not one.resolve().is_relative_to(study.folder))
    return Place(opened, named.panel, settings, models, tuple(left_out), outside)


def save_place(path: Path, place: Place, progress: Progress) -> None:
    """Write the `[workbench]` table, and any model that is not yet beside the study."""
    inputs = inputs_of(path, place.opened.files)
    study = inputs.study

    def named(step: Step) -> Step:
        result = _with_edited_files(step).with_files(lambda given: [inputs.name_of(given)])
        require_text(result.words)
        return result

    settings = {section: named(one) for section, one in place.settings.items() if one.options}
    place = replace(place, opened=named(place.opened), settings=settings)
    # Summing again what the study has recorded would make quitting slow.
    files = [file for name in _pinned(place) for file in inputs.listed(name)]
    new = inputs.summed([file for file in files if file not in study.inputs], progress)
    known = {**study.inputs, **new}
    trained_on = {f: known[f] for name in _trained_on(place).files for f in inputs.listed(name)}
    models = {}
    for name, kept in place.models.items():
        progress(f"Saving {name}", 0, 0)
        file = _model_file(study, name, place, trained_on)
        if file != kept.file or not file.is_file():
            findings = beside(study, file.stem + FINDINGS)
            kept.save(beside(study, file.name), findings, place.opened.files)
        models[name] = {"file": f"{file.parent.name}/{file.name}"}
    with editing(path) as (study, document):
        record_inputs(document, new)
        _write(document, place, models)
    _remove_replaced(study, models)


def _named_place(study: Study) -> Place:
    """As the study has it. One that only commands have written is left at its last step."""
    table = study.workbench
    if table:
        sections = subtable(table, "settings")
        settings = {name: Step(name, (), options_of(subtable(sections, name))) for name in sections}
        opened = step_of({key: one for key, one in table.items() if key not in _PARTS})
        place = Place(opened, entry(table, "panel", ""), settings)
    else:
        steps = [one for one in study.steps if not any(f.startswith(OF_STEP) for f in one.files)]
        last = steps[-1] if steps else Step("", (), {})
        alike = {one.command: replace(one, data=()) for one in steps if one.data == last.data}
        takes_each = last.command in _SEVERAL_DATASETS or "each" in last.options
        opened = replace(last, data=last.data[:1] if takes_each else last.data)
        place = Place(opened.without("detector", "model"), last.command, alike)
    if not place.opened.data:
        raise ValueError("it names no data to open")
    return place


def _pinned(place: Place) -> list[str]:
    steps = (place.opened, *place.settings.values())
    return [name for step in steps for name in step.without(*_EDITED).files]


def _trained_on(place: Place) -> Step:
    return place.opened.without("baseline", *_EDITED)


def _edited_files(step: Step) -> dict[str, Path]:
    return {name: Path(str(one)) for name in _EDITED for one in step.options.get(name, ())}


def _with_edited_files(step: Step) -> Step:
    """Without those that are absent or empty, or a key could write wherever a study says."""
    paths = _edited_files(step)
    usable = [name for name, one in paths.items() if os.path.isfile(one) and one.stat().st_size]  # noqa: PTH113
    return step.without(*(paths.keys() - usable))


def _model_file(study: Study, name: str, place: Place, data: Mapping[str, Checksum]) -> Path:
    """Named for all that decides its training rows, so it is never measured on one of them."""
    compare = place.settings.get("compare", Step("", (), {}))
    steps = (_trained_on(place), compare)
    facts = [VERSION, sorted(data.items()), *(sorted(one.options.items()) for one in steps)]
    file = f"{name}-{hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]}.model"
    if not _MODEL_FILE.fullmatch(file):
        raise InputError(f"{name} is not a model")
    return files_folder(study) / file


def _write(document: Document, place: Place, models: Mapping[str, Any]) -> None:
    """Only what has changed is touched, so comments beside the rest stay."""
    wanted = {
        "panel": place.panel,
        **table_of({"data": place.opened.data, **place.opened.options}),
        "settings": {name: table_of(one.options) for name, one in place.settings.items()},
        "models": models,
    }
    table = document.setdefault("workbench", tomlkit.table())
    for key in [key for key in table if wanted.get(key, {}) == {}]:
        del table[key]
    for key, value in wanted.items():
        if value != {} and table.get(key) != value:
            is_table = isinstance(value, dict)
            table[key] = {name: inline(one) for name, one in value.items()} if is_table else value


def _remove_replaced(before: Study, models: Mapping[str, Any]) -> None:
    """The files of each model that was trained again, unless a step reads them."""
    folder = files_folder(before)
    wanted = {*(one["file"] for one in models.values()), *before.inputs}
    with naming_faults(before.path), naming_write_errors(folder):
        earlier = subtable(before.workbench, "models")
        for name in earlier.keys() & models.keys():
            file = Path(entry(subtable(earlier, name), "file", "")).name
            is_own = _MODEL_FILE.fullmatch(file) and not folder.is_symlink()
            if is_own and f"{folder.name}/{file}" not in wanted:
                (folder / file).unlink(missing_ok=True)
                (folder / file).with_suffix(FINDINGS).unlink(missing_ok=True)
