"""`Analysis`: one declaration, from which a command, a Python call and a panel are made.

Each function in it may be given as `"module:name"`, and is then imported only when it is needed.
That keeps NumPy out of `hettui NAME --help`.
"""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, make_dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from hettui.api.options import LoadOptions
from hettui.core.progress import Progress, silent
from hettui.core.saving import check_targets
from hettui.core.settings import Settings, setting

if TYPE_CHECKING:
    from hettui.api.loading import Data
    from hettui.flows.table import Flows
    from hettui.views.document import View

R = TypeVar("R")
T = TypeVar("T")


@dataclass(frozen=True)
class File(Generic[R]):
    """A file that is written on request: `--NAME FILE`, or `NAME=path` in Python."""

    name: str
    help: str
    save: Callable[[R, Path, Progress], None] | str


@dataclass(frozen=True)
class Analysis(Generic[R]):
    help: str
    settings: type[Settings]
    function: Callable[[Flows, Any, Progress], R] | str
    view: Callable[[R], View] | str
    files: Sequence[File[R]] = ()
    positional: Sequence[str] = ()
    """The settings that the Python call requires, after the data."""

    @cached_property
    def targets(self) -> type[Settings]:
        """The settings that say where each of `files` goes."""
        fields = [(f.name, Path | None, setting(None, f.help, metavar="FILE")) for f in self.files]
        return make_dataclass("Targets", fields, bases=(Settings,), frozen=True)

    def run(self, flows: Flows, settings: Settings, targets: Settings, progress: Progress) -> R:
        """Analyse, and write the files that are asked for."""
        result = imported(self.function)(flows, settings, progress)
        for file in self.files:
            if path := getattr(targets, file.name):
                imported(file.save)(result, path, progress)
        return result

    def __call__(self, data: Data, *given: Any, progress: Progress = silent, **options: Any) -> R:
        from hettui.api.loading import prepare

        options |= zip(self.positional, given, strict=False)
        targets = self.targets.taken_from(options)
        flows, settings = prepare(data, self.settings, options, progress)
        check_targets(vars(targets).values(), flows.origin.paths)
        return self.run(flows, settings, targets, progress)

    def as_function(self, name: str) -> Callable[..., R]:
        """`hettui.NAME`: a true function, for `help` to describe and `pickle` to find."""
        Parameter = inspect.Parameter
        data, _, *keywords = inspect.signature(self.__call__).parameters.values()
        signature = inspect.Signature(
            [data, *(Parameter(one, data.kind) for one in self.positional), *keywords],
            return_annotation=inspect.signature(imported(self.function)).return_annotation,
        )

        def call(*arguments: Any, **options: Any) -> R:
            given = signature.bind(*arguments, **options)
            return self(*given.args, **given.kwargs)

        call.__name__ = call.__qualname__ = name
        call.__module__ = "hettui"
        call.__doc__ = self._manual()
        call.__signature__ = signature  # type: ignore[attr-defined]
        return call

    def _manual(self) -> str:
        specs = [*self.settings.specs(), *self.targets.specs(), *LoadOptions.specs()]
        lines = (
            f"{s.name}={s.default!r}: {s.help}" for s in specs if s.name not in self.positional
        )
        return "\n".join([self.help, "", "The options are those of the command:", "", *lines])


def imported(function: T | str) -> T:
    return cast(T, pkgutil.resolve_name(function)) if isinstance(function, str) else function
