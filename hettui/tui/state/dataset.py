"""What is open in the workbench, and the results that panels share."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hettui.api.options import LoadOptions
from hettui.core.progress import Progress
from hettui.core.settings import Settings
from hettui.readers.io.files import STDIN

if TYPE_CHECKING:
    from hettui.api.study.place import Place
    from hettui.flows.table import Flows
    from hettui.tui.state.active_baseline import ActiveBaseline
    from hettui.tui.state.comparison import ModelComparison

S = TypeVar("S", bound=Hashable)
R = TypeVar("R")

_KEPT_RESULTS = 4
_PATIENCE = 0.05


@dataclass(frozen=True)
class DataSource:
    """What to open, and how."""

    paths: tuple[Path, ...]
    options: LoadOptions = field(default_factory=LoadOptions)

    @property
    def name(self) -> str:
        """A short name for the header."""
        first = "standard input" if self.paths[0] == STDIN else self.paths[0].absolute().name
        others = len(self.paths) - 1
        return f"{first} and {others} more" if others else first

    @property
    def is_study(self) -> bool:
        """Whether it is a study, which names its own data and options."""
        return len(self.paths) == 1 and self.paths[0].suffix.lower() in (".toml", ".study")

    def command(self, name: str, *parts: Settings | str) -> list[str]:
        """The words after `hettui` that run a headless command on this source."""
        # A relative name that begins with a dash would be read as an option.
        words = [name, *(f"./{p}" if re.match("-.", str(p)) else str(p) for p in self.paths)]
        for part in (*parts, self.options):
            words += [part] if isinstance(part, str) else part.arguments()
        return words


class Dataset:
    """The open flows, where they came from, and the results computed from them."""

    def __init__(self, source: DataSource, flows: Flows) -> None:
        self.source = source
        self.flows = flows
        self.inputs: list[str | Path] = [*flows.origin.paths]
        """The files and folders that any panel has read, which no panel may write over."""
        self.inputs += [path for path in source.paths if path != STDIN]
        self.inputs += filter(None, [source.options.profile])
        self.study: Path | None = None
        """The study that steps are added to, and that keeps the workbench's place."""
        self.place: Place | None = None
        """Where that study was left, if the dataset was opened from it."""
        self._results: dict[object, dict[Hashable, Any]] = {}
        self._turns: dict[object, threading.Lock] = {}

    @cached_property
    def active_baseline(self) -> ActiveBaseline:
        """The baseline and mutes in force for this dataset."""
        from hettui.tui.state.active_baseline import ActiveBaseline

        return ActiveBaseline()

    @cached_property
    def comparison(self) -> ModelComparison:
        """The test file and the trained models."""
        from hettui.tui.state.comparison import ModelComparison

        return ModelComparison()

    def result(
        self, analysis: Callable[[Flows, S, Progress], R], settings: S, progress: Progress
    ) -> R:
        """`analysis(flows, settings, progress)`, computed once however many panels ask.

        Call it off the interface's thread. Each analysis keeps its last few results.
        """
        turn = self._turns.setdefault(analysis, threading.Lock())
        while not turn.acquire(timeout=_PATIENCE):
            progress("Waiting for earlier work", 0, 0)
        try:
            kept = self._results.setdefault(analysis, {})
            if settings not in kept:
                kept[settings] = analysis(self.flows, settings, progress)
            result: R = kept.pop(settings)
            kept[settings] = result
            if len(kept) > _KEPT_RESULTS:
                del kept[next(iter(kept))]
            return result
        finally:
            turn.release()
