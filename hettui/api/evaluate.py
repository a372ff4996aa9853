"""From the detectors that a caller names or hands over to the columns of `evaluate`'s grid."""

import os
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress
from hettui.engine.grid.analysis import Column
from hettui.engine.grid.detectors.adapters import Adapter, is_detector
from hettui.engine.grid.detectors.given import GivenScores
from hettui.engine.grid.detectors.registry import BUILT_IN, named_detector
from hettui.engine.grid.settings import EVERY_BUILT_IN, FLOORS, is_scores_file
from hettui.readers.options import ReadOptions
from hettui.readers.reading import read_paths

_SCORE_COLUMNS = ("dataset", "row", "score", "flagged")


def by_name(given: Any) -> dict[str, Any]:
    """One detector, a list of them or a dict, as a dict. With none, every built-in one."""
    if isinstance(given, Mapping):
        pairs = [(str(name), one) for name, one in given.items()]
    elif isinstance(given, list | tuple) and not (given and isinstance(given[0], Real)):
        pairs = [(_name_of(one), one) for one in given]
    else:
        pairs = [] if given is None else [(_name_of(given), given)]
    named: dict[str, Any] = {}
    for name, one in _expanded(pairs or [(EVERY_BUILT_IN, EVERY_BUILT_IN)]):
        if name in named and not (isinstance(one, str) and one == name == named[name]):
            raise SettingError(f"Two detectors are called {name}. Name each in a dict.")
        if name in FLOORS and not (isinstance(one, str) and one == name):
            raise SettingError(f"{name} is the name of a floor. Choose another.")
        named[name] = one
    return named


def grid_columns(
    detectors: Mapping[str, Any], datasets: Sequence[str], progress: Progress
) -> dict[str, Column]:
    """Import the detectors that are named, and read the scores that are given."""
    return {name: _column(name, one, datasets, progress) for name, one in detectors.items()}


def detector_files(detectors: Sequence[str]) -> list[Path]:
    """The files of scores and of code that these names stand for, which nothing may replace."""
    modules = [one.partition("(")[0].strip().rpartition(":")[0] for one in detectors]
    code = [one if one.endswith(".py") else one.replace(".", "/") + ".py" for one in modules if one]
    return [Path(one) for one in (*filter(is_scores_file, detectors), *code)]


def _expanded(pairs: Sequence[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for name, one in pairs:
        if isinstance(one, str) and one == EVERY_BUILT_IN:
            yield from ((built_in, built_in) for built_in in BUILT_IN if built_in not in FLOORS)
        else:
            yield name, one


def _name_of(given: Any) -> str:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    if not is_detector(given):
        return "scores"
    return str(given.__name__ if hasattr(given, "__name__") else type(given).__name__)


def _column(name: str, given: Any, datasets: Sequence[str], progress: Progress) -> Column:
    if isinstance(given, str) and (given in BUILT_IN or not is_scores_file(given)):
        return named_detector(given)
    if is_detector(given):
        return Adapter.of(given, {}, name)
    if isinstance(given, Mapping) and given:
        return {
            str(dataset): GivenScores.of(*_table_of(name, one, progress))
            for dataset, one in given.items()
        }
    source, scores = _table_of(name, given, progress)
    if isinstance(scores, pd.DataFrame) and "dataset" in scores:
        parts = scores.groupby(scores["dataset"].astype(str), sort=False)
        if len(parts) > 1 or len(datasets) > 1:
            return {str(dataset): GivenScores.of(source, part) for dataset, part in parts}
    if len(datasets) > 1:
        fix = f"Add a column dataset, with the names {', '.join(datasets)}"
        raise InputError("holds scores for one dataset, and there are several", fix, source)
    return {datasets[0]: GivenScores.of(source, scores)}


def _table_of(name: str, given: Any, progress: Progress) -> tuple[str, Any]:
    """What to call some scores in a message, and the scores, read if they are in a file."""
    if not isinstance(given, str | os.PathLike):
        return name, given
    table = read_paths([Path(given)], ReadOptions(order="file", no_cache=True), progress)
    names = {one.name: one.name.strip().casefold() for one in table.columns}
    wanted = [name for name, folded in names.items() if folded in _SCORE_COLUMNS]
    frame = table.frame(columns=wanted).rename(columns=names)
    return os.fspath(given), frame.reset_index(drop=True)
