"""A step is a headless command as data, and this is what in it names a file or code."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from hettui.core.settings import Settings
from hettui.engine.grid.settings import EVERY_BUILT_IN, is_scores_file
from hettui.engine.models.settings import MODEL_NAMES

S = TypeVar("S", bound=Settings)
Value = bool | int | float | str
Options = Mapping[str, tuple[Value, ...]]
"""By an option's name without its dashes, each value that it is given."""

SAMPLE = "hettui:sample"
OF_STEP = "step:"
OF_DATASET = "dataset:"
REFERENCES = (SAMPLE, OF_STEP, OF_DATASET)
"""How a study names a file other than by its path."""

READ = ("test", "baseline", "load", "profile", "safelist", "indicators", "verdicts")
"""The options that name a file to read. Any other path is taken for one to write, and confined."""
NEVER = ("verdict", "note")
"""The options that change one of a user's files, which is no part of an analysis."""
_NOT_RECORDED = ("scheduler", "no-cache", *NEVER)


@dataclass(frozen=True)
class Step:
    """Two steps are equal if they do the same, whatever their names and notes."""

    command: str
    data: tuple[str, ...]
    options: Options
    name: str = field(default="", compare=False)
    note: str = field(default="", compare=False)
    wrote: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The checksum of each extra file, by which a later step's input is known to be that file."""

    @classmethod
    def of_words(cls, words: Sequence[str]) -> "Step":
        """From the words after `hettui`, with options as `Settings.arguments` writes them."""
        command, *rest = words
        data = []
        options: dict[str, list[Value]] = {}
        remaining = iter(rest)
        for word in remaining:
            name, equals, text = word.removeprefix("--").partition("=")
            if not word.startswith("--"):
                data.append(word)
            elif name in READ:
                options.setdefault(name, []).append(text if equals else next(remaining))
            elif name not in _NOT_RECORDED:
                options.setdefault(name, []).append(_typed(text) if equals else True)
        # Two groups of settings may share an option, and then each gives its words.
        once = {name: tuple({str(v): v for v in one}.values()) for name, one in options.items()}
        return cls(command, tuple(data), once)

    @property
    def words(self) -> list[str]:
        """The inverse of `of_words`."""
        given = [(name, value) for name, values in self.options.items() for value in values]
        options = [f"--{n}" if v is True else f"--{n}={v}" for n, v in given if v is not False]
        return [self.command, *self.data, *options]

    @property
    def files(self) -> list[str]:
        """Each file or folder that it reads."""
        found: list[str] = []

        def collect(name: str) -> list[str]:
            found.append(name)
            return [name]

        self.with_files(collect)
        return list(dict.fromkeys(found))

    @property
    def code(self) -> list[str]:
        """The detectors and classifiers that would have to be imported."""
        models = [one for one in self._texts("model") if one not in MODEL_NAMES]
        outside = [one for one in self._texts("detector") if one not in _built_in_detectors()]
        return models + [one for one in outside if not is_scores_file(one)]

    def with_files(self, rename: Callable[[str], Sequence[str]]) -> "Step":
        """The same step, with the paths that `rename` gives for each one that it reads."""
        data = tuple(path for one in self.data for path in rename(one))
        options = {
            name: tuple(new for one in values for new in _renamed(name, one, rename))
            for name, values in self.options.items()
        }
        return replace(self, data=data, options=options)

    def without(self, *names: str) -> "Step":
        """The same step, with none of these options."""
        return replace(self, options={k: one for k, one in self.options.items() if k not in names})

    def settings(self, kind: type[S]) -> S:
        """Those of its options that belong to `kind`, checked as on the command line."""
        values: dict[str, Any] = {}
        for spec in kind.specs():
            given = self.options.get(spec.option.removeprefix("--"))
            if given is None:
                continue
            if spec.kind in (str, Path):  # as a label of 0 is
                given = tuple(one if isinstance(one, bool) else str(one) for one in given)
            values[spec.name] = given[0] if len(given) == 1 and not spec.repeated else list(given)
        return kind(**values)

    def _texts(self, option: str) -> list[str]:
        return [str(value) for value in self.options.get(option, ())]


def built_in_names() -> tuple[str, ...]:
    """The classifiers and detectors that are not `Step.code`."""
    return (*MODEL_NAMES, *_built_in_detectors())


def _typed(text: str) -> Value:
    """A number, if that gives the same text again."""
    for kind in (int, float):
        with suppress(ValueError, OverflowError):
            if str(number := kind(text)) == text and math.isfinite(number):
                return number
    return text


def _renamed(option: str, value: Value, rename: Callable[[str], Sequence[str]]) -> Iterator[Value]:
    text = str(value)
    script, is_script, rest = text.partition(".py:")
    may_be_scores = option == "detector" and text not in _built_in_detectors()
    if option in READ or (may_be_scores and (text.startswith(REFERENCES) or is_scores_file(text))):
        yield from rename(text)
    elif option in ("detector", "model") and is_script:
        yield from (f"{path}:{rest}" for path in rename(f"{script}.py"))
    elif option == "where" and "@" in text:
        from hettui.flows.filters.syntax import with_list_files

        yield with_list_files(text, rename)
    else:
        yield value


def _built_in_detectors() -> tuple[str, ...]:
    from hettui.engine.grid.detectors.registry import BUILT_IN

    return (*BUILT_IN, EVERY_BUILT_IN)
