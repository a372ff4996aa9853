"""`Analysis`: one declaration, from which a command, a Python call and a panel are made."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, make_dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from hettui.core.progress import Progress
from hettui.core.saving import check_targets
from hettui.core.settings import Settings, setting
from hettui.views.formats.registry import table_type

if TYPE_CHECKING:
    from hettui.api.loading import Data
    from hettui.api.shortcuts import Experiment, Reads
    from hettui.flows.table import Flows
    from hettui.views.document import View

S = TypeVar("S", bound=Settings)
R = TypeVar("R")


@dataclass(frozen=True)
class Steps(Generic[S, R]):
    """The code behind an analysis: how to run it, lay out its result, and write its extra file."""

    run: Callable[[Flows, S, Progress], R]
    view: Callable[[R], View]
    save: Callable[[R, Path, Progress], None] | None = None
    for_file: Callable[[S], S] | None = None
    """Turns on any work that only the extra file needs."""

    def take(self, flows: Flows, settings: S, target: Path | None, progress: Progress) -> R:
        """Run the analysis, and write its extra file if there is a `target`."""
        if target and self.for_file:
            settings = self.for_file(settings)
        result = self.run(flows, settings, progress)
        if target and self.save:
            self.save(result, target, progress)
        return result


@dataclass(frozen=True)
class ExtraFile:
    """A file that is written on request: `--NAME FILE`, or `NAME=path` in Python."""

    name: str
    help: str
    is_table: bool = True
    """Whether its ending chooses a table's format."""


@dataclass(frozen=True)
class Analysis(Generic[S, R]):
    """An analysis, described without importing it, which keeps NumPy out of `--help`."""

    name: str
    help: str
    settings: type[S]
    steps: Callable[[], Steps[S, R]]
    """Imports the analysis."""
    file: ExtraFile | None = None
    uses_kernels: bool = False
    reads: Reads | None = None
    """Given if its result should name the shortcuts among those columns."""

    def start(self) -> Steps[S, R]:
        """Import the analysis. If it needs numba, that loads on a thread while the data is read."""
        from hettui.core.kernels import warm_up

        steps = self.steps()
        if self.uses_kernels:
            warm_up()
        return steps

    @cached_property
    def targets(self) -> type[Settings]:
        """The settings that say where `file` goes."""
        files = [self.file] if self.file else []
        fields = [(one.name, Path | None, setting(None, one.help, metavar="FILE")) for one in files]
        return make_dataclass("Targets", fields, bases=(Settings,), frozen=True)

    def target(self, targets: Settings) -> Path | None:
        """Where `file` goes, if it is asked for. An ending that cannot be honoured is refused."""
        if self.file is None:
            return None
        path: Path | None = getattr(targets, self.file.name)
        if self.file.is_table:
            table_type(path)
        return path

    def experiment(self, flows: Flows, settings: S) -> Experiment[R]:
        """This analysis of these flows, to check for shortcuts and to run without them."""
        from hettui.api.shortcuts import Experiment

        steps = self.steps()
        return Experiment(
            {"": flows},
            lambda datasets, progress: steps.run(datasets[""], settings, progress),
            steps.view,
            self.reads or "features",
        )

    def call(self, data: Data, options: dict[str, Any], progress: Progress) -> R:
        """Load and analyse, as a Python call's keyword `options` say."""
        from hettui.api.loading import prepare
        from hettui.views.notebook import displayed

        target = self.target(self.targets.taken_from(options))
        steps = self.start()
        flows, settings = prepare(data, self.settings, options, progress)
        check_targets([target], flows.origin.paths)
        result = steps.take(flows, settings, target, progress)
        if self.reads:
            return self.experiment(flows, settings).displayed(result)
        return displayed(result, steps.view)
