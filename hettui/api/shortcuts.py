"""Whether a result leans on a column that holds a shortcut, and what is left of it without."""

from collections.abc import Callable
from dataclasses import dataclass, field, is_dataclass
from typing import Any, Generic, Literal, TypeVar
from weakref import WeakKeyDictionary

from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress, silent
from hettui.engine.audit.shortcuts import marked_columns
from hettui.flows.table import Flows
from hettui.views.document import View
from hettui.views.notebook import displayed
from hettui.views.results.caveats import with_shortcut_caution
from hettui.views.results.side_by_side import side_by_side_view

R = TypeVar("R")
Datasets = dict[str, Flows]
Reads = Literal["features", "behaviour"]
"""Which columns of `Flows` an analysis reads."""

_MOST_SEARCHED_IN_FULL = 1_000_000
_MARKED: WeakKeyDictionary[Flows, dict[Reads, tuple[str, ...]]] = WeakKeyDictionary()
_EXPERIMENTS: WeakKeyDictionary[Any, "Experiment[Any]"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Rerun(Generic[R]):
    """A result beside the same without the columns that hold a shortcut."""

    columns: tuple[str, ...]
    result: R
    without: R
    view: View


@dataclass(frozen=True, eq=False)
class Experiment(Generic[R]):
    """An analysis with its data and settings, which can be run again on fewer columns."""

    datasets: Datasets
    run: Callable[[Datasets, Progress], R]
    view: Callable[[R], View]
    reads: Reads = "behaviour"
    as_read: Callable[[Datasets, Progress], Datasets] = lambda datasets, _: datasets
    """The datasets with the features that the analysis ends up with, if it changes them."""
    _as_read: Datasets = field(default_factory=dict, init=False)

    def marked(self, progress: Progress) -> tuple[str, ...]:
        """The columns that it reads which hold a shortcut, in any of its datasets."""
        each = (_marked(flows, self.reads, progress) for flows in self._read(progress).values())
        return tuple(dict.fromkeys(name for names in each for name in names))

    def start(self, progress: Progress) -> R:
        """Run it on all its columns."""
        return self.run(self.datasets, progress)

    def shown(self, result: R, progress: Progress, *, rerun: bool = False) -> View:
        """The result's view, which names any shortcuts. `rerun` puts it beside a run without."""
        if rerun:
            return self.rerun(result, progress).view
        return with_shortcut_caution(self.view(result), self.marked(progress))

    def rerun(self, result: R, progress: Progress) -> Rerun[R]:
        """Leave the marked columns out of every dataset that has them, and run again."""
        marked = self.marked(progress)
        unwanted = {name.casefold() for name in marked}
        fewer = {
            name: flows.exclude(one for one in flows.features if one.casefold() in unwanted)
            for name, flows in self._read(progress).items()
        }
        if not all(getattr(flows, self.reads) for flows in fewer.values()):
            cause = "every feature holds a shortcut, so none is left to run on"
            raise InputError(cause, "Leave out only some of them, with --exclude")
        without = self.run(fewer, progress) if marked else result
        view = side_by_side_view(self.view(result), self.view(without), marked)
        return Rerun(marked, result, without, view)

    def call(self, progress: Progress) -> R:
        """Run it for a Python call."""
        return self.displayed(self.start(progress))

    def displayed(self, result: R) -> R:
        """`result` as a Python call gives it: `without_shortcuts` and a notebook know its data."""
        _EXPERIMENTS[result] = self
        view = self.view

        def shown(one: R) -> View:
            return _EXPERIMENTS[one].shown(one, silent) if one in _EXPERIMENTS else view(one)

        return displayed(result, shown)

    def _read(self, progress: Progress) -> Datasets:
        if not self._as_read:
            self._as_read.update(self.as_read(self.datasets, progress))
        return self._as_read


def without_shortcuts(result: R, *, progress: Progress = silent) -> Rerun[R]:
    """Run a result's analysis again without the columns that hold a shortcut, and give both.

    It takes what `map`, `explain`, `firmness`, `replay`, `sweep`, `train`, `compare`, `transfer`
    or `evaluate` gave.
    """
    if not is_dataclass(result) or result not in _EXPERIMENTS:
        raise SettingError("Give a result of map, replay, train, compare, transfer or evaluate.")
    return displayed(_EXPERIMENTS[result].rerun(result, progress), lambda rerun: rerun.view)


def _marked(flows: Flows, reads: Reads, progress: Progress) -> tuple[str, ...]:
    """What reads every feature takes about a second, so on many rows it gets the quick search."""
    known = _MARKED.setdefault(flows, {})
    if reads not in known:
        quick = reads == "features" and len(flows) > _MOST_SEARCHED_IN_FULL
        known[reads] = marked_columns(flows, getattr(flows, reads), progress, quick=quick)
    return known[reads]
