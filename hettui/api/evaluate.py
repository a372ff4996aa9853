"""From the detectors that a caller names or hands over to the columns of `evaluate`'s grid."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hettui.core.errors import InputError, SettingError
from hettui.core.plugins import code_files
from hettui.core.progress import Progress
from hettui.engine.grid.analysis import GridColumn
from hettui.engine.grid.detectors.adapters import Adapter, is_detector
from hettui.engine.grid.detectors.given import COLUMNS_FIX, GivenScores, as_numbers
from hettui.engine.grid.detectors.registry import BUILT_IN, named_detector
from hettui.engine.grid.settings import EVERY_BUILT_IN, FLOORS, is_scores_file
from hettui.flows.columns import Kind
from hettui.flows.table import ALL, Flows
from hettui.readers.formats.reader import NotFlows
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
    detectors: Mapping[str, Any], datasets: Mapping[str, Any], progress: Progress
) -> dict[str, GridColumn]:
    """Import the detectors that are named, and read the scores that are given."""
    return {name: _column(name, one, datasets, progress) for name, one in detectors.items()}


def detector_files(detectors: Sequence[str]) -> list[Path]:
    """The files of scores and of code that these names stand for, which nothing may replace."""
    return [*map(Path, filter(is_scores_file, detectors)), *code_files(detectors)]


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


def _column(name: str, given: Any, datasets: Mapping[str, Any], progress: Progress) -> GridColumn:
    if isinstance(given, str) and (given in BUILT_IN or not is_scores_file(given)):
        return named_detector(given)
    if is_detector(given):
        return Adapter.of(given, {}, name)
    if isinstance(given, Mapping) and given:
        each = {str(dataset): _table_of(name, one, progress) for dataset, one in given.items()}
    else:
        each = _by_dataset(*_table_of(name, given, progress), list(datasets))
    named = {_dataset_called(word, list(datasets)): one for word, one in each.items()}
    return {
        dataset: GivenScores.of(source, _in_input_order(source, scores, datasets.get(dataset)))
        for dataset, (source, scores) in named.items()
    }


def _by_dataset(source: str, scores: Any, datasets: Sequence[str]) -> dict[str, tuple[str, Any]]:
    if isinstance(scores, pd.DataFrame) and "dataset" in scores:
        parts = scores.groupby(scores["dataset"].astype(str), sort=False)
        if len(parts) > 1 or len(datasets) > 1:
            return {str(dataset): (source, part) for dataset, part in parts}
    if len(datasets) > 1:
        fix = f"Add a column dataset, with the names {', '.join(datasets)}"
        raise InputError("holds scores for one dataset, and there are several", fix, source)
    return {datasets[0]: (source, scores)}


def _dataset_called(word: str, datasets: Sequence[str]) -> str:
    """A dataset may also go by its path, or by its name without the endings."""
    alike = [one for one in datasets if Path(word).name == one or one.startswith(f"{word}.")]
    return alike[0] if len(alike) == 1 and word not in datasets else word


def _in_input_order(source: str, scores: Any, data: Any) -> Any:
    """A Series follows its index, since sorting or grouping may have moved its values."""
    if not isinstance(scores, pd.Series) or scores.index.name == "row":
        return scores
    index = scores.index
    is_frame = isinstance(data, pd.DataFrame)
    if is_frame and index.equals(data.index):
        return scores
    if is_frame and index.is_unique and len(index) == len(data) and index.isin(data.index).all():
        return scores.reindex(data.index)
    if index.dtype.kind in "iu" and not index.is_monotonic_increasing:
        cause = "has an index that is out of order, so the row of each score is in doubt"
        raise InputError(cause, "Give .sort_index(), or .to_numpy() if it is in order", source)
    return scores


def _table_of(name: str, given: Any, progress: Progress) -> tuple[str, Any]:
    """What to call some scores in a message, and the scores, read if they are in a file."""
    if not isinstance(given, str | os.PathLike):
        return name, given
    path = os.fspath(given)
    if path.endswith(".py"):
        raise SettingError(f"Name the detector in {path} too, as in {path}:MyDetector.")
    module, _, attribute = path.partition("(")[0].rpartition(".")
    if re.fullmatch(r"[A-Z]\w*[a-z]\w*", attribute) and not Path(path).exists():
        raise SettingError(f"There is no file {path}. For a class, write {module}:{attribute}.")
    try:
        table = read_paths([Path(path)], ReadOptions(order="file", no_cache=True), progress)
    except NotFlows as error:
        raise InputError("is not a table of scores", COLUMNS_FIX, path) from error
    names = {one.name: one.name.strip().casefold() for one in table.columns}
    if "score.1" in names.values():
        raise InputError("has two columns called score", "Keep one", path)
    wanted = [name for name, folded in names.items() if folded in _SCORE_COLUMNS]
    return path, pd.DataFrame({names[name]: _cells(table, name) for name in wanted}, copy=False)


def _cells(table: Flows, column: str) -> Any:
    """A block at a time, since `row` may be held as text, which takes far more room."""
    if column.strip().casefold() == "dataset":
        return table.frame(columns=[column])[column].to_numpy()
    if table.column(column).kind is not Kind.TEXT:
        return table.read(ALL, [column], raw=True)[0]
    numbers = np.empty(len(table))
    schema = pa.schema([(column, pa.string())])
    for block in table.runner.blocks(len(table), 1):
        texts = table.batch(block, schema)[column]
        try:
            numbers[block] = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:  # such as true and false
            numbers[block] = as_numbers(texts.to_pandas())
    return numbers
