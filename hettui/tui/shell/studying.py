"""The workbench's side of a study: adding a step, keeping its place, and going back to it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from hettui.api.detect import open_baseline
from hettui.api.loading import open_flows
from hettui.api.options import LoadOptions
from hettui.api.study.adding import NewStep
from hettui.api.study.beside import beside, copied_safelist, copied_verdicts, files_folder
from hettui.api.study.file import Study
from hettui.api.study.place import Place, read_place, save_place
from hettui.api.study.step import Step
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.models.settings import CompareSettings
from hettui.engine.report.inputs import with_short_names
from hettui.readers.io.files import list_files, naming_os_errors, stamps_of
from hettui.tui.dialogs.questions import Ask, AskPath
from hettui.tui.panels.base import WRITING, Host, Panel
from hettui.tui.shell.tabs import TABS, Tab
from hettui.tui.state.comparison import ModelComparison
from hettui.tui.state.dataset import Dataset, DataSource

_TAB_OF_COMMAND = {
    "map": "mapping",
    "explain": "mapping",
    "firmness": "mapping",
    "sweep": "replay",
    "detect": "incidents",
    "train": "models",
    "compare": "models",
}


def add_step(panel: Panel) -> None:
    """Add the panel's analysis to the open study, or ask for one."""

    def ask_for_note(path: Path) -> None:
        hint = f"Enter adds it to {path.name}, with any note that you type."
        Ask("Add this step", note=hint).ask(lambda note: _add(panel, path, note.strip()))

    if panel.dataset.study:
        ask_for_note(panel.dataset.study)
    else:
        hint = "A new study, or one to add to. `hettui run` repeats it, and `hettui FILE` opens it."
        AskPath("Study", "study.toml", hint).ask(ask_for_note)


def _add(panel: Panel, path: Path, note: str) -> None:
    dataset = panel.dataset

    def prepare(_: Progress) -> None:
        _require_unchanged(dataset)
        _save_baseline(dataset, path)

    def add(_: None) -> None:
        words = panel.command()
        keep = place_keeper(panel.workbench, dataset, path)

        def work(progress: Progress) -> str:
            if words is None or words[0] == "watch":
                said = f"No step gives this screen. Your place is kept in {path}"
            else:
                said = NewStep(path, _with_own_safelist(words, path), {}, progress).add(
                    note, progress
                )
            keep(progress)
            return said

        panel.run(work, added, slot=f"{WRITING}{path}")

    def added(said: str) -> None:
        dataset.study = path
        dataset.inputs.append(path)
        panel.notify(said)

    panel.run(prepare, add, slot=f"{WRITING}{path}")


def _with_own_safelist(words: list[str], path: Path) -> list[str]:
    step = Step.of_words(words)
    if "safelist" not in step.options:
        return words
    copy = copied_safelist(Study.read(path, or_new=True), Path(str(step.options["safelist"][0])))
    return replace(step, options={**step.options, "safelist": (str(copy),)}).words


def place_keeper(workbench: Host, dataset: Dataset, path: Path) -> Callable[[Progress], None]:
    """What saves the workbench as it is now in a study. Call the result on a thread."""
    title = workbench.navigator.tab_title
    compared = dataset.comparison
    is_current = compared.settings == workbench.preferences.settings(CompareSettings)
    models = compared.models if is_current else {}
    detect = workbench.preferences.settings(DetectSettings)
    settings = workbench.preferences.in_force()

    def keep(progress: Progress) -> None:
        _require_unchanged(dataset)
        _save_baseline(dataset, path)
        if not detect.verdicts:
            copy = copied_verdicts(Study.read(path, or_new=True), dataset.source.paths)
            settings[detect.SECTION] = Step.of_words(
                ["", *replace(detect, verdicts=copy).arguments()]
            )
        files = {"test": compared.test_path, "baseline": dataset.active_baseline.saved_at}
        words = [f"--{option}={file}" for option, file in files.items() if file]
        opened = Step.of_words(dataset.source.command("", *words))
        save_place(path, Place(opened, title, settings, models), progress)

    return keep


def open_study(path: Path, progress: Progress) -> Dataset:
    """A study's data, with all that was in use when it was left."""
    place = read_place(path, progress)
    source = DataSource(tuple(map(Path, place.opened.data)), place.opened.settings(LoadOptions))
    flows = with_short_names(open_flows(source.paths, source.options, progress))
    dataset = Dataset(source, flows)
    dataset.study = path
    dataset.place = replace(place, models={})
    dataset.inputs += [path, *place.opened.files]
    compare = place.settings.get(CompareSettings.SECTION)
    settings = compare.settings(CompareSettings) if compare else CompareSettings()
    dataset.comparison = ModelComparison(place.file("test"), settings, place.models)
    if baseline := place.file("baseline"):
        known = open_baseline(baseline, source.options, progress, flows)
        dataset.active_baseline.use(known, baseline)
    return dataset


def go_back(workbench: Host, place: Place) -> Tab:
    """Put a study's settings in force, say what is missing, and give its tab."""
    workbench.preferences.start_from(place.settings)
    if place.left_out:
        workbench.notify(" ".join(place.left_out), severity="warning")
    title = _TAB_OF_COMMAND.get(place.panel, place.panel.lower())
    return next((tab for tab in TABS if tab.title.lower() == title), TABS[0])


def _save_baseline(dataset: Dataset, path: Path) -> None:
    """One that was made here goes beside the study. An earlier step may name an earlier one."""
    active = dataset.active_baseline
    if not active.saved_at and not active.baseline.is_empty:
        study = Study.read(path, or_new=True)
        names = (f"{number}.baseline" for number in count(1))
        file = beside(study, next(one for one in names if not (files_folder(study) / one).exists()))
        active.baseline.save(file, dataset.inputs)
        active.use(active.baseline, file)


def _require_unchanged(dataset: Dataset) -> None:
    """Or the study would record a checksum that is not that of the flows on screen."""
    stamps = dataset.flows.origin.stamps
    with naming_os_errors():
        now = stamps_of(list_files(dataset.source.paths))
    if now != stamps:
        raise InputError("has changed since it was read", "Open it again", dataset.source.name)
