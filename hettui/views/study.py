"""A study that was run: each step's files, and the one report."""

import dataclasses
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, Literal, TypeVar, cast

import pandas as pd

from hettui.core.progress import Progress
from hettui.core.wording import counted
from hettui.views.document import Table, View
from hettui.views.formats.choice import named_tables, only_table
from hettui.views.formats.registry import FileType
from hettui.views.formats.saving import figure_files, file_pieces
from hettui.views.page import Section, page_text

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of one step."""

    name: str
    words: Sequence[str]
    """Its command, with paths as the study has them."""
    note: str
    folder: str
    state: Literal["done", "skipped", "failed"] = "done"
    reason: str = ""
    view: View | None = None
    files: Sequence[str] = ()

    def done(self, view: View | None, files: Sequence[str]) -> "Outcome":
        """With only what the report shows of `view`, so that the step's data can be freed."""
        if view:
            charts = tuple(view.charts())
            tables = tuple(map(_start_of, view.tables))
            view = View(view.title, view.facts, tables, {}, view.cautions, charts=lambda: charts)
        return replace(self, view=view, files=files)


@dataclass(frozen=True, eq=False)
class StudyResult:
    """What `run` gives."""

    title: str
    notes: str
    files: Sequence[Mapping[str, Any]]
    outcomes: tuple[Outcome, ...]
    report: Path
    cautions: Sequence[str]
    """Reasons why the numbers in the folder might not be the study's author's."""

    @property
    def inputs(self) -> pd.DataFrame:
        """`file`, `bytes`, `sha256`, and whether the study `recorded` that checksum."""
        return pd.DataFrame(self.files)

    @property
    def steps(self) -> pd.DataFrame:
        """Each `step`, its `state`, the `reason` if it is not done, and its `folder`."""
        lines = [(one.name, one.state, one.reason, one.folder) for one in self.outcomes]
        return pd.DataFrame(lines, columns=["step", "state", "reason", "folder"])

    @property
    def failed(self) -> list[str]:
        """The names of the steps that failed."""
        return [one.name for one in self.outcomes if one.state == "failed"]

    @property
    def tally(self) -> str:
        """As in `5 done, 2 skipped`."""
        counts = self.steps["state"].value_counts()
        return ", ".join(f"{count} {state}" for state, count in counts.items())


def study_view(result: StudyResult) -> View:
    """The steps and the inputs."""
    facts = {"Steps": result.tally, "Inputs": counted(len(result.files), "file")}
    if result.notes:
        facts["Notes"] = _one_line(result.notes)
    note = "sha256sum gives the same checksum. A recorded one was checked before any work."
    steps = result.steps if result.steps["reason"].any() else result.steps.drop(columns="reason")
    tables = (Table("Steps", steps), Table("Inputs", result.inputs, note))
    data = {"steps": result.steps, "inputs": result.inputs}
    return View(result.title, facts, tables, data, tuple(result.cautions))


def study_page(result: StudyResult) -> str:
    """One HTML page, with a section for each step that was not skipped."""
    summary = study_view(result)
    overview = Section.of("steps", View("Steps and inputs", {}, summary.tables, {}))
    sections = [_section(one) for one in result.outcomes if one.state != "skipped"]
    return page_text(summary, [overview, *sections], "html")


def step_files(step: str, view: View, progress: Progress) -> Iterator[tuple[str, Iterable[bytes]]]:
    """By name: the JSON, the unrounded main table, each table as LaTeX and CSV, and the figures."""
    yield "result.json", file_pieces(view, FileType("json"), progress)
    if view.tables:
        yield "result.csv", file_pieces(view, FileType("csv"), progress)
    for name, table in named_tables(view).items():
        if not table.long:
            alone = only_table(view, table, f"{step}-{name}")
            yield f"table-{name}.tex", file_pieces(alone, FileType("latex"), progress)
            yield f"table-{name}.csv", file_pieces(alone, FileType("csv"), progress)
    for name, content in figure_files(view, "pdf").items():
        yield f"figure-{name}", [content]


def with_names(value: T, names: Mapping[str, str]) -> T:
    """`value` with each of these paths in its text replaced by its name.

    So a result is the same wherever the study lies, and does not show this machine's layout.
    """
    longest_first = sorted(names, key=len, reverse=True)
    return cast(T, _named(value, {path: names[path] for path in longest_first}))


def _named(value: Any, names: Mapping[str, str]) -> Any:
    match value:
        case str() if type(value) is str:
            for path, name in names.items():
                value = value.replace(path, name)
        case PurePath():
            return Path(_named(str(value), names))
        case View():
            charts = value.charts
            return replace(_fields(value, names), charts=lambda: _named(tuple(charts()), names))
        case pd.DataFrame():
            return _frame(value, names)
        case Mapping():
            return {_named(key, names): _named(one, names) for key, one in value.items()}
        case list() | tuple() if type(value) in (list, tuple):
            return type(value)(_named(one, names) for one in value)
        case _ if dataclasses.is_dataclass(value):
            return _fields(value, names)
    return value


def _fields(value: Any, names: Mapping[str, str]) -> Any:
    keys = [field.name for field in dataclasses.fields(value) if field.init]
    return replace(value, **{key: _named(getattr(value, key), names) for key in keys})


def _frame(frame: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    def named(cell: Any) -> Any:
        return _named(cell, names)

    frame = frame.rename(columns=named)
    for place, kind in enumerate(frame.dtypes):
        if kind.kind == "O" and any(one in str(frame.iloc[:, place].tolist()) for one in names):
            frame.isetitem(place, frame.iloc[:, place].map(named).array)
    return frame


def _start_of(table: Table) -> Table:
    if not table.long:
        return table
    note = f"The first {len(table.frame):,} of {table.long.rows:,} rows. result.csv has them all."
    return Table(table.title, table.frame, note)


def _section(step: Outcome) -> Section:
    view = step.view or View("", {}, (), {})
    facts = {"Command": shlex.join(["hettui", *step.words]), **view.facts}
    if step.reason:
        facts["Failed"] = step.reason
    else:
        facts["Files"] = f"{step.folder}/" + ("" if step.view else ", ".join(step.files))
    title = f"{step.name}: {view.title}" if view.title else step.name
    return Section.of(step.folder, replace(view, facts=facts), title, _one_line(step.note))


def _one_line(text: str) -> str:
    return " ".join(text.split())
